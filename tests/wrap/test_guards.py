"""The policy's guards: what is denied does not get through, by any route."""

import json

import pytest

from tests.support import definition
from tests.wrap.support import READS, TOOLS, Ends, call, modern, reply, request, text_of, words

DENY = 'deny = ["drop"]'
CONFIRM = 'confirm = ["drop"]'
CHANGED = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
FORMS = {"elicitation": {}}
YES = {"action": "accept", "content": {"confirm": True}}


@pytest.mark.parametrize(
    "line",
    [DENY, 'deny = ["db__d*"]', 'allow = ["read"]', 'access = "read-only"', 'deny = ["@write"]'],
)
@pytest.mark.parametrize("lists_first", [True, False])
def test_a_denied_tool_is_neither_listed_nor_called(line, lists_first):
    ends = Ends(line)
    ends.pages = [[tool] for tool in TOOLS]
    assert not lists_first or "drop" not in ends.listed()
    sent, answer = ends.run(call(1, "drop"))
    assert sent is None and answer["result"]["isError"]
    assert ends.run(call(2, "read", row=1))[0] == call(2, "read", row=1)


@pytest.mark.parametrize("name", ["DROP", "db__drop", " drop", "", None, ["drop"], "unlisted"])
def test_another_name_is_not_sent_either(name):
    assert Ends(DENY).run(call(1, name))[0] is None


@pytest.mark.parametrize(
    "line",
    [
        b'{"method":"tools/call","params":{"name":"drop"}}',
        b'{"id":{},"method":"tools\\/call","params":{"name":"dr\\u006fp"}}',
        b'{"id":1,"method":"\\u0074ools/\\u0063all","params":{"name":"drop"}}',
        b'\xef\xbb\xbf{"id":1,"method":"tools/call","params":{"name":"drop","x":"\xff"}}',
        b'{"id":1,"method":"tools/call","params":{"name":"drop","name":"read"}}',
        b'{"id":1,"method":"tools/call","params":{"name":"read","Name":"drop"}}',
        b'{"id":1,"Method":"tools/call","params":{"name":"drop"}}',
        b'{"id":1,"method":["tools/call"],"params":{"name":"drop"}}',
        b'{"id":1,"method":"tools/call","params":["drop"]}',
        b'{}{"id":1,"method":"tools/call","params":{"name":"drop"}}',
        b'[[{"id":1,"method":"tools/call","params":{"name":"drop"}}]]',
        b'"method": "tools/call", "params": {"name": "drop"},',
        b'{"method":"tools/call","params":{"name":"drop"},"n":%s}' % (b"1" * 5000),
        b'[{"method":"tools/call","params":{"name":"drop"}},{"n":%s}]' % (b"[" * 900 + b"]" * 900),
    ],
)
def test_odd_json_does_not_carry_a_denied_call(line):
    ends = Ends(DENY)
    ends.client(line + b"\n")
    assert b"drop" not in b"".join(ends.at_server)


def test_a_guarded_server_gets_one_reading_of_a_line_with_its_digits():
    ends = Ends(DENY)
    ends.client(b'{"method":"tools/call","method":"x","a":\r{"n":[1.10,1e400,"\\ud800"]}\r}\n')
    ends.client(b"Not JSON\n")
    assert ends.at_server == [b'{"method":"x","a":{"n":[1.10,1e400,"\\ud800"]}}\n', b"Not JSON\n"]


def test_a_batch_goes_on_without_the_denied_call_and_gets_one_reply():
    ends = Ends(DENY)
    sent, answered = ends.client([call(1, "drop"), call(2, "read"), request(3, "ping")])
    assert (sent, answered) == ([[call(2, "read"), request(3, "ping")]], [])
    [answers] = ends.server([reply(3), reply(2, content=[])])[1]
    assert [answer["id"] for answer in answers] == [3, 2, 1] and answers[2]["result"]["isError"]
    sent, [[refusal]] = ends.client([call(4, "drop")])
    assert not sent and refusal["id"] == 4


def test_a_change_of_the_list_is_heeded_before_the_client_lists_again():
    ends = Ends('access = "read-only"')
    assert ends.run(call(1, "read"))[0] and ends.run(call(2, "read"))[0] and len(ends.lists) == 1
    ends.pages = [[definition("read")]]
    assert ends.server(CHANGED)[1] == [CHANGED]
    assert ends.run(call(3, "read"))[0] is None
    ends.pages = [[definition("new", hints=READS)]]
    assert ends.run(call(4, "new"))[0]


def test_held_lines_keep_their_order_and_do_not_hold_what_the_list_waits_for():
    ends = Ends(DENY)
    ends.pages = None
    [own] = ends.client(modern(call(1, "read")))[0]
    assert own["params"] == modern(request(0, "tools/list"))["params"]
    cancel = {"method": "notifications/cancelled", "params": {"requestId": 1}}
    assert ends.client(cancel) == ([], [])
    assert ends.client(reply(5, roots=[]))[0] == [reply(5, roots=[])]
    assert not ends.relay.settled.is_set()
    assert ends.server(reply(own["id"], tools=TOOLS)) == ([modern(call(1, "read")), cancel], [])
    assert ends.relay.settled.is_set()


@pytest.mark.parametrize(("line", "is_sent"), [(DENY, False), ('results = "compact"', True)])
def test_without_a_list_only_an_unguarded_call_is_sent(line, is_sent):
    ends = Ends(line)
    ends.pages = None
    [own] = ends.client(call(1, "drop"))[0]
    sent, answered = ends.server({"id": own["id"], "error": {"code": -32603, "message": "No"}})
    assert (bool(sent), bool(answered)) == (is_sent, not is_sent)


def test_overrides_apply_and_names_and_order_stay():
    ends = Ends(
        'tools.write = {name = "put", description = "Put.", fixed = {table = "logs"}}',
        "tools.read.tighten.row.maximum = 5",
        'merge.all.tools = ["read", "drop"]',
    )
    tools = ends.listed()
    assert list(tools) == ["read", "write", "drop"] and tools["write"]["description"] == "Put."
    assert list(tools["write"]["inputSchema"]["properties"]) == ["row"]
    assert ends.run(call(1, "write", row=1))[0] == call(1, "write", row=1, table="logs")
    assert ends.run(call(2, "write", table="users"))[0] is None
    assert ends.run(call(3, "read", row=6))[0] is None


def test_a_denied_operation_is_refused():
    ends = Ends(
        'deny = ["row:delete"]', tools=[definition("row", action={"enum": ["get", "delete"]})]
    )
    assert ends.run(call(1, "row", action="get"))[0]
    assert ends.run(call(2, "row", action="delete"))[0] is None
    as_text = request(3, "tools/call", name="row", arguments=json.dumps({"action": "delete"}))
    assert ends.run(as_text)[0] is None


def test_a_refusal_is_in_the_form_that_the_client_expects():
    ends = Ends(DENY)
    assert ends.run(modern(call(1, "drop")))[1]["result"]["resultType"] == "complete"
    ends.client(request(2, "initialize"))
    as_task = request(3, "tools/call", name="drop", task={})
    assert "No tool named 'drop'" in ends.run(as_task)[1]["error"]["message"]


@pytest.mark.parametrize(
    ("answer", "is_sent"),
    [
        ({"result": YES}, True),
        ({"result": {"action": "decline"}}, False),
        ({"result": {"action": "accept", "content": {"confirm": False}}}, False),
        ({"error": {"code": -1, "message": "No"}}, False),
    ],
)
def test_a_legacy_client_is_asked_to_confirm(answer, is_sent):
    ends = Ends(CONFIRM)
    ends.client(request(0, "initialize", capabilities=FORMS))
    sent, [question] = ends.client(call(1, "drop", table="users"))
    assert not sent and 'table: "users"' in question["params"]["message"]
    sent, answered = ends.client({"id": question["id"], **answer})
    assert sent == ([call(1, "drop", table="users")] if is_sent else [])
    assert len(answered) == (not is_sent)
    assert ends.client({"id": question["id"], "result": YES}) == ([], [])


@pytest.mark.parametrize("meanwhile", ["cancelled", "changed"])
def test_a_confirmation_does_not_outlive_its_call_or_its_tool(meanwhile):
    ends = Ends(CONFIRM)
    ends.client(request(0, "initialize", capabilities=FORMS))
    [question] = ends.client(call(1, "drop"))[1]
    if meanwhile == "changed":
        ends.server(CHANGED)
    else:
        ends.client({"method": "notifications/cancelled", "params": {"requestId": 1}})
    assert not ends.client(reply(question["id"], **YES))[0]


def test_a_client_that_cannot_ask_cannot_confirm():
    sent, answer = Ends(CONFIRM).run(call(1, "drop"))
    assert sent is None and "cannot ask the user" in text_of(answer)


def test_a_modern_confirmation_is_for_one_call_and_lasts_through_the_servers_questions():
    ends, drop = Ends(CONFIRM), call(1, "drop", table="a")

    def agreeing(repeated):
        asked = ends.run(modern(drop, FORMS))[1]["result"]
        answers = dict.fromkeys(asked["inputRequests"], YES)
        return modern(repeated, FORMS, requestState=asked["requestState"], inputResponses=answers)

    assert ends.run(agreeing(call(1, "drop", table="b")))[0] is None
    agreed = agreeing(drop)
    assert ends.run(agreed, resultType="input_required", requestState="s")[0] == modern(drop, FORMS)
    repeated = modern(drop, FORMS, requestState="s")
    assert ends.run(repeated, content=words("done"))[0] == repeated
    assert ends.run(repeated)[0] is None and ends.run(agreed)[0] is None
