"""One nested parameter spells out so much structure that it outweighs whole tools."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext, place_in_schema
from tooltax.audit.findings import Finding
from tooltax.audit.parameters import parameter_tokens
from tooltax.audit.wording import and_more, short_name
from tooltax.catalog import Tool
from tooltax.schema import effective, properties, walk
from tooltax.surface import without_unreachable_definitions

_HUGE_TOKENS = 1_000


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        heavy = [tool for tool in server.tools if context.tokens([tool]) >= _HUGE_TOKENS]
        huge = {
            tool: sizes
            for tool, own in zip(heavy, parameter_tokens(heavy, context.meter), strict=True)
            if (sizes := {name: n for name, n in own if n >= _HUGE_TOKENS and _nests(tool, name)})
        }
        found = [(size, tool, name) for tool, own in huge.items() for name, size in own.items()]
        if not found:
            continue
        size, tool, name = max(found, key=lambda hit: hit[0])
        tools = list(huge)
        saved = context.saving(tools, [_flattened(*pair) for pair in huge.items()])
        saved -= context.saving(tools, list(map(_pruned, tools)))  # That is another rule's.
        share = size / context.tokens([tool])
        yield context.finding(
            context.severity_of_waste(server.name, saved),
            server.name,
            f"{short_name(tool.name)}.{short_name(name)} takes {size:,} tokens, "
            f"{share:.0%} of its tool{and_more(len(found) - 1, 'parameter')}.",
            "List it as a plain object with one example, check it inside the tool, and explain "
            "its form in the error reply. Pydantic and FastMCP: "
            '`Annotated[T, WithJsonSchema({"type": "object"})]`. Zod: z.looseObject({}).',
            [place_in_schema(tool, ("properties", name)) for _, tool, name in found],
            max(saved, 0),
        )


def _nests(tool: Tool, name: str) -> bool:
    """Tell structure from a long enum or description, which have their own rules."""
    node = properties(tool.input_schema).get(name)
    parts = (part for _, part in walk(node)) if isinstance(node, dict) else ()
    return any(properties(effective(part, tool.input_schema)) for part in parts)


def _pruned(tool: Tool) -> Tool:
    return tool.changed(inputSchema=without_unreachable_definitions(tool.input_schema))


def _flattened(tool: Tool, names: dict[str, int]) -> Tool:
    schema = tool.input_schema
    nodes = dict(properties(schema))
    for name in names:
        node = effective(nodes[name], schema)
        nodes[name] = {"type": "object"} | {
            k: node[k] for k in ("type", "description") if k in node
        }
    return _pruned(tool.changed(inputSchema=schema | {"properties": nodes}))
