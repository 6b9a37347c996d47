import asyncio
import json
from pathlib import Path

from tests.servers import scripted_command
from tests.support import definition
from tooltax.clients import CLIENTS, Machine, find_setup, places, resolve_entry
from tooltax.connect import Hooks, connect
from tooltax.install import Order, prepare_install, prepare_uninstall
from tooltax.sources import SourceRequest, resolve

# A model without a tokenizer, whose counts are quick estimates.
MODEL = "gemini-2.5-pro"

TOOLS = [
    definition("query", "Run a query.", hints={"readOnlyHint": True}),
    definition("insert", "Add a row.", hints={"destructiveHint": False}),
    definition("drop", "Drop a table.", hints={"destructiveHint": True}),
    definition("vacuum", "Has no hints."),
]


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


def user_file(client):
    found = places(CLIENTS[client], Machine.current())
    files = [path for kind, path in found if kind.scope == "user" and kind.root]
    return files[{"cline": -1, "opencode": 2, "vscode": 1, "windsurf": 1}.get(client, 0)]


def toml_entry(name, more=""):
    program, *args = words()
    return (
        f"[mcp_servers.{name}]\ncommand = {json.dumps(program)}\nargs = {json.dumps(args)}\n{more}"
    )


def prepared(client, **order):
    return prepare_install(Order(client, model=MODEL, **order))


def install(client, **order):
    installation = prepared(client, **order)
    installation.commit()
    return installation


def uninstall(client, scope=None):
    removal = prepare_uninstall(client, scope)
    if removal:
        removal.commit()
    return removal


def served(installation):
    """What `tooltax serve` would make of the record, here and now."""
    inventory = resolve(SourceRequest((str(installation.place.store.record),)))
    return {member.name: member for member in inventory.members}


def launch_of(client, position=0):
    """How the client would start the gateway in its config."""
    profile, machine = CLIENTS[client], Machine.current()
    gateway = find_setup(profile, machine).gateways[position]
    return resolve_entry(profile, gateway.entry, machine).member


def call_through(client, *calls, answer=None):
    """The listed names, and each call's result. With an `answer`, the client takes questions."""

    async def reply(method, params):
        return {"action": answer, "content": {}}

    async def run():
        hooks = Hooks({"elicitation": {}}, reply) if answer else None
        async with connect(launch_of(client), hooks, timeout=120) as gateway:
            names = [tool.name for tool in (await gateway.list_tools(120)).tools]
            results = [
                await gateway.request("tools/call", {"name": name, "arguments": arguments})
                for name, arguments in calls
            ]
            return names, *results

    return asyncio.run(run())
