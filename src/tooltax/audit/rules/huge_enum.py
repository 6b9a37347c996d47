"""An enum spells out so many values that it outweighs the rest of its tool."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext, place_in_schema
from tooltax.audit.findings import Finding
from tooltax.audit.wording import and_more, parameter_at
from tooltax.catalog import SELECTOR_NAMES, Json, Tool
from tooltax.schema import Path, choices, list_at, rewrite

_LONG = 50
_HUGE = 100


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        found = [
            (tool, (*path, keyword), node[keyword])
            for tool in server.tools
            for path, node in context.nodes(tool)
            for keyword in _long_lists(node)
            if not _selects(path)
        ]
        if not found:
            continue
        lists: dict[Tool, list[object]] = {}
        for tool, _, values in found:
            lists.setdefault(tool, []).append(values)
        saved = context.saving(list(lists), [_without(*pair) for pair in lists.items()])
        tool, path, values = max(found, key=lambda hit: len(hit[2]))
        yield context.finding(
            "warning" if len(values) >= _HUGE else context.severity_of_waste(server.name, saved),
            server.name,
            f"An enum lists {len(values):,} values: {parameter_at(tool, path)}"
            f"{and_more(len(found) - 1, 'long enum')}.",
            "Name the standard or give a pattern, and list valid values in the error reply.",
            [place_in_schema(tool, path) for tool, path, _ in found],
            saved,
        )


def _long_lists(node: Json) -> list[str]:
    """Find the keywords that list many values. A union of constants is an enum with titles."""
    return [
        keyword
        for keyword in ("enum", "oneOf", "anyOf")
        if len(list_at(node, keyword)) >= _LONG and choices({keyword: node[keyword]}, {})
    ]


def _selects(path: Path) -> bool:
    """Tell whether the enum lists a tool's operations, which a model could not guess."""
    return len(path) == 2 and str(path[1]).lower() in SELECTOR_NAMES


def _without(tool: Tool, lists: list[object]) -> Tool:
    def drop(node: Json) -> Json:
        gone = [keyword for keyword in _long_lists(node) if node[keyword] in lists]
        return {keyword: value for keyword, value in node.items() if keyword not in gone}

    return tool.changed(inputSchema=rewrite(tool.input_schema, drop))
