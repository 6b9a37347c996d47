"""Which calls a client runs unasked, and which it has been told to ask about."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Literal

from tooltax._util.documents import dig
from tooltax.clients import (
    CLIENTS,
    Entry,
    Naming,
    Settings,
    opencode_permissions,
    rules_about,
    zed_permissions,
)

Verdict = Literal["allow", "ask", "ask if it writes", "default"]
"""By `default` a client asks, until the user allows that one tool for good."""

# Such lists go by a server's name, command or URL, none of which the client would see any more.
_VETTED = "a list decides which servers may run"
_SANDBOXED = "servers run in a sandbox, which may keep the gateway from its files"
# It passes over an allow rule with a `*` before the end of the server's name.
_CLAUDE_ALLOWS = re.compile(r"mcp__[^*]+?(__.*)?")


@dataclass(frozen=True)
class Approvals:
    rules: list[tuple[str, Verdict]] = field(default_factory=list)
    """Patterns over a server's tools. The last to match decides."""
    prefixed: bool = False
    """The patterns are over the names that the model sees."""
    refuses_questions: bool = False
    """It is set to turn down whatever a server asks."""
    obstacle: str = ""
    """A guard on this server that a gateway cannot keep."""

    def verdict(self, naming: Naming, server: str, tool: str) -> Verdict:
        name = naming.full(server, tool) if self.prefixed else tool
        rules = reversed(self.rules)
        return next(
            (how for rule, how in rules if rule == name or fnmatchcase(name, rule)), "default"
        )


ReadApprovals = Callable[[Settings, Entry], Approvals]


def unread(settings: Settings, entry: Entry) -> Approvals:
    return Approvals()


def claude_code(settings: Settings, entry: Entry) -> Approvals:
    mode = settings.last("permissions", "defaultMode")
    rules: list[tuple[str, Verdict]] = [("*", "allow")] if mode == "bypassPermissions" else []
    verdicts: tuple[Verdict, ...] = ("allow", "ask")
    for verdict in verdicts:
        for rule in settings.strings("permissions", verdict):
            if verdict == "allow" and not _CLAUDE_ALLOWS.fullmatch(rule):
                continue
            # `mcp__github` stands for every tool of that server. A rule on arguments asks on all.
            name = rule.partition("(")[0] if verdict == "ask" else rule
            rules.append(
                (f"{name}__*" if name.count("__") == 1 and name != "mcp__*" else name, verdict)
            )
    obstacle = _vetting(settings, "allowedMcpServers", "deniedMcpServers")
    for rule in settings.strings("permissions", "deny"):
        name, has_arguments, _ = rule.partition("(")
        if has_arguments and _may_name(name, "claude-code", entry):
            obstacle = "a rule denies calls of its tools by their arguments"
    if mode == "dontAsk":
        obstacle = "`dontAsk` runs only the tools that a rule allows"
    return Approvals(rules, prefixed=True, obstacle=obstacle)


def copilot(settings: Settings, entry: Entry) -> Approvals:
    sandbox = settings.merged("sandbox")
    if sandbox.get("enabled") and sandbox.get("sandboxMcpServers") is not False:
        return Approvals(obstacle=_SANDBOXED)
    return Approvals(obstacle=_vetting(settings, "allowedMcpServers", "deniedMcpServers"))


def vscode(settings: Settings, entry: Entry) -> Approvals:
    trusts = settings.last("chat.tools.global.autoApprove") is True
    rules: list[tuple[str, Verdict]] = [("*", "allow")] if trusts else []
    for name, eligible in settings.merged("chat.tools.eligibleForAutoApproval").items():
        server, _, tool = name.rpartition("/")
        # It spells a server's name in lower case, with hyphens for spaces.
        if eligible is False and server.lower() in ("", "-".join(entry.name.lower().split())):
            rules.append((tool, "ask"))
    obstacle = _vetting(settings, "chat.mcp.allowedServers", "chat.mcp.deniedServers")
    if settings.last("chat.mcp.access") in ("registry", "none"):
        obstacle = "`chat.mcp.access` would not let the gateway run"
    return Approvals(rules, obstacle=obstacle)


def codex(settings: Settings, entry: Entry) -> Approvals:
    modes: dict[str, Verdict] = {"approve": "allow", "prompt": "ask", "writes": "ask if it writes"}
    if settings.values("requirements", "mcp_servers"):
        return Approvals(obstacle=_VETTED)
    policy = settings.last("approval_policy")
    never_asks = policy == "never"
    if never_asks and settings.last("sandbox_mode") == "danger-full-access":
        return Approvals([("*", "allow")], refuses_questions=True)
    chosen = {"*": entry.get("default_tools_approval_mode")} | {
        name: dig(tool, ("approval_mode",)) for name, tool in _table(entry.get("tools")).items()
    }
    rules = [(name, modes.get(str(mode), "default")) for name, mode in chosen.items() if mode]
    # A call tool gets no approval, so it would turn those calls down.
    approved = never_asks and any(verdict == "allow" for _, verdict in rules)
    obstacle = "it never asks, so its tools run by their own `approve`" if approved else ""
    refuses = never_asks or dig(policy, ("granular", "mcp_elicitations")) is False
    return Approvals(rules, refuses_questions=refuses, obstacle=obstacle)


def gemini(settings: Settings, entry: Entry) -> Approvals:
    if settings.last("tools", "core") is not None:
        return Approvals(obstacle="`tools.core` runs only the tools that it lists")
    if settings.last("tools", "sandbox"):
        return Approvals(obstacle=_SANDBOXED)
    trusts = entry.get("trust") is True or entry.name in settings.strings("mcp", "allowed")
    rules: list[tuple[str, Verdict]] = [("*", "allow")] if trusts else []
    rules += [(name, "allow") for name in settings.strings("tools", "allowed")]
    rules += [(name, "ask") for name in settings.strings("tools", "confirmationRequired")]
    return Approvals(rules, prefixed=True)


def zed(settings: Settings, entry: Entry) -> Approvals:
    modes: dict[str, Verdict] = {"allow": "allow", "confirm": "ask"}
    default = settings.last("agent", "tool_permissions", "default")
    if default == "deny":
        return Approvals(obstacle="only the tools that a rule allows may run")
    trusts = default == "allow" or settings.last("agent", "always_allow_tool_actions") is True
    chosen = {"*": "allow" if trusts else None} | zed_permissions(settings, entry.name)
    rules = [(name, modes.get(str(mode), "default")) for name, mode in chosen.items()]
    usual = settings.last("agent", "default_profile") or "write"
    others = (
        f"the agent profile {name} picks among its tools"
        for name, profile in settings.merged("agent", "profiles").items()
        if name != usual and dig(profile, ("context_servers", entry.name))
    )
    return Approvals(rules, obstacle=next(others, ""))


def listed_in_entry(settings: Settings, entry: Entry) -> Approvals:
    lists = (entry.get(key) for key in ("autoApprove", "alwaysAllow"))
    names = [str(name) for each in lists if isinstance(each, list) for name in each]
    return Approvals([(name, "allow") for name in names])


def opencode(settings: Settings, entry: Entry) -> Approvals:
    pairs = [("*", "allow"), *opencode_permissions(settings)]
    rules: list[tuple[str, Verdict]] = [
        (name, "allow" if mode == "allow" else "ask") for name, mode in pairs
    ]
    agents = (
        f"the agent {name} has rules of its own for its tools"
        for name, agent in (settings.merged("mode") | settings.merged("agent")).items()
        for key in ("tools", "permission")
        for rule in _table(dig(agent, (key,)))
        if rule != "*" and (rule.startswith(entry.name) or _may_name(rule, "opencode", entry))
    )
    return Approvals(rules, prefixed=True, obstacle=next(agents, ""))


def _vetting(settings: Settings, allowed: str, denied: str) -> str:
    return _VETTED if settings.values(allowed) or any(settings.values(denied)) else ""


def _may_name(pattern: str, client: str, entry: Entry) -> bool:
    return bool(rules_about([(pattern, False)], CLIENTS[client].naming.full(entry.name, "")))


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
