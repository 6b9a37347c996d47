from tests.gateway.support import gateway
from tests.servers import scripted_command
from tooltax.search import LearnedQueries

CONFIGURED, PASTED = "a-configured-password", "ghp_" + "a1B2" * 9
QUERY = f"return the arguments with {CONFIGURED} or {PASTED}, please"


def search_and_call(folder, policy):
    (folder / "policy.toml").write_text(policy)
    command = [*scripted_command(), f"--password={CONFIGURED}"]
    with gateway(folder, "--policy", folder / "policy.toml", "--", *command) as client:
        client.call("find_tools", query=QUERY)
        assert "isError" not in client.call("echo")
    files = (path for path in (folder / "tooltax").rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in files)


def test_no_search_is_stored_by_default(tmp_path):
    assert b"please" not in search_and_call(tmp_path, "")


def test_a_stored_search_holds_no_secret(tmp_path):
    stored = search_and_call(tmp_path, "learn_from_searches = true")
    assert b"return the arguments with [redacted] or [redacted], please" in stored


def test_searches_that_the_first_release_stored_count_only_with_learning_on(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLTAX_HOME", str(tmp_path / "tooltax"))
    path = LearnedQueries(["home", "orders"]).path
    path.parent.mkdir(parents=True)
    path.write_text('{"format":1,"query":"zorblax","key":"orders__get_order"}\n')
    for learning in ("false", "true"):
        (tmp_path / "policy.toml").write_text(f"learn_from_searches = {learning}")
        sources = "example:home", "example:orders", "--policy", tmp_path / "policy.toml"
        with gateway(tmp_path, *sources) as client:
            found = client.call("find_tools", query="zorblax")["content"][0]["text"]
        assert found.startswith("orders__get_order") == (learning == "true")


def test_a_reply_of_read_result_is_logged_as_overhead(tmp_path):
    with gateway(tmp_path, "--results", "500", "--", *scripted_command()) as client:
        client.call("read_result", id="unheard-of")
    [log] = (tmp_path / "tooltax/data/usage").iterdir()
    assert '"overhead":"read_result"' in log.read_text() and "unheard" not in log.read_text()
