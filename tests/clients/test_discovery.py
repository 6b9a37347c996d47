"""Whose a named file is."""

import pytest

from tests.clients.support import servers
from tooltax.clients import named_setup

USUAL = servers(db="run-db")
PACKAGE = {"name": "shop", "repository": {"url": "https://example.com/shop.git"}}


@pytest.mark.parametrize(
    ("path", "data", "client"),
    [
        (".mcp.json", USUAL, "claude-code"),
        (".mcp.json", USUAL["mcpServers"], "copilot"),
        (".cursor/mcp.json", USUAL, "cursor"),
        (".gemini/settings.json", USUAL, "gemini"),
        ("backup/claude_desktop_config.json", USUAL, "claude-desktop"),
        ("cline_mcp_settings.json", USUAL, "cline"),
        ("any.json", USUAL, "config"),
        (".vscode/mcp.json", USUAL, "config"),
        ("any.json", {"servers": USUAL["mcpServers"]}, "vscode"),
        ("settings.json", {"mcp": {"servers": USUAL["mcpServers"]}}, "vscode"),
        ("any.json", {"context_servers": USUAL["mcpServers"]}, "zed"),
        ("any.toml", {"mcp_servers": USUAL["mcpServers"]}, "codex"),
        ("any.json", {"mcp": {"db": {"command": ["run"]}}}, "opencode"),
        ("any.json", {"mcp": USUAL["mcpServers"]}, "crush"),
        (".vscode/settings.json", {"amp.mcpServers": USUAL["mcpServers"]}, "amp"),
        ("recipe.yaml", {"extensions": [{"name": "db", "cmd": "run"}]}, "goose"),
        ("any.yaml", {"mcp_servers": USUAL["mcpServers"]}, "config"),
        ("any.json", {"$schema": "x", **USUAL["mcpServers"]}, "config"),
    ],
)
def test_a_named_file_is_known_by_its_path_or_content(machine, path, data, client):
    setup = named_setup(machine.project / path, data, machine)
    assert (setup.profile.id, list(setup.servers)) == (client, ["db"])


@pytest.mark.parametrize(
    "data", [{"servers": {"eu": {"host": "a"}}}, {"mcp": True}, PACKAGE, {}, [], 3]
)
def test_other_json_is_no_config(machine, data):
    assert named_setup(machine.project / "any.json", data, machine) is None


def test_a_named_project_file_runs_in_its_own_project(machine, tmp_path):
    data = servers(db={"command": "node", "args": ["${workspaceFolder}/db.js"]})
    setup = named_setup(tmp_path / "other/.cursor/mcp.json", data, machine)
    launch = setup.servers["db"].member.launch
    assert (launch.cwd, launch.args) == (str(tmp_path / "other"), (f"{tmp_path / 'other'}/db.js",))


def test_a_second_table_of_servers_is_not_dropped_silently(machine):
    data = {"mcp": {"servers": USUAL["mcpServers"]}, "amp.mcpServers": USUAL["mcpServers"]}
    (notice,) = named_setup(machine.project / "settings.json", data, machine).notices
    assert "under `amp.mcpServers` were not read" in notice
