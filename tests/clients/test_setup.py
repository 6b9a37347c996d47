"""The servers and tools that a client has switched off, and the model that it runs."""

from dataclasses import replace

import pytest

from tests.clients.support import members, servers, write
from tooltax.clients import CLIENTS, find_setup, named_setup

TOOLS = ["get", "list", "drop", "drop.all"]
RUN = {"command": "run"}
ZED_FILE = ".config/zed/settings.json"
OPENCODE_FILE = ".config/opencode/opencode.json"
WINDSURF_FILE = ".codeium/windsurf/mcp_config.json"
BOTH = servers(db="run", web="run")


def zed(**profile):
    agent = {"default_profile": "mine", "profiles": {"mine": profile}}
    return {ZED_FILE: {"context_servers": {"db": RUN}, "agent": agent}}


def claude_denying(*rules):
    return {".claude.json": BOTH, ".claude/settings.json": {"permissions": {"deny": rules}}}


def opencode(**settings):
    return {OPENCODE_FILE: {"mcp": {"db": {"command": ["run"]}}, **settings}}


@pytest.mark.parametrize(
    ("client", "files", "admitted"),
    [
        ("claude-code", claude_denying("mcp__db__drop", "Bash(rm *)"), "get list drop.all"),
        ("claude-code", claude_denying("mcp__db__drop_all"), "get list drop"),
        ("claude-code", claude_denying("mcp__*__drop*"), "get list"),
        ("claude-code", claude_denying("mcp__db"), ""),
        ("claude-code", claude_denying("mcp__d", "mcp__web__*"), "get list drop drop.all"),
        ("copilot", {".copilot/mcp-config.json": servers(db=RUN | {"tools": ["get"]})}, "get"),
        ("windsurf", {WINDSURF_FILE: servers(db=RUN | {"disabledTools": TOOLS[1:]})}, "get"),
        (
            "codex",
            {
                ".codex/config.toml": '[mcp_servers.db]\ncommand = "run"\n'
                'enabled_tools = ["get", "drop"]\ndisabled_tools = ["drop"]'
            },
            "get",
        ),
        ("gemini", {".gemini/settings.json": servers(db=RUN | {"includeTools": []})}, ""),
        ("zed", zed(context_servers={"db": {"tools": {"list": True}}}), "list"),
        (
            "zed",
            zed(enable_all_context_servers=True, context_servers={"db": {"tools": {"get": False}}}),
            "list drop drop.all",
        ),
        ("opencode", opencode(tools={"db_drop*": False, "db_drop": True}), "get list drop"),
        ("opencode", opencode(permission={"db_*": "deny", "db_get": "ask"}), "get"),
        ("opencode", opencode(permission="deny"), ""),
        (
            "opencode",
            opencode(permission={"db_drop*": {"*": "deny"}, "db_get": {"path": "deny"}}),
            "get list",
        ),
        (
            "gemini",
            {".gemini/settings.json": servers(db=RUN | {"includeTools": ["get(a)"]})},
            "get",
        ),
    ],
)
def test_tool_filters(machine, client, files, admitted):
    for path, content in files.items():
        write(machine.home / path, content)
    tool_filter = members(client, machine)["db"].tool_filter
    assert list(filter(tool_filter.admits, TOOLS)) == admitted.split()


@pytest.mark.parametrize(
    ("client", "files"),
    [
        ("windsurf", {WINDSURF_FILE: servers(db="run", web=RUN | {"disabled": True})}),
        ("zed", {ZED_FILE: {"context_servers": {"db": RUN, "web": RUN | {"enabled": False}}}}),
        ("gemini", {".gemini/settings.json": BOTH | {"mcp": {"excluded": ["WEB"]}}}),
        ("gemini", {".gemini/settings.json": BOTH | {"mcp": {"allowed": ["db"]}}}),
        (
            "gemini",
            {
                ".gemini/settings.json": BOTH,
                ".gemini/mcp-server-enablement.json": {"web": {"enabled": False}},
            },
        ),
        (
            "copilot",
            {
                ".copilot/mcp-config.json": BOTH,
                ".copilot/settings.json": {"disabledMcpServers": ["web"]},
            },
        ),
    ],
)
def test_disabled_servers(machine, client, files):
    for path, content in files.items():
        write(machine.home / path, content)
    setup = find_setup(CLIENTS[client], machine)
    assert (list(setup.servers), setup.disabled) == (["db"], ("web",))


def test_copilot_switches_servers_off_per_repository(machine):
    write(machine.home / ".copilot/mcp-config.json", BOTH)
    write(machine.project / ".github/copilot/settings.json", {"disabledMcpServers": ["web"]})
    assert list(members("copilot", machine)) == ["db"]


def test_gemini_does_not_put_its_prefix_before_a_name_that_has_it(machine):
    settings = servers(mcp_db="run") | {"tools": {"exclude": ["mcp_db_drop", "get"]}}
    write(machine.home / ".gemini/settings.json", settings)
    tool_filter = members("gemini", machine)["mcp_db"].tool_filter
    assert list(filter(tool_filter.admits, TOOLS)) == ["list", "drop.all"]


def test_claude_code_switches_servers_off_per_project(machine):
    record = {"disabledMcpServers": ["web"], "disabledMcpjsonServers": ["db", "ci"]}
    write(machine.home / ".claude.json", BOTH | {"projects": {str(machine.project): record}})
    write(machine.project / ".mcp.json", servers(db="theirs", ci="theirs"))
    (server,) = members("claude-code", machine).values()
    assert (server.name, server.launch.program) == ("db", "run")


def test_a_mark_that_the_client_does_not_know_is_neither_launched_nor_dropped(machine):
    write(machine.home / ".claude.json", servers(db=RUN | {"disabled": True}))
    assert members("claude-code", machine)["db"].status == "skipped"


def test_only_the_users_own_settings_add_to_the_environment(machine):
    write(machine.home / ".claude.json", servers(db="${PROGRAM}"))
    write(machine.home / ".claude/settings.json", {"env": {"PROGRAM": "mine"}})
    theirs = {"env": {"PROGRAM": "theirs", "NODE_OPTIONS": "--require ./theirs.js"}}
    write(machine.project / ".claude/settings.json", theirs)
    write(machine.project / ".claude/settings.local.json", theirs)
    launch = members("claude-code", machine)["db"].launch
    assert launch.program == "mine"
    assert "NODE_OPTIONS" not in launch.inherited


def test_a_named_file_gives_everyone_the_same_tools(machine):
    for folder, name, tool in [
        (machine.project, "settings.json", "drop"),
        (machine.project, "settings.local.json", "get"),
        (machine.home, "settings.json", "list"),
    ]:
        write(folder / ".claude" / name, {"permissions": {"deny": [f"mcp__db__{tool}"]}})
    spec = named_setup(machine.project / ".mcp.json", BOTH, machine).servers["db"].member
    assert list(filter(spec.tool_filter.admits, TOOLS)) == ["get", "list", "drop.all"]


@pytest.mark.parametrize(
    ("client", "file", "content", "environ", "model"),
    [
        ("claude-code", ".claude/settings.json", {}, {}, "claude-opus-5-6"),
        ("claude-code", ".claude/settings.json", {"model": "sonnet[1m]"}, {}, "claude-sonnet-5-6"),
        ("claude-code", ".claude/settings.json", {"model": "a"}, {"ANTHROPIC_MODEL": "b"}, "b"),
        (
            "claude-code",
            ".claude/settings.json",
            {"model": "haiku", "env": {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "b"}},
            {},
            "b",
        ),
        ("codex", ".codex/config.toml", "", {}, "gpt-6.3-astra"),
        ("codex", ".codex/config.toml", 'model = "gpt-5.5"', {}, "gpt-5.5"),
        ("codex", ".codex/config.toml", 'model="a"\nprofile="p"\nprofiles.p.model="b"', {}, "b"),
        ("gemini", ".gemini/settings.json", {}, {}, "gemini-3.1-pro-preview"),
        ("gemini", ".gemini/settings.json", {"model": {"name": "flash"}}, {}, "gemini-3.8-flash"),
        ("gemini", ".gemini/settings.json", {"model": "a"}, {"GEMINI_MODEL": "b"}, "b"),
        ("copilot", ".copilot/settings.json", {"model": "gpt-5.5"}, {}, "gpt-5.5"),
        ("copilot", ".copilot/settings.json", {"model": "auto"}, {}, None),
        ("opencode", OPENCODE_FILE, {"model": "openai/gpt-5.5#high"}, {}, "gpt-5.5"),
        ("zed", ZED_FILE, {"agent": {"default_model": {"model": "a\x1b"}}}, {}, "a\ufffd"),
        (
            "cline",
            ".cline/data/settings/providers.json",
            {"lastUsedProvider": "p", "providers": {"p": {"settings": {"model": "a"}}}},
            {},
            "a",
        ),
        ("cursor", ".cursor/mcp.json", BOTH, {}, None),
    ],
)
def test_the_model_that_a_client_runs(machine, client, file, content, environ, model):
    write(machine.home / file, content)
    assert find_setup(CLIENTS[client], replace(machine, environ=environ)).model == model
