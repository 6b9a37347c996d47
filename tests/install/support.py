import json
from pathlib import Path

from tests.servers import scripted_command
from tests.support import definition
from tooltax.clients import CLIENTS, Machine, places
from tooltax.install import InstallRequest, prepare_install, prepare_uninstall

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


def prepared(client, **request):
    return prepare_install(InstallRequest(client, model=MODEL, **request))


def install(client, **request):
    installation = prepared(client, **request)
    installation.commit()
    return installation


def uninstall(client, scope=None):
    removal = prepare_uninstall(client, scope)
    if removal:
        removal.commit()
    return removal
