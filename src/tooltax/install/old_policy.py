"""Tells the guards that a user added to version 0.1's policy from those that its install did.

That install copied the client's own rules into the policy, since the gateway hid the tools' names.
The client now applies them again, and a copy would ask each question twice.
"""

import re
from dataclasses import replace

from tooltax.catalog import Server, ServerSpec, ToolFilter
from tooltax.install.server_rules import ServerRules
from tooltax.policy import Policy

# For any other client, that install wrote no `confirm`.
_CONFIRMING = ("claude-code", "codex", "copilot", "cursor", "vscode")


def without_copied_guards(policy: Policy, rules: ServerRules, listing: Server) -> Policy:
    """Return the policy without the entries that only repeat the client's rules on this server."""
    prefix, spec = f"{listing.name}__", rules.server.member

    def is_denied_anyway(entry: str) -> bool:
        name = re.fullmatch(rf"{re.escape(prefix)}([\w.-]+)", entry)
        if not (name and isinstance(spec, ServerSpec)):
            return False
        own = spec.tool_filter
        # An entry's own filter was never copied.
        return ToolFilter.admits(own, name[1]) and not own.admits(name[1])

    copied = _copied_questions(policy, rules, listing)
    return replace(
        policy,
        deny=tuple(entry for entry in policy.deny if not is_denied_anyway(entry)),
        confirm=tuple(entry for entry in policy.confirm if entry not in copied),
    )


def _copied_questions(policy: Policy, rules: ServerRules, listing: Server) -> set[str]:
    if rules.client.profile.id not in _CONFIRMING:
        return set()
    names = {tool.name for tool in listing.tools if "ask" in rules.verdicts(tool.name)}
    if "ask" in rules.verdicts("*"):
        names.add("*")
    if rules.server.entry.get("default_tools_approval_mode") == "writes":
        names |= {"@write", *(tool.name for tool in listing.tools if not tool.read_only_hint)}
    if policy.mode == "progressive":
        destructive = {tool.name for tool in listing.tools if tool.destructive_hint}
        allowed = {name for name in (*destructive, "*") if rules.verdicts(name) == {"allow"}}
        names |= destructive - allowed if allowed else {"@destructive"}
    return {f"{listing.name}__{name}" for name in names}
