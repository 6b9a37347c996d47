import json

import pytest
from hypothesis import given, strategies as st

from tests.sessions.records import function_call, logged, rolled, said, used, write_lines
from tests.support import catalog_of, definition
from tooltax.audit.unused import find_unused
from tooltax.clients import CLIENTS, Machine, find_setup
from tooltax.cost import Meter
from tooltax.errors import TooltaxError
from tooltax.report.document import Document
from tooltax.report.terminal import to_text
from tooltax.report.unused import unused_data, unused_parts
from tooltax.sessions.call_counts import read_usage
from tooltax.sessions.log import UsageLog, log_folder

LONG = "list_every_review_comment_of_a_pull_request_with_its_replies"
CATALOG = catalog_of(
    **{"my-git": [definition(name) for name in ("log", "show", "push", LONG)]},
    mail=[definition("send")],
)


def calls(*paths, setups=()):
    return dict(read_usage(CATALOG, setups, paths).calls)


def installed(home, client, *servers):
    path = home / {"claude-code": ".claude.json", "cursor": ".cursor/mcp.json"}[client]
    write_lines(path, [{"mcpServers": {name: {"command": "unused"} for name in servers}}])
    return find_setup(CLIENTS[client], Machine(home, home / "project"))


def test_claude_code_subagents_count_and_forks_do_not_repeat(home):
    project = home / ".claude" / "projects" / "-app"
    first = used("mcp__my-git__log", "t1")
    blob = {"type": "api-request-blob", "message": used("mcp__my-git__push", "t9")["message"]}
    names = {"type": "attachment", "attachment": {"addedNames": ["mcp__mail__send"]}}
    write_lines(project / "a.jsonl", [said(), names, first, blob, used("Bash", "t0")])
    write_lines(project / "fork.jsonl", [said(), first, used("mcp__my-git__log", "t2")])
    write_lines(project / "a/subagents/agent-1.jsonl", [used("mcp__my-git__show", "t3")])
    assert calls() == {"my-git__log": 2, "my-git__show": 1}


def test_codex_counts_each_call_once_in_all_its_forms(home):
    item = {"type": "McpToolCall", "id": "c1", "server": "my-git", "tool": "log"}
    end = {"call_id": "c3", "invocation": {"server": "mail", "tool": "send"}}
    write_lines(
        home / ".codex/sessions/2027/01/02/rollout-a.jsonl",
        [
            function_call("log", "c1", namespace="mcp__my_git"),
            rolled("event_msg", type="item_completed", item=item),
            rolled("event_msg", type="item_completed", item=item | {"id": "in-code-mode"}),
            function_call("show", "c2", namespace="mcp__my_git__"),
            rolled("event_msg", type="mcp_tool_call_end", **end),
            function_call(f"{LONG[:36]}_0123456789ab", "c5", namespace="mcp__my_git"),
            function_call("shell", "c6"),
        ],
    )
    archived = home / ".codex/archived_sessions/rollout-b.jsonl"
    write_lines(
        archived, [function_call("mcp__my-git__push", "c4"), function_call("my-git__log", "c7")]
    )
    once = ["my-git__show", "my-git__push", "mail__send", f"my-git__{LONG}"]
    assert calls() == {"my-git__log": 3} | dict.fromkeys(once, 1)


def test_compressed_rollouts_are_read_and_damaged_ones_counted(home):
    zstd = pytest.importorskip("backports.zstd")
    folder = home / ".codex" / "sessions"
    folder.mkdir(parents=True)
    packed = zstd.compress(json.dumps(function_call("mcp__mail__send", "c1")).encode())
    (folder / "rollout-a.jsonl.zst").write_bytes(packed)
    (folder / "rollout-b.jsonl.zst").write_bytes(packed[:-9])
    (folder / "rollout-c.jsonl.zst").write_bytes(b"not an archive")
    usage = read_usage(CATALOG)
    assert (usage.calls, usage.histories[0].unreadable) == ({"mail__send": 1}, 2)


def test_moved_folders_are_followed(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "one"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "two"))
    write_lines(tmp_path / "one/projects/p/a.jsonl", [used("mcp__mail__send", "t1")])
    write_lines(tmp_path / "two/sessions/a.jsonl", [function_call("mcp__mail__send", "c1")])
    assert calls() == calls(tmp_path, tmp_path / "one") == {"mail__send": 2}


def test_a_call_through_the_gateway_counts_once_with_or_without_its_log(home):
    write_lines(
        home / ".claude/projects/p/a.jsonl",
        [
            used("mcp__tooltax__find_tools", "t0", {"query": "log"}),
            used("mcp__tooltax__call_read_tool", "t1", {"name": "my-git__log"}),
            used("mcp__tooltax__my-git__log", "t2"),
            used("mcp__my-git__log", "before-the-gateway"),
        ],
    )
    named = json.dumps({"name": "my-git__log"})
    relayed = function_call("call_read_tool", "c1", named, namespace="mcp__gate")
    write_lines(home / ".codex/sessions/a.jsonl", [relayed])
    assert calls() == {"my-git__log": 4}
    log = UsageLog()
    for _ in range(3):
        log.write("my-git__log", "ok", False)
    log.close()
    assert calls() == {"my-git__log": 4}


def test_eager_calls_through_the_gateway_survive_a_clients_spelling(home):
    write_lines(
        home / ".codex/sessions/a.jsonl",
        [function_call("my_git__log", "c1", namespace="mcp__tooltax")],
    )
    assert calls() == {"my-git__log": 1}


def test_cut_and_unknown_lines_are_skipped_and_counted(tmp_path):
    odd = {"type": "assistant", "message": {"content": [{"name": "mcp__mail__send"}]}}
    cut = json.dumps(used("mcp__mail__send", "t2"))[:-30]
    records = [said(at="2026-12-01T08:00:00Z"), "", "[1]", odd, used("mcp__mail__send", "t1"), cut]
    path = write_lines(tmp_path / "a.jsonl", records, ending="")
    log = write_lines(tmp_path / "b.jsonl", [logged("mail__send"), {"other": 1}, '{"form'], "")
    usage = read_usage(CATALOG, (), [path, log])
    assert usage.calls == {"mail__send": 2}
    assert [history.skipped for history in usage.histories] == [3, 2]
    assert usage.histories[0].last - usage.histories[0].first == (32 * 24 + 4) * 3600


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("record", [logged("mail__send"), used("mcp__mail__send", "t1")])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding, record):
    path = tmp_path / "usage.jsonl"
    path.write_bytes(f"{json.dumps(record)}\r\n\r\n".encode(encoding))
    assert calls(path) == {"mail__send": 1}


def test_a_wrong_path_is_an_error_and_an_empty_file_is_no_usage(tmp_path):
    with pytest.raises(TooltaxError, match="cannot be read"):
        calls(tmp_path / "missing.jsonl")
    with pytest.raises(TooltaxError, match="is not the gateway's usage log"):
        calls(write_lines(tmp_path / "notes.txt", ["milk", "eggs"]))
    assert not read_usage(CATALOG, (), [write_lines(tmp_path / "a.jsonl", [], "")]).covered


_VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["mcp__mail__send", "tool_use", "assistant"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["type", "name", "id", "content", "input"]), inner)
    ),
)


@given(_VALUES, _VALUES)
def test_no_record_is_a_crash(tmp_path, one, other):
    claude = [said(), used(one, other), used("mcp__g__call_read_tool", "t", one)]
    claude += [{"type": "assistant", "message": one, "timestamp": "9999-12-31T23:59:59-23:00"}]
    codex = [function_call(one, other, namespace="mcp__mail"), function_call("mcp__x", one, other)]
    paths = [write_lines(tmp_path / "a.jsonl", claude), write_lines(tmp_path / "b.jsonl", codex)]
    assert set(calls(*paths)) <= {"mail__send"}


def test_a_server_is_unused_only_if_a_history_covers_its_client(home):
    write_lines(home / ".claude/projects/p/a.jsonl", [used("mcp__my-git__log", "t1")])
    claude, cursor = installed(home, "claude-code", "my-git"), installed(home, "cursor", "mail")
    unused = find_unused(CATALOG, [claude, cursor], Meter())
    assert [tool.name for tool in unused.tools] == ["show", "push", LONG]
    assert (unused.idle_servers, unused.uncovered) == ([], ("mail",))
    both = installed(home, "claude-code", "my-git", "mail")
    assert find_unused(CATALOG, [both], Meter()).idle_servers == ["mail"]
    assert not read_usage(CATALOG, [installed(home, "cursor", "my-git", "mail")]).covered


def test_a_log_covers_uncalled_servers_only_when_it_is_named():
    path = write_lines(log_folder() / "a.jsonl", [logged("my-git__log"), logged("gone__tool")])
    assert read_usage(CATALOG).covered == {"my-git"}
    meter = Meter()
    unused = find_unused(CATALOG, (), meter, [path])
    assert unused.tokens == meter.total(CATALOG.tools[1:])
    assert unused_data(unused)["unused_servers"] == ["mail"]
    text = to_text(Document("", list(unused_parts(unused))))
    for words in ("Never called: 4 of 5 tools", "the gateway's log: 1 file, 2027-01-02", "1 more"):
        assert words in text
