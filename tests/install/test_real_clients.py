"""The makers' own programs, as far as they run without an account.

TOOLTAX_TEST_CLIENTS is the `node_modules/.bin` of any of @anthropic-ai/claude-code, @openai/codex,
@google/gemini-cli, opencode-ai, @github/copilot and cline. They run without a network.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.install.support import config, entry, install, toml_entry, uninstall
from tests.servers import logged

# Process ids of their own too, so that a daemon such as Cline's ends with its session.
OFFLINE = ["unshare", "--net", "--pid", "--fork", "--mount-proc"]
TOKEN = "dummy-0123456789abcdef"


def found_program(name):
    found = shutil.which(name, path=os.environ.get("TOOLTAX_TEST_CLIENTS", os.devnull))
    if not found or sys.platform != "linux":
        pytest.skip(f"TOOLTAX_TEST_CLIENTS has no {name}")
    if subprocess.run([*OFFLINE, "true"], capture_output=True).returncode:
        pytest.skip("cannot switch the network off")
    return found


def program(name):
    found = found_program(name)

    def run(*arguments):
        env = {name: os.environ[name] for name in ("HOME", "PATH")}
        env |= {"DB_TOKEN": TOKEN, "GEMINI_API_KEY": "dummy"}
        command = [*OFFLINE, found, *arguments]
        result = subprocess.run(
            command, env=env, input="", capture_output=True, text=True, timeout=150
        )
        assert result.returncode == 0, result.stderr
        return result.stdout + result.stderr

    return run


def test_claude_code(project):
    claude, raw = program("claude"), entry()
    raw["args"].append(f"--log={project}/log")
    config("~/.claude.json", {"projects": {str(project): {"hasTrustDialogAccepted": True}}})
    claude("mcp", "add", "--scope", "user", "db", "--", raw["command"], *raw["args"])
    install("claude-code")
    listing = claude("mcp", "list")
    assert "tooltax:" in listing and "Connected" in listing and "db:" not in listing
    uninstall("claude-code")
    listing = claude("mcp", "list")
    assert "db:" in listing and "Connected" in listing and "tooltax:" not in listing
    assert "elicitation" in json.dumps(logged(project / "log", "params")[-3:])


def test_codex():
    codex = program("codex")
    path = config("~/.codex/config.toml", toml_entry("db", 'env_vars = ["DB_TOKEN"]\n'))
    before = path.read_bytes()
    install("codex")
    listing = codex("mcp", "list", "--json")
    (server,), _ = json.JSONDecoder().raw_decode(listing)
    assert (server["name"], server["enabled"]) == ("tooltax", True)
    assert server["transport"]["env_vars"] == ["DB_TOKEN"]
    uninstall("codex")
    assert path.read_bytes() == before


def test_gemini_starts_the_gateway_and_its_secret_reaches_the_server(project, monkeypatch):
    gemini = program("gemini")
    monkeypatch.setenv("DB_TOKEN", "at-install")
    raw = entry()
    raw["args"].append(f"--log={project}/${{DB_TOKEN}}")
    config("~/.gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
    path = config("~/.gemini/settings.json", {"mcpServers": {"db": raw}})
    before = path.read_bytes()
    install("gemini")
    listing = gemini("mcp", "list")
    assert "tooltax:" in listing and "- Connected" in listing
    assert logged(Path(TOKEN), "pid")
    uninstall("gemini")
    assert path.read_bytes() == before
