"""Where each client's files are, and which entry wins."""

from dataclasses import replace

import pytest

from tests.clients.support import members, programs, servers, write
from tooltax.clients import CLIENTS, client_profile, find_setup
from tooltax.clients.profile import ConfigFile
from tooltax.errors import TooltaxError

USUAL = servers(db="run-db")
VSCODE = '{\n // a comment\n "servers": {"db": {"type": "stdio", "command": "run-db",},},\n}'
CODEX = '[mcp_servers.db]\ncommand = "run-db"\n'
ZED = '// Zed settings\n{"context_servers": {"db": {"command": "run-db"}}}'
OPENCODE = {"mcp": {"db": {"type": "local", "command": ["run-db"]}}}
STORE = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming"
DESKTOP = "Claude/claude_desktop_config.json"

USER_FILES = [
    ("claude-code", "linux", ".claude.json", USUAL),
    ("claude-desktop", "darwin", f"Library/Application Support/{DESKTOP}", USUAL),
    ("claude-desktop", "win32", f"AppData/Roaming/{DESKTOP}", USUAL),
    ("claude-desktop", "win32", f"{STORE}/{DESKTOP}", USUAL),
    ("claude-desktop", "linux", f".config/{DESKTOP}", USUAL),
    ("vscode", "linux", ".config/Code/User/mcp.json", VSCODE),
    ("vscode", "win32", "AppData/Roaming/Code/User/mcp.json", VSCODE),
    ("copilot", "linux", ".copilot/mcp-config.json", USUAL),
    ("cursor", "darwin", ".cursor/mcp.json", USUAL),
    ("windsurf", "linux", ".codeium/windsurf/mcp_config.json", USUAL),
    ("codex", "linux", ".codex/config.toml", CODEX),
    ("gemini", "linux", ".gemini/settings.json", USUAL),
    ("zed", "darwin", ".config/zed/settings.json", ZED),
    ("zed", "win32", "AppData/Roaming/Zed/settings.json", ZED),
    ("cline", "linux", ".cline/data/settings/cline_mcp_settings.json", USUAL),
    ("opencode", "darwin", ".config/opencode/opencode.jsonc", OPENCODE),
    ("opencode", "win32", ".opencode/opencode.json", OPENCODE),
    ("windsurf", "darwin", ".config/devin/mcp_config.json", USUAL),
    ("windsurf", "win32", "AppData/Roaming/devin/mcp_config.json", USUAL),
]


@pytest.mark.parametrize(("client", "platform", "path", "content"), USER_FILES)
def test_the_user_file_is_found(machine, client, platform, path, content):
    file = write(machine.home / path, content)
    (server,) = find_setup(CLIENTS[client], replace(machine, platform=platform)).servers.values()
    assert server.member.launch.program == "run-db"
    assert (server.entry.file, server.entry.scope, server.entry.path[-1]) == (file, "user", "db")


@pytest.mark.parametrize(
    ("client", "variable", "value", "path", "content"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "", ".claude.json", USUAL),
        ("codex", "CODEX_HOME", "", "config.toml", CODEX),
        ("copilot", "COPILOT_HOME", "", "mcp-config.json", USUAL),
        ("gemini", "GEMINI_CLI_HOME", "", ".gemini/settings.json", USUAL),
        ("zed", "XDG_CONFIG_HOME", "", "zed/settings.json", ZED),
        ("cline", "CLINE_MCP_SETTINGS_PATH", "mine.json", "mine.json", USUAL),
        ("opencode", "OPENCODE_CONFIG", "mine.json", "mine.json", OPENCODE),
        ("opencode", "OPENCODE_CONFIG_DIR", "", "opencode.json", OPENCODE),
        ("cline", "CLINE_DIR", "", "data/settings/cline_mcp_settings.json", USUAL),
        ("cline", "CLINE_DATA_DIR", "", "settings/cline_mcp_settings.json", USUAL),
        ("gemini", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "all.json", "all.json", USUAL),
    ],
)
def test_a_variable_moves_the_file(machine, tmp_path, client, variable, value, path, content):
    write(tmp_path / "moved" / path, content)
    moved = replace(machine, environ={variable: str(tmp_path / "moved" / value)})
    assert programs(client, moved) == {"db": "run-db"}
    assert programs(client, machine) == {}


def test_codex_has_a_system_file_below_the_users(machine, tmp_path):
    windows = replace(machine, platform="win32", environ={"PROGRAMDATA": str(tmp_path)})
    system = '[mcp_servers]\ndb.command = "system"\nweb.command = "system"'
    write(tmp_path / "OpenAI/Codex/config.toml", system)
    write(machine.home / ".codex/config.toml", CODEX)
    assert programs("codex", windows) == {"db": "run-db", "web": "system"}


def test_opencodes_folder_beats_the_projects_file(machine):
    write(machine.project / "opencode.json", {"mcp": {"db": {"command": ["weaker"]}}})
    write(machine.project / ".opencode/opencode.json", OPENCODE)
    assert programs("opencode", machine) == {"db": "run-db"}


def test_a_folder_of_drop_in_files_is_read_in_order(machine):
    profile = replace(CLIENTS["claude-code"], files=(ConfigFile("managed", "~/d/*.json"),))
    for name in "ba":
        write(machine.home / f"d/{name}.json", servers(db=name))
    assert find_setup(profile, machine).servers["db"].member.launch.program == "b"


def test_claude_code_local_beats_project_beats_user(machine):
    local = {str(machine.project): servers(a="local"), "/elsewhere": servers(d="other")}
    write(
        machine.home / ".claude.json", servers(a="user", b="user", c="user") | {"projects": local}
    )
    write(machine.project / ".mcp.json", servers(a="project", b="project"))
    below = replace(machine, project=machine.project / "src")
    assert programs("claude-code", below) == {"a": "local", "b": "project", "c": "user"}

    setup = find_setup(CLIENTS["claude-code"], machine)
    assert len(setup.entries) == 6
    assert setup.servers["a"].entry.scope == "local"
    assert setup.servers["a"].entry.path == ("projects", str(machine.project), "mcpServers", "a")


def test_the_nearest_project_file_wins_and_the_search_ends_at_the_repository(machine):
    write(machine.project.parent / ".mcp.json", servers(outside="x"))
    write(machine.project / ".mcp.json", {"a": {"command": "root"}, "b": {"command": "root"}})
    write(machine.project / "src/.mcp.json", servers(a="near"))
    below = replace(machine, project=machine.project / "src")
    assert programs("copilot", below) == {"a": "near", "b": "root"}


def test_an_entry_that_a_project_merges_into_is_the_projects(machine):
    write(machine.home / ".codex/config.toml", CODEX + 'env = {A = "1", B = "1"}')
    write(machine.project / ".codex/config.toml", '[mcp_servers.db.env]\nB = "2"')
    server = find_setup(CLIENTS["codex"], machine).servers["db"]
    assert (server.member.launch.program, server.entry.scope) == ("run-db", "project")
    assert server.member.launch.env == {"A": "1", "B": "2"}


def test_in_the_home_folder_the_user_file_is_not_a_project_file(machine):
    write(machine.home / ".cursor/mcp.json", USUAL)
    setup = find_setup(CLIENTS["cursor"], replace(machine, project=machine.home))
    assert [entry.scope for entry in setup.entries] == ["user"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("client", "_", "path", "content"), [USER_FILES[5], USER_FILES[10]])
def test_files_saved_on_windows_read_like_clean_ones(machine, encoding, client, _, path, content):
    write(machine.home / path, "").write_bytes(content.replace("\n", "\r\n").encode(encoding))
    assert programs(client, machine) == {"db": "run-db"}


def test_an_empty_file_has_no_servers(machine):
    write(machine.home / ".codeium/windsurf/mcp_config.json", "\n")
    assert members("windsurf", machine) == {}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('// note\n{"mcpServers": {\n"db" {}}}', r"mcp\.json, line 3"),
        ('{"mcpServers": ["db"]}', "must map names to servers"),
        ("[]", "must hold a JSON object"),
    ],
)
def test_a_broken_file_names_the_cause(machine, content, message):
    write(machine.home / ".cursor/mcp.json", content)
    with pytest.raises(TooltaxError, match=message):
        find_setup(CLIENTS["cursor"], machine)


def test_a_mistyped_client_gets_the_nearest():
    with pytest.raises(TooltaxError, match="Did you mean 'cursor'"):
        client_profile("cursr")
