"""Finds waste by making a fix and counting what it saves."""

from collections.abc import Callable, Iterator

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import few_names
from tooltax.catalog import Tool
from tooltax.schema import Path

_NOTABLE_SHARE = 0.05


def waste_findings(
    context: RuleContext, fixed: Callable[[Tool], Tool], what: str, fix: str, *, minor: bool = False
) -> Iterator[Finding]:
    """Yield a finding for each server on which `fixed` saves tokens.

    `what` names the waste, in the plural. Waste that is `minor` is never more than a note.
    """
    for server in context.servers:
        changes = {tool: new for tool in server.tools if (new := fixed(tool)) != tool}
        if not (saved := changes and context.saving(list(changes), list(changes.values()))):
            continue
        share = context.share(server.name, saved)
        weight = f"{share:.0%}" if share >= 0.01 else "under 1%"
        yield context.finding(
            "note"
            if minor or share < _NOTABLE_SHARE
            else context.severity_of_waste(server.name, saved),
            server.name,
            f"{what} are {weight} of its tokens: {few_names(tool.name for tool in changes)}.",
            fix,
            [
                Place(tool.name, _first_change(tool.definition, new.definition))
                for tool, new in changes.items()
            ],
            saved,
        )


def _first_change(old: object, new: object) -> Path:
    """Find the way to the first value that a fix changes or removes."""
    if isinstance(old, list) and isinstance(new, list):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if value != new.get(key, ...):
                return key, *_first_change(value, new.get(key))
    return ()
