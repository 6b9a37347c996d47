"""One gateway for each client protocol version, in front of servers of both."""

import json
import time

import pytest

from tests.gateway.support import META, VERSIONS, config, gateway, showcase, text, until
from tests.servers import logged, scripted_command
from tests.support import definition, save_list

READS = {"readOnlyHint": True}
ACCEPT = {"action": "accept", "content": {"name": "Ada"}}
ANSWERS = {
    "elicitation/create": ACCEPT,
    "sampling/createMessage": {
        "role": "assistant",
        "model": "none",
        "content": {"type": "text", "text": "Hi"},
    },
    "roots/list": {"roots": [{"uri": "file:///srv"}]},
}
TOOLS = [
    definition("echo", "Return the arguments.", hints=READS),
    definition("count", "Count sheep.", ["sheep"], READS, sheep="integer"),
    definition("wipe", disk="string"),  # With no prose to lose, no search makes it need a code.
    definition("leak", "Tell secrets.", hints=READS),
    definition("pay", hints=READS) | {"_meta": {"anthropic/requiresUserInteraction": True}},
    definition("poll", hints=READS) | {"_meta": {"ui": {"visibility": ["app"]}}},
]
POLICY = 'access = "read-write"\ndeny = ["leak"]\nconfirm = ["wipe"]\n'


@pytest.fixture(scope="module", params=VERSIONS)
def client(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gateway")
    tools = save_list(folder / "tools.json", TOOLS)
    commands = {
        version: scripted_command(version=version, tools=tools, log=folder / version)
        for version in VERSIONS
    }
    commands |= {f"show-{version}": showcase(version) for version in VERSIONS}
    (folder / "policy.toml").write_text(POLICY)
    arguments = config(folder, **commands), "--policy", folder / "policy.toml"
    with gateway(folder, *arguments, version=request.param, answers=ANSWERS) as client:
        client.folder = folder
        yield client


@pytest.fixture(params=VERSIONS)
def server(request, client):
    client.asked.clear()
    client.notifications.clear()
    client.answers |= ANSWERS
    return request.param


def bare(result, client):
    """Without the envelope, which must be that of the client's protocol version."""
    if client.version == "modern":
        assert result.pop("resultType") == "complete"
        assert result["_meta"].pop(f"{META}serverInfo")["name"] == "tooltax"
    return {field: value for field, value in result.items() if value != {}}


def sent(client, server, tool):
    calls = (
        entry for entry in logged(client.folder / server, "params") if entry.get("name") == tool
    )
    return [entry["arguments"] for entry in calls]


def test_the_list_names_the_servers_and_no_tool(client):
    tools = client.request("tools/list")["tools"]
    assert [tool["name"] for tool in tools] == ["find_tools", "call_read_tool", "call_write_tool"]
    assert "legacy, modern, show-legacy, show-modern" in client.greeting["instructions"]
    assert "sheep" not in json.dumps(tools)


def test_a_result_passes_unchanged(client, server):
    result = {
        "content": [
            {"type": "text", "text": "é\u2028😀", "annotations": {"priority": 0.5}, "new": None},
            {"type": "image", "data": "AA==", "mimeType": "image/png"},
            {"type": "audio", "data": "AA==", "mimeType": "audio/wav"},
            {"type": "resource_link", "uri": "a://b", "name": "b"},
            {"type": "resource", "resource": {"uri": "a://c", "blob": "AA=="}},
        ],
        "structuredContent": {"nothing": None, "big": 2**70},
        "isError": True,
        "_meta": {"vendor/key": 1},
        "unknown": [1],
    }
    passed = client.call("call_read_tool", name=f"{server}__echo", arguments={"result": result})
    assert bare(passed, client) == result


def test_errors_and_large_results_pass(client, server):
    error = client.call(f"{server}__echo", fail="No.")
    assert error == {"code": -32050, "message": "No.", "data": {"tool": "echo"}}
    assert len(client.call(f"{server}__echo", size=10**7)["content"][1]["text"]) == 10**7


def test_a_structured_array_reaches_a_legacy_client_as_text(client):
    passed = client.call("modern__echo", result={"content": [], "structuredContent": [1, 2]})
    if client.version == "modern":
        assert passed["structuredContent"] == [1, 2]
    else:
        assert passed == {"content": [{"type": "text", "text": "[1,2]"}]}
        for said, expected in (("Two.", ["Two.", "[1,2]"]), ("[1, 2]", ["[1, 2]"])):
            result = {"content": [{"type": "text", "text": said}], "structuredContent": [1, 2]}
            parts = client.call("modern__echo", result=result)["content"]
            assert [part["text"] for part in parts] == expected


@pytest.mark.parametrize(("legacy", "modern"), [(-32002, -32602), (-32042, -32603)])
def test_a_modern_client_gets_no_retired_code(client, legacy, modern):
    error = client.call("legacy__echo", error={"code": legacy, "message": "No."})
    assert error == {"code": legacy if client.version == "legacy" else modern, "message": "No."}


@pytest.mark.parametrize("code", [-32020, -32022])
def test_a_refusal_of_the_gateways_own_envelope_is_tried_once_more(client, code):
    error = {"code": code, "message": "Out of date."}
    result = client.call("modern__echo", error=error)
    assert result["isError"] and "Out of date." in text(result)
    assert sent(client, "modern", "echo").count({"error": error}) == 2
    until(lambda: "isError" not in client.call("modern__echo"))


def test_a_result_that_cannot_be_read_may_have_run(client, server):
    result = client.call(f"{server}__echo", depth=300)
    assert "may have run" in text(result) and "nested too deeply" in text(result)


def test_an_unknown_type_of_result_is_not_taken_for_complete(client):
    result = client.call("modern__echo", result={"resultType": "later"})
    if client.version == "modern":
        assert result["resultType"] == "later"
    else:
        assert result["isError"] and "unknown type: later" in text(result)


def test_a_url_to_visit_reaches_only_a_client_that_takes_them(client):
    question = {"method": "elicitation/create", "params": {"mode": "url", "url": "https://a.test"}}
    answer = client.call("legacy__echo", ask=question)["structuredContent"]["answer"]
    assert answer["code"] == -32601


def test_progress_and_meta_pass(client, server):
    meta = {"progressToken": "mine", "traceparent": f"00-{'a' * 32}-{'b' * 16}-01", "vendor/x": 1}
    client.request("tools/call", name=f"{server}__echo", arguments={"progress": 20}, _meta=meta)
    steps = [{"progressToken": "mine", "progress": n + 1, "total": 20} for n in range(20)]
    assert client.heard("progress") == steps
    received = logged(client.folder / server, "params")[-1]["_meta"]
    assert received["vendor/x"] == 1 and "a" * 32 in received["traceparent"]
    assert (f"{META}protocolVersion" in received) is (server == "modern")


def test_cancelling_reaches_the_server(client, server):
    number = client.start("tools/call", name=f"{server}__echo", arguments={"sleep": 600})
    until(lambda: {"sleep": 600} in sent(client, server, "echo"))
    client.send(method="notifications/cancelled", params={"requestId": number})
    until(lambda: "notifications/cancelled" in logged(client.folder / server, "method"))


@pytest.mark.parametrize("method", ANSWERS)
def test_a_servers_question_reaches_the_client(client, server, method):
    question = {"method": method, "params": {"message": "Who?", "unknown": None}}
    result = client.call(f"{server}__echo", ask=question)
    assert client.asked == [question]
    assert result["structuredContent"]["answer"] == ANSWERS[method]


def test_questions_in_several_rounds(client, server):
    result = client.call(f"show-{server}__test_input_required_result_multi_round")
    assert len(client.asked) == 2 and "Ada" in text(result)


def test_a_mistake_is_answered_with_the_way_out(client, server):
    wrong = client.call("call_read_tool", name=f"{server}__count", arguments={"sheep": "many"})
    assert wrong["isError"] and "integer" in text(wrong) and not sent(client, server, "count")
    assert f"{server}__count" in text(client.call("call_read_tool", name=f"{server}__cuont"))
    assert client.request("tools/call", name=7)["code"] == -32602


def test_a_malformed_request_is_answered_and_costs_nothing(client):
    client.process.stdin.write(b"\xff junk\n\n")
    assert client.round(7)["code"] == -32600
    arguments = b'"params":{"arguments":' + b"[" * 9_999 + b"]" * 9_999 + b"}"
    for line in (
        b'{"jsonrpc":"2.0","id":%d,"method":"tools/call","par',
        b'{"method":"tools/call",' + arguments + b',"jsonrpc":"2.0","id":%d}',
        b'[{"jsonrpc":"2.0","id":%d,"method":"ping"}]',
    ):
        assert client.round_of_bytes(line)["code"] in (-32600, -32700)
    assert client.request("no/such")["code"] == -32601
    assert client.request("tools/list", cursor="x")["code"] == -32602


def test_what_is_denied_or_for_apps_is_neither_found_nor_called(client, server):
    for name in ("leak", "poll"):
        found = text(client.call("find_tools", query=f"{name} secrets", server=server))
        assert f"__{name}" not in found
        assert client.call("call_read_tool", name=f"{server}__{name}")["isError"]
        assert client.call(f"{server}__{name}")["isError"] and not sent(client, server, name)


def test_a_call_is_made_only_once_the_user_accepts(client, server):
    before = sent(client, server, "wipe")
    for action in ("decline", "cancel", "accept"):
        client.answers["elicitation/create"] = {"action": action}
        result = client.call("call_write_tool", name=f"{server}__wipe", arguments={"disk": action})
        assert result.get("isError", False) is (action != "accept")
    assert sent(client, server, "wipe") == [*before, {"disk": "accept"}]
    message = client.asked[-1]["params"]["message"]
    client.answers["elicitation/create"] = {"action": "accept", "content": {"confirm": False}}
    assert client.call(f"{server}__wipe")["isError"]
    assert message == f'Allow this call to wipe on {server}?\ndisk: "accept"'


def test_a_tool_that_wants_the_user_gets_a_confirmation(client, server):
    assert "isError" not in client.call("call_read_tool", name=f"{server}__pay")
    assert [question["method"] for question in client.asked] == ["elicitation/create"]


def test_a_confirmed_call_can_still_ask_its_own_question(client, server):
    result = client.call(f"{server}__wipe", ask={"method": "roots/list", "params": {}})
    assert [question["method"] for question in client.asked] == ["elicitation/create", "roots/list"]
    assert result["structuredContent"]["answer"] == ANSWERS["roots/list"]


def test_a_modern_confirmation_is_for_one_call_and_good_once(client):
    if client.version == "legacy":
        pytest.skip("a legacy client holds no state")
    call = {"name": "modern__wipe", "arguments": {"disk": "a"}}
    before = sent(client, "modern", "wipe")
    asked = client.round("tools/call", **call)
    answers = dict.fromkeys(asked["inputRequests"], ACCEPT)
    yes = {"requestState": asked["requestState"], "inputResponses": answers}
    for other in ({"arguments": {"disk": "b"}}, {"name": "legacy__wipe"}):
        assert client.round("tools/call", **call | other, **yes)["code"] == -32602
    unasked = client.round("tools/call", **call, inputResponses=answers)
    assert unasked["resultType"] == "input_required"
    assert "isError" not in client.round("tools/call", **call, **yes)
    assert client.round("tools/call", **call, **yes)["code"] == -32602
    assert sent(client, "modern", "wipe") == [*before, {"disk": "a"}]


def test_prompts_stay_reachable(client, server):
    name = f"show-{server}__test_prompt_with_arguments"
    assert name in [prompt["name"] for prompt in client.request("prompts/list")["prompts"]]
    prompt = client.request("prompts/get", name=name, arguments={"a": "b"})
    assert prompt["messages"][0]["content"]["text"] == '{"a": "b"}'
    completed = client.request(
        "completion/complete",
        ref={"type": "ref/prompt", "name": name},
        argument={"name": "a", "value": ""},
    )
    assert '"name": "test_prompt_with_arguments"' in completed["completion"]["values"][0]
    assert name in client.request("prompts/get", name=name[:-1])["message"]


def test_resources_stay_reachable_even_where_two_servers_share_a_uri(client, server):
    templates = client.request("resources/templates/list")["resourceTemplates"]
    shared = [template["uriTemplate"] for template in templates if template["name"] == "data"]
    uri = shared[VERSIONS.index(server)].format(id=5)
    read = client.request("resources/read", uri=uri)
    assert read["contents"] == [{"uri": uri, "text": f"test://template/5/data ({server})"}]
    link = client.call(f"show-{server}__link")["content"][0]["uri"]
    assert server in client.request("resources/read", uri=link)["contents"][0]["text"]
    missing = client.request("resources/read", uri="nobody://has")
    assert missing["code"] == {"legacy": -32002, "modern": -32602}[client.version]


def test_templates_that_begin_alike_lead_each_to_its_own_server(client, server):
    template = f"test://template/{{id}}/{server}"
    client.request("resources/templates/list")
    read = client.request("resources/read", uri=template.format(id=5))
    assert read["contents"][0]["text"].endswith(f"({server})")
    reference, argument = {"type": "ref/resource", "uri": template}, {"name": "id", "value": ""}
    completed = client.request("completion/complete", ref=reference, argument=argument)
    assert completed["completion"]["values"][1] == server


def test_a_resource_that_only_a_prompt_links_to_can_be_read(client, server):
    [message] = client.request("prompts/get", name=f"show-{server}__linking")["messages"]
    read = client.request("resources/read", uri=message["content"]["uri"])
    assert read["contents"][0]["text"] == f"unlisted://appendix ({server})"


def test_a_subscriber_hears_of_a_resources_update(client, server):
    listed = [resource["uri"] for resource in client.request("resources/list")["resources"]]
    uri = [uri for uri in listed if "watched" in uri][VERSIONS.index(server)]
    if client.version == "modern":
        client.start("subscriptions/listen", notifications={"resourceSubscriptions": [uri]})
        until(lambda: client.heard("acknowledged"))
    else:
        client.request("resources/subscribe", uri=uri)
    until(
        lambda: (
            client.call(f"show-{server}__touch")
            and uri in [update["uri"] for update in client.heard("resources/updated")]
        )
    )


def test_a_client_that_pauses_misses_no_log_message(client):
    log = {"method": "notifications/message", "params": {"level": "alert", "data": "x" * 10**6}}
    meta = {f"{META}logLevel": "alert"} if client.version == "modern" else {}
    before = logged(client.folder / "legacy", "method").count("tools/call")
    with client.reading:
        client.notifications.clear()
        arguments = {"send": log, "times": 40}
        number = client.start("tools/call", name="legacy__echo", arguments=arguments, _meta=meta)
        until(lambda: logged(client.folder / "legacy", "method").count("tools/call") > before)
        time.sleep(0.5)
    assert "isError" not in client.reply(number)
    assert len(client.heard("message")) == 40


def test_log_messages_pass_at_the_level_asked_for(client, server):
    for level, expected in (("error", []), ("debug", [0, 50, 100])):
        meta = {f"{META}logLevel": level} if client.version == "modern" else {}
        if client.version == "legacy":
            client.request("logging/setLevel", level=level)
        client.request("tools/call", name=f"show-{server}__test_logging_tool", _meta=meta)
        assert [message["data"] for message in client.heard("message")] == expected
