"""A schema has titles that a generator made from its parameters' and classes' names."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding
from tooltax.audit.waste import waste_findings
from tooltax.catalog import Json, Tool
from tooltax.schema import rewrite
from tooltax.surface import without_repeated_titles


def check(context: RuleContext) -> Iterator[Finding]:
    return waste_findings(
        context,
        _without_titles,
        "Generated titles",
        "Drop them. FastMCP: set tool.parameters = compress_schema(tool.parameters, "
        "prune_titles=True), for OpenAPI in mcp_component_fn. Pydantic: pass model_json_schema a "
        "schema_generator whose field_title_should_be_set returns False, and delete the model's "
        "own title.",
    )


def _without_titles(tool: Tool) -> Tool:
    if '"title"' not in tool.text:
        return tool
    schema = without_repeated_titles(tool.input_schema, tool.name)
    return tool.changed(inputSchema=rewrite(schema, _without_class_name))


def _without_class_name(node: Json) -> Json:
    """Drop a title such as `OrderBody` from a model that was written out where it is used."""
    title = node.get("title")
    if ("properties" in node or "enum" in node) and _is_class_name(title):
        del node["title"]
    return node


def _is_class_name(title: object) -> bool:
    return isinstance(title, str) and title.isidentifier() and not title[1:].islower()
