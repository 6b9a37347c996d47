"""The files that VS Code and Windsurf read besides their own."""

from tests.clients.support import named, offered, programs, servers, write
from tooltax.clients import CLIENTS, find_setup, is_installed


def test_vscode_reads_copilots_files_in_copilots_dialect(machine):
    entry = {"command": "$EDITOR", "tools": ["get"]}
    copilots = write(machine.home / ".copilot/mcp-config.json", servers(db=entry, web="weaker"))
    write(machine.project / ".mcp.json", servers(ci="${EDITOR}"))
    assert not is_installed(CLIENTS["vscode"], machine)
    write(machine.project / ".vscode/mcp.json", {"servers": {"web": {"command": "own"}}})
    assert programs("vscode", machine) == {"db": "vi", "web": "own", "ci": "vi"}
    assert offered(find_setup(CLIENTS["vscode"], machine).servers["db"], "get", "drop") == "get"
    assert named(copilots, machine).profile.id == "copilot"


def test_windsurf_reads_devins_project_files_and_rules(machine):
    write(machine.home / ".config/devin/config.json", {"permissions": {"deny": ["mcp__db__a"]}})
    write(machine.project / ".devin/config.json", {"permissions": {"deny": ["mcp__db__b"]}})
    path = write(machine.project / ".devin/mcp_config.json", servers(db="run"))
    server = find_setup(CLIENTS["windsurf"], machine).servers["db"]
    assert (server.entry.scope, offered(server, *"abc")) == ("project", "c")
    assert offered(named(path, machine).servers["db"], *"abc") == "a c"
