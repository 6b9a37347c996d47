import json
import sqlite3
from contextlib import closing

import pytest

from tests.profile.support import Script, data
from tests.sessions.records import NOON, function_call, rolled, write_lines


def billed(found):
    return [found["billed"][key] for key in ("input", "cache_write", "cache_read", "output")]


def test_claude_code_subagents_in_progress_lines_and_cut_characters_count(tmp_path):
    nested = Script("sub", prefix=500).step().records[-1]
    script = Script().step().add("progress", data={"agentId": "x", "message": nested})
    script.add("assistant", message={"id": "z", "model": "<synthetic>", "usage": {}})
    script.records[1]["message"]["content"] = [{"type": "text", "text": "cut \ud83d"}]
    found = data(script.save(tmp_path))
    assert (found["sessions"], found["requests"], found["skipped_lines"]) == (1, 2, 0)
    assert billed(found) == [0, 10_500, 0, 100]


def test_stream_json_takes_its_output_from_the_closing_line(tmp_path):
    script = Script().steps(2).add("result", usage={"output_tokens": 700})
    assert billed(data(script.save(tmp_path)))[3] == 700


def counted(last, total):
    def tokens(count):
        return {"input_tokens": count, "cached_input_tokens": 100, "output_tokens": 10}

    info = {"last_token_usage": tokens(last), "total_token_usage": tokens(total)}
    return rolled("event_msg", type="token_count", info=info)


@pytest.mark.parametrize("early", [True, False])
def test_codex_places_results_by_call_and_skips_repeats_and_copies(tmp_path, early):
    result = rolled("response_item", type="function_call_output", call_id="c", output="x" * 4000)
    step = [result, counted(1000, 1000)] if early else [counted(1000, 1000), result]
    events = [rolled("event_msg", type="token_count", info=None), function_call("shell", "c")]
    events += [*step, counted(1000, 1000), counted(2110, 3110)]
    write_lines(tmp_path / "z-parent.jsonl", [rolled("session_meta", id="parent"), *events])
    meta = rolled("session_meta", id="fork", forked_from_id="parent")
    write_lines(tmp_path / "fork.jsonl", [meta, *events, counted(2200, 5310)])
    found = data(tmp_path)
    assert (found["sessions"], billed(found)) == (1, [5010, 0, 300, 30])
    assert (found["tools"][0]["result_tokens"], found["tools"][0]["carried_tokens"]) == (1100, 2200)


def test_gemini_keeps_each_last_record_and_bills_what_was_rewound(home):
    tokens = {"input": 900, "cached": 400, "output": 10, "thoughts": 5}
    reply = {"id": "m", "type": "gemini", "timestamp": NOON, "model": "gemini-2.5-pro"}
    call = {"name": "mcp_my_db_rows", "displayName": "rows (my_db MCP Server)", "result": "rows"}
    messages = [
        reply | {"tokens": tokens, "toolCalls": [call]},
        reply | {"id": "n", "tokens": tokens},
    ]
    start, chats = {"sessionId": "g", "projectHash": "h"}, home / ".gemini/tmp/p/chats"
    write_lines(chats / "session-1.jsonl", [start, reply, *messages, {"$rewindTo": "n"}])
    old = write_lines(
        chats / "session-1.json", [json.dumps(start | {"messages": messages}, indent=2)]
    )
    for found in (data(since="all"), data(old)):
        assert (billed(found), found["tools"][0]["server"]) == ([1000, 0, 800, 30], "my_db")


@pytest.mark.parametrize(("more", "output"), [({"total": 1035}, 35), ({}, 30)])
def test_opencode_reads_its_store_folder_and_exports_alike(home, more, output):
    tokens = {"input": 100, "output": 30, "reasoning": 5, "cache": {"read": 900, "write": 0}}
    info = {"role": "assistant", "time": {"created": 1_798_884_000_000}, "tokens": tokens | more}
    part = {"type": "tool", "tool": "git_log", "state": {"output": "commits"}}
    export = {"info": {"id": "ses_1"}, "messages": [{"info": info, "parts": [part]}]}
    path = write_lines(home / ".local/share/opencode/export.json", [export])
    with closing(sqlite3.connect(path.with_name("opencode.db"))) as store, store:
        store.executescript(
            "CREATE TABLE session (id, parent_id); CREATE TABLE part (id, message_id, data);"
            "CREATE TABLE message (id, session_id, time_created, data);"
        )
        for name in ("ses_1", "ses_fork"):
            store.execute("INSERT INTO session VALUES (?, NULL)", [name])
            store.execute("INSERT INTO message VALUES (?, ?, 1, ?)", [name, name, json.dumps(info)])
            store.execute("INSERT INTO part VALUES (1, ?, ?)", [name, json.dumps(part)])
    storage = path.with_name("storage")
    write_lines(storage / "session/p/ses_1.json", [{"id": "ses_1", "projectID": "p"}])
    write_lines(storage / "message/ses_1/msg_1.json", [info | {"id": "msg_1"}])
    write_lines(storage / "part/msg_1/prt_1.json", [part])
    for found in (data(since="all"), data(path), data(storage)):
        assert (found["sessions"], billed(found)) == (1, [100, 0, 900, output])
        assert [(tool["server"], tool["calls"]) for tool in found["tools"]] == [("git", 1)]
    later = info | {"id": "msg_2", "time": {"created": 1_798_884_009_000}}
    write_lines(storage / "message/ses_1/msg_2.json", [later])
    assert data(storage)["requests"] == 2


def test_opencode_2_continues_the_sessions_that_it_copied(home):
    tokens = {"input": 100, "output": 30, "reasoning": 5, "cache": {"read": 900, "write": 0}}
    old = {"role": "assistant", "time": {"created": 1000}, "tokens": tokens | {"total": 1035}}
    state = {"content": [{"type": "text", "text": "commits"}]}
    reply = {"model": {"id": "gpt-4.1"}, "tokens": tokens}
    entries = [
        ("assistant", reply),
        ("assistant", reply | {"content": [{"type": "tool", "name": "git_log", "state": state}]}),
        ("compaction", {"status": "completed", "summary": "So far", "tokens": tokens}),
        ("idle", {}),
        ("assistant", reply),
    ]
    path = home / "opencode.db"
    with closing(sqlite3.connect(path)) as store, store:
        store.executescript(
            "CREATE TABLE session AS SELECT 'ses_1' AS id, NULL AS parent_id;"
            "CREATE TABLE session_v2 AS SELECT * FROM session;"
            "CREATE TABLE part (id, message_id, data);"
            "CREATE TABLE message (id, session_id, time_created, data);"
            "CREATE TABLE session_message (session_id, type, seq, data);"
        )
        store.execute("INSERT INTO message VALUES (1, 'ses_1', 1, ?)", [json.dumps(old)])
        for number, (kind, entry) in enumerate(entries, 1):
            row = kind, number, json.dumps(entry | {"time": {"created": 1000 * number}})
            store.execute("INSERT INTO session_message VALUES ('ses_1', ?, ?, ?)", row)
    for change in ("", "DROP TABLE session; DROP TABLE message; DROP TABLE part;"):
        with closing(sqlite3.connect(path)) as store:
            store.executescript(change)
        found = data(path, price="1")
        assert (found["sessions"], billed(found)) == (1, [400, 0, 3600, 140])
        (tool,) = found["tools"]
        assert (tool["server"], tool["result_tokens"], tool["carried_tokens"]) == ("git", 2, 2)


@pytest.mark.parametrize(("model", "factor"), [("gpt-5.5", 2.5), ("gpt-5.4", 2)])
def test_codex_is_priced_by_the_tier_of_each_turn(tmp_path, model, factor):
    def dollars(*tiers):
        records = [rolled("turn_context", model=model)]
        for turn, tier in enumerate(tiers, 1):
            settings = {
                "type": "thread_settings_applied",
                "thread_settings": {"service_tier": tier},
            }
            records += [rolled("event_msg", **settings), counted(1000, 1000 * turn)]
        return data(write_lines(tmp_path / f"{len(tiers)}.jsonl", records))["billed"]["dollars"]

    assert dollars("priority", None) == pytest.approx((factor + 1) * dollars("default"))
