"""Says how two versions of one tool differ, field by field and parameter by parameter."""

from collections.abc import Callable, Iterator

from tooltax.catalog import Tool, digest
from tooltax.diff.alignment import Slot, aligned
from tooltax.diff.changes import (
    ITEMS,
    Difference,
    Place,
    place_name,
    show,
    show_all,
    text_difference,
    type_names,
)
from tooltax.diff.compatibility import narrowings
from tooltax.diff.pairing import Traits, find_renames, words_of
from tooltax.diff.snapshots import stored_definition
from tooltax.schema import (
    DEFINITION_KEYWORDS,
    TYPES,
    UNFOLDED,
    Json,
    Normalizer,
    TooIntricate,
)

_COMPARED_FIELDS = frozenset({"name", "description", "inputSchema", "outputSchema", "annotations"})
_COMPARED_KEYWORDS = UNFOLDED.union(
    DEFINITION_KEYWORDS, ("properties", "required", "items", "type", "enum", "const", "description")
)


def tool_differences(old: Tool, new: Tool) -> tuple[Difference, ...]:
    """List the differences, breaking ones first. There is always at least one."""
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
    yield from _of_fields(old.definition, new.definition, set(_COMPARED_FIELDS))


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


def input_differences(old: Json, new: Json) -> Iterator[Difference]:
    before, after = Normalizer(old), Normalizer(new)
    narrowed = narrowings(before, after)
    broken = {narrowing.place for narrowing in narrowed}
    explained: set[Place] = set()
    for place, was, now in aligned(before, after):
        for old_name, new_name in _renamed_children(was, now).items():
            if (*place, old_name) in broken:
                explained |= {(*place, old_name), (*place, new_name)}
                yield Difference(f"{_label((*place, old_name))} was renamed to `{new_name}`", True)
        for name in now.children:
            child = (*place, name)
            if name == ITEMS or child in explained:
                continue
            if name not in was.children and child not in broken:
                yield Difference(f"{_label(child)} was added")
            elif name in was.children and was.requires(name) and not now.requires(name):
                yield Difference(f"{_label(child)} is now optional")
        if was.description != now.description:
            yield text_difference(
                f"description of {_label(place)}", was.description, now.description
            )
        if place not in broken:
            yield from (Difference(f"{_label(place)} {text}") for text in _looser_rules(was, now))
    for place, text in narrowed:
        if place not in explained:
            yield Difference(f"{_label(place)} {text}", True)


def output_differences(old: Json, new: Json) -> Iterator[Difference]:
    """Compare output schemas. A result that holds less, or another type, breaks its readers."""
    for place, was, now in aligned(Normalizer(old), Normalizer(new)):
        label = f"output `{place_name(place)}`" if place else "the output"
        if gained := [kind for kind in now.types if kind not in was.types]:
            what = "any type" if len(now.types) == len(TYPES) else type_names(gained)
            yield Difference(f"{label} may now be {what}", True)
        for name in was.children | now.children:
            child = f"output `{place_name((*place, name))}`"
            if name == ITEMS:
                continue
            if name not in now.children:
                yield Difference(f"{child} was removed", True)
            elif name not in was.children:
                yield Difference(f"{child} was added")
            elif was.requires(name) and not now.requires(name):
                yield Difference(f"{child} may now be absent", True)


def _renamed_children(was: Slot, now: Slot) -> dict[str, str]:
    def only_in(slot: Slot, other: Slot) -> dict[str, Traits]:
        # A parameter's name is often a single word, so its description counts twice.
        return {
            name: (words_of(name), *[words_of(child.description)] * 2)
            for name, child in slot.children.items()
            if name not in other.children and name != ITEMS
        }

    return find_renames(only_in(was, now), only_in(now, was), threshold=0.5)


def _looser_rules(was: Slot, now: Slot) -> Iterator[str]:
    if gained := [kind for kind in now.types if kind not in was.types]:
        yield f"also accepts {'any type' if len(now.types) == len(TYPES) else type_names(gained)}"
    old_values = was.values
    if old_values and not now.values:
        yield "is no longer limited to listed values"
    elif old_values and (more := [v for key, v in now.values.items() if key not in old_values]):
        yield f"also accepts {show_all(more)}"
    for keyword in sorted((was.keywords.keys() | now.keywords.keys()) - _COMPARED_KEYWORDS):
        before, after = was.keywords.get(keyword, ...), now.keywords.get(keyword, ...)
        if after is ...:
            yield f"no longer has {keyword} {show(before)}"
        elif before != after:
            yield f"now has {keyword} {show(after)}" + (
                "" if before is ... else f" (was {show(before)})"
            )


def _label(place: Place) -> str:
    return f"`{place_name(place)}`" if place else "the input"
