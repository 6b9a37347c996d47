"""The tokens that a client loads, in its own model and as the real programs send them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import tomlkit

from tests.clients.support import write
from tests.install.real_clients import COMMANDS, OFFLINE, found_program
from tests.support import catalog_of, definition, save_list
from tooltax.clients import CLIENTS, UNKNOWN_CLIENT, ClientSetup
from tooltax.cost import Meter, count_request
from tooltax.exposure import client_load

TOOLS = [
    definition(f"read_{n}", "Reads one row of a table by its key.", key="string") for n in range(20)
]
CATALOG = catalog_of(db=TOOLS)


def load(profile, meter):
    return client_load(ClientSetup(profile), CATALOG, meter)


def test_a_client_is_counted_and_priced_in_its_own_model_unless_one_is_named():
    meter = Meter()
    gemini, zed = load(CLIENTS["gemini"], meter), load(CLIENTS["zed"], meter)
    assert (gemini.meter.model.provider, zed.meter) == ("google", meter)
    assert gemini.full_tokens == Meter(gemini.meter.model.id).request(CATALOG.tools)
    assert gemini.cost != zed.cost
    assert load(CLIENTS["gemini"], Meter("gpt-5.5")).meter.model.id == "gpt-5.5"


def test_only_an_unknown_client_is_charged_the_hidden_prompt():
    meter = Meter()
    assert load(UNKNOWN_CLIENT, meter).up_front_tokens == meter.request(CATALOG.tools)
    assert load(CLIENTS["zed"], meter).up_front_tokens == meter.total(CATALOG.tools)


def first_request(client, servers):
    """Returns the body that the real program sends with these servers."""
    programs = Path(found_program(client.removesuffix("-code"))).parent
    home = Path.home()
    command = COMMANDS[client]
    match client:
        case "claude-code":
            write(home / ".claude.json", {"mcpServers": servers})
        case "codex":
            config = {"mcp_optional_startup_grace_ms": 0, "mcp_servers": servers}
            write(home / ".codex/config.toml", tomlkit.dumps(config))
            command = [word for word in command if word not in ("-m", "m")]
        case "gemini":
            login = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
            write(home / ".gemini/settings.json", login | {"mcpServers": servers})
            command = [*command, "--yolo"]
    session = [sys.executable, "-m", "tests.servers.client_session", "[]"]
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    env = {"HOME": str(home), "PATH": path, "PYTHONPATH": str(Path(__file__).parents[2])}
    env["SAVE_REQUEST"] = str(home / "request.json")
    subprocess.run([*OFFLINE, *session, "env", *command], env=env, capture_output=True, check=True)
    return json.loads((home / "request.json").read_text())


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini"])
def test_the_figure_is_near_what_the_real_program_adds(client, home):
    server = Path(__file__).parents[1] / "servers/scripted_server.py"
    listing = save_list(home / "tools.json", TOOLS)
    entry = {"command": sys.executable, "args": [str(server), "--tools", str(listing)]}
    without, loaded = first_request(client, {}), first_request(client, {"db": entry})
    model = loaded.get("model", "gemini-2.5-pro")
    assert client == "gemini" or model == ClientSetup(CLIENTS[client]).model
    api = CLIENTS[client].api
    sent = count_request(loaded, api, model).tokens - count_request(without, api, model).tokens
    assert sent > 0
    ours = load(CLIENTS[client], Meter(model)).up_front_tokens
    assert ours == pytest.approx(sent, rel=0.15, abs=150)
