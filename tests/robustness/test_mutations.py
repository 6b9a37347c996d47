"""Valid files, damaged at random, give a result or a `TooltaxError`. Nothing is launched."""

import copy
import json
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
import tomlkit
from hypothesis import given, settings, strategies as st

from tests.sessions.records import function_call, logged, rolled, said, used, write_lines
from tests.support import definition, save_list
from tooltax.cli.app import app
from tooltax.clients import CLIENTS, Machine, Record, places
from tooltax.errors import TooltaxError
from tooltax.sources import SourceRequest, resolve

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


def mutated(document, random, odd=ODD):
    document = copy.deepcopy(document)
    for _ in range(random.randint(1, 3)):
        holder = random.choice([each for each in containers(document) if each] or [[None]])
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if random.random() < 0.8:
            holder[key] = copy.deepcopy(random.choice(odd))
        elif isinstance(holder, dict):
            holder[random.choice([each for each in odd if isinstance(each, str)])] = holder.pop(key)
        else:
            del holder[key]
    return document


def save_mutated(path, document, random):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".toml":
        odd = [each for each in ODD if each not in (None, [None])]
        text = tomlkit.dumps(mutated(document, random, odd))
    else:
        text = json.dumps(mutated(document, random))
    path.write_text(text, encoding="utf-8")


def run(line):
    with suppress(TooltaxError):
        app(line.split(), obj=(), standalone_mode=False)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")
    for name in ("COPILOT_HOME", "CLINE_MCP_SETTINGS_PATH", "OPENCODE_CONFIG", "APPDATA"):
        monkeypatch.delenv(name, raising=False)
    save_list(Path("library.json"), TOOLS)


def fuzzed(test):
    return settings(max_examples=15)(given(random=st.randoms(use_true_random=True))(test))


@fuzzed
def test_definitions(random):
    save_mutated(Path("new/library.json"), {"tools": TOOLS}, random)
    run("audit new --format sarif")
    run("diff library.json new")
    run("plan new --granularity primitive --dry-run")
    run("export new --api anthropic --mode static --access read-write")


@fuzzed
def test_policies(random):
    save_mutated(Path("policy.toml"), tomllib.loads(POLICY), random)
    run("audit library.json --policy policy.toml")
    run("plan library.json -o policy.toml")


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
)
@fuzzed
def test_histories(records, random):
    write_lines(Path("history.jsonl"), mutated(records, random))
    run("audit library.json --usage history.jsonl")


@pytest.mark.parametrize("client", CLIENTS)
@fuzzed
def test_configs(client, home, tmp_path, random):
    for kind, path in places(CLIENTS[client], Machine.current()):
        if kind.scope in ("user", "project") and {home, tmp_path} & set(path.parents):
            document = {kind.root[0]: ENTRIES} if kind.root else {}
            save_mutated(path, SWITCHES | document, random)
    with suppress(TooltaxError):
        resolve(SourceRequest(clients=(client,)))


@fuzzed
def test_install_records(home, random):
    client = random.choice(list(CLIENTS))
    record = Record(client, "user", home / "mcp.json", ("mcpServers",), ENTRIES, home, {"A": "b"})
    save_mutated(Path("record.json"), json.loads(record.as_text()), random)
    with suppress(TooltaxError):
        resolve(SourceRequest(("record.json",)))
