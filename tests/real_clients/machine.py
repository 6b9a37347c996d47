"""A home folder with one real client, its servers and tooltax, all without a network."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import tomlkit

from tests.real_clients.offline import URL, replay_command
from tooltax.clients import CLIENTS
from tooltax.cost import count_request

# Process ids of their own too, so that a daemon such as Cline's ends with its session.
OFFLINE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
if sys.platform == "linux" and os.geteuid():
    OFFLINE.append("--map-root-user")
COMMANDS = {
    "claude-code": ["claude", "-p", "Go."],
    "codex": ["codex", "exec", "--skip-git-repo-check", "Go."],
    "gemini": ["gemini", "-p", "Go."],
    "opencode": ["opencode", "run", "Go."],
    "copilot": ["copilot", "-p", "Go."],
    "cline": ["cline", "--act", "--auto-approve", "true", "Go on."],
}
CONFIGS = {
    "claude-code": ".claude.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
    "opencode": ".config/opencode/opencode.json",
    "copilot": ".copilot/mcp-config.json",
    "cline": ".cline/data/settings/cline_mcp_settings.json",
}
# The three clients without a model of their own get one that loads every tool.
CHAT_MODEL = "gpt-4.1"
_VARIABLES = {
    "claude-code": {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": "dummy",
        # However loaded the machine is, the servers are in time for the first turn.
        "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000",
    },
    "gemini": {
        "GOOGLE_GEMINI_BASE_URL": URL,
        "GEMINI_API_KEY": "dummy",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    },
    "opencode": {"OPENCODE_DISABLE_MODELS_FETCH": "1"},
    "copilot": {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
        "COPILOT_MODEL": CHAT_MODEL,
    },
}
_SETTINGS = {
    "codex": {
        "model_provider": "mock",
        "mcp_optional_startup_grace_ms": 0,  # It then waits for every server too.
        "model_providers": {"mock": {"name": "mock", "base_url": f"{URL}/v1"}},
    },
    "gemini": {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
        "privacy": {"usageStatisticsEnabled": False},
    },
    "opencode": {
        "$schema": "https://opencode.ai/config.json",
        "model": f"mock/{CHAT_MODEL}",
        "provider": {
            "mock": {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": f"{URL}/v1"},
                "models": {CHAT_MODEL: {}},
            }
        },
        "experimental": {"continue_loop_on_deny": True},
    },
}
_REMOTE_TYPES = {"codex": None, "opencode": "remote", "cline": "streamableHttp"}


def why_unavailable(client, programs):
    if not (programs and shutil.which(COMMANDS[client][0], path=programs)):
        return f"{CLIENTS[client].title} is not installed"
    if (
        sys.platform != "linux"
        or subprocess.run([*OFFLINE, "true"], capture_output=True).returncode
    ):
        return "the network cannot be switched off"
    return None


@dataclass
class Step:
    server: str
    tool: str
    arguments: dict = field(default_factory=dict)
    needs: tuple = ()
    """The values that the model must get from the result."""


@dataclass
class Session:
    client: str
    steps: list
    bodies: list
    replies: list
    """For each step, what each of its calls returned to the model, as `[tool, text]`."""
    calls: dict
    """What reached each replay server, as `[tool, arguments]`."""

    @cached_property
    def tokens(self):
        """The input tokens of each request."""
        api = CLIENTS[self.client].api or "openai-chat"
        model = _SETTINGS["gemini"]["model"]["name"] if api == "gemini" else None
        return [count_request(body, api, model).tokens for body in self.bodies]

    @property
    def missing(self):
        """The values that the model needed and never got."""
        needs = ((place, value) for place, step in enumerate(self.steps) for value in step.needs)
        return [value for place, value in needs if value not in self.shown(place)]

    def shown(self, place):
        return "\n".join(text for _, text in self.replies[place])


@dataclass
class Comparison:
    direct: Session
    installed: Session
    audits: list
    """The up-front tokens by `audit` and as they were sent, direct and then installed."""

    @property
    def saved(self):
        return 1 - sum(self.installed.tokens) / sum(self.direct.tokens)


class Machine:
    def __init__(self, client, home, programs):
        self.client, self.home, self._programs = client, Path(home), Path(programs).absolute()
        self.config = self.home / CONFIGS[client]
        self.project = self.home / "shop"
        self._folder = self.home / "servers"
        self._folder.mkdir(parents=True)
        self.project.mkdir()
        if client == "cline":
            provider = ["-p", "openai-compatible", "-k", "dummy", "-m", CHAT_MODEL]
            self._run(["cline", "auth", *provider, "-b", f"{URL}/v1"])

    def write(self, path, content):
        path = self.home / path
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str):
            is_toml = path.suffix == ".toml"
            content = tomlkit.dumps(content) if is_toml else json.dumps(content, indent=2)
        path.write_text(content, encoding="utf-8")
        return path

    def server(self, name, tools, results=(), *, remote=False):
        """Sets up a replay server, and returns its entry."""
        self.write(self._folder / name / "tools.json", {"tools": tools})
        self.write(self._folder / name / "results.json", list(results))
        if not remote:
            return self.entry(replay_command(self._folder / name))
        kind = _REMOTE_TYPES.get(self.client, "http")
        return ({"type": kind} if kind else {}) | {"url": f"{URL}/mcp/{name}"}

    def entry(self, command):
        program, *args = map(str, command)
        if self.client == "opencode":
            return {"type": "local", "command": [program, *args]}
        # On a loaded machine, Cline would go on without the server.
        patience = {"timeout": 120} if self.client == "cline" else {}
        return {"command": program, "args": args} | patience

    def configure(self, entries, **settings):
        root = {"codex": "mcp_servers", "opencode": "mcp"}.get(self.client, "mcpServers")
        self.write(self.config, _SETTINGS.get(self.client, {}) | settings | {root: entries})

    def allow(self, entries):
        """Configures these servers, each allowed as a whole. Returns the flags that it takes."""
        extra = {"codex": {"default_tools_approval_mode": "approve"}, "gemini": {"trust": True}}
        self.configure({name: raw | extra.get(self.client, {}) for name, raw in entries.items()})
        if self.client == "claude-code":
            rules = [f"mcp__{name}" for name in entries]
            self.write(".claude/settings.json", {"permissions": {"allow": rules}})
        return [f"--allow-tool={name}" for name in entries] if self.client == "copilot" else []

    def tooltax(self, *arguments):
        return self._run([sys.executable, "-m", "tooltax", *arguments])

    def compare(self, steps, flags, *, audit=False):
        """Runs a session after `install --yes`, and then the same one direct.

        In the other order, the client's history would keep the session's tools whole.
        """
        audited = [self._audited()] if audit else []
        self.tooltax("install", self.client, "--yes")
        audited += [self._audited()] if audit else []
        installed = self.session(steps, flags)
        self.tooltax("uninstall", self.client, "--yes")
        direct = self.session(steps, flags)
        if not audit:
            return Comparison(direct, installed, [])
        bare = self.session(flags=self.allow({})).tokens[0]
        sent = [session.tokens[0] - bare for session in (direct, installed)]
        return Comparison(direct, installed, list(zip(audited, sent, strict=True)))

    def _audited(self):
        report = json.loads(self.tooltax("audit", "--client", self.client, "--format", "json"))
        return report["clients"][0]["up_front_tokens"]

    def session(self, steps=(), flags=()):
        for log in self._folder.glob("*/calls.jsonl"):
            log.unlink()
        self._run([*COMMANDS[self.client], *flags], steps)
        calls = {
            log.parent.name: list(map(json.loads, log.read_text().splitlines()))
            for log in self._folder.glob("*/calls.jsonl")
        }
        bodies, replies = json.loads((self._folder / "session.json").read_bytes())
        assert len(replies) == len(steps) and all(replies), "The session ended early."
        return Session(self.client, steps, bodies, replies, calls)

    def _run(self, command, steps=()):
        naming = CLIENTS[self.client].naming
        named = [vars(step) | {"prefix": naming.full(step.server, "")} for step in steps]
        self.write(self._folder / "steps.json", named)
        variables = _VARIABLES.get(self.client, {}) | {
            "HOME": str(self.home),
            "PATH": f"{self._programs}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(Path(__file__).parents[2]),
        }
        module = [sys.executable, "-m", "tests.real_clients.offline", self._folder]
        done = subprocess.run(
            [*OFFLINE, *module, *command],
            cwd=self.project,
            env=variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
