"""Slimming is lossless: each step leaves what a schema accepts, and what it says, unchanged.

Each step has an audit rule that names what it removes.
"""

import inspect
import re
from collections.abc import Callable
from typing import Any

from tooltax._util.text import name_words
from tooltax.schema import (
    DEFINITION_KEYWORDS,
    SAFE_INTEGER,
    Json,
    dict_at,
    ref_path,
    rewrite,
    walk,
)

_DYNAMIC = ("$anchor", "$dynamicRef", "$recursiveRef")
_USUAL_DIALECT = re.compile(r"https?://json-schema\.org/draft(?:-07|/2019-09|/2020-12)/schema#?")
# Keywords that one of those drafts lacks, or reads in its own way.
_OF_SOME_DRAFTS = frozenset(
    {
        *_DYNAMIC,
        *("$defs", "$dynamicAnchor", "dependencies", "dependentRequired", "dependentSchemas"),
        *("prefixItems", "minContains", "maxContains", "unevaluatedItems", "unevaluatedProperties"),
    }
)
# Draft-07 ignores all that stands beside a `$ref`, and later drafts do not.
_IDLE_BESIDE_REF = frozenset(
    {"$ref", "$schema", "$comment", "definitions", "title", "description", "default", "examples"}
)
_IDLE_BOUNDS: dict[str, Callable[[Any], bool]] = {
    "minimum": lambda value: type(value) in (int, float) and value <= -SAFE_INTEGER,
    "maximum": lambda value: type(value) in (int, float) and value >= SAFE_INTEGER,
    "minLength": lambda value: value == 0,
    "minItems": lambda value: value == 0,
    "propertyNames": lambda value: value == {"type": "string"},
}


def slim(definition: Json) -> Json:
    """Return a tool's definition after every step."""
    slimmed = dict(definition)
    if isinstance(description := definition.get("description"), str):
        slimmed["description"] = dedent(description)
    for field in ("inputSchema", "outputSchema"):
        if isinstance(schema := definition.get(field), dict):
            schema = without_unreachable_definitions(schema)
            schema = without_repeated_titles(schema, definition["name"])
            slimmed[field] = rewrite(without_dialect(schema), _slim_node)
    return slimmed


def unreachable_definitions(schema: Json) -> list[tuple[str, str]]:
    """Return (keyword, name) for each entry of `$defs` or `definitions` that nothing uses."""
    unseen = {
        (keyword, name): node
        for keyword in DEFINITION_KEYWORDS
        for name, node in dict_at(schema, keyword).items()
    }
    pending = [{key: value for key, value in schema.items() if key not in DEFINITION_KEYWORDS}]
    while pending and unseen:
        for _, node in walk(pending.pop()):
            steps = ref_path(node.get("$ref", "#"))
            if steps is None or any(keyword in node for keyword in _DYNAMIC):
                return []  # A reference by anchor or id may lead anywhere.
            if len(steps) > 1 and isinstance(target := unseen.pop((steps[0], steps[1]), 0), dict):
                pending.append(target)
    return list(unseen)


def without_unreachable_definitions(schema: Json) -> Json:
    unreachable = set(unreachable_definitions(schema))
    slimmed = dict(schema)
    for keyword in {keyword for keyword, _ in unreachable}:
        kept = schema[keyword].items()
        slimmed[keyword] = {name: node for name, node in kept if (keyword, name) not in unreachable}
        if not slimmed[keyword]:
            del slimmed[keyword]
    return slimmed


def without_repeated_titles(schema: Json, tool_name: str = "") -> Json:
    """Drop titles that only respell a name, as pydantic's `Repo Path` and `get_xArguments` do."""

    def drop(node: Json, *names: str) -> None:
        title = node.get("title")
        if isinstance(title, str) and _letters(title) in map(_letters, names):
            del node["title"]

    def change(node: Json) -> Json:
        for keyword in (*DEFINITION_KEYWORDS, "properties"):
            for name in dict_at(node, keyword):
                drop(dict_at(node[keyword], name), name)
        return node

    slimmed = rewrite(schema, change)
    drop(slimmed, tool_name, f"{tool_name}Arguments", f"{tool_name}Output")
    return slimmed


def without_dialect(schema: Json) -> Json:
    """Drop `$schema` if the schema means the same in draft-07 and in 2020-12.

    MCP's default is 2020-12, but only since 2025-11-25. An older client may assume draft-07.
    """
    usual = _USUAL_DIALECT.fullmatch(str(schema.get("$schema")))
    if not usual or any(_needs_its_dialect(node) for _, node in walk(schema)):
        return schema
    return {keyword: value for keyword, value in schema.items() if keyword != "$schema"}


def has_null_default(node: Json) -> bool:
    """Tell whether a schema has `"default": null`, which only says that it has no default."""
    return node.get("default", ...) is None


def idle_bounds(node: Json) -> list[str]:
    """List the keywords of a schema that only restate the limits of its type.

    JSON has no reliable integers past 2**53 - 1 (RFC 7493), which is where Zod bounds every one.
    """
    return [
        keyword
        for keyword, is_idle in _IDLE_BOUNDS.items()
        if keyword in node and is_idle(node[keyword])
    ]


def dedent(text: str) -> str:
    """Remove a docstring's margin and trailing blanks. Lines keep their relative indentation."""
    if "\n" not in text:
        return text.strip()
    lines = "\n".join(line.rstrip() for line in text.split("\n"))
    # Tabs, and a block under an opening line, may be an example in which indentation counts.
    if "\t" in lines or lines.partition("\n")[0].endswith(":"):
        return lines.strip()
    return re.sub(r"\n{3,}", "\n\n", inspect.cleandoc(lines))


def _slim_node(node: Json) -> Json:
    if isinstance(node.get("description"), str):
        node["description"] = dedent(node["description"])
    if has_null_default(node):
        del node["default"]
    for keyword in idle_bounds(node):
        del node[keyword]
    return node


def _letters(name: str) -> str:
    return "".join(name_words(name))


def _needs_its_dialect(node: Json) -> bool:
    return (
        isinstance(node.get("items"), list)
        or not _OF_SOME_DRAFTS.isdisjoint(node)
        or ("$ref" in node and not _IDLE_BESIDE_REF.issuperset(node))
        or "#" in str(node.get("$id", "")).removesuffix("#")  # Draft-07's form of an anchor.
    )
