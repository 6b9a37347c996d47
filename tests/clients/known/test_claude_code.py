"""Claude Code's plugins, laid out as `claude plugin install` leaves them."""

import pytest

from tests.clients.support import members, named, offered, servers, write
from tests.support import definition
from tooltax.catalog import Tool
from tooltax.clients import CLIENTS, find_setup
from tooltax.errors import TooltaxError

MANIFEST = ".claude-plugin/plugin.json"
IN_PLUGIN = {"command": "${CLAUDE_PLUGIN_ROOT}/run", "args": ["${CLAUDE_PLUGIN_DATA}"]}


def install_plugin(machine, manifest=None, mcp=None, settings=None, **install):
    folder = machine.home / ".claude/plugins/cache/shop/house/1.0.0"
    write(folder / MANIFEST, {"name": "house", **(manifest or {})})
    write(folder / ".mcp.json", mcp or servers(db=IN_PLUGIN))
    index = {"house@shop": [{"scope": "user", "installPath": str(folder), **install}]}
    write(machine.home / ".claude/plugins/installed_plugins.json", {"version": 2, "plugins": index})
    enabled = {"enabledPlugins": {"house@shop": True}}
    write(machine.home / ".claude/settings.json", enabled | (settings or {}))
    return folder


def test_a_plugins_server_is_listed_under_the_clients_name(machine):
    denied = {"permissions": {"deny": ["mcp__plugin_house_db__drop"]}}
    folder = install_plugin(machine, settings=denied)
    setup = find_setup(CLIENTS["claude-code"], machine)
    server = setup.servers["db"]
    launch = server.member.launch
    assert (server.member.name, server.entry.scope) == ("db", "plugin")
    assert (launch.program, launch.env["CLAUDE_PLUGIN_ROOT"]) == (f"{folder}/run", str(folder))
    assert launch.args == (str(machine.home / ".claude/plugins/data/house-shop"),)
    assert offered(server, "get", "drop") == "get"
    assert setup.tool_name(Tool("db", definition("get"))) == "mcp__plugin_house_db__get"


@pytest.mark.parametrize(
    ("install", "file", "content"),
    [
        ({"scope": "project", "projectPath": "/elsewhere"}, "other.json", {}),
        ({}, ".claude/settings.local.json", {"enabledPlugins": {"house@shop": False}}),
    ],
)
def test_a_plugin_that_is_off_here_is_left_out(machine, install, file, content):
    install_plugin(machine, **install)
    write(machine.project / file, content)
    assert members("claude-code", machine) == {}


def test_a_plugin_that_only_the_project_switches_on_needs_consent(machine):
    install_plugin(machine, settings={"enabledPlugins": {}}, projectPath=str(machine.project))
    write(machine.project / ".claude/settings.json", {"enabledPlugins": {"house@shop": True}})
    (server,) = find_setup(CLIENTS["claude-code"], machine).servers.values()
    assert server.entry.scope == "project"


def test_options_come_from_the_user_or_the_manifest_and_never_from_a_project(machine):
    manifest = {"userConfig": {"port": {"default": 80}, "host": {"default": "a"}, "key": {}}}
    mcp = servers(db="${user_config.host}:${user_config.port}", web="${user_config.key}")
    mine, theirs = ({"pluginConfigs": {"house@shop": {"options": {"host": h}}}} for h in "bc")
    install_plugin(machine, manifest, mcp, mine)
    write(machine.project / ".claude/settings.json", theirs)
    db, web = members("claude-code", machine).values()
    assert (db.launch.program, web.status) == ("b:80", "skipped")


def test_a_plugins_server_keeps_its_prefix_beside_a_namesake(machine):
    install_plugin(machine)
    write(machine.home / ".claude.json", servers(db="run"))
    names = {name: spec.name for name, spec in members("claude-code", machine).items()}
    assert names == {"db": "db", "plugin:house:db": "plugin:house:db"}


def test_a_broken_plugin_costs_only_itself(machine):
    install_plugin(machine, mcp="{")
    write(machine.home / ".claude.json", servers(db="run"))
    plugin, db = members("claude-code", machine).values()
    assert (plugin.status, db.launch.program) == ("failed", "run")


@pytest.mark.parametrize(
    "declared", [{"web": IN_PLUGIN}, "./conf/more.json", ["./.mcp.json", "./conf/more.json"]]
)
def test_a_named_manifest_brings_all_the_plugins_servers(machine, declared):
    write(machine.project / ".mcp.json", {"db": IN_PLUGIN})
    write(machine.project / "conf/more.json", servers(web=IN_PLUGIN))
    setup = named(machine.project / MANIFEST, machine, {"name": "house", "mcpServers": declared})
    found = {spec.member.name: spec.member.launch.program for spec in setup.servers.values()}
    assert found == dict.fromkeys(("db", "web"), f"{machine.project}/run")


@pytest.mark.parametrize("declared", ["./gone.json", "./server.mcpb", 3])
def test_a_manifest_that_leads_nowhere_says_so(machine, declared):
    with pytest.raises(TooltaxError, match="`mcpServers`"):
        named(machine.project / MANIFEST, machine, {"mcpServers": declared})


@pytest.mark.parametrize(("has_manifest", "entry"), [(True, {"command": "a"}), (False, IN_PLUGIN)])
def test_a_plugins_bare_file_is_not_taken_for_copilots(machine, has_manifest, entry):
    if has_manifest:
        write(machine.project / MANIFEST, {"name": "house"})
    setup = named(machine.project / ".mcp.json", machine, {"db": entry})
    assert (setup.profile.id, len(setup.servers)) == ("claude-code", 1)
