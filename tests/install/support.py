import asyncio
import json
from pathlib import Path

from tests.servers import scripted_command
from tests.support import definition
from tooltax._util.reading import dig, parse_document
from tooltax.clients import CLIENTS, Entry, Machine, find_setup, places, resolve_entry
from tooltax.connect import connect
from tooltax.install import InstallRequest, prepare_install, prepare_uninstall

# A model without a tokenizer, whose counts are quick estimates.
MODEL = "gemini-2.5-pro"

_PROSE = " It is explained at length here, with units and formats." * 200
TOOLS = [
    definition("query", f"Run a query.{_PROSE}", hints={"readOnlyHint": True}),
    definition("insert", f"Add a row.{_PROSE}", hints={"destructiveHint": False}),
    definition("drop", f"Drop a table.{_PROSE}", hints={"destructiveHint": True}),
    definition("vacuum", f"Has no hints.{_PROSE}"),
]
ROWS = json.dumps([{"id": n, "state": "open", "title": f"Row {n}"} for n in range(60)], indent=2)


def words(*faults, **options):
    return scripted_command(*faults, **{"tools": Path.home() / "tools.json"} | options)


def entry(*faults, **keys):
    program, *args = words(*faults)
    return {"command": program, "args": args} | keys


def config(path, content):
    """A path starts at the home folder if it starts with `~`. Data is written as indented JSON."""
    path = Path(path).expanduser().absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
    path.write_bytes(text.encode())
    return path


def read(path):
    return parse_document(path.read_text(encoding="utf-8"), str(path))


def user_file(client):
    """Returns the path of the user's config, and the keys that lead to its entries."""
    found = places(CLIENTS[client], Machine.current())
    files = [(path, kind.root) for kind, path in found if kind.scope == "user" and kind.root]
    return files[{"cline": -1, "opencode": 2, "vscode": 1, "windsurf": 1}.get(client, 0)]


def configure(client, settings=None, **keys):
    """Gives the client one server, `db`, with these keys in its entry."""
    path, (root,) = user_file(client)
    if client == "codex":
        more = "".join(f"{key} = {json.dumps(value)}\n" for key, value in (settings or {}).items())
        return config(path, more + toml_entry("db", **keys))
    raw = {"type": "local", "command": words()} | keys if client == "opencode" else entry(**keys)
    return config(path, {root: {"db": raw}} | (settings or {}))


def toml_entry(name, **keys):
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in entry(**keys).items())
    return f"[mcp_servers.{name}]\n{lines}"


def prepared(client, **request):
    return prepare_install(InstallRequest(client, **{"model": MODEL} | request))


def install(client, **request):
    installation = prepared(client, **request)
    installation.commit()
    return installation


def uninstall(client, scope=None):
    removal = prepare_uninstall(client, scope)
    if removal:
        removal.commit()
    return removal


def server_of(client, name="db"):
    return find_setup(CLIENTS[client], Machine.current()).servers[name]


def call_through(client, *calls, name="db", environ=None):
    """Starts an entry as its client would. Returns the listed tools, and each call's result."""
    path, root = user_file(client)
    as_written = Entry(name, dig(read(path), (*root, name)), path, "user", (*root, name))
    machine = Machine(Path.home(), Path.cwd(), environ=environ or {})
    spec = resolve_entry(CLIENTS[client], as_written, machine).member

    async def run():
        async with connect(spec, timeout=120) as server:
            tools = {tool.name: tool for tool in (await server.list_tools(120)).tools}
            results = [
                await server.request("tools/call", {"name": tool, "arguments": arguments})
                for tool, arguments in calls
            ]
            return tools, *results

    return asyncio.run(run())
