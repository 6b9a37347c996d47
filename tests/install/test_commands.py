"""The three commands, with the gateway's check."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tests.install.support import MODEL, config, entry, install, prepared
from tests.support import TOOLTAX, definition, run_tooltax, save_list
from tooltax.cli.app import app
from tooltax.cost import Meter
from tooltax.errors import TooltaxError
from tooltax.install import read_status
from tooltax.report.status import status_text

SECRET = "ghp_0123456789abcdefghij"
CLINE = "~/.cline/mcp.json"


def test_install_status_and_uninstall(home):
    hints = {"readOnlyHint": True}
    many = [
        definition(f"read{n}", "Reads one of many things. " * 20, hints=hints) for n in range(30)
    ]
    save_list(home / "tools.json", many)
    servers = {"db": entry(env={"TOKEN": SECRET}), "broken": entry("exit")}
    path = config(CLINE, {"mcpServers": servers})
    before = path.read_bytes()

    installed = run_tooltax("install", "cline", "--yes", "--model", MODEL)
    assert installed.returncode == 0, installed.stderr
    assert "tokens fewer" in installed.stdout and "broken: tooltax could not" in installed.stdout
    status = run_tooltax("status", "--format", "json", "--model", MODEL)
    (client,) = json.loads(status.stdout)["clients"]
    states = [(each["name"], each["gateway"], each["state"]) for each in client["servers"]]
    assert states == [("db", "tooltax", "ok"), ("broken", None, "failing")]
    assert client["tokens"] * 3 < client["tokens_without"]
    assert f" {client['tokens']:,} tokens" in installed.stdout

    unasked = run_tooltax("uninstall", "cline")
    assert (unasked.returncode, "--yes" in unasked.stderr) == (2, True)
    assert run_tooltax("uninstall", "cline", "--dry-run", "--yes").returncode == 0
    assert path.read_bytes() != before
    removed = run_tooltax("uninstall", "cline", "--yes")
    assert (removed.returncode, path.read_bytes()) == (0, before)
    assert not any(SECRET in each.stdout + each.stderr for each in (installed, status, removed))


@pytest.mark.usefixtures("unrehearsed")
def test_an_audit_tells_what_loads_through_the_gateway(home):
    def audit(*more):
        return (
            CliRunner().invoke(app, ["audit", "--client", "cline", "--model", MODEL, *more]).stdout
        )

    def figures():
        data = json.loads(audit("--format", "json"))
        (client,), rules = data["clients"], {each["rule"] for each in data["findings"]}
        return client["loaded_tokens"], client["full_tokens"], rules

    hints = {"readOnlyHint": True}
    many = [definition(f"read{n}", "Reads a thing. " * 9, hints=hints) for n in range(101)]
    save_list(home / "tools.json", many)
    config(CLINE, {"mcpServers": {"db": entry()}})
    loaded, full, rules = figures()
    assert loaded == full and {"large-surface"} <= rules
    after = install("cline").after
    now = after.loaded_tokens
    assert now * 5 < full
    assert figures() == (now, full, rules - {"large-surface"})
    text = audit()
    assert text.startswith(f"Cline loads {after.up_front_tokens:,} tokens")
    assert "tooltax status" in text


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_where_nothing_is_saved_the_default_answer_is_no():
    path = config("~/.cursor/mcp.json", {"mcpServers": {"a": entry(), "b": entry()}})
    before = path.read_bytes()
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"\n")
    command = [*TOOLTAX, "install", "cursor", "--model", MODEL]
    result = subprocess.run(command, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE)
    for descriptor in (keyboard, terminal):
        os.close(descriptor)
    assert (result.returncode, path.read_bytes()) == (0, before)
    assert b"Nothing is saved" in result.stdout


def test_a_gateway_that_does_not_start_stops_the_install(monkeypatch):
    config(CLINE, {"mcpServers": {"db": entry()}})
    failing = [sys.executable, "-S", "-c", "raise SystemExit(3)"]
    monkeypatch.setattr("tooltax.install.installing.own_command", lambda config: failing)
    with pytest.raises(TooltaxError, match="failed its check"):
        prepared("cline")


@pytest.mark.usefixtures("unrehearsed")
def test_status_tells_a_server_that_has_broken_and_a_policy_that_has(home):
    config(CLINE, {"mcpServers": {"db": entry()}})
    installation = install("cline")
    (home / "tools.json").unlink()

    def shown(**options):
        return status_text(read_status(None, Meter(MODEL), **options), None).render()

    assert "failing" not in shown()
    assert "failing" in shown(check=True)
    assert "db, last error" in shown()
    installation.policy_path.write_text("dney = []")
    assert "unknown key 'dney'" in " ".join(shown().split()) and "Up front" not in shown()


def test_a_server_that_fails_only_behind_the_gateway_stops_the_install(home, monkeypatch):
    monkeypatch.setenv("LIST", str(home / "tools.json"))
    raw = entry()
    raw["args"][-1] = "--tools=${env:LIST}"
    config(CLINE, {"mcpServers": {"db": raw, "web": entry()}})
    misled = "import os; os.environ['LIST'] = 'gone'; from tooltax.__main__ import main; main()"
    command = [sys.executable, "-c", misled]
    monkeypatch.setattr("tooltax.install.installing.own_command", lambda config: command)
    policy = config("~/policy.toml", "")
    with pytest.raises(TooltaxError, match="did not offer the tools of db,"):
        prepared("cline", policy=policy)
