"""`call_read_tool` and `call_write_tool`, which carry calls to tools that are not in the list."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tooltax.catalog import Json
from tooltax.schema import flat_parameters
from tooltax.surface.calls import Invocation, Refusal, as_object, parse_arguments
from tooltax.surface.exposed_tool import ExposedTool
from tooltax.surface.meta.base import CALL_READ_TOOL, CALL_WRITE_TOOL, MAX_DESCRIPTION, MetaTool
from tooltax.surface.name_lookup import NameLookup
from tooltax.surface.signatures import listed_line
from tooltax.surface.whole_definition import CHECKED

if TYPE_CHECKING:
    from tooltax.surface.modes import ModeStrategy

_LISTED_HEADING = "\nNo search needed for:"
_PURPOSE = {
    CALL_READ_TOOL: "Call a read-only tool by name.",
    CALL_WRITE_TOOL: "Call a tool that can change things, by name.",
}
_USAGE = '{"name": "the tool", "arguments": {"its parameter": "value"}}'
_SYNONYMS = ("args", "params", "parameters", "input")
_PREFIX = "arguments."


class CallTool(MetaTool):
    def __init__(self, name: str) -> None:
        self.name = name

    def definition(self, mode: "ModeStrategy") -> Json | None:
        reads = self.name == CALL_READ_TOOL
        if not mode.searches or not (reads or mode.policy.access == "read-write"):
            return None
        names = mode.named_tier.endings.get(self.name, "")
        return {
            "name": self.name,
            "description": description_with_lines(self.name, mode) + names,
            "inputSchema": {
                "type": "object",
                "properties": {
                    "name": {"type": "string"},
                    # Without this, some clients and strict modes read the object as always empty.
                    "arguments": {"type": "object", "additionalProperties": True},
                },
                "required": ["name"],
            },
            "annotations": {
                "readOnlyHint": reads,
                "destructiveHint": not reads,
                "openWorldHint": True,
            },
        }

    def resolve(self, arguments: Json, mode: "ModeStrategy") -> Invocation:
        name = arguments.get("name")
        if not isinstance(name, str):
            raise Refusal("invalid", f"{self.name} takes exactly {_USAGE}.")
        exposed = mode.find(name.strip(), direct=False)
        inner = as_object(arguments.get("arguments"))
        if stray := {k: v for k, v in arguments.items() if k not in ("name", "arguments")}:
            parameters = flat_parameters(exposed.tool.input_schema)
            if CHECKED in stray and CHECKED not in parameters:
                inner = inner | {CHECKED: stray.pop(CHECKED)}
            gathered = _gathered(inner, stray, parameters) if stray else inner
            if gathered is None:
                raise Refusal("invalid", f"{self.name} takes exactly {_USAGE}.", name=name.strip())
            inner = gathered
        return Invocation(exposed, inner, self.name, mode.shortens(exposed))


def call_tool_of(exposed: ExposedTool) -> str:
    return CALL_READ_TOOL if exposed.read_only else CALL_WRITE_TOOL


def description_with_lines(call_tool: str, mode: "ModeStrategy") -> str:
    lines = "".join(f"\n{line}" for line in mode.lines.get(call_tool, {}).values() if line)
    return _PURPOSE[call_tool] + (_LISTED_HEADING + lines if lines else "")


def lines_that_fit(
    call_tool: str, tools: Iterable[ExposedTool], lookup: NameLookup
) -> dict[str, str | None]:
    """Return each tool's line by key, or None where the earlier ones have left no room."""
    room = MAX_DESCRIPTION - len(_PURPOSE[call_tool]) - len(_LISTED_HEADING)
    lines: dict[str, str | None] = {}
    for exposed in tools:
        line = listed_line(
            exposed.tool, lookup.name_of(exposed.tool), lookup.purpose_of(exposed.tool)
        )
        lines[exposed.tool.key] = None
        if len(line) < room:
            lines[exposed.tool.key] = line
            room -= len(line) + 1
    return lines


def _gathered(inner: Json, stray: Json, parameters: Json) -> Json | None:
    """Add the arguments that a model put beside `name`. Return None if their meaning is unclear."""
    key, value = next(iter(stray.items()))
    if not inner and len(stray) == 1 and key in _SYNONYMS and key not in parameters:
        value = parse_arguments(value)
        return value if isinstance(value, dict) else None
    gathered = dict(inner)
    for key, value in stray.items():
        path = [key]
        if key not in parameters and key.startswith(_PREFIX):
            rest = key.removeprefix(_PREFIX)
            nested = rest not in parameters and rest.partition(".")[0] in parameters
            path = rest.split(".") if nested else [rest]
        elif key not in parameters and parameters:
            return None  # It may be meant for the call tool, as a `dry_run` would be.
        if not _put(gathered, path, value):
            return None
    return gathered


def _put(holder: Json, path: list[str], value: Any) -> bool:
    """Set a nested value, copying what is on the way. Return False if another value is there."""
    for step in path[:-1]:
        if step.isdigit() or not isinstance(child := holder.get(step, {}), dict):
            return False
        holder[step] = dict(child)
        holder = holder[step]
    return not path[-1].isdigit() and bool(holder.setdefault(path[-1], value) == value)
