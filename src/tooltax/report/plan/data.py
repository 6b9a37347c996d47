"""A plan as JSON."""

from dataclasses import asdict
from typing import Any

from tooltax.planning import NativeFilter, Plan, PlanFiles
from tooltax.report.plan.figures import figures_data
from tooltax.report.unused import usage_data


def plan_data(files: PlanFiles) -> dict[str, Any]:
    bench = files.whole.bench
    return {
        "model": bench.meter.model.id,
        "client": bench.setup.profile.id if bench.setup else None,
        "usage": usage_data(bench.usage),
        "before": figures_data(files.whole.before),
        "policies": [{"file": str(path)} | _policy(plan) for path, plan in files.plans.items()],
    }


def native_data(native: NativeFilter) -> dict[str, Any]:
    return {
        "model": native.bench.meter.model.id,
        "client": native.setup.profile.id,
        "usage": usage_data(native.bench.usage),
        "before": figures_data(native.before),
        "after": figures_data(native.after),
        "removed": [tool.key for tool in native.tools],
        "files": native.files,
        "settings": native.settings,
    }


def _policy(plan: Plan) -> dict[str, Any]:
    policy, recut = plan.policy, plan.recut_tokens
    return {
        "access": policy.access,
        "mode": policy.mode,
        "reason": plan.reason,
        "eager": policy.eager,
        "listed": policy.listed,
        "after": figures_data(plan.after),
        "budget": _budget(plan),
        "worthwhile": plan.worthwhile,
        "saved_by_deferral": plan.saved_by_deferral,
        "saved_by_removal": plan.saved_by_removal,
        "removed": [tool.key for tool in plan.removed],
        "recut_tokens": recut and {"original": recut[0], "cut": recut[1]},
        "guesses": {each.tool.key: "read" if each.reads else "write" for each in plan.guesses},
        "notices": plan.notices,
    }


def _budget(plan: Plan) -> dict[str, int] | None:
    if plan.wishes.budget is None:
        return None
    shown = plan.bench.shown(plan.surface)
    return {"limit": plan.wishes.budget, "used": shown.total} | asdict(shown)
