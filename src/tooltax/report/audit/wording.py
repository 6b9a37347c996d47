"""The sentences that every human-readable form of an audit shares."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from tooltax._util.shell import quoted
from tooltax._util.text import first_few, plural
from tooltax.analysis import FEW_TOKENS, FEW_TOOLS
from tooltax.audit import SEVERITIES, Audit
from tooltax.report.formats import dollars, percent

if TYPE_CHECKING:
    from tooltax.exposure import ClientLoad, Served

CACHING_CAVEAT = "Caching frees no context and does not help the model pick a tool."

_NAMES_SHOWN = 6


def headline(audit: Audit) -> str:
    """State the main figure, which for a client is what it loads up front."""
    partial = " (partial)" if audit.partial else ""
    if len(audit.clients) > 1:
        return f"{len(audit.clients)} clients, each counted apart{partial}"
    if client := sole_client(audit):
        title, loaded = client.setup.profile.title, client.up_front_tokens
        if client.exposure.defers or client.through_gateway:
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


def sole_client(audit: Audit) -> ClientLoad | None:
    """Return the client, if the sources are just one client's servers."""
    only = len(audit.clients) == 1 and len(audit.clients[0].catalog) == len(audit.request)
    return audit.clients[0] if only else None


def model_line(audit: Audit) -> str:
    meter = audit.meter
    parts = [f"{meter.model.id}{' (estimated)' if meter.is_estimate else ''}"]
    if audit.context_share is not None:
        when = " when all are loaded" if audit.clients or audit.request.deferred else ""
        parts.append(
            f"{percent(audit.context_share)} of its {meter.context_window:,}-token window{when}"
        )
    return ": ".join(parts)


def client_line(client: ClientLoad) -> str:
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
    """Price a task. The first line holds the figures, and the others qualify them."""
    cost, meter = audit.cost, audit.meter
    if cost is None:
        return [f"No price is known for {meter.model.id}. Pass --price to see money per task."]
    whose = f" in {audit.clients[0].setup.profile.title}" if len(audit.clients) > 1 else ""
    if audit.clients and audit.clients[0].through_gateway:
        whose += " without the gateway"
    cached = f"{dollars(cost.cached)} cached" if cost.cacheable else "too small to cache"
    deferred = "" if cost.deferred is None else f", {dollars(cost.deferred)} deferred"
    cold = meter.task.cold_starts
    writes = f" Cached assumes {cold:,} cold starts." if cold > 1 else ""
    return [
        f"Per task of {plural(meter.task.calls, 'call')}{whose}: "
        f"{dollars(cost.uncached)} uncached, {cached}{deferred}",
        f"Deferred is uncached, with {audit.deferral}.{writes} {CACHING_CAVEAT}",
    ]


def served_lines(served: Served) -> list[str]:
    """Say what the policy serves. The first line holds the figure."""
    policy = served.surface.policy
    saved = served.saved_by_deferral
    means = "deferral" if policy.mode == "progressive" else "slimming and transforms"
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


def method_line(audit: Audit) -> str:
    meter = audit.meter
    parts = [f"Method: {meter.method}."]
    if audit.tokens and meter.overhead:
        parts.append(f"The total holds the hidden prompt once ({meter.overhead:,} tokens).")
    instructions = sum(server.instruction_tokens for server in audit.servers)
    if instructions and not audit.clients:
        parts.append(f"Servers' instructions, if loaded, add {instructions:,}.")
    return " ".join([*parts, *audit.review.notes])


def findings_tally(audit: Audit) -> str:
    counts = Counter(finding.severity for finding in audit.findings)
    return ", ".join(plural(counts[level], level) for level in SEVERITIES if counts[level])


def next_step(audit: Audit) -> tuple[str, str | None]:
    """Return what to do next, and the command for it if there is one."""
    if audit.review.at_least("error"):
        return (
            "Next, fix the errors. They make requests fail.",
            f"tooltax audit {quoted('--findings', *audit.flags)} {audit.sources}",
        )
    if audit.policy_file:
        policy = quoted(str(audit.policy_file))
        return "Next, serve the policy:", f"tooltax serve --policy {policy} {audit.sources}"
    if audit.is_small:
        limits = f"under {FEW_TOOLS} tools and {FEW_TOKENS:,} tokens"
        if audit.partial:
            return f"What could be read is {limits}. Fix the rest, and audit again.", None
        return f"Nothing needs doing: this is {limits}.", None
    if deferred := audit.request.deferred:
        loaded = len(audit.request) - len(deferred)
        if loaded < FEW_TOOLS and audit.deferral.upfront < FEW_TOKENS:
            return "These tools are deferred already, and little loads up front.", None
    direct = [client for client in audit.clients if not client.through_gateway]
    if audit.clients and not direct:
        return "The gateway is installed. To see how its servers are doing:", "tooltax status"
    if direct and all(client.exposure.defers for client in direct):
        return (
            "These tools are deferred already. To see whether preloading any would help:",
            f"tooltax plan -o tooltax.toml {audit.sources}",
        )
    several = len(audit.clients) > 1
    eager = (client.setup.profile.id for client in direct if not client.exposure.defers)
    sources = f"--client {next(eager)}" if several and not audit.sources else audit.sources
    return "Next, cut it without losing a tool:", f"tooltax plan -o tooltax.toml {sources}"


def _count(audit: Audit) -> str:
    servers = sum(server.status == "ok" for server in audit.request.servers)
    return f"{plural(len(audit.request), 'tool')} on {plural(servers, 'server')}"


def _size(audit: Audit) -> str:
    return f"{audit.tokens:,} for all {plural(len(audit.request), 'tool')}"
