"""Shows a plan, its parts or a client's own filter, as text and as JSON."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tomlkit

from tooltax._util.shell import quoted
from tooltax._util.text import one_line, plural, printable
from tooltax.planning import NativeFilter, Plan, PlanEstimator, PlanFiles, PlanMetrics
from tooltax.policy import RESTRICTING
from tooltax.report.document import (
    Command,
    Document,
    Gap,
    Part,
    Table,
    Text,
)
from tooltax.report.formats import dollars, percent, to_json
from tooltax.report.unused import usage_data, usage_lines

_NAMES_LENGTH = 220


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
    if _is_for_install(files, sources):
        yield Text(_in_place(plan))
        yield Text(f"{done} To install it:", "bold")
        yield Command(_next_command(files, path, sources))
        return
    which = "one" if files.split else "it"
    yield Text(f"{done} {f'Next, serve {which}' if needed else 'To serve it anyway'}:", "bold")
    yield Command(_next_command(files, path, sources))


def _native_parts(native: NativeFilter) -> Iterator[Part]:
    title = native.setup.profile.title
    saved = native.before.tokens - native.after.tokens
    if native.tools:
        gain = f"saves {saved:,} tokens, all by removal" if saved > 0 else "saves nothing up front"
        yield Text(f"Switching off {plural(len(native.tools), 'unused tool')} {gain}", "bold")
        yield Text(f"{title} can then no longer call them.")
        yield from _before_and_after(native.before, native.after)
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
    is_toml = any(str(file.path).endswith(".toml") for file in native.setup.profile.files)
    return printable(tomlkit.dumps(native.settings)) if is_toml else to_json(native.settings)


def _whole(plan: Plan) -> Iterator[Part]:
    yield Text(_headline(plan), "bold")
    yield Gap()
    yield from _before_and_after(plan.before, plan.after)
    yield Gap()
    for line in (_saving(plan), _access(plan), *_tiers(plan), *_transforms(plan), *_guesses(plan)):
        yield Text(line, hanging=2)
    for line in (*plan.notices, *_lifted(plan)):
        yield Text(line, "yellow", hanging=2)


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
            "" if metrics.uncached is None else dollars(metrics.uncached),
            "" if metrics.no_search is None else percent(metrics.no_search),
        ]
        for name, tools, metrics in entries
    ]
    header = ["Policy", "Tools", "Tokens", "Uncached"]
    yield Table(
        [*header, "No search" if before.no_search is not None else ""], rows, "lrrrr", indent=0
    )
    yield Gap()
    yield Text("Each can call only its own tools, so part of its saving is by removal.")
    writing = sum(plan.policy.access == "read-write" for plan in files.plans.values())
    yield Text(f"Access is read-write in {writing:,} of the {len(files.plans):,}.")
    if lost := files.in_no_part:
        yield Text(f"In no part: {_names(tool.key for tool in lost)}", "yellow", hanging=2)
    for line in dict.fromkeys(line for plan in files.plans.values() for line in plan.notices):
        yield Text(line, "yellow", hanging=2)


def _changes_nothing(plan: Plan) -> bool:
    if plan.installed:
        return plan.policy == plan.installed
    return not (plan.worthwhile or plan.removed or plan.transform_tokens or plan.policy.confirm)


def _headline(plan: Plan) -> str:
    if _changes_nothing(plan):
        why = "has this policy already" if plan.installed else "would save little or nothing"
        return f"The best plan is to change nothing: the gateway {why}"
    client = f" in {plan.estimator.setup.profile.title}" if plan.estimator.setup else ""
    before, after = plan.before, plan.after
    if after.tokens > before.tokens and (after.no_search or 0) > (before.no_search or 0):
        return f"Fewer searches{client}, for {after.tokens - before.tokens:,} more tokens up front"
    return f"From {before.tokens:,} tokens up front to {after.tokens:,}{client}"


def _saving(plan: Plan) -> str:
    saved = plan.saved_by_deferral
    means = "deferral" if plan.policy.mode == "progressive" else "slimming, merges and splits"
    effect = f"{saved:,} tokens saved by {means}" if saved >= 0 else f"{-saved:,} tokens added"
    if plan.installed:
        effect = f"Before is the installed gateway. Against none, {effect}"
    elif plan.before != plan.estimator.direct():
        effect = f"Before is with tooltax installed. Against a direct connection, {effect}"
    if not plan.removed:
        return f"{effect}; none by removal."
    return f"{effect}; {plan.saved_by_removal:,} by removing {plural(len(plan.removed), 'tool')}."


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
    eager = "Always loaded" if policy.mode == "static" else "Eager"
    for label, keys in ((eager, policy.eager), ("Listed", policy.listed)):
        if keys:
            yield f"{label} ({len(keys):,}): {_names(keys)}"
    if not plan.estimator.usage.total and plan.after.search_tokens:
        yield "With no past calls of these tools, none is ranked. Plan again after some use."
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


def _lifted(plan: Plan) -> Iterator[str]:
    if not plan.installed:
        return
    before = {tool.key for tool in plan.estimator.surface(plan.installed).natives()}
    if opened := [tool.key for tool in plan.surface.natives() if tool.key not in before]:
        yield f"This file allows what the installed policy does not: {_names(opened)}"
    lacking = [
        f"`{guard}` of {_names(lost)}"
        for guard in RESTRICTING
        for kept in [getattr(plan.policy, guard)]
        if (lost := [entry for entry in getattr(plan.installed, guard) if entry not in kept])
    ]
    if lacking:
        yield f"This file lacks the installed policy's {'; '.join(lacking)}."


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
    task = (
        f"A task is {plural(meter.task.calls, 'model call')}, and one search if any tool needs one."
        if meter.prices
        else "It has no known price: pass --price to see money."
    )
    yield Text(f"Counted for {model}. {task}", "dim")


def _is_for_install(files: PlanFiles, sources: str) -> bool:
    setup, policy = files.whole.estimator.setup, files.whole.policy
    if not setup or setup.profile.read_only or files.split or policy.merge or policy.split:
        return False
    return sources in ("", f"--client {setup.profile.id}")


def _in_place(plan: Plan) -> str:
    return (
        "The figures above are for `serve`, which renames tools. `install` keeps their names and "
        "takes the policy's guards, `eager` and `results`: at best "
        f"{plan.in_place.tokens:,} tokens up front."
    )


def _next_command(files: PlanFiles, path: Path, sources: str) -> str:
    setup, policy = files.whole.estimator.setup, f"--policy {quoted(str(path))}"
    if setup and _is_for_install(files, sources):
        scopes = [
            f" --scope {gateway.entry.scope}"
            for gateway in setup.gateways
            if gateway.entry.scope != "user"
        ]
        return f"tooltax install {setup.profile.id}{''.join(scopes)} {policy}"
    return f"tooltax serve {policy} {sources or (setup and f'--client {setup.profile.id}')}"


def _names(names: Iterable[str]) -> str:
    return one_line(", ".join(names), _NAMES_LENGTH)


def _before_and_after(before: PlanMetrics, after: PlanMetrics) -> Iterator[Part]:
    """Show before and after, leaving out a row that has no price or no usage."""
    forms: list[tuple[str, str, Callable[[Any], str]]] = [
        ("Tools that the client is given", "tools", "{:,}".format),
        ("Tokens up front", "tokens", "{:,}".format),
        ("Money per task, uncached", "uncached", dollars),
        ("Money per task, cached", "cached", dollars),
        ("Past calls that need no search", "no_search", percent),
    ]
    rows = [
        [label, form(getattr(before, name)), form(getattr(after, name))]
        for label, name, form in forms
        if getattr(before, name) is not None
    ]
    yield Table(["", "Before", "After"], rows, "lrr")


def _metrics_data(metrics: PlanMetrics) -> dict[str, Any]:
    return {
        "tools": metrics.tools,
        "tokens": metrics.tokens,
        "cost": {"uncached": metrics.uncached, "cached": metrics.cached},
        "no_search_share": metrics.no_search,
    }


def plan_data(files: PlanFiles) -> dict[str, Any]:
    estimator = files.whole.estimator
    return {
        "model": estimator.meter.model.id,
        "client": estimator.setup.profile.id if estimator.setup else None,
        "usage": usage_data(estimator.usage),
        "before": _metrics_data(files.whole.before),
        "policies": [{"file": str(path)} | _policy(plan) for path, plan in files.plans.items()],
    }


def native_data(native: NativeFilter) -> dict[str, Any]:
    return {
        "model": native.estimator.meter.model.id,
        "client": native.setup.profile.id,
        "usage": usage_data(native.estimator.usage),
        "before": _metrics_data(native.before),
        "after": _metrics_data(native.after),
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
        "after": _metrics_data(plan.after),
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
