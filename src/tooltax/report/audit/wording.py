"""The sentences that every human-readable form of an audit shares."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from tooltax._util.shell import quoted
from tooltax._util.text import first_few, one_line, plural
from tooltax.analysis import FEW_TOKENS, FEW_TOOLS
from tooltax.audit import SEVERITIES, Audit, ParameterTokens, Spending, ToolMeasure, spendings
from tooltax.report.formats import dollars, percent

if TYPE_CHECKING:
    from tooltax.exposure import ClientLoad, Served

_NAMES_SHOWN = 6


def headline(audit: Audit) -> str:
    """State the main figure, which for a client is what it loads up front."""
    partial = " (partial)" if audit.partial else ""
    if len(audit.clients) > 1:
        return f"{len(audit.clients)} clients, each counted apart{partial}"
    if client := audit.sole_client:
        title, loaded = client.setup.profile.title, client.up_front_tokens
        # What a client adds to each tool can make a shortened list larger than the bare tools.
        if (client.exposure.defers or client.through_gateway) and loaded < audit.tokens:
            return f"{title} loads {loaded:,} tokens up front, of {_size(audit)}{partial}"
        return f"{title} loads {loaded:,} tokens in every request: {_count(audit)}{partial}"
    if deferred := len(audit.request.deferred):
        loaded = audit.deferral.upfront
        return (
            f"The request defers {deferred:,} of its tools, and loads {loaded:,} tokens up front, "
            f"of {_size(audit)}{partial}"
        )
    verb = "adds" if len(audit.request) == 1 else "add"
    return f"{_count(audit)} {verb} {audit.tokens:,} tokens to every request{partial}"


def model_line(audit: Audit) -> str:
    meter = audit.meter
    parts = [f"{meter.model.id}{' (estimated)' if meter.is_estimate else ''}"]
    if audit.context_share is not None:
        when = " when all are loaded" if audit.clients or audit.request.deferred else ""
        parts.append(
            f"{percent(audit.context_share)} of its {meter.context_window:,}-token window{when}"
        )
    return ": ".join(parts)


def _client_caveat(client: ClientLoad) -> str:
    extras = [
        f"{tokens:,} for {what}"
        for tokens, what in [
            (client.prefix_tokens, "its name prefixes and other additions"),
            (client.instruction_tokens, "servers' instructions"),
        ]
        if tokens > 0
    ]
    added = [f"Up front includes {' and '.join(extras)}."] if extras else []
    return " ".join([client.exposure.reason, *added, *client.exposure.notes])


def money_lines(audit: Audit) -> list[str]:
    """Price a task as the tools load. Each pair of figures differs in one thing only."""
    now, *others = spendings(audit)
    if not (price := task_price(now)):
        return [f"No price is known for {now.meter.model.id}. Pass --price to see money per task."]
    lines = [f"Per task of {plural(now.task.calls, 'call')}: {price}"]
    return lines + [f"{other.title}: {task_price(other)}" for other in others]


def task_price(spending: Spending) -> str | None:
    cached, uncached = spending.cached, spending.uncached
    if cached is None or uncached is None:
        return None
    if cached == uncached:
        return dollars(cached)
    return f"{dollars(cached)} cached, {dollars(uncached)} uncached"


def tool_parts(tool: ToolMeasure, parameters: list[ParameterTokens]) -> list[tuple[str, int]]:
    """Split all of a tool's tokens into labelled parts, the largest first."""
    rest = tool.tokens.total - tool.tokens.description - sum(size for _, size in parameters)
    parts = [(one_line(name, 60), size) for name, size in parameters]
    parts += [("(description)", tool.tokens.description), ("(name and syntax)", rest)]
    return sorted((part for part in parts if part[1] > 0), key=lambda part: -part[1])


def caveats(audit: Audit) -> list[str]:
    """List what the figures assume and leave out, and how they were counted."""
    lines = [_client_caveat(client) for client in audit.clients]
    lines += [
        f"{spending.title}: the price assumes {spending.load}. That call also sends the "
        "conversation again, which is not counted."
        for spending in spendings(audit)
        if spending.load.searches
    ]
    cold_starts = plural(audit.meter.task.cold_starts, "cold start")
    lines.append(
        f"A cached price assumes {cold_starts}. Caching frees no context and does not help the "
        "model pick a tool."
    )
    return [*lines, _method_line(audit)]


def served_lines(served: Served) -> list[str]:
    """Say what the policy serves. The first line holds the figure."""
    policy = served.surface.policy
    saved = served.saved_by_deferral
    means = {
        "progressive": "deferral",
        "brief": "brief definitions",
        "static": "slimming and transforms",
    }[policy.mode]
    effect = f"{saved:,} saved by {means}" if saved >= 0 else f"{-saved:,} more than unserved"
    removal = (
        f"{served.saved_by_removal:,} saved by removing {plural(len(served.removed), 'tool')}"
        if served.removed
        else "no tool removed"
    )
    lines = [
        f"Served under the policy ({policy.mode}, {policy.access}): {served.tokens:,} tokens",
        f"{effect[0].upper()}{effect[1:]}; {removal}. "
        f"Its instructions add {served.instruction_tokens:,}.",
    ]
    if keys := [tool.key for tool in served.surface.unconfirmed_destructive]:
        lines.append(
            f"Destructive and unconfirmed: {first_few(keys, _NAMES_SHOWN)}. "
            'To be asked first, add confirm = ["@destructive"].'
        )
    return [*lines, *served.surface.notices]


def _method_line(audit: Audit) -> str:
    meter = audit.meter
    parts = [f"Method: {meter.method}."]
    if audit.tokens and meter.overhead:
        parts.append(f"The total holds the hidden prompt once ({meter.overhead:,} tokens).")
    instructions = sum(server.instruction_tokens for server in audit.servers)
    if instructions and not audit.clients:
        parts.append(f"Servers' instructions, if loaded, add {instructions:,}.")
    return " ".join(parts)


def finding_counts(audit: Audit) -> str:
    counts = Counter(finding.severity for finding in audit.findings)
    return ", ".join(plural(counts[level], level) for level in SEVERITIES if counts[level])


def recommendations(audit: Audit) -> list[tuple[list[str], str]]:
    """Group the servers' recommendations under the command that tests them, so each comes once."""
    by_command: dict[str, dict[str, list[str]]] = {}
    for advice in audit.recommendations:
        if advice.action == "fix":  # The findings and the next step say it.
            continue
        servers = by_command.setdefault(advice.command, {}).setdefault(advice.action, [])
        # For so many, a reason that only gives the size would repeat the table of servers.
        brief = len(audit.recommendations) > _NAMES_SHOWN and not advice.tools
        servers.append(one_line(advice.server, 60) + ("" if brief else f" ({advice.reason})"))
    return [
        ([f"{action.capitalize()}: {', '.join(own)}" for action, own in actions.items()], command)
        for command, actions in by_command.items()
    ]


def next_step(audit: Audit) -> tuple[str, str | None] | None:
    """Return what to do next and its command, or None if the clients' verdicts say it all."""
    listing = f"tooltax audit {quoted('--findings', *audit.flags)} {audit.sources}"
    if audit.review.at_least("error"):
        return "Next, fix the errors, which make requests fail, and audit again:", listing
    if audit.policy_file:
        policy = quoted(str(audit.policy_file))
        return "Next, serve the policy:", f"tooltax serve --policy {policy} {audit.sources}"
    if audit.sole_client or len(audit.clients) > 1:
        return None
    loaded = len(audit.request) - len(audit.request.deferred)
    defers_enough = (
        audit.request.deferred and loaded < FEW_TOOLS and audit.deferral.upfront < FEW_TOKENS
    )
    if not (audit.is_small or defers_enough):
        if all(server.requests > 1 for server in audit.request.servers):
            return "Next, see what these requests cost in all:", f"tooltax profile {audit.sources}"
        own = "fix the findings if this is your server, or " if len(audit.servers) == 1 else ""
        return (
            f"Next, {own}cut it without losing a tool:",
            f"tooltax plan -o tooltax.toml {audit.sources}",
        )
    if audit.review.at_least("warning"):
        return "These tools cost little. Next, fix the warnings, and audit again:", listing
    if not audit.is_small:
        return "These tools are deferred already, and little loads up front.", None
    limits = f"under {FEW_TOOLS} tools and {FEW_TOKENS:,} tokens"
    if audit.partial:
        return f"What could be read is {limits}. Fix the rest, and audit again.", None
    return f"Nothing needs doing: this is {limits}.", None


def _count(audit: Audit) -> str:
    servers = sum(server.status == "ok" for server in audit.request.servers)
    return f"{plural(len(audit.request), 'tool')} on {plural(servers, 'server')}"


def _size(audit: Audit) -> str:
    return f"{audit.tokens:,} for all {plural(len(audit.request), 'tool')}"
