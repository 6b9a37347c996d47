"""How two versions of one tool differ."""

from collections.abc import Callable, Iterator

from tooltax.catalog import Json, Tool, digest
from tooltax.diff.changes import Difference, show, text_difference
from tooltax.diff.parameters import input_differences, output_differences
from tooltax.diff.snapshot import stored_definition
from tooltax.schema import DEFINITION_KEYWORDS, TooIntricate

_TOLD_APART = frozenset({"name", "description", "inputSchema", "outputSchema", "annotations"})


def tool_differences(old: Tool, new: Tool) -> tuple[Difference, ...]:
    """Breaking ones first. Never empty for tools whose canonical forms differ."""
    before, after = (Tool(tool.server, stored_definition(tool)) for tool in (old, new))
    found = list(_differences(before, after)) or [
        Difference("the definition is written differently")
    ]
    return tuple(sorted(found, key=lambda difference: not difference.breaking))


def _differences(old: Tool, new: Tool) -> Iterator[Difference]:
    if old.name != new.name:
        yield Difference(f"renamed to `{new.name}`", True)
    if old.description != new.description:
        yield text_difference("description", old.description, new.description)
    yield from _of_schemas("input", old.input_schema, new.input_schema, input_differences)
    before, after = old.definition.get("outputSchema"), new.definition.get("outputSchema")
    if isinstance(before, dict) and isinstance(after, dict):
        yield from _of_schemas("output", before, after, output_differences)
    elif isinstance(before, dict):
        yield Difference("the output schema was removed", True)
    elif isinstance(after, dict):
        yield Difference("an output schema was added")
    if lost_hint := old.read_only_hint and not new.read_only_hint:
        yield Difference("is no longer read-only", True)
    yield from _of_fields(
        old.annotations, new.annotations, {"readOnlyHint"} if lost_hint else set()
    )
    yield from _of_fields(old.definition, new.definition, set(_TOLD_APART))


def _of_schemas(
    side: str, old: Json, new: Json, compare: Callable[[Json, Json], Iterator[Difference]]
) -> list[Difference]:
    if digest(old) == digest(new):
        return []
    try:
        found = list(compare(old, new))
    except (TooIntricate, RecursionError):
        return [Difference(f"the {side} schema changed, and is too intricate to prove safe", True)]
    before, after = _definition_count(old), _definition_count(new)
    if before != after:
        found.insert(0, Difference(f"{side} $defs went from {before:,} to {after:,}"))
    return found or [Difference(f"the {side} schema changed in other ways")]


def _definition_count(schema: Json) -> int:
    groups = [schema.get(keyword) for keyword in DEFINITION_KEYWORDS]
    return sum(len(group) for group in groups if isinstance(group, dict))


def _of_fields(old: Json, new: Json, skipped: set[str]) -> Iterator[Difference]:
    for field in sorted((old.keys() | new.keys()) - skipped):
        if field not in new:
            yield Difference(f"no longer has {field}")
        elif field not in old:
            yield Difference(f"now has {field} {show(new[field])}")
        elif digest(old[field]) != digest(new[field]):
            before, after = show(old[field]), show(new[field])
            yield Difference(
                f"{field} changed" if before == after else f"now has {field} {after} (was {before})"
            )
