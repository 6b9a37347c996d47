import pytest

from tooltax.record.codex import own_base_url, with_base_url
from tooltax.record.environment import open_routes


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("codex", "codex -c openai_base_url=U"),
        ("codex exec -c a=1 Go", "codex exec -c openai_base_url=U -c a=1 Go"),
        ("codex exec -- -c", "codex -c openai_base_url=U exec -- -c"),
    ],
)
def test_the_setting_stands_beside_the_others(command, expected):
    assert with_base_url(command.split(), "U") == expected.split()


@pytest.mark.parametrize(
    ("setting", "has_login", "expected"),
    [
        ("", False, ("https://api.openai.com", b"/v1/responses")),
        ("", True, ("https://chatgpt.com", b"/backend-api/codex/responses")),
        ("https://proxy.test/v1", True, ("https://proxy.test", b"/v1/responses")),
    ],
)
def test_a_request_goes_where_codex_would_send_it(tmp_path, setting, has_login, expected):
    (tmp_path / "config.toml").write_text(f"openai_base_url = {setting!r}")
    routes = open_routes({"OPENAI_BASE_URL": own_base_url({"CODEX_HOME": str(tmp_path)})})
    for route in routes:
        route.listener.close()
    (route,) = (route for route in routes if route.variable == "OPENAI_BASE_URL")
    assert route.destination(b"/v1/responses", has_chatgpt_login=has_login) == expected
