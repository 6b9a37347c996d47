import json

from tooltax._util.reading import parse_document
from tooltax.clients import client_profile, find_setup, named_setup


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def servers(**entries):
    """An `mcpServers` file. An entry is an object, or just its command."""
    table = {name: {"command": e} if isinstance(e, str) else e for name, e in entries.items()}
    return {"mcpServers": table}


def members(client, machine):
    setup = find_setup(client_profile(client), machine)
    return {name: server.member for name, server in setup.servers.items()}


def programs(client, machine):
    return {name: spec.launch.program for name, spec in members(client, machine).items()}


def named(path, machine, content=None):
    """Returns the setup of a file that the user names, after writing it if `content` is given."""
    if content is not None:
        write(path, content)
    return named_setup(path, parse_document(path.read_text(), str(path)), machine)


def offered(server, *tools):
    return " ".join(filter(server.member.tool_filter.admits, tools))
