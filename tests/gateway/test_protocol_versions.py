"""What one revision of the protocol has and another lacks."""

import json

import pytest

from tests.gateway.support import META, config, gateway, showcase, text
from tests.servers import scripted_command
from tests.support import TOOLTAX

VISIT = {"mode": "url", "message": "Sign in.", "url": "https://example.com/connect"}


def visitor(folder, version, server):
    client = gateway(folder, "--", *scripted_command(version=server), version=version)
    client.answers["elicitation/create"] = {"action": "accept"}
    client.capabilities = {"elicitation": {"url": {}}}
    return client


def test_a_legacy_client_gets_an_id_with_a_url_to_visit(tmp_path):
    with visitor(tmp_path, "legacy", "modern") as client:
        client.call("echo", ask={"method": "elicitation/create", "params": VISIT})
    assert client.asked[0]["params"].pop("elicitationId")
    assert client.asked[0]["params"] == VISIT


def test_a_legacy_error_with_a_url_to_visit_is_a_question_to_a_modern_client(tmp_path):
    error = {"code": -32042, "message": "Sign in.", "data": {"elicitations": [VISIT]}}
    call = {"name": "echo", "arguments": {"error": error}}
    with visitor(tmp_path, "modern", "legacy") as client:
        ((key, question),) = client.round("tools/call", **call)["inputRequests"].items()
        assert question == {"method": "elicitation/create", "params": VISIT}
        declined = client.round("tools/call", **call, inputResponses={key: {"action": "decline"}})
        assert declined == error | {"code": -32603}
        assert client.round("tools/list", _meta={f"{META}logLevel": "loud"})["code"] == -32602


@pytest.mark.parametrize(("revision", "audio"), [("2024-11-05", "text"), ("2025-03-26", "audio")])
def test_an_old_client_gets_text_for_content_that_it_cannot_know(tmp_path, revision, audio):
    client = gateway(tmp_path, "--", *showcase("legacy"))
    client.revision = revision
    with client:
        assert client.greeting["protocolVersion"] == revision
        assert client.call("test_audio_content")["content"][0]["type"] == audio
        assert json.loads(text(client.call("link")))["uri"] == "unlisted://report"


def test_a_question_passes_through_two_gateways(tmp_path):
    inner = [*TOOLTAX, "serve", "--mode", "static", "--", *scripted_command(version="legacy")]
    answers = {"elicitation/create": {"action": "cancel"}}
    with gateway(
        tmp_path, config(tmp_path, inner=inner), version="modern", answers=answers
    ) as client:
        result = client.call("inner__echo", ask={"method": "elicitation/create", "params": {}})
    assert result["structuredContent"]["answer"] == {"action": "cancel"}
