"""An optional parameter is wrapped in a union with null, though it can simply be left out."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding
from tooltax.audit.waste import waste_findings
from tooltax.catalog import Json, Tool
from tooltax.schema import list_at, properties, required, rewrite

_NULL = {"type": "null"}


def check(context: RuleContext) -> Iterator[Finding]:
    return waste_findings(
        context,
        _unwrapped,
        "Unions with null around optional parameters",
        "Unless null means something, list only the type. Pydantic and FastMCP: write "
        "`T | SkipJsonSchema[None]`, which still accepts null. Zod: .optional(), not .nullish().",
    )


def _unwrapped(tool: Tool) -> Tool:
    if '"null"' not in tool.text or "null" in tool.description.lower():
        return tool
    return tool.changed(inputSchema=rewrite(tool.input_schema, _unwrap_properties))


def _unwrap_properties(node: Json) -> Json:
    needed = set(required(node))
    for name, child in properties(node).items():
        if name not in needed and isinstance(child, dict) and not _gives_null_a_meaning(child):
            _unwrap(child)
    return node


def _gives_null_a_meaning(node: Json) -> bool:
    """Tell whether null differs from leaving it out, as in "null clears the milestone"."""
    return node.get("default") is not None or "null" in str(node.get("description")).lower()


def _unwrap(node: Json) -> None:
    for keyword in ("anyOf", "oneOf"):
        branches = list_at(node, keyword)
        others = [branch for branch in branches if branch != _NULL]
        if 0 < len(others) < len(branches):
            node[keyword] = others
            if len(others) == 1 and isinstance(others[0], dict):
                node.update(node.pop(keyword)[0] | node)
