"""Splits the tokens of a tool's input schema among its parameters."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from tooltax._util.cache import Cache, install_stamp
from tooltax.catalog import Json, Tool
from tooltax.cost import Meter
from tooltax.schema import COMBINATORS, inlined, parameters, properties


class ParameterTokens(NamedTuple):
    name: str
    tokens: int


def parameter_tokens(tools: Sequence[Tool], meter: Meter) -> list[list[ParameterTokens]]:
    """Count each tool's top-level parameters, in their order, with all that they refer to.

    They never add up to more than the tool's schema: a definition that several of them refer to,
    and that is sent once, is shared among them.
    """
    if not tools:
        return []
    facts = (install_stamp(__name__), meter.method, meter.tools(tools))
    digest = hashlib.sha256(repr(facts).encode())
    for tool in tools:
        digest.update(tool.text.encode(errors="surrogatepass"))
    cache, key = Cache("parameters"), digest.hexdigest()
    if known := cache.get(key):
        return [[ParameterTokens(*pair) for pair in own] for own in json.loads(known)]
    result = _count(tools, meter)
    cache.put(key, json.dumps(result).encode())
    return result


def _count(tools: Sequence[Tool], meter: Meter) -> list[list[ParameterTokens]]:
    declared = [_written_out(tool) for tool in tools]
    # Many tools repeat a parameter word for word, and it is counted once.
    keyed = [
        (repr((name, node)), name, node) for own in declared for name, (node, _) in own.items()
    ]
    stubs = {key: _stub({name: node}) for key, name, node in keyed}
    bare, empty, *alone = meter.counter.tools([{"name": "a"}, _stub({}), *stubs.values()])
    known = {
        key: max(count.total - empty.total, 0) for key, count in zip(stubs, alone, strict=True)
    }
    counts = (known[key] for key, _, _ in keyed)
    billed_counts = meter.tools(tools)
    live = meter.method != meter.counter.method
    offline = meter.counter.tools(tool.definition for tool in tools) if live else billed_counts
    result = []
    for own, whole, billed in zip(declared, offline, billed_counts, strict=True):
        sizes = {name: float(next(counts)) for name in own}
        room = max(whole.schema - bare.schema, 0)
        _shrink(sizes, [name for name, (_, refers) in own.items() if refers], room)
        _shrink(sizes, list(own), room)
        scale = billed.schema / max(whole.schema, 1)
        result.append([ParameterTokens(name, int(size * scale)) for name, size in sizes.items()])
    return result


def _written_out(tool: Tool) -> dict[str, tuple[object, bool]]:
    """Return each parameter without references, and whether it had any."""
    schema = tool.input_schema
    nodes = properties(schema)
    if any(keyword in schema for keyword in ("$ref", *COMBINATORS)):
        nodes = parameters(schema) | nodes
    plain = properties(inlined({"properties": nodes}, schema)) if "$ref" in tool.text else nodes
    return {name: (plain[name], plain[name] != node) for name, node in nodes.items()}


def _stub(nodes: Json) -> Json:
    # Some models frame a list of parameters, so one is always there to bear that cost.
    return {"name": "a", "inputSchema": {"type": "object", "properties": {"~": {}} | nodes}}


def _shrink(sizes: dict[str, float], names: list[str], room: int) -> None:
    """Scale the named sizes down until all of them fit the room, as far as that can do it."""
    excess, part = sum(sizes.values()) - room, sum(sizes[name] for name in names)
    if excess > 1e-6 and part:  # An earlier scaling leaves a rounding error.
        sizes.update({name: sizes[name] * max(1 - excess / part, 0) for name in names})
