"""What each server gets, by its client and that client's rules."""

import sys

import pytest

from tests.install.support import (
    MODEL,
    TOOLS,
    config,
    configure,
    entry,
    install,
    prepared,
    read,
    server_of,
    uninstall,
)
from tests.support import definition, save_list
from tooltax.clients import CLIENTS, display_of
from tooltax.cost import Meter

CLAUDE_SETTINGS = "~/.claude/settings.json"
GEMINI_RULE = '[[rule]]\nmcpName = "db"\npriority = 1\n'


def chosen(client, **request):
    choice = prepared(client, **request).choices["db"]
    return choice.way, choice.brief, choice.results


@pytest.mark.parametrize("client", sorted(CLIENTS))
def test_in_every_client_a_second_install_changes_nothing_and_uninstall_restores(client):
    path = configure(client)
    before, model = path.read_bytes(), "gpt-4.1" if client == "codex" else MODEL
    install(client, model=model)
    assert server_of(client).wrapper.option("--client") == client
    assert not prepared(client, model=model).files.changed
    uninstall(client)
    assert path.read_bytes() == before
    assert uninstall(client) is None


@pytest.mark.parametrize(
    ("client", "settings", "keys", "brief", "results"),
    [
        ("gemini", {}, {"trust": True}, True, 5000),
        ("gemini", {}, {}, True, "compact"),
        ("gemini", {"tools": {"allowed": ["mcp_db_query"]}}, {}, False, "compact"),
        ("gemini", {}, {"trust": True, "includeTools": ["query", "drop"]}, False, "compact"),
        ("gemini", {}, {"trust": True, "excludeTools": ["drop"]}, True, 5000),
        ("gemini", {"tools": {"core": ["mcp_db_query"]}}, {"trust": True}, False, "compact"),
        ("opencode", {}, {}, True, 5000),
        ("opencode", {"permission": {"*": "ask", "db_query": "allow"}}, {}, False, "compact"),
        ("opencode", {"agent": {"plan": {"tools": {"db_*": False}}}}, {}, False, "compact"),
        ("cline", {}, {"autoApprove": ["query"]}, False, "compact"),
        ("zed", {"agent": {"tool_permissions": {"default": "allow"}}}, {}, True, 5000),
        ("cursor", {}, {}, False, "compact"),
        ("codex", {"model": "gpt-4.1"}, {}, True, "raw"),
    ],
)
def test_an_added_tool_comes_only_where_it_brings_no_refusal_and_no_first_question(
    client, settings, keys, brief, results
):
    configure(client, settings, **keys)
    model = None if client == "codex" else MODEL
    assert chosen(client, model=model) == ("wrap", brief, results)


@pytest.mark.parametrize(
    ("saved", "reads", "shortens_writes"),
    [(0.3, 2, False), (0.4, 2, True), (0.45, 1, False), (0.55, 1, True)],
)
def test_writes_are_shortened_only_if_that_pays_for_their_turns(
    saved, reads, shortens_writes, home
):
    """`saved` is the share of a request, and `reads` says how many of four tools only read."""
    sentence = " Amounts are in cents, not in dollars."
    tokens = Meter(MODEL).texts([sentence * 100])[0] / 100
    text = "Does it." + sentence * round(8_000 * saved / (1 - saved) / 4 / tokens)
    tools = [definition(f"t{n}", text, hints={"readOnlyHint": n < reads}) for n in range(4)]
    save_list(home / "tools.json", tools)
    configure("opencode")
    shortened = prepared("opencode").choices["db"].shortened
    assert len(shortened) == (4 if shortens_writes else reads)


@pytest.mark.parametrize(
    ("permissions", "results"),
    [
        ({"allow": ["mcp__db"]}, 5000),
        ({"allow": ["mcp__db__*"], "deny": ["mcp__db__drop"]}, 5000),
        ({"allow": ["mcp__db__query"]}, "compact"),
        ({"allow": ["mcp__*"]}, "compact"),
        ({"allow": ["mcp__db"], "ask": ["mcp__db__read_*"]}, "compact"),
    ],
)
def test_claude_code_defers_and_so_gets_only_smaller_results(permissions, results):
    configure("claude-code")
    config(CLAUDE_SETTINGS, {"permissions": permissions})
    assert chosen("claude-code") == ("wrap", False, results)


def test_in_codex_nothing_is_gained_and_nothing_changes():
    configure("codex")
    installation = prepared("codex")
    assert (installation.choices["db"].way, installation.files.changed) == ("direct", [])


def test_opencodes_code_mode_needs_raw_results(monkeypatch):
    configure("opencode")
    monkeypatch.setenv("OPENCODE_EXPERIMENTAL_CODE_MODE", "true")
    assert chosen("opencode")[0] == "direct"


@pytest.mark.skipif(sys.platform == "win32", reason="The program is a shell script.")
@pytest.mark.parametrize(("version", "way"), [("1.19.5", "wrap"), ("opencode v2.2.5", "direct")])
def test_opencode_2_is_in_code_mode_by_default(version, way, monkeypatch):
    configure("opencode")
    program = config("~/bin/opencode", f"#!/bin/sh\necho {version}\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    assert chosen("opencode")[0] == way
    shows = display_of({"name": "opencode", "version": version.split("v")[-1]}).shows
    assert (shows == "script") == (way == "direct")


def test_a_small_model_gets_tools_that_write_whole():
    configure("opencode", {"model": "ollama/qwen3:4b"})
    assert list(prepared("opencode", model=None).choices["db"].shortened) == ["query"]


def test_what_slimming_saves_anyway_is_no_reason_for_brief_mode(home):
    tool = definition("query", "Run a query. It is SQL.", hints={"readOnlyHint": True})
    tool["inputSchema"]["$defs"] = {"unused": {"description": "Nothing refers to it. " * 500}}
    save_list(home / "tools.json", [tool])
    configure("opencode")
    assert chosen("opencode") == ("wrap", False, 5000)


def test_a_small_server_stays_whole(home):
    save_list(home / "tools.json", [TOOLS[0] | {"description": "Run a query. It is SQL."}])
    configure("opencode")
    assert chosen("opencode") == ("wrap", False, 5000)


@pytest.mark.parametrize("rule", ['decision = "ask_user"', 'decision = "deny"\nargsPattern = "x"'])
def test_a_tool_with_a_rule_of_its_own_stays_whole(rule, home):
    save_list(home / "tools.json", [TOOLS[0], TOOLS[0] | {"name": "count"}])
    configure("gemini", trust=True)
    config("~/.gemini/policies/mine.toml", f'{GEMINI_RULE}toolName = "query"\n{rule}\n')
    install("gemini")
    assert server_of("gemini").wrapper.values("--whole") == ["query"]


@pytest.mark.parametrize(
    ("matcher", "way"),
    [("mcp_db_query", "direct"), ("mcp_.*_drop", "direct"), ("*", "direct"), ("edit", "wrap")],
)
def test_a_server_is_left_alone_where_a_hook_reads_its_results(matcher, way):
    hooks = {"AfterTool": [{"matcher": matcher, "hooks": [{"command": "check"}]}]}
    configure("gemini", {"hooks": hooks}, trust=True)
    assert chosen("gemini")[0] == way


@pytest.mark.parametrize(
    ("client", "file", "content"),
    [
        ("opencode", ".opencode/plugins/log.js", '"tool.execute.after": () => {}'),
        ("cursor", "~/.cursor/hooks.json", {"hooks": {"afterMCPExecution": [{"command": "x"}]}}),
    ],
)
def test_hooks_in_files_of_their_own_count_too(client, file, content):
    configure(client)
    config(file, content)
    assert chosen(client)[0] == "direct"


def test_another_project_that_the_client_knows_counts_too(tmp_path):
    configure("claude-code", {"projects": {str(tmp_path / "other"): {}}})
    config(CLAUDE_SETTINGS, {"permissions": {"allow": ["mcp__db"]}})
    config(tmp_path / "other/.claude/agents/reader.md", "---\ntools: mcp__db__query\n---\nRead.")
    assert chosen("claude-code") == ("wrap", False, "compact")


@pytest.mark.parametrize(
    ("client", "settings", "keys", "reason"),
    [
        ("gemini", {"tools": {"sandbox": True}}, {}, "sandbox"),
        ("gemini", {}, {"command": "no-such-program"}, "was not found"),
        ("cursor", {}, {"command": "npx -y x", "args": []}, "belong in `args`"),
        ("gemini", {}, {"command": "tooltax", "args": ["serve", "x.json"]}, "gateway"),
        ("gemini", {"mcpServers": {"db": {"url": "https://a.example", "oauth": {}}}}, {}, "oauth"),
    ],
)
def test_what_cannot_be_wrapped_is_left_with_the_reason(client, settings, keys, reason):
    configure(client, settings, **keys)
    installation = prepared(client)
    assert reason in installation.choices["db"].reason
    assert not installation.files.changed


def test_an_entry_that_a_project_completes_is_left_alone():
    configure("codex", {"model": "gpt-4.1"})
    config(".codex/config.toml", '[mcp_servers.db]\nargs = ["other"]\n')
    assert "several files" in prepared("codex", model=None).choices["db"].reason


def test_a_value_that_only_the_client_has_stays_for_it_to_fill_in():
    path = configure("vscode", env={"TOKEN": "${input:token}"})
    install("vscode")
    assert read(path)["servers"]["db"]["env"] == {"TOKEN": "${input:token}"}
    assert server_of("vscode").wrapper.option("--results") == "compact"


def test_an_entry_that_was_wrapped_by_hand_is_neither_changed_nor_undone():
    inner = entry()
    configure("gemini", command="tooltax", args=["wrap", "--", inner["command"], *inner["args"]])
    assert not prepared("gemini").files.changed
    assert uninstall("gemini") is None
    assert server_of("gemini").entry.raw == inner


def test_installing_again_follows_the_rules_and_keeps_the_users_options():
    path = configure("gemini", trust=True)
    install("gemini", access="read-only")
    edited = path.read_text().replace('"5000"', '"8000", "--set", "deny=[\\"x\\"]"')
    path.write_text(edited)
    install("gemini")
    wrapper = server_of("gemini").wrapper
    assert [wrapper.option(name) for name in ("--results", "--access", "--set")] == [
        "8000",
        "read-only",
        'deny=["x"]',
    ]
    path.write_text(path.read_text().replace('"trust": true', '"trust": false'))
    assert chosen("gemini")[2] == "compact"
