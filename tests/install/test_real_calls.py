"""The makers' own programs call tools, before an install and after, for a scripted model.

See test_real_clients.py for TOOLTAX_TEST_CLIENTS. Nobody can be asked in these sessions, so a call
runs only if a rule allows it.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import tomlkit

from tests.install.support import TOOLS, config, entry, install, user_file
from tests.install.test_real_clients import OFFLINE, found_program
from tests.servers import logged
from tooltax._util.documents import parse_document
from tooltax.clients import CLIENTS
from tooltax.install import grants

NAMES = [tool["name"] for tool in TOOLS]
CLAUDE_SETTINGS = "~/.claude/settings.json"
MOCK = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "{url}/v1"}, "models": {"m": {}}}
COMMANDS = {
    "claude-code": ["ANTHROPIC_BASE_URL={url}", "ANTHROPIC_API_KEY=dummy", "claude", "-p", "Go."],
    "codex": [
        *("codex", "exec", "--skip-git-repo-check", "-m", "m", "-c", "model_provider='mock'"),
        *("-c", "model_providers.mock={name='mock',base_url='{url}/v1'}", "Go."),
    ],
    "gemini": [
        *("GOOGLE_GEMINI_BASE_URL={url}", "GEMINI_API_KEY=dummy"),
        *("GEMINI_CLI_TRUST_WORKSPACE=true", "gemini", "-m", "gemini-2.5-pro", "-p", "Go."),
    ],
    "opencode": [
        f"OPENCODE_CONFIG_CONTENT={json.dumps({'provider': {'mock': MOCK}})}",
        *("OPENCODE_DISABLE_MODELS_FETCH=1", "opencode", "run", "-m", "mock/m", "Go."),
    ],
    "copilot": [
        *("COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL={url}/v1", "COPILOT_MODEL=m"),
        *("copilot", "-p", "Go.", "--allow-tool", "db(insert)", "tooltax(insert)"),
        "tooltax(call_write_tool)",
    ],
    "cline": [
        *("sh", "-c"),
        "cline auth -p openai-compatible -k dummy -m m -b {url}/v1 && "
        "cline --act --auto-approve true 'Go on.'",
    ],
}


def ran(client, server, calls):
    """The tools that reach `db` when the model makes these calls on `server`."""
    programs = Path(found_program(client.removesuffix("-code"))).parent
    naming, log = CLIENTS[client].naming, Path.home() / "log"
    log.unlink(missing_ok=True)
    named = [
        (f"mcp__{server}/{name}" if client == "codex" else naming.shown(server, name), arguments)
        for name, arguments in calls
    ]
    session = [sys.executable, "-m", "tests.servers.client_session", json.dumps(named)]
    result = subprocess.run(
        [*OFFLINE, *session, "env", "-u", "PYTHONPATH", *COMMANDS[client]],
        env={
            "HOME": os.environ["HOME"],
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(Path(__file__).parents[2]),
        },
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return [each["name"] for each in logged(log, "params") if each and "name" in each]


def set_up(client, allowed):
    """The server `db`, with `drop` denied, in the client's own rules."""
    found_program(client.removesuffix("-code"))
    raw = entry()
    raw["args"].append(f"--log={Path.home() / 'log'}")
    match client:
        case "claude-code":
            config(CLAUDE_SETTINGS, grants.claude_code("db", allowed))
            config(".claude/settings.json", {"permissions": {"deny": ["mcp__db__drop"]}})
            content = {"mcpServers": {"db": raw}}
        case "codex":
            raw |= grants.codex({}, allowed) | {"disabled_tools": ["drop"]}
            # However loaded the machine is, the bare server is in time for the first turn.
            content = {"mcp_servers": {"db": raw}, "mcp_optional_startup_grace_ms": 0}
        case "gemini":
            content = {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "tools": grants.gemini("db", allowed)["tools"] | {"exclude": ["mcp_db_drop"]},
                "mcpServers": {"db": raw},
            }
        case "opencode":
            rules = {"*": "ask"} | grants.opencode("db", allowed)["permission"]
            server = {"type": "local", "command": [raw["command"], *raw["args"]]}
            content = {"mcp": {"db": server}, "permission": rules | {"db_drop": {"*": "deny"}}}
        case "copilot":
            content = {"mcpServers": {"db": raw | {"tools": ["query", "insert", "vacuum"]}}}
        case _:
            content = {"mcpServers": {"db": raw}}
    config(user_file(client), tomlkit.dumps(content) if client == "codex" else content)


def follow_advice(client, installation):
    path = Path(CLAUDE_SETTINGS).expanduser() if client == "claude-code" else user_file(client)
    settings = parse_document(path.read_text(), str(path))
    if client == "codex":
        gateway = settings["mcp_servers"]["tooltax"]
        gateway |= grants.codex(gateway, installation.renewal.advised)
        settings["mcp_optional_startup_grace_ms"] = 1  # The gateway is never in time.
        config(path, tomlkit.dumps(settings))
    elif (advice := installation.place.store.approvals).exists():
        ((key, rules),) = json.loads(advice.read_text()).items()
        config(path, settings | {key: settings[key] | rules})


@pytest.mark.parametrize("mode", ["static", "progressive"])
@pytest.mark.parametrize("client", COMMANDS)
def test_the_same_calls_run_and_the_same_are_refused(client, mode):
    allowed = ["query", "insert", *["vacuum"] * (mode == "progressive")]
    set_up(client, allowed)
    # Copilot's approvals are flags, and Cline's CLI has no rules.
    expected = {"copilot": ["query", "insert"], "cline": NAMES}.get(client, allowed)
    direct = [(name, {}) for name in sorted(NAMES, key=lambda name: name not in allowed)]
    assert set(ran(client, "db", direct)) == set(expected)

    policy = config("~/policy.toml", f'access = "read-write"\nmode = "{mode}"\n')
    installation = install(client, policy=policy)
    follow_advice(client, installation)
    calls = [
        (name, {})
        if mode == "static" or name in installation.surface.shown
        else (f"call_{'read' if name == 'query' else 'write'}_tool", {"name": name})
        for name, _ in direct
    ]
    assert set(ran(client, "tooltax", calls)) == set(expected)


@pytest.mark.parametrize(("answer", "expected"), [("accept", ["insert"]), ("decline", [])])
def test_claude_code_puts_the_gateways_question(answer, expected):
    set_up("claude-code", [])
    reply = {"hookEventName": "Elicitation", "action": answer, "content": {}}
    hook = {"type": "command", "command": f"echo '{json.dumps({'hookSpecificOutput': reply})}'"}
    rules = {"ask": ["mcp__db__insert"], "allow": ["mcp__tooltax"]}
    config(CLAUDE_SETTINGS, {"permissions": rules, "hooks": {"Elicitation": [{"hooks": [hook]}]}})
    install("claude-code")
    assert ran("claude-code", "tooltax", [("insert", {})]) == expected
