import pytest

from tooltax.errors import TooltaxError
from tooltax.providers import Api, resolve_endpoint

KEYS = {"ANTHROPIC_API_KEY": "sk-ant-secret", "OPENAI_API_KEY": "sk-secret", "GEMINI_API_KEY": "g"}


@pytest.mark.parametrize(
    ("model", "api", "host", "key"),
    [
        (None, Api.ANTHROPIC, "api.anthropic.com", "sk-ant-secret"),
        ("gpt-5.4", Api.OPENAI_RESPONSES, "api.openai.com", "sk-secret"),
        ("gemini-4-argon", Api.GEMINI, "generativelanguage.googleapis.com", "g"),
    ],
)
def test_a_model_leads_to_its_provider(model, api, host, key):
    endpoint = resolve_endpoint(model, environment=KEYS)
    assert (endpoint.api, endpoint.host, endpoint.key) == (api, host, key)
    assert "secret" not in repr(endpoint)


def test_a_providers_key_never_goes_to_another_endpoint():
    settings = KEYS | {"LLM_BASE_URL": "http://u:pw@localhost:8080/v1/", "LLM_MODEL": "gpt-4o"}
    endpoint = resolve_endpoint(environment=settings)
    assert (endpoint.api, endpoint.key, endpoint.host) == (Api.OPENAI_CHAT, "", "localhost:8080")
    assert resolve_endpoint("other", environment=settings | {"LLM_API_KEY": " k\n"}).key == "k"


@pytest.mark.parametrize(
    ("model", "settings", "named"),
    [
        (None, {"ANTHROPIC_API_KEY": " "}, "ANTHROPIC_API_KEY"),
        ("gpt-4o", {}, "OPENAI_API_KEY"),
        ("gemini-4-argon", {}, "GEMINI_API_KEY"),
        ("qwen3:8b", KEYS, "LLM_BASE_URL"),
        (None, {"LLM_BASE_URL": "http://localhost:1"}, "LLM_MODEL"),
        ("m", {"LLM_BASE_URL": "localhost:secret"}, "LLM_BASE_URL"),
        (None, {"ANTHROPIC_API_KEY": "secret\nmore"}, "ANTHROPIC_API_KEY"),
    ],
)
def test_a_missing_or_bad_setting_is_named_and_not_quoted(model, settings, named):
    with pytest.raises(TooltaxError, match=named) as caught:
        resolve_endpoint(model, environment=settings)
    assert "secret" not in str(caught.value)


def test_an_endpoint_masks_its_key_and_what_its_url_holds():
    environment = {
        "LLM_BASE_URL": "http://me:pass-9876@localhost/v1?code=query-5432",
        "LLM_API_KEY": "key-0123456789",
    }
    redactor = resolve_endpoint("any", environment=environment).redactor()
    said = redactor.redact("key-0123456789 pass-9876 query-5432")
    assert said == "[redacted] [redacted] [redacted]"
