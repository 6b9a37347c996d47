"""A valid file is accepted. Damaged at random, it gives a result or a `TooltaxError`.

Nothing is launched.
"""

import copy
import json
import tomllib
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest
import tomlkit

from tests.sessions.records import function_call, logged, rolled, said, used
from tests.support import definition, save_list
from tooltax.cli.app import app
from tooltax.clients import CLIENTS, Machine, places
from tooltax.errors import TooltaxError
from tooltax.sources import SourceRequest, load, resolve

ODD = [
    *(None, True, 0, -1, 1.5, 10**30, float("inf"), "", " ", "\x00", "\x1b[2J", "é\u2028", "*"),
    *("[", "(", "a:b", "__", "#", "~no-one/a", "${", "${A}", "{file:\x00}", "${file:}", "x" * 300),
    *("http://[", "'", "get", "notes", "action", "object", "0001-01-01T00:00:00+23:00"),
    *([], [[]], [{}], [None], [1, "a"], ["\x00"], ["("], {}, {"": {}}, {"a": 1}, {"$ref": "#"}),
]
TOOLS = [
    definition("notes", "Manage notes.", ["action"], action={"enum": ["get", "delete"]}),
    definition("get_page", "Read a page.", hints={"readOnlyHint": True}, page="string"),
    definition("get_book", "Read a book.", book={"anyOf": [{"type": "array"}, {"type": "null"}]}),
]
SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
GET = {"name": "get", "description": "Get a row."}
ENTRIES_OF_A_REQUEST = [
    {"type": "function", "function": GET | {"parameters": SCHEMA}},
    {"type": "namespace", "name": "a", "tools": [GET | {"defer_loading": True}]},
    {"toolSpec": GET | {"inputSchema": {"json": SCHEMA}}},
    {"functionDeclarations": [GET | {"parameters": SCHEMA | {"type": "OBJECT"}}]},
    GET | {"input_schema": SCHEMA, "annotations": {"read_only_hint": True}, "icons": [{}]},
    GET | {"arguments": [{"name": "id", "type": "string", "desc": "The row"}]},
]
POLICY = """
access = "read-write"
eager = ["get_page"]
deny = ["notes:delete"]
tools.get_page = { name = "page", examples = ["show"], tighten.page = { pattern = "^a" } }
merge.library__read = { tools = ["get_page", "get_book"] }
split.notes = { by = "action", groups = { reads = ["get"] } }
audit = { selectors = ["page"], off_for = { library = ["missing-hints"] } }
"""
ENTRIES = {
    "local": {"command": "run", "args": ["${A}"], "env": {"A": "1"}, "cwd": ".", "envFile": ".env"}
    | {"enabled": True, "tools": ["*"], "excludeTools": ["a"], "disabled_tools": ["a"]},
    "remote": {"type": "http", "url": "http://127.0.0.1/mcp", "headers": {"A": "${env:A}"}}
    | {"env_http_headers": {"A": "A"}, "bearer_token_env_var": "A", "alwaysLoad": True},
}
SWITCHES = {
    "env": {"ENABLE_TOOL_SEARCH": "auto:5", "CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH": "9"},
    "permissions": {"deny": ["mcp__local__a"]},
    "disabledMcpServers": ["remote"],
    "tools": {"local_*": False},
    "agent": {"default_profile": "a", "profiles": {"a": {"context_servers": {"local": {}}}}},
}


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            yield from containers(child)


def damaged(document, random, odd):
    document = copy.deepcopy(document)
    for _ in range(random.randint(1, 3)):
        holder = random.choice([part for part in containers(document) if part] or [[None]])
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if random.random() < 0.8:
            holder[key] = copy.deepcopy(random.choice(odd))
        elif isinstance(holder, dict):
            holder[random.choice([key for key in odd if isinstance(key, str)])] = holder.pop(key)
        else:
            del holder[key]
    return document


def as_text(document, suffix):
    if suffix == ".toml":
        return tomlkit.dumps(document)
    if suffix == ".jsonl":
        return "".join(json.dumps(record) + "\n" for record in document)
    return json.dumps(document)


def save(files, random=None):
    for name, document in files.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if random:
            # TOML has no null.
            odd = [value for value in ODD if path.suffix != ".toml" or value not in (None, [None])]
            document = damaged(document, random, odd)
        path.write_text(as_text(document, path.suffix), encoding="utf-8")


def survives_damage(files, *actions):
    """Runs each action on the valid files, where it must succeed, and then on damaged ones."""
    save(files)
    results = [action() for action in actions]
    for seed in range(12):
        save(files, Random(seed))
        for action in actions:
            with suppress(TooltaxError):
                action()
    return results


def command(line):
    def run():
        return app(line.split(), obj=(), standalone_mode=False)

    return run


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")
    for name in ("COPILOT_HOME", "CLINE_MCP_SETTINGS_PATH", "OPENCODE_CONFIG", "APPDATA"):
        monkeypatch.delenv(name, raising=False)
    save_list(Path("library.json"), TOOLS)


def test_damaged_definitions_crash_no_command():
    statuses = survives_damage(
        {"new/library.json": {"tools": TOOLS}},
        command("audit new --format sarif"),
        command("diff library.json new"),
        command("plan new --granularity primitive --dry-run"),
        command("export new --api anthropic --mode static --access read-write"),
    )
    assert not any(statuses)


@pytest.mark.parametrize("entry", ENTRIES_OF_A_REQUEST)
def test_a_damaged_request_log_is_read_or_refused(entry):
    body = {"model": "gpt-4o", "messages": [], "tools": [entry]}
    (catalog,) = survives_damage({"log.jsonl": [body, {"body": body}]}, lambda: load("log.jsonl"))
    assert ([tool.name for tool in catalog], catalog.partial) == (["get"], False)


def test_a_damaged_policy_crashes_no_command():
    statuses = survives_damage(
        {"policy.toml": tomllib.loads(POLICY)},
        command("audit library.json --policy policy.toml"),
        command("plan library.json -o policy.toml"),
    )
    assert not any(statuses)


@pytest.mark.parametrize(
    "records",
    [
        [logged("library__notes"), logged("library__get_page")],
        [
            said(),
            used("mcp__library__notes", "a"),
            used("mcp__t__call_read_tool", "b", {"name": "a"}),
        ],
        [rolled("session_meta"), function_call("notes", "a", namespace="mcp__library")],
    ],
    ids=["usage-log", "claude-code", "codex"],
)
def test_a_damaged_history_does_not_crash_an_audit(records):
    audit = command("audit library.json --usage history.jsonl")
    assert not any(survives_damage({"history.jsonl": records}, audit))


@pytest.mark.parametrize("client", CLIENTS)
def test_a_damaged_config_is_read_or_refused(client, home, tmp_path):
    files = {
        path: SWITCHES | ({kind.root[0]: ENTRIES} if kind.root else {})
        for kind, path in places(CLIENTS[client], Machine.current())
        if kind.scope in ("user", "project") and {home, tmp_path} & set(path.parents)
    }
    (inventory,) = survives_damage(files, lambda: resolve(SourceRequest(clients=(client,))))
    assert "local" in [member.name for member in inventory.members]


def test_a_damaged_install_record_is_read_or_refused(home):
    header = {"client": "cursor", "scope": "user", "file": str(home / "mcp.json")}
    header |= {"root": ["mcpServers"], "project": str(home), "locations": {"A": "b"}, "seen_by": []}
    files = {"record.json": {"format": 1, "entries": ENTRIES, "tooltax_install": header}}
    (inventory,) = survives_damage(files, lambda: resolve(SourceRequest(("record.json",))))
    assert [member.name for member in inventory.members] == list(ENTRIES)
