"""Each client's config in its real format: install, start, call, uninstall."""

import json
import sys
from pathlib import Path

import pytest

from tests.install.support import (
    call_through,
    config,
    entry,
    install,
    launch_of,
    served,
    toml_entry,
    uninstall,
    user_file,
    words,
)
from tests.servers import sdk_server
from tooltax.clients import CLIENTS
from tooltax.install.habits import HABITS

pytestmark = pytest.mark.usefixtures("unrehearsed")

VARIABLE = {
    **dict.fromkeys(("claude-code", "copilot", "gemini"), "${DB_TOKEN}"),
    **dict.fromkeys(("vscode", "cursor", "windsurf", "cline"), "${env:DB_TOKEN}"),
    "opencode": "{env:DB_TOKEN}",
}
SECRET = "s3cr3t-0123456789abcdef"
# It starts only if the secret has reached it.
GATE = (
    "import os, runpy, sys; assert os.environ['DB_TOKEN'].startswith('s3cr3t'); "
    "del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
)


def real_format(client):
    program, flag, *rest = words()
    args, env = [flag, "-c", GATE, *rest], {"DB_TOKEN": VARIABLE.get(client, SECRET)}
    if client == "codex":
        lines = f"command = {json.dumps(program)}\nargs = {json.dumps(args)}"
        return f'model = "gpt-5.4" # mine\n\n[mcp_servers.db]\n{lines}\nenv_vars = ["DB_TOKEN"]\n'
    raw = {"command": program, "args": args, "env": env}
    if client == "opencode":
        raw = {"type": "local", "command": [program, *args], "environment": env}
    if client == "copilot":
        raw |= {"type": "local", "tools": ["*"]}
    root = next(kind.root[0] for kind in CLIENTS[client].files if not kind.borrowed)
    text = json.dumps({"theme": "dark", root: {"db": raw}, "z": [1.0]}, indent="\t")
    commented = client in ("vscode", "zed", "gemini", "opencode")
    return f"// Mine\n{text}\n" if commented else text


def test_every_client_has_its_habits_and_their_source():
    assert HABITS.keys() == CLIENTS.keys()
    assert all(habits.source.startswith("https://") for habits in HABITS.values())


@pytest.mark.parametrize("client", CLIENTS)
def test_a_call_goes_through_and_the_file_returns_byte_for_byte(client, monkeypatch):
    monkeypatch.setenv("DB_TOKEN", SECRET)
    path = config(user_file(client), real_format(client))
    before = path.read_bytes()
    record = install(client).place.store.record

    assert SECRET not in path.read_text() and "scripted_server" not in path.read_text()
    assert (SECRET in record.read_text()) == (SECRET.encode() in before)
    assert Path(launch_of(client).launch.program).is_absolute()
    if sys.platform != "win32":
        assert {each.stat().st_mode & 0o077 for each in record.parent.iterdir()} == {0}
    names, result = call_through(client, ("drop", {}))
    assert names == ["drop", "insert", "query", "vacuum"]
    assert result["structuredContent"]["tool"] == "drop"

    uninstall(client)
    assert path.read_bytes() == before
    assert {each.name for each in record.parent.iterdir()} == {".gitignore", "tooltax.toml"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_the_encoding_is_kept(encoding):
    text = json.dumps({"é": 1, "mcpServers": {"db": entry()}}, indent=2, ensure_ascii=False)
    path = config("~/.cursor/mcp.json", "")
    before = ("\ufeff" * (encoding == "utf-16-be") + text.replace("\n", "\r\n")).encode(encoding)
    path.write_bytes(before)
    install("cursor")
    assert path.read_bytes()[:14] == before[:14]
    assert list(json.loads(path.read_bytes())["mcpServers"]) == ["tooltax"]
    uninstall("cursor")
    assert path.read_bytes() == before


def test_cline_gets_time_to_start_and_for_its_slowest_server():
    path = config(user_file("cline"), {"mcpServers": {"db": entry(timeout=5)}})
    assert install("cline").gateway.raw["timeout"] == 60
    uninstall("cline")
    config(path, {"mcpServers": {"db": entry(timeout=600)}})
    assert install("cline").gateway.raw["timeout"] == 600


def test_a_limit_that_all_servers_share_is_not_shortened():
    servers = {"a": entry(timeout=90), "b": entry()}
    config(user_file("zed"), {"context_servers": servers, "context_server_timeout": 300})
    assert install("zed").gateway.raw["timeout"] == 300


def test_a_slow_server_keeps_its_time_to_start_and_the_gateway_its_options():
    path = config("~/.codex/config.toml", toml_entry("db", "startup_timeout_sec = 120\n"))
    assert install("codex").gateway.raw["args"][-2:] == ["--timeout", "120"]
    config(
        path, path.read_text().replace('"--timeout", "120"', '"--call-timeout=9", "--timeout=200"')
    )
    assert install("codex").gateway.raw["args"][-4:] == ["--timeout", "200", "--call-timeout", "9"]


def test_codex_runs_calls_side_by_side_and_each_server_gets_only_its_own_variables(monkeypatch):
    monkeypatch.setenv("A", "1")
    monkeypatch.setenv("B", "2")
    text = toml_entry("a", 'env_vars = ["A"]\n') + toml_entry("b", 'env_vars = [{name = "B"}]\n')
    config("~/.codex/config.toml", text)
    installation = install("codex")
    assert installation.gateway.raw["supports_parallel_tool_calls"] is True
    assert installation.gateway.raw["required"] is True
    assert installation.gateway.raw["env_vars"] == ["A", "B"]
    assert served(installation)["a"].launch.inherited.keys() & {"A", "B"} == {"A"}


def test_a_remote_server_gets_the_token_that_codex_would_not_pass_on(monkeypatch):
    monkeypatch.setenv("WEB_TOKEN", SECRET)
    with sdk_server() as (address, _):
        table = f'[mcp_servers.web]\nurl = "{address}/mcp"\nbearer_token_env_var = "WEB_TOKEN"\n'
        config("~/.codex/config.toml", table + 'disabled_tools = ["mismarked"]\n')
        installation = install("codex")
    assert launch_of("codex").launch.inherited["WEB_TOKEN"] == SECRET
    assert served(installation)["web"].launch.headers == {"Authorization": f"Bearer {SECRET}"}


def test_a_relayed_variable_reaches_only_its_server_and_an_unset_one_keeps_its_default(monkeypatch):
    servers = {"a": entry(env={"T": "$MY_TOKEN", "U": "${UNSET:-usual}"}), "b": entry()}
    config("~/.gemini/settings.json", {"mcpServers": servers})
    installation = install("gemini")
    assert installation.gateway.raw["env"]["TOOLTAX_VAR_MY_TOKEN"] == "${MY_TOKEN}"
    monkeypatch.setenv("TOOLTAX_VAR_MY_TOKEN", "given")
    monkeypatch.setenv("TOOLTAX_VAR_UNSET", "${UNSET}")
    a, b = served(installation).values()
    assert a.launch.env == {"T": "given", "U": "usual"}
    assert "given" not in b.launch.inherited.values()


def test_the_open_folder_is_the_editors_and_the_working_folder_the_gateways(
    home, project, monkeypatch
):
    config("~/.cursor/mcp.json", {"mcpServers": {"db": entry(env={"AT": "${workspaceFolder}"})}})
    installation = install("cursor")
    assert launch_of("cursor").launch.env["TOOLTAX_PROJECT"] == str(project)
    monkeypatch.chdir(home)
    monkeypatch.setenv("TOOLTAX_PROJECT", str(project))
    launch = served(installation)["db"].launch
    assert (launch.env["AT"], launch.cwd) == (str(project), None)
    assert "TOOLTAX_PROJECT" not in launch.inherited
