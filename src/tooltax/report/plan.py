"""Shows a plan, its parts or a client's own filter, as text and as JSON."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import tomlkit

from tooltax._util.shell import quoted
from tooltax._util.text import compact_json, first_few, one_line, plural, printable
from tooltax.planning import (
    OWN_PROMPT,
    NativeFilter,
    Plan,
    PlanEstimator,
    PlanFiles,
    PlanMetrics,
    idle_filter,
)
from tooltax.report.document import (
    Command,
    Document,
    Gap,
    Part,
    Table,
    Text,
    Verbatim,
)
from tooltax.report.formats import dollars, percent, to_json
from tooltax.report.unused import usage_data, usage_lines

_NAMES_LENGTH = 220
_SETTINGS_LENGTH = 600


def plan_document(files: PlanFiles, sources: str, *, written: bool) -> Document:
    """Show a plan. `sources` are the user's arguments, for the command that is suggested."""
    return Document("", list(_plan_parts(files, sources, written)), dense=True)


def native_document(native: NativeFilter) -> Document:
    return Document("", list(_native_parts(native)), dense=True)


def _plan_parts(files: PlanFiles, sources: str, written: bool) -> Iterator[Part]:
    plan = files.whole
    if files.split:
        yield from _parts(files)
    else:
        yield from _whole(plan)
    yield Gap()
    yield from _basis(plan.estimator)
    path = next(iter(files.plans), None)
    what = plural(len(files.plans), "file") if files.split else str(path)
    kept = ", keeping your edits" if any(part.edits.text for part in files.plans.values()) else ""
    done = f"Wrote {what}{kept}." if written else "Nothing was written."
    if path is None or not written:
        yield Text(done, "bold")
        return
    needed = files.split or not _changes_nothing(plan)
    which = "one" if files.split else "it"
    yield Text(f"{done} {f'Next, serve {which}' if needed else 'To serve it anyway'}:", "bold")
    client = plan.estimator.setup.profile if plan.estimator.setup else None
    served = sources or (client and f"--client {client.id}")
    yield Command(f"tooltax serve --policy {quoted(str(path))} {served}")
    if client and not client.read_only and served == f"--client {client.id}":
        yield Text(f"To keep your tools' names and approvals instead: tooltax install {client.id}")


def _native_parts(native: NativeFilter) -> Iterator[Part]:
    title = native.estimator.client.profile.title
    saved = native.before.tokens - native.after.tokens
    if native.tools:
        gain = f"saves {saved:,} tokens, all by removal" if saved > 0 else "saves nothing up front"
        yield Text(f"Switching off {plural(len(native.tools), 'unused tool')} {gain}", "bold")
        yield Text(f"{title} can then no longer call them.")
        yield from _before_and_after(native.estimator, native.before, native.after)
    else:
        yield Text("Every tool that the histories cover was called. Switch none off.", "bold")
    yield from _basis(native.estimator)
    if native.settings:
        place = " and ".join(native.files) or f"{title}'s settings"
        yield Text(f"Next, merge this into {place}:", "bold")
    elif native.tools:
        yield Text(f"{title} has no such setting in a file. Switch these off in its app:", "bold")


def native_settings(native: NativeFilter) -> str:
    """Write the settings in the form of the client's own file."""
    if native.settings is None:
        return "\n".join(one_line(f"{tool.server}: {tool.name}") for tool in native.tools)
    is_toml = any(
        str(file.path).endswith(".toml") for file in native.estimator.client.profile.files
    )
    return printable(tomlkit.dumps(native.settings)) if is_toml else to_json(native.settings)


def _whole(plan: Plan) -> Iterator[Part]:
    yield Text(_headline(plan), "bold")
    yield Gap()
    yield from _before_and_after(plan.estimator, plan.before, plan.after)
    yield Gap()
    if idle := idle_filter(plan.estimator):
        yield from _idle_servers(idle)
        yield Gap()
    lines = (*_tiers(plan), _results(plan), _access(plan), *_removal(plan), *_transforms(plan))
    for line in (*lines, *_guesses(plan)):
        yield Text(line, hanging=2)
    for line in plan.notices:
        yield Text(line, "yellow", hanging=2)


def _idle_servers(idle: NativeFilter) -> Iterator[Part]:
    estimator, servers = idle.estimator, _servers(idle)
    saved = f"{max(idle.before.tokens - idle.after.tokens, 0):,} tokens up front"
    if _is_priced(estimator):
        saved = f"{dollars(max(idle.before.bill - idle.after.bill, 0))} a session and {saved}"
    yield Text(
        f"First, switch off {plural(len(servers), 'server')} that you never use: "
        f"{one_line(first_few(servers, 8))}. With no gateway, that alone saves {saved}."
    )
    if not idle.settings:
        return
    settings = native_settings(idle)
    if settings.startswith("{"):
        settings = printable(compact_json(idle.settings))
    if len(settings) <= _SETTINGS_LENGTH:
        yield Text(f"Merge this into {' and '.join(idle.files) or 'your settings'}:")
        yield Verbatim(settings.rstrip())
    else:
        yield Text("This prints the client's settings for every tool that was never called:")
        yield Command(f"tooltax plan --client {estimator.client.profile.id} --native")


def _servers(native: NativeFilter) -> list[str]:
    return list(dict.fromkeys(tool.server for tool in native.tools))


def _is_priced(estimator: PlanEstimator) -> bool:
    return bool(estimator.meter.prices and estimator.meter.prices.tiers[0].input)


def _parts(files: PlanFiles) -> Iterator[Part]:
    before = files.whole.before
    yield Text(f"One policy for each {'domain' if files.split == 'domain' else 'audience'}", "bold")
    yield Gap()
    entries = [("All, as it is now", len(files.whole.estimator.catalog), before)]
    entries += [
        (str(path), len(plan.surface.natives()), plan.after) for path, plan in files.plans.items()
    ]
    rows = [
        [
            *(name, f"{tools:,}", f"{metrics.tokens:,}"),
            dollars(metrics.bill) if _is_priced(files.whole.estimator) else "",
        ]
        for name, tools, metrics in entries
    ]
    yield Table(["Policy", "Tools", "Tokens", "A session"], rows, "lrrr", indent=0)
    yield Gap()
    yield Text("Each can call only its own tools, so part of its saving is by removal.")
    writing = sum(plan.policy.access == "read-write" for plan in files.plans.values())
    yield Text(f"Access is read-write in {writing:,} of the {len(files.plans):,}.")
    if lost := files.in_no_part:
        yield Text(f"In no part: {_names(tool.key for tool in lost)}", "yellow", hanging=2)
    for line in dict.fromkeys(line for plan in files.plans.values() for line in plan.notices):
        yield Text(line, "yellow", hanging=2)


def _changes_nothing(plan: Plan) -> bool:
    return not (plan.worthwhile or plan.removed or plan.transform_tokens or plan.policy.confirm)


def _headline(plan: Plan) -> str:
    client = f" in {plan.estimator.setup.profile.title}" if plan.estimator.setup else ""
    if plan.worthwhile:
        share = percent(1 - plan.after.bill / plan.before.bill)
        return f"The plan takes {share} off the bill of a session{client}"
    if _changes_nothing(plan):
        return "The best plan is to change nothing: the gateway would save little or nothing"
    return f"This policy saves little or nothing{client}"


def _removal(plan: Plan) -> Iterator[str]:
    if plan.removed:
        tools = plural(len(plan.removed), "tool")
        yield f"{tools} cannot be called. That alone saves {plan.saved_by_removal:,} tokens."


def _results(plan: Plan) -> str:
    setting = plan.policy.results
    done = {"raw": "left as they are", "compact": "compacted"}.get(str(setting))
    own = [key for key, override in plan.policy.tools.items() if override.results]
    line = f"Results are {done or f'compacted, and clipped to {setting:,} tokens'}."
    return f"{line} With a setting of their own: {_names(own)}" if own else line


def _access(plan: Plan) -> str:
    if plan.policy.access == "read-only":
        return "Access is read-only: the tools that can write are switched off."
    risky = len(plan.surface.unconfirmed_destructive)
    which = "the tools that are not denied stay" if plan.removed else "every tool stays"
    if not risky:
        return f"Access is read-write: {which} callable."
    return (
        f"Access is read-write: {which} callable, also {risky:,} that may destroy data. "
        "To narrow it, see `confirm` and `deny` in the file, or pass --access read-only."
    )


def _tiers(plan: Plan) -> Iterator[str]:
    policy, budget = plan.policy, plan.options.budget
    yield f"Mode is {policy.mode}. {plan.reason}"
    mode = plan.surface.mode
    eager = "Always loaded" if policy.mode == "static" else "Eager"
    for label, keys in ((eager, policy.eager), ("Listed", policy.listed)):
        if keys:
            yield f"{label} ({len(keys):,}): {_names(keys)}"
    if policy.mode == "progressive":
        hidden = len(plan.surface.reachable) - len({*mode.names, *plan.surface.listed, *mode.named})
        counts = {"Shown by name alone": len(mode.named), "Found only by a search": hidden}
        yield from (f"{label}: {plural(n, 'tool')}" for label, n in counts.items() if n)
    if policy.mode != "static" and plan.after.no_extra_turn < 1:
        yield "A search takes an extra turn, as does the first write by a tool that is not eager."
    if budget is not None:
        shown = plan.estimator.shown(plan.surface)
        yield (
            f"Budget: {shown.total:,} of {budget:,} tokens, {shown.tools:,} for tools and "
            f"{shown.instructions:,} for instructions."
        ) + (
            f" The provider's hidden prompt, which any tool incurs, adds {shown.hidden_prompt:,}."
            if shown.hidden_prompt
            else ""
        )


def _transforms(plan: Plan) -> Iterator[str]:
    if plan.transform_tokens:
        original, cut = plan.transform_tokens
        verdict = (
            f"costs {cut - original:,} more" if cut > original else f"saves {original - cut:,}"
        )
        yield (
            f"Merges and splits make {plural(len(plan.surface.reachable), 'tool')} of "
            f"{len(plan.surface.natives()):,}. With all loaded that {verdict} tokens: "
            f"{cut:,} against {original:,}."
        )
    elif plan.options.granularity:
        yield "The tools have this granularity already, so none is merged or split."


def _guesses(plan: Plan) -> Iterator[str]:
    if plan.guesses:
        reads = sum(guess.reads for guess in plan.guesses)
        yield (
            f"Without hints, and so taken to write: {plural(len(plan.guesses), 'tool')}. Of them, "
            f"{reads:,} seem only to read. Confirm those under `read_only` in the file."
        )


def _basis(estimator: PlanEstimator) -> Iterator[Part]:
    meter = estimator.meter
    head, *histories = usage_lines(estimator.usage)
    yield Text(head, "dim")
    for line in histories:
        yield Text(line, "dim", indent=2, hanging=2)
    model = f"{meter.model.id}{' (estimated)' if meter.counter.is_estimate else ''}"
    forecast = estimator.forecast
    origin = (
        f"as in your {plural(forecast.sessions, 'session')}" if forecast.sessions else "assumed"
    )
    yield Text(
        f"Counted for {model}, with caching. A session has {plural(forecast.requests, 'request')} "
        f"and {forecast.calls:.3g} calls of these tools ({origin}). The client's own prompt is "
        f"taken to be {OWN_PROMPT:,} tokens."
        + ("" if meter.prices else " The model has no known price: pass --price to see money."),
        "dim",
    )


def _names(names: Iterable[str]) -> str:
    return one_line(", ".join(names), _NAMES_LENGTH)


def _before_and_after(
    estimator: PlanEstimator, before: PlanMetrics, after: PlanMetrics
) -> Iterator[Part]:
    rows = [
        ["Tokens up front", f"{before.tokens:,}", f"{after.tokens:,}"],
        ["Calls with no extra turn", percent(before.no_extra_turn), percent(after.no_extra_turn)],
    ]
    if _is_priced(estimator):
        rows.insert(0, ["Dollars a session", dollars(before.bill), dollars(after.bill)])
    yield Table(["", "Before", "After"], rows, "lrr")


def _metrics_data(estimator: PlanEstimator, metrics: PlanMetrics) -> dict[str, Any]:
    session = metrics.bill if _is_priced(estimator) else None
    return {
        "tools": metrics.tools,
        "tokens": metrics.tokens,
        "cost": {"session": session, "uncached": metrics.uncached, "cached": metrics.cached},
        "no_search_share": metrics.no_search,
        "no_extra_turn_share": metrics.no_extra_turn,
    }


def plan_data(files: PlanFiles) -> dict[str, Any]:
    estimator = files.whole.estimator
    idle, forecast = idle_filter(estimator), estimator.forecast
    return {
        "model": estimator.meter.model.id,
        "client": estimator.setup.profile.id if estimator.setup else None,
        "usage": usage_data(estimator.usage),
        "before": _metrics_data(estimator, files.whole.before),
        "session": {"requests": forecast.requests, "calls": forecast.calls},
        "switch_off": idle
        and {"servers": _servers(idle), "files": idle.files, "settings": idle.settings},
        "policies": [{"file": str(path)} | _policy(plan) for path, plan in files.plans.items()],
    }


def native_data(native: NativeFilter) -> dict[str, Any]:
    return {
        "model": native.estimator.meter.model.id,
        "client": native.estimator.client.profile.id,
        "usage": usage_data(native.estimator.usage),
        "before": _metrics_data(native.estimator, native.before),
        "after": _metrics_data(native.estimator, native.after),
        "removed": [tool.key for tool in native.tools],
        "files": native.files,
        "settings": native.settings,
    }


def _policy(plan: Plan) -> dict[str, Any]:
    policy, transformed = plan.policy, plan.transform_tokens
    return {
        "access": policy.access,
        "mode": policy.mode,
        "reason": plan.reason,
        "eager": policy.eager,
        "listed": policy.listed,
        "named": policy.named,
        "results": policy.results,
        "after": _metrics_data(plan.estimator, plan.after),
        "budget": _budget(plan),
        "worthwhile": plan.worthwhile,
        "saved_by_deferral": plan.saved_by_deferral,
        "saved_by_removal": plan.saved_by_removal,
        "removed": [tool.key for tool in plan.removed],
        "recut_tokens": transformed and {"original": transformed[0], "cut": transformed[1]},
        "guesses": {guess.tool.key: "read" if guess.reads else "write" for guess in plan.guesses},
        "notices": plan.notices,
    }


def _budget(plan: Plan) -> dict[str, int] | None:
    if plan.options.budget is None:
        return None
    shown = plan.estimator.shown(plan.surface)
    return {"limit": plan.options.budget, "used": shown.total} | asdict(shown)
