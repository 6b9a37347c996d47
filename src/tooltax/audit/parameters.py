"""Splits the tokens of a tool's input schema among its parameters."""

from collections.abc import Sequence
from typing import NamedTuple

from tooltax.catalog import Json, Tool
from tooltax.cost import Meter
from tooltax.schema import inlined, parameters, properties


class ParameterTokens(NamedTuple):
    name: str
    tokens: int


def parameter_tokens(tools: Sequence[Tool], meter: Meter) -> list[list[ParameterTokens]]:
    """Count each tool's top-level parameters, in their order, with all that they refer to.

    They never add up to more than the tool's schema: a definition that several of them refer to,
    and that is sent once, is shared among them.
    """
    declared = [_written_out(tool) for tool in tools]
    stubs = [_stub({name: node}) for own in declared for name, (node, _) in own.items()]
    bare, empty, *alone = meter.counter.tools([{"name": "a"}, _stub({}), *stubs])
    counts = (max(count.total - empty.total, 0) for count in alone)
    offline = meter.counter.tools(tool.definition for tool in tools)
    result = []
    for own, whole, billed in zip(declared, offline, meter.tools(tools), strict=True):
        sizes = {name: float(next(counts)) for name in own}
        room = max(whole.schema - bare.schema, 0)
        _shrink(sizes, [name for name, (_, refers) in own.items() if refers], room)
        _shrink(sizes, list(own), room)
        scale = billed.schema / max(whole.schema, 1)  # It differs from 1 only in a live count.
        result.append([ParameterTokens(name, int(size * scale)) for name, size in sizes.items()])
    return result


def _written_out(tool: Tool) -> dict[str, tuple[object, bool]]:
    """Return each parameter without references, and whether it had any."""
    schema = tool.input_schema
    nodes = parameters(schema) | properties(schema)
    plain = properties(inlined({"properties": nodes}, schema)) if "$ref" in tool.text else nodes
    return {name: (plain[name], plain[name] != node) for name, node in nodes.items()}


def _stub(nodes: Json) -> Json:
    # Some models frame a list of parameters, so one is always there to bear that cost.
    return {"name": "a", "inputSchema": {"type": "object", "properties": {"~": {}} | nodes}}


def _shrink(sizes: dict[str, float], names: list[str], room: int) -> None:
    """Scale the named sizes down until all of them fit the room, as far as that can do it."""
    excess, part = sum(sizes.values()) - room, sum(sizes[name] for name in names)
    if excess > 0 and part:
        sizes.update({name: sizes[name] * max(1 - excess / part, 0) for name in names})
