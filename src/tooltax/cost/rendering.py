"""A tool definition as each provider puts it into the prompt."""

import json
from typing import Any, NamedTuple

from tooltax.cost.typescript import comment, function_type, spaced_json
from tooltax.providers import GEMINI_KEYWORDS, Api, to_wire
from tooltax.schema import (
    Json,
    RefResolver,
    Trail,
    list_at,
    properties,
    required,
    union_branches,
)


class Rendered(NamedTuple):
    """The texts to count. `name` and `description` are as they stand in `whole`."""

    whole: str
    name: str
    description: str


def as_claude_function(definition: Json, escaped: bool = False) -> Rendered:
    name, description, schema = _parts(definition)
    entry = {"name": name, "parameters": schema} | (
        {"description": description} if description else {}
    )
    line = json.dumps(entry, sort_keys=True, ensure_ascii=escaped)
    shown = json.dumps(description, ensure_ascii=escaped)[1:-1]
    # Cut just after the "<" that opens each line, the lines' counts add up to the list's.
    return Rendered(f"function>{line}</function>\n<", name, shown)


def as_typescript(definition: Json, one_line: bool = False) -> Rendered:
    name, description, schema = _parts(definition)
    # The opening slashes share a token with the end of the tool before.
    shown = comment(description).removeprefix("//")
    return Rendered(shown + function_type(name, schema, one_line), name, shown)


def as_chat_template_line(definition: Json) -> Rendered:
    """Render a tool as the chat templates of most open models do."""
    name, description, _ = _parts(definition)
    line = spaced_json(to_wire(definition, Api.OPENAI_CHAT))
    return Rendered(f"{line}\n", name, spaced_json(description)[1:-1])


def as_gemini_declaration(definition: Json, quote: str) -> Rendered:
    name, description, schema = _parts(definition)
    parameters = _gemini_schema(RefResolver(schema), schema, ())
    fields = {"description": description, "parameters": parameters}
    body = _bare({key: value for key, value in fields.items() if value}, quote)
    return Rendered(f"declaration:{name}{body}", name, description)


def as_gemini_strings(definition: Json) -> Rendered:
    """Render only the strings of a declaration, which are all that Gemini 2.0 bills."""
    name, description, schema = _parts(definition)
    strings = [name, description]
    pending = [_gemini_schema(RefResolver(schema), schema, ())]
    for node in pending:
        values = [node[key] for key in ("title", "description", "format") if key in node]
        strings += map(str, [*values, *list_at(node, "enum"), *required(node), *properties(node)])
        strings += ["x"] if "type" in node else []
        pending += [*properties(node).values(), *([node["items"]] if "items" in node else [])]
    return Rendered(" ".join(filter(None, strings)), name, description)


def _parts(definition: Json) -> tuple[str, str, Json]:
    schema = definition.get("inputSchema") or {}
    return definition["name"], definition.get("description") or "", schema


def _gemini_schema(resolver: RefResolver, schema: Any, trail: Trail) -> Json:
    node, trail = resolver.enter(schema, trail)
    kept = {key: value for key, value in node.items() if key in GEMINI_KEYWORDS and value != {}}
    if isinstance(kind := kept.get("type"), str):
        kept["type"] = kind.upper()
    if "items" in kept:
        kept["items"] = _gemini_schema(resolver, kept["items"], trail)
    if branches := union_branches(node) or list_at(node, "allOf"):
        kept["anyOf"] = [_gemini_schema(resolver, branch, trail) for branch in branches]
    if named := properties(node):
        kept["properties"] = {key: _gemini_schema(resolver, named[key], trail) for key in named}
    return kept


def _bare(value: Any, quote: str) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_bare(value[key], quote)}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_bare(item, quote) for item in value) + "]"
    return quote + value + quote if isinstance(value, str) else spaced_json(value)
