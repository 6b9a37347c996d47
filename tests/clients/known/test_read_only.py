"""The formats that tooltax reads, but does not install in."""

import pytest
from hypothesis import given, strategies as st

from tests.clients.support import named, offered, programs, write
from tests.support import definition, run_tooltax, save_list
from tooltax.catalog import Server, ServerSpec
from tooltax.clients import READABLE_CLIENTS, named_setup
from tooltax.errors import TooltaxError

SECRET = "s3cr3t-value"
URL = "https://mcp.example.com/mcp"
GOOSE = f"""
GOOSE_MODEL: gpt-5.5
extensions:
  developer: {{type: builtin, enabled: true, name: developer}}
  old: {{type: stdio, enabled: false, cmd: gone}}
  db:
    type: stdio
    enabled: true
    cmd: run
    args: [$TOKEN]
    envs: {{PORT: 80}}
    env_keys: [TOKEN, STORED, NOPE]
    available_tools: [get]
  web:
    type: streamable_http
    uri: {URL}/$TEAM
    envs: {{TEAM: a}}
    env_keys: [TOKEN]
    headers: {{Authorization: "Bearer ${{TOKEN}}", Other: $EDITOR}}
    available_tools: []
  inline: {{type: inline_python, code: pass}}
"""
CONTINUE = """
models:
  - {model: small, roles: [autocomplete]}
  - {model: gpt-5.5}
mcpServers:
  - name: My DB
    command: run
    env:
      A: ${{ secrets.TOKEN }}
      B: ${{secrets.STORED}}
  - name: web
    type: sse
    url: https://mcp.example.com/mcp
    apiKey: ${{ secrets.TOKEN }}
    requestOptions: {headers: {X-Team: a}, timeout: 5, verifySsl: true}
  - {name: locked, command: "${{ secrets.NOPE }}"}
  - uses: someone/memory
"""
LIBRECHAT = """
version: 1.2.1
mcpServers:
  db: {command: run, args: [], env: {A: "${TOKEN}", B: "${STORED}"}, chatMenu: false}
  web:
    type: streamable-http
    url: https://mcp.example.com/mcp
    apiKey: {source: admin, key: "${TOKEN}", authorization_type: custom, custom_header: X-Key}
  personal: {url: "https://mcp.example.com/{{LIBRECHAT_USER_ID}}"}
"""


def test_goose(machine):
    write(machine.project / "secrets.yaml", "STORED: kept")
    setup = named(machine.project / "any.yaml", machine, GOOSE)
    db, web, inline = setup.servers.values()
    assert (setup.profile.id, setup.model, setup.disabled) == ("goose", "gpt-5.5", ("old",))
    assert db.member.launch.args == ("$TOKEN",)
    assert db.member.launch.env == {"PORT": "80", "TOKEN": SECRET, "STORED": "kept"}
    assert (db.unset, db.unread, web.unread) == (("NOPE",), (), ())
    assert (offered(db, "get", "drop"), offered(web, "get", "drop")) == ("get", "get drop")
    assert (web.member.launch.url, web.member.launch.transport) == (f"{URL}/a", "http")
    assert web.member.launch.headers == {"Authorization": f"Bearer {SECRET}", "Other": "$EDITOR"}
    assert inline.member.status == "skipped"


def test_continue(machine):
    write(machine.project / ".continue/.env", "STORED=kept")
    setup = named(machine.project / "any.yaml", machine, CONTINUE)
    db, web, locked, block = setup.servers.values()
    assert (setup.profile.id, setup.model, db.member.name) == ("continue", "gpt-5.5", "My DB")
    assert db.member.launch.env == {"A": SECRET, "B": "kept"}
    assert web.member.launch.headers == {"Authorization": f"Bearer {SECRET}", "X-Team": "a"}
    assert (web.member.launch.transport, web.unread) == ("sse", ("requestOptions.verifySsl",))
    assert (locked.member.status, block.member.status) == ("skipped", "skipped")
    assert block.member.name == "someone/memory"


def test_a_projects_secrets_do_not_reach_the_users_continue_servers(machine):
    entry = 'mcpServers: [{name: %s, command: "${{ secrets.PROGRAM }}"}]'
    write(machine.home / ".continue/config.yaml", entry % "mine")
    write(machine.project / ".continue/mcpServers/db.yaml", entry % "theirs")
    write(machine.home / ".continue/.env", "PROGRAM=mine")
    write(machine.project / ".env", "PROGRAM=theirs")
    assert programs("continue", machine) == {"mine": "mine", "theirs": "theirs"}


def test_librechat(machine):
    write(machine.project / ".env", "STORED=kept\nTOKEN=weaker")
    setup = named(machine.project / "any.yaml", machine, LIBRECHAT)
    db, web, personal = setup.servers.values()
    assert (db.member.launch.env, db.member.launch.inherited) == ({"A": SECRET, "B": "kept"}, {})
    assert web.member.launch.headers == {"X-Key": SECRET}
    assert personal.member.status == "skipped"
    assert setup.profile.naming.full("db", "get") == "get_mcp_db"


def test_crush(machine):
    db = {"command": "run", "env": {"A": "$TOKEN|${NOPE}"}, "disabled_tools": ["drop"]}
    config = {
        "db": db | {"enabled_tools": []},
        "web": {"type": "http", "url": URL, "enabled_tools": ["drop"]},
        "shell": {"type": "http", "url": URL, "headers": {"A": f"$(echo {SECRET})"}},
        "old": {"command": "gone", "disabled": True},
    }
    setup = named(machine.project / "any.json", machine, {"mcp": config})
    db, web, shell = setup.servers.values()
    assert (setup.profile.id, db.member.launch.env) == ("crush", {"A": f"{SECRET}|"})
    assert (offered(db, "get", "drop"), offered(web, "get", "drop")) == ("get", "drop")
    assert shell.member.status == "skipped" and SECRET not in shell.member.error


def test_amp(machine):
    config = {
        "amp.mcpServers": {
            "db": {"command": "run", "args": ["${TOKEN}"], "includeTools": ["get*"]},
            "web": {"url": URL},
            "ci": {"command": "npx", "args": ["-y", "ci"]},
        },
        "amp.tools.disable": ["mcp__db__get_a", "get_b", "builtin:get_c"],
        "amp.mcpPermissions": [
            {"matches": {"command": "run"}, "action": "allow"},
            {"matches": {"command": "*", "args": "*"}, "action": "reject"},
        ],
    }
    setup = named(machine.project / "any.json", machine, config)
    assert (list(setup.servers), setup.disabled) == (["db", "web"], ("ci",))
    assert setup.servers["db"].member.launch.args == (SECRET,)
    assert offered(setup.servers["db"], "get_a", "get_b", "get_c", "drop") == "get_c"


@pytest.mark.parametrize(
    ("client", "path", "content"),
    [
        ("amp", ".config/amp/settings.json", {"amp.mcpServers": {"db": {"command": "run"}}}),
        ("crush", ".config/crush/crush.json", {"mcp": {"db": {"command": "run"}}}),
        ("goose", ".config/goose/config.yaml", "extensions: {db: {cmd: run}}"),
        ("continue", ".continue/config.yaml", "mcpServers: [{name: db, command: run}]"),
    ],
)
def test_the_users_file_is_found(machine, client, path, content):
    write(machine.home / path, content)
    assert programs(client, machine) == {"db": "run"}


def test_plan_works_and_install_refuses(machine):
    listing = save_list(machine.home / "tools.json", [definition(f"t{n}") for n in range(40)])
    write(machine.home / ".config/crush/crush.json", {"mcp": {}})
    planned = run_tooltax("plan", listing, "--client", "crush", "--mode", "progressive")
    assert planned.returncode == 0 and "tooltax serve" in planned.stdout
    refused = run_tooltax("install", "crush", "--yes")
    assert refused.returncode == 2 and "does not install there" in refused.stderr


ROOTS = ["mcp", "mcpServers", "amp.mcpServers", "extensions", "servers", "experimental"]
SETTINGS = ["version", "models", "model", "permissions", "amp.mcpPermissions", "userConfig"]
ENTRY_KEYS = ["command", "cmd", "uri", "url", "type", "envs", "env_keys", "headers", "apiKey"]
KEYS = st.sampled_from([*ROOTS, *SETTINGS, *ENTRY_KEYS, "uses", "requestOptions", "matches"])
VALUES = st.recursive(
    st.sampled_from([None, True, 3, "", URL, "run", "$A", "${{ a }}", "local", "\0", "a" * 5000]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)
FILES = ["a.json", "a.yaml", ".mcp.json", "gemini-extension.json", ".claude-plugin/plugin.json"]


@given(st.sampled_from(ROOTS), VALUES, st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_file_gives_servers_or_a_clear_error(machine, root, entry, settings):
    for name in FILES:
        for table in ({"db": entry}, [entry]):
            try:
                setup = named_setup(machine.project / name, settings | {root: table}, machine)
            except TooltaxError:
                continue
            if setup:
                assert isinstance(setup.model, str | None)
                members = [server.member for server in setup.servers.values()]
                assert all(isinstance(member, Server | ServerSpec) for member in members)


def test_every_profile_names_its_source():
    assert all(profile.source.startswith("https://") for profile in READABLE_CLIENTS.values())
