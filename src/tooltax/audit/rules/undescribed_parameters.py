"""Most of a server's parameters have no description, so the model must guess their form."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext, place_in_schema
from tooltax.audit.findings import Finding
from tooltax.audit.wording import parameter_at
from tooltax.catalog import Json, Tool
from tooltax.schema import parameters

_FEWEST = 10
# Any of these says what to pass.
_TELLING = ("description", "enum", "const", "format", "pattern", "examples", "properties", "items")


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        declared = [
            (tool, name, node)
            for tool in server.tools
            for name, node in parameters(tool.input_schema).items()
        ]
        bare = [
            (tool, ("properties", name))
            for tool, name, node in declared
            if _is_bare(tool, name, node)
        ]
        if len(bare) >= max(_FEWEST, len(declared) / 2):
            yield context.finding(
                "note",
                server.name,
                f"{len(bare):,} of {len(declared):,} parameters have no description, such as "
                f"{parameter_at(*bare[0])}.",
                "Where the name does not say it, give the unit, the format or the value's origin.",
                [place_in_schema(*hit) for hit in bare],
            )


def _is_bare(tool: Tool, name: str, node: Json) -> bool:
    return not any(node.get(keyword) for keyword in _TELLING) and name not in tool.description
