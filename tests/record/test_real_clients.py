"""The makers' own programs behind `record --offline`, without a network."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.real_clients.machine import OFFLINE, why_unavailable
from tests.record.support import lines_of
from tests.support import TOOLTAX

COMMANDS = {
    "claude-code": "claude --mcp-config servers.json -p Go.",
    "codex": "codex exec --skip-git-repo-check -c model=gpt-5.5 Go.",
    "gemini": "env GEMINI_CLI_TRUST_WORKSPACE=true gemini -m gemini-2.5-pro -p Go.",
    "opencode": "env OPENCODE_DISABLE_MODELS_FETCH=1 opencode run -m anthropic/claude-opus-4-6 Go.",
}


def record(home, client, *command):
    programs = os.environ.get("TOOLTAX_TEST_CLIENTS")
    if reason := why_unavailable(client, programs):
        pytest.skip(reason)
    # It brings the namespace's loopback up.
    session = [sys.executable, "-m", "tests.real_clients.offline", home]
    (home / "steps.json").write_text("[]")
    keys = dict.fromkeys(["ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"], "dummy")
    paths = {"HOME": str(home), "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(
        [*OFFLINE, *session, *TOOLTAX, "record", "-o", home / "run", "--offline", "--", *command],
        env=keys | paths | {"PYTHONPATH": str(Path(__file__).parents[2])},
        cwd=home,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("client", COMMANDS)
def test_a_client_is_recorded(home, client):
    server = {"command": TOOLTAX[0], "args": [*TOOLTAX[1:], "example", "orders"]}
    (home / "servers.json").write_text(json.dumps({"mcpServers": {"orders": server}}))
    (home / ".gemini").mkdir()
    settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
    result = record(home, client, *COMMANDS[client].split())
    assert result.returncode == 0 and "sent it to no model" in result.stdout, result.stderr
    line = lines_of(home / "run")[-1]
    assert line["client"] == client
    if client == "claude-code":
        loaded = [tool["name"] for tool in line["request"]["tools"]]
        assert "ToolSearch" in loaded and not any("orders" in name for name in loaded)
        assert "mcp__orders__" in json.dumps(line["request"]["messages"])


def test_codex_is_not_left_to_bypass_the_recorder(home):
    (home / ".codex").mkdir()
    (home / ".codex" / "config.toml").write_text('model_provider = "ollama"')
    result = record(home, "codex", "codex", "exec", "Go.")
    assert result.returncode == 2 and "would bypass the recorder" in result.stderr
