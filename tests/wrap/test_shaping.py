"""What the relay makes of definitions and results, and what it logs of that."""

import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, strategies as st

from tests.support import definition
from tests.wrap.support import PROSE, READS, TOOLS, Ends, call, reply, request, text_of, words
from tooltax.results import Display
from tooltax.sessions import LogReader, UsageLog, read_savings, used_tools
from tooltax.sessions.log import log_files
from tooltax.wrap import read_policy, shown_tools, tools
from tooltax.wrap.messages import parse, to_line

BRIEF = 'mode = "brief"'
CLIP = "results = 300"
ROWS = json.dumps([{"number": n, "title": f"Row {n * 7919}"} for n in range(300)], indent=2)
TYPED = [tool | {"outputSchema": {"type": "object"}} for tool in TOOLS]

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)
fields = [
    "id",
    "method",
    "params",
    "result",
    "error",
    "name",
    "arguments",
    "tools",
    "content",
    "cursor",
    "_meta",
    "task",
]
known = st.sampled_from([1, "tools/call", "tools/list", "tasks/result", "read", "drop"])
messages = st.recursive(
    values | known,
    lambda inner: st.dictionaries(st.sampled_from(fields), inner) | st.lists(inner, max_size=2),
    max_leaves=8,
)


def code_in(message):
    return re.search(r'"checked": "(\w+)"', text_of(message))[1]


@given(st.lists(values))
def test_what_is_read_is_written_the_same(value):
    line = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
    assert to_line(parse(line)) == line


@given(st.lists(st.tuples(st.sampled_from(["tools/call", "tools/list", "x"]), messages, messages)))
def test_no_message_breaks_the_relay_or_carries_a_denied_call(exchanges):
    ends = Ends(BRIEF, CLIP, 'deny = ["drop"]')
    for method, asked, answered in exchanges:
        ends.client(asked)
        ends.server(answered)
        ends.client({"id": 1, "method": method, "params": asked})
        ends.server({"id": 1, "result": answered})
    sent = [message for message in map(parse, ends.at_server) if isinstance(message, dict)]
    calls = [message for message in sent if message.get("method") == "tools/call"]
    assert all(message["params"]["name"] == "read" for message in calls)


def test_without_a_policy_the_list_is_only_slimmed():
    noisy = definition("b", " Get it. ", repo_path={"title": "Repo Path", "default": 1.5})
    odd = {"name": "a b", "inputSchema": {"anyOf": []}, "execution": {"taskSupport": "required"}}
    ends = Ends(tools=[noisy, odd])
    assert list(ends.listed().values()) == [
        definition("b", "Get it.", repo_path={"default": 1.5}),
        odd,
    ]
    assert ends.run(call(1, "unlisted"), content=words(ROWS))[1] == reply(1, content=words(ROWS))
    assert len(ends.lists) == 1


def test_a_clipped_result_comes_back_whole():
    ends = Ends(CLIP)
    assert list(ends.listed()) == ["read", "write", "drop", "read_result"]
    clipped = text_of(ends.run(call(1, "write"), content=words(ROWS))[1])
    assert len(clipped) < len(ROWS) / 10
    result_id, text = re.search(r'read_result\(id="(\w+)"', clipped)[1], ""
    later = Ends(CLIP)
    while len(text) < len(ROWS):
        sent, answer = later.run(call(2, "read_result", id=result_id, offset=len(text)))
        assert sent is None
        text += answer["result"]["content"][0]["text"]
    assert text == ROWS


def test_the_result_of_a_task_is_shaped_too():
    ends = Ends(CLIP)
    ends.run(request(1, "tools/call", name="write", task={}), task={"taskId": "t"})
    fetched = ends.run(request(2, "tasks/result", taskId="t"), content=words(ROWS))[1]
    assert "read_result" in text_of(fetched)


@pytest.mark.parametrize(
    ("client", "keeps_schema", "is_shaped"),
    [("gemini", True, True), ("claude-code", False, True), ("codex", True, False)],
)
def test_what_the_client_shows_decides(client, keeps_schema, is_shaped):
    ends = Ends(CLIP, tools=TYPED, client=client)
    listed = ends.listed()
    assert ("outputSchema" in listed["write"], "read_result" in listed) == (keeps_schema, is_shaped)
    data = {"rows": json.loads(ROWS)}
    result = ends.run(call(1, "write"), content=words(json.dumps(data)), structuredContent=data)[1]
    assert (result["result"].get("structuredContent") == data) == keeps_schema
    assert ("read_result" in text_of(result)) == is_shaped


def test_a_client_that_introduces_itself_needs_no_option():
    ends = Ends(CLIP, client="")
    ends.client(request(0, "initialize", clientInfo={"name": "codex-mcp-client"}))
    assert "read_result" not in ends.listed()


def test_a_servers_own_tool_wins_over_a_meta_tool_also_on_a_later_page():
    ends = Ends(BRIEF, CLIP)
    ends.pages = [TOOLS, [definition("read_result"), definition("describe_tool")]]
    listed = ends.listed()
    assert list(listed.values()) == list(Ends(tools=TOOLS + ends.pages[1]).listed().values())
    assert ends.run(call(1, "read_result"))[0] and ends.run(call(2, "describe_tool"))[0]
    compacted = text_of(ends.run(call(3, "write"), content=words(ROWS))[1])
    assert len(compacted) < len(ROWS) and "read_result" not in compacted


def test_an_error_in_shaping_passes_the_original(monkeypatch, capsys):
    monkeypatch.setattr(tools, "shape_result", lambda *_, **__: 1 / 0)
    assert Ends(CLIP).run(call(1, "write"), content=words(ROWS))[1] == reply(1, content=words(ROWS))
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_a_write_waits_for_the_whole_definition_in_any_process():
    ends = Ends(BRIEF)
    listed = ends.listed()
    assert list(listed) == ["read", "write", "drop", "describe_tool"]
    assert listed["write"]["description"] == "Write a row."
    sent, answer = ends.run(call(1, "write", row=1))
    assert sent is None and PROSE.strip() in text_of(answer)
    code = code_in(answer)
    assert code_in(ends.run(call(2, "describe_tool", name="mcp__db__write"))[1]) == code
    assert ends.run(call(2, "describe_tool", name="overwrite"))[1]["result"]["isError"]
    assert ends.run(call(3, "write", row=1, checked="c000000"))[0] is None
    assert ends.run(request(4, "tools/call", name="write", arguments='{"row": 1}'))[0] is None
    for later in (Ends(BRIEF), Ends(BRIEF)):  # By the second, the tool is used and so is whole.
        sent, answer = later.run(call(5, "write", row=1, checked=code))
        assert (sent, text_of(answer)) == (call(5, "write", row=1), "done")


def test_a_first_read_and_a_failure_bring_the_whole_definition():
    ends = Ends(BRIEF)
    assert PROSE.strip() in text_of(ends.run(call(1, "read"))[1])
    assert text_of(ends.run(call(2, "read"))[1]) == "done"
    assert PROSE.strip() in text_of(ends.run(call(3, "read"), content=[], isError=True)[1])
    ends.client(call(4, "read"))
    [failed] = ends.server({"id": 4, "error": {"code": -32602, "message": "Bad row"}})[1]
    assert failed["error"]["message"].startswith("Bad row") and "Read a row. It" in str(failed)


@pytest.mark.parametrize("extensions", [{}, {"io.modelcontextprotocol/ui": {}}])
def test_tools_that_a_servers_page_may_call_stay_whole(extensions):
    ends = Ends(BRIEF, tools=[*TOOLS, definition("view") | {"_meta": {"ui": {"resourceUri": "u"}}}])
    ends.client(request(0, "initialize", capabilities={"extensions": extensions}))
    assert bool(ends.run(call(1, "write"))[0]) == bool(extensions)


def test_used_tools_stay_whole_and_the_list_stays_as_it_is():
    def whole(ends):
        return [name for name, tool in ends.listed().items() if len(tool["description"]) > 999]

    many = [*TOOLS, *(definition(name, f"Do. {PROSE}") for name in "ab")]
    first = Ends(BRIEF, 'eager = ["dr*"]', tools=many)
    first.run(call(1, "read"))
    first.run(call(2, "write"))  # It is sent back, which is no use.
    assert whole(first) == ["drop"]
    assert whole(Ends(BRIEF, tools=many)) == ["read"]


def test_the_guard_holds_until_the_client_has_listed_the_whole_definition():
    ends = Ends(BRIEF)
    ends.listed()
    ends.pages = [TOOLS[1:2]]  # Too little is left to be worth shortening.
    ends.server({"method": "notifications/tools/list_changed"})
    assert ends.run(call(1, "write"))[0] is None
    assert list(ends.listed()) == ["write"] and ends.run(call(2, "write"))[0]


def test_the_guard_holds_when_the_list_cannot_be_read_again():
    ends = Ends(BRIEF)
    ends.listed()
    ends.pages = None
    ends.server({"method": "notifications/tools/list_changed"})
    [own] = ends.client(call(1, "write"))[0]
    sent, [answer] = ends.server({"id": own["id"], "error": {"code": -32603, "message": "No"}})
    assert not sent and code_in(answer)


def test_the_log_shows_the_saving_and_its_price_and_holds_no_text():
    ends = Ends(BRIEF, CLIP)
    ends.pages = [TOOLS[:1], TOOLS[1:]]
    ends.listed()
    code = code_in(ends.run(call(1, "write", table="s3cret"))[1])
    ends.run(call(2, "write", table="s3cret", checked=code), content=words(ROWS))
    ends.run(call(3, "describe_tool", name="drop"))
    ends.run(call(4, "read_result", id="s3cret"))
    ends.run(call(5, "s3cret"))
    [saving] = read_savings()
    assert (saving.client, saving.server, saving.sessions) == ("gemini", "db", 1)
    assert (saving.calls, saving.overhead_calls) == (1, 3) and saving.overhead_tokens > 800
    assert saving.definitions_before > 1200 > 400 > saving.definitions_after > 0
    assert saving.results_before > 4000 > 420 > saving.results_after > 0
    assert not re.search("s3cret|Row", log_files()[0].read_text())
    reader = LogReader()
    assert [logged.key for logged in reader] == ["db__write"] and reader.skipped == 0


def test_the_gateways_calls_count_as_use_and_not_as_saving():
    UsageLog().write("db__read", "ok", False)
    UsageLog().write("db__drop", "refused", False)
    for _ in range(2):
        UsageLog(client="c", server="web", session="s").write("web__get", "ok", False, 1, 2)
    assert used_tools("db") == {"read"}
    assert [(found.server, found.sessions, found.calls) for found in read_savings()] == [
        ("web", 1, 2)
    ]


def test_lines_replace_the_keys_of_a_file(tmp_path):
    (path := tmp_path / "p.toml").write_text(
        'format = 1\ndeny = ["a"]\nresults = 9\ntools.a.results = 1'
    )
    assert read_policy(path).access == "read-write"
    policy = read_policy(path, ['access = "read-only"', "results = 5", "tools.b.results = 2"])
    assert (policy.access, policy.deny, policy.results) == ("read-only", ("a",), 5)
    assert list(policy.tools) == ["a", "b"]


def test_every_tool_that_may_write_can_stay_whole():
    readers = [definition(f"get{n}", f"Get a row. {PROSE}", hints=READS) for n in range(2)]
    policy = replace(read_policy(None, ['mode = "brief"']), eager=("@write",))
    shown = shown_tools("db", [*TOOLS, *readers], policy, Display())
    whole = [tool["name"] for tool in shown if PROSE.strip() in tool["description"]]
    assert whole == ["write", "drop"] and len(shown) == 6
