"""What each client loads up front, and under which names."""

from dataclasses import replace

import pytest

from tests.clients.support import servers, write
from tests.support import catalog_of, definition
from tooltax.catalog import Catalog, Tool
from tooltax.clients import CLIENTS, READABLE_CLIENTS, ClientSetup, find_setup, up_front


def tools(count):
    return [definition(f"tool_{number}") for number in range(count)]


def exposure(setup, catalog, model="claude-sonnet-5-5"):
    """Each tool takes 1,000 tokens of a window of 100,000."""
    if isinstance(setup, str):
        setup = ClientSetup(READABLE_CLIENTS[setup])
    return up_front(
        setup, catalog, model=model, context_window=100_000, count_tokens=lambda t: 1000 * len(t)
    )


@pytest.mark.parametrize(
    ("client", "model", "count", "loaded"),
    [
        ("claude-code", "claude-sonnet-5-5", 1, "named"),
        ("claude-code", "claude-haiku-4-5", 5, "named"),
        ("claude-code", "claude-sonnet-4", 5, "named"),
        ("claude-code", "claude-3-5-haiku", 5, "full"),
        ("codex", "gpt-5.4", 5, "hidden"),
        ("codex", "gpt-5.2-codex", 5, "full"),
        ("codex", "claude-sonnet-5-5", 5, "hidden"),
        ("copilot", "claude-sonnet-4", 14, "named"),
        ("copilot", "claude-sonnet-4", 13, "full"),
        ("copilot", "claude-haiku-4-5", 50, "named"),
        ("vscode", "claude-opus-4-1", 5, "full"),
        ("vscode", "claude-opus-4-5", 5, "named"),
        ("vscode", "gpt-6-sol", 5, "named"),
        ("vscode", "claude-haiku-5-5", 5, "full"),
        ("vscode", "gemini-2.5-pro", 5, "full"),
        ("cursor", "gemini-2.5-pro", 5, "named"),
        ("gemini", "gemini-2.5-pro", 200, "full"),
        ("claude-desktop", "claude-sonnet-5-5", 200, "named"),
        ("windsurf", "claude-sonnet-5-5", 200, "hidden"),
        ("amp", "claude-sonnet-5-5", 5, "hidden"),
    ],
)
def test_default_settings(client, model, count, loaded):
    result = exposure(client, catalog_of(db=tools(count)), model)
    assert len(getattr(result, loaded)) == count
    assert len(result.full + result.named + result.hidden) == count
    assert result.defers == (loaded != "full")


@pytest.mark.parametrize(
    ("environ", "count", "why_not"),
    [
        ({"ENABLE_TOOL_SEARCH": "false"}, 50, "ENABLE_TOOL_SEARCH is false"),
        ({"ENABLE_TOOL_SEARCH": "auto"}, 9, "10,000 tokens"),
        ({"ENABLE_TOOL_SEARCH": "auto"}, 10, None),
        ({"ENABLE_TOOL_SEARCH": "auto:5"}, 9, None),
        ({"ANTHROPIC_BASE_URL": "https://proxy.example.com"}, 50, None),
        ({"CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1", "ENABLE_TOOL_SEARCH": "true"}, 5, "BETAS"),
    ],
)
@pytest.mark.parametrize("where", ["environment", "settings"])
def test_claude_codes_settings(machine, where, environ, count, why_not):
    write(machine.home / ".claude.json", servers(db="run"))
    if where == "settings":
        write(machine.project / ".claude/settings.json", {"env": environ})
    else:
        machine = replace(machine, environ=environ)
    result = exposure(find_setup(CLIENTS["claude-code"], machine), catalog_of(db=tools(count)))
    assert result.defers == (why_not is None)
    assert (why_not or "defers") in result.reason


def test_always_load_marks_and_other_clients_servers(machine):
    marked = definition("marked") | {"_meta": {"anthropic/alwaysLoad": True}}
    write(machine.home / ".claude.json", servers(db={"command": "a", "alwaysLoad": True}, web="b"))
    catalog = catalog_of(db=tools(1), web=[marked, *tools(1)], cursors=tools(9))
    result = exposure(find_setup(CLIENTS["claude-code"], machine), catalog)
    assert [tool.key for tool in result.full] == ["db__tool_0", "web__marked"]
    assert [tool.key for tool in result.named] == ["web__tool_0"]
    assert "Not seen: claude.ai connectors and managedMcpServers." in result.notes


@pytest.mark.parametrize("entry_says", [True, False])
def test_either_the_entry_or_the_tool_may_say_no_to_always_load(machine, entry_says):
    tool = definition("tool") | {"_meta": {"anthropic/alwaysLoad": not entry_says}}
    write(machine.home / ".claude.json", servers(db={"command": "a", "alwaysLoad": entry_says}))
    assert exposure(find_setup(CLIENTS["claude-code"], machine), catalog_of(db=[tool])).full == ()


def test_copilots_settings(machine):
    config = servers(db={"command": "a", "deferTools": "never"}, web="b")
    write(machine.home / ".copilot/mcp-config.json", config)
    catalog = catalog_of(db=tools(2), web=tools(40))
    assert len(exposure(find_setup(CLIENTS["copilot"], machine), catalog).full) == 2
    write(machine.home / ".copilot/settings.json", {"toolSearch": False})
    assert len(exposure(find_setup(CLIENTS["copilot"], machine), catalog).full) == 42


def test_instructions_are_cut_as_the_client_cuts_them(machine):
    catalog = Catalog((replace(catalog_of(db=tools(1)).servers[0], instructions="x" * 5000),))
    assert exposure("claude-code", catalog).instructions == (f"## db\n{'x' * 4096}\n\n",)
    assert exposure("zed", catalog).instructions == ()

    write(machine.home / ".claude.json", servers(db="run"))
    limited = replace(machine, environ={"CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH": "10"})
    assert exposure(find_setup(CLIENTS["claude-code"], limited), catalog).instructions == (
        f"## db\n{'x' * 10}\n\n",
    )


def test_a_cap_is_noted_only_when_passed():
    assert exposure("vscode", catalog_of(db=tools(128))).notes == ()
    assert "cap of 128" in exposure("vscode", catalog_of(db=tools(129))).notes[0]


@pytest.mark.parametrize(
    ("client", "server", "tool", "expected"),
    [
        ("claude-code", "my db", "get.row", "mcp__my_db__get_row"),
        ("vscode", "Azure DevOps Server", "get", "mcp_azure_devops__get"),
        ("copilot", "db", "get.row", "db-get-row"),
        ("copilot", "db", "x" * 70, "db-" + "x" * 61),
        ("gemini", "db", "a" * 30 + "b" * 30, "mcp_db_" + "a" * 23 + "..." + "b" * 30),
        ("zed", "db", "get", "get"),
        ("opencode", "{db}", "x" * 70, "_db__" + "x" * 70),
    ],
)
def test_the_name_that_the_model_sees(client, server, tool, expected):
    assert ClientSetup(CLIENTS[client]).tool_name(Tool(server, definition(tool))) == expected


@pytest.mark.parametrize(
    ("client", "listing"),
    [
        ("codex", "- mcp__db: Rows.\n"),
        ("copilot", "db MCP server - Rows. And more.. Tools prefixed with `db-`:\n- tool_0\n"),
    ],
)
def test_a_summary_stands_in_for_a_deferred_servers_instructions(client, listing):
    server = replace(catalog_of(db=tools(20)).servers[0], instructions="Rows.\nAnd more.\n\nRules.")
    result = exposure(client, Catalog((server,)), "gpt-5.5")
    assert result.listings[0].startswith(listing) and result.instructions == ()


def test_codex_does_not_defer_on_a_local_model_in_its_settings(machine):
    write(machine.home / ".codex/config.toml", 'model = "qwen3"\nmcp_servers.db.command = "run"')
    assert not exposure(
        find_setup(CLIENTS["codex"], machine), catalog_of(db=tools(5)), "qwen3"
    ).defers
