"""A profile as JSON."""

from typing import Any

from tooltax.profile import Profile, ToolCost


def profile_data(profile: Profile) -> dict[str, Any]:
    priced = profile.dollars is not None
    return {
        "sessions": profile.sessions,
        "requests": profile.requests,
        "days": profile.days,
        "billed": _billed(profile),
        "parts": profile.parts,
        "part_dollars": {name: _rounded(part) for name, part in profile.part_dollars.items()}
        or None,
        "tools": [_row(tool) for tool in profile.tools],
        "servers": [
            {key: value for key, value in _row(server).items() if key != "name"}
            for server in by_server(profile)
        ],
        "definitions": [
            {key: value for key, value in _row(cost).items() if key != "brief_saving"}
            for cost in profile.definitions
        ],
        "searches": {
            "turns": profile.search_turns,
            "tokens": int(profile.search_cost.tokens),
            "dollars": _rounded(profile.search_cost.dollars) if priced else None,
        },
        "cache_misses": [_row(miss) for miss in profile.cache_misses],
        "advice": [_row(advice) for advice in profile.advice],
        "advice_per_month": bool(profile.days),
        "largest_context": profile.largest_context,
        "subscription": profile.subscription,
        "unbilled_requests": profile.unbilled_requests,
        "unpriced_models": profile.unpriced_models,
        "files": sum(history.files for history in profile.histories),
        "skipped_lines": sum(history.skipped for history in profile.histories),
        "unreadable_files": sum(history.unreadable for history in profile.histories),
    }


def by_server(profile: Profile) -> list[ToolCost]:
    """Add up the tools of each server, and those of none, the heaviest first."""
    totals: dict[str | None, ToolCost] = {}
    for tool in profile.tools:
        total = totals.setdefault(tool.server, ToolCost("", tool.server))
        total.calls += tool.calls
        total.result_tokens += tool.result_tokens
        total.carried_tokens += tool.carried_tokens
        if tool.dollars is not None:
            total.dollars = (total.dollars or 0) + tool.dollars
    return sorted(totals.values(), key=lambda total: -total.carried_tokens)


def _billed(profile: Profile) -> dict[str, Any] | None:
    if not (usage := profile.billed):
        return None
    return {
        "input": usage.input - usage.cache_read - usage.cache_write,
        "cache_write": usage.cache_write,
        "cache_read": usage.cache_read,
        "output": usage.output,
        "dollars": _rounded(profile.dollars),
    }


def _row(record: Any) -> dict[str, Any]:
    return {**vars(record), "dollars": _rounded(record.dollars)}


def _rounded(dollars: float | None) -> float | None:
    return None if dollars is None else round(float(dollars), 8)
