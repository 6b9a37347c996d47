"""The commands as a user runs them, and the entries as a client starts them."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.install.support import (
    MODEL,
    ROWS,
    call_through,
    config,
    configure,
    install,
    prepared,
    server_of,
    uninstall,
)
from tests.support import run_tooltax
from tooltax.cost import Meter
from tooltax.install import read_status

ROWS_RESULT = {"result": {"content": [{"type": "text", "text": ROWS}]}}


def test_install_takes_a_few_lines_and_uninstall_needs_only_the_config(home):
    path = configure("gemini", trust=True)
    config(path, before := path.read_text().replace('"trust"', '// Mine.\n      "trust"'))
    assert run_tooltax("install", "gemini").returncode == 2
    assert run_tooltax("install", "gemini", "--dry-run").returncode == 0
    assert path.read_text() == before
    screen = run_tooltax("install", "gemini", "--yes").stdout
    assert "db: brief definitions, compact results, clipped to 5,000 tokens." in screen
    assert screen.endswith("Undo: tooltax uninstall gemini\n")
    assert len(screen.splitlines()) <= 9
    assert "rest of a brief definition or a clipped result" in " ".join(screen.split())
    assert "install again" not in screen
    config(path, path.read_text().replace("Mine", "Edited"))
    shutil.rmtree(home / "tooltax")
    assert run_tooltax("uninstall", "gemini", "--yes").returncode == 0
    assert path.read_text() == before.replace("Mine", "Edited")


def test_install_says_why_results_are_not_clipped():
    configure("gemini")
    screen = " ".join(run_tooltax("install", "gemini", "--dry-run").stdout.split())
    assert "Compact means the same data" in screen
    assert "approve all its tools and install again." in screen


@pytest.mark.parametrize("client", ["cursor", "cline", "vscode"])
def test_install_asks_for_no_approval_that_would_not_help(client):
    configure(client)
    screen = " ".join(run_tooltax("install", client, "--dry-run").stdout.split())
    assert "Compact means the same data" in screen
    assert "approve" not in screen


def test_an_audit_never_says_that_more_loads_than_there_is(home):
    configure("gemini", trust=True)
    (policy := home / "whole.toml").write_text('format = 1\neager = ["*"]\naccess = "read-write"\n')
    assert run_tooltax("install", "gemini", "--yes", "--policy", policy).returncode == 0
    headline = run_tooltax("audit", "--client", "gemini").stdout.splitlines()[0]
    assert headline.endswith("tokens in every request: 4 tools on 1 server")


def test_an_entry_starts_without_a_path_or_data_and_status_counts_what_it_saved(home):
    configure("gemini", trust=True)
    installation = install("gemini")
    shutil.rmtree(home / "tooltax")
    tools, result = call_through("gemini", ("query", ROWS_RESULT), environ={"PATH": ""})
    assert list(tools) == ["query", "insert", "drop", "vacuum", "describe_tool", "read_result"]
    assert len(result["content"][0]["text"]) < len(ROWS) / 2
    counted = [tool.definition for tool in installation.installed.catalog]
    assert [tool.definition for tool in tools.values()] == counted

    (client,) = json.loads(run_tooltax("status", "--format", "json").stdout)["clients"]
    (server,) = client["servers"]
    assert (server["through"], server["state"], server["saved"]["calls"]) == ("wrap", "ok", 1)
    assert client["tokens"] < client["tokens_without"]
    assert run_tooltax("status").stdout.splitlines()[2].startswith("Results took about")


def test_audit_and_plan_list_the_real_server_and_count_what_loads():
    configure("gemini", trust=True)
    installation = install("gemini", model=None)
    audit = json.loads(run_tooltax("audit", "--client", "gemini", "--format", "json").stdout)
    plan = run_tooltax("plan", "--client", "gemini", "--dry-run", "--format", "json")
    assert len(audit["servers"][0]["per_tool"]) == 4
    loaded = installation.installed.up_front_tokens
    assert (
        audit["clients"][0]["up_front_tokens"]
        == json.loads(plan.stdout)["before"]["tokens"]
        == loaded
    )
    assert loaded < installation.direct.up_front_tokens / 2


def test_variables_for_another_python_do_not_break_the_wrapper(home):
    config(home / "theirs/click.py", "raise SystemExit(3)\n")
    configure("cursor", env={"PYTHONPATH": str(home / "theirs")})
    install("cursor")
    assert "query" in call_through("cursor")[0]


def test_a_policy_goes_into_the_entry_but_for_its_fixed_arguments(home):
    configure("codex")
    guards = 'access = "read-write"\ndeny = ["db__drop"]\n'
    policy = config(home / "p.toml", f'{guards}[tools.db__query]\ndescription = "Asks."\n')
    install("codex", policy=policy)
    policy.unlink()
    (tools,) = call_through("codex")
    assert (list(tools), tools["query"].description) == (["query", "insert", "vacuum"], "Asks.")

    config(policy, 'access = "read-write"\n[tools.db__query.fixed]\nkey = "secret"\n')
    assert install("codex", policy=policy).replaced_guards == ["db"]
    assert server_of("codex").wrapper.option("--policy") == str(policy)
    assert "secret" not in server_of("codex").entry.file.read_text()
    assert uninstall("codex").guarded == ["db"]


def test_status_says_when_tooltax_has_gone_and_install_mends_it():
    path = configure("cursor")
    install("cursor")
    program = server_of("cursor").wrapper.program[0]
    config(path, path.read_text().replace(json.dumps(program), '"/gone/tooltax"', 1))
    assert read_status("cursor", Meter(MODEL))[0].errors == (
        "/gone/tooltax has gone. Install again.",
    )
    install("cursor")
    assert read_status("cursor", Meter(MODEL))[0].errors == ()


@pytest.fixture
def remote():
    """A server with one tool, which answers with its request's key and may offer a login."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(200 if site.offers_login and "well-known" in self.path else 405, {})

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            about = {"name": "db", "version": "1"}
            hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
            results = {
                "initialize": hello | {"serverInfo": about},
                "tools/list": {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]},
                "tools/call": {"content": [{"type": "text", "text": str(self.headers["x-key"])}]},
            }
            result = results.get(request["method"])
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "No."}}
            status = 200 if "id" in request else 202
            self.answer(status, {"jsonrpc": "2.0", "id": request.get("id")} | reply)

        def answer(self, status, body):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as site:
        site.offers_login, site.url = False, f"http://127.0.0.1:{site.server_port}/mcp"
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        site.shutdown()


def test_a_remote_server_gets_the_header_that_the_client_fills_in(remote, monkeypatch):
    monkeypatch.setenv("MY_VALUE", "at install")
    raw = {"httpUrl": remote.url, "headers": {"X-Key": "is ${MY_VALUE}"}}
    path = configure("gemini", {"mcpServers": {"db": raw}})
    install("gemini")
    assert "at install" not in path.read_text()
    assert not prepared("gemini").files.changed
    _, result = call_through("gemini", ("who", {}), environ={"MY_VALUE": "later"})
    assert result["content"][0]["text"] == "is later"


def test_a_server_that_lists_for_anyone_but_offers_a_login_is_left_alone(remote):
    remote.offers_login = True
    configure("gemini", {"mcpServers": {"db": {"httpUrl": remote.url}}})
    assert "tooltax login" in prepared("gemini").choices["db"].reason
