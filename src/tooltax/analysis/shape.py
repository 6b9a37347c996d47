"""How finely a server cuts its work into tools."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from tooltax.catalog import Json, Tool, selectors
from tooltax.schema import choices, effective, list_at, parameters

Kind = Literal["primitive", "composite", "dispatch"]

HANDFUL = 8
# Anthropic's advice: below both of these, deferring is not worth a search.
FEW_TOOLS = 10
FEW_TOKENS = 10_000

_TIGHTENING = ("enum", "pattern", "format", "const")


@dataclass(frozen=True)
class ToolShape:
    params: int
    operations: int
    loose: int


@dataclass(frozen=True)
class ServerShape:
    tools: int
    params: int
    operations: int
    loose: int

    @property
    def kind(self) -> Kind:
        if self.tools > HANDFUL and 5 * self.operations <= 6 * self.tools:
            return "primitive"
        if 0 < self.tools <= 2 and self.operations >= 4 * self.tools:
            return "dispatch"
        return "composite"

    @property
    def words(self) -> str:
        """Only a handful of composites is the good shape, so many are not called that."""
        return "large and mixed" if self.kind == "composite" and self.tools > HANDFUL else self.kind


def tool_shape(tool: Tool, selector_names: Collection[str] = ()) -> ToolShape:
    schema = tool.input_schema
    declared = parameters(schema).values()
    found = selectors(schema, selector_names)
    return ToolShape(
        params=len(declared),
        operations=len(found[0].operations) if found else 1,
        loose=sum(is_loose(parameter, schema) for parameter in declared),
    )


def server_shape(shapes: Sequence[ToolShape]) -> ServerShape:
    return ServerShape(
        tools=len(shapes),
        params=sum(shape.params for shape in shapes),
        operations=sum(shape.operations for shape in shapes),
        loose=sum(shape.loose for shape in shapes),
    )


def is_loose(parameter: Json, root: Json) -> bool:
    """Tell whether an `effective` parameter is a string that nothing narrows."""
    if parameter.get("type") != "string":
        return False
    parts = [parameter, *(effective(part, root) for part in list_at(parameter, "allOf"))]
    narrowed = any(keyword in part for part in parts for keyword in _TIGHTENING)
    return not narrowed and not choices(parameter, root)
