"""Merging tools into one with a flat schema."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from tooltax._util.text import numbered, one_line
from tooltax.catalog import Json, Tool, digest
from tooltax.schema import SCALARS, choices, flat_parameters, inlined, narrowed, rewrite
from tooltax.surface.exposed_tool import ACTION, ExposedTool, Route, parameter_list
from tooltax.surface.meta.base import MAX_DESCRIPTION

_NOTES = ("description", "title", "default", "examples")

Uses = list[tuple[Route, Json]]
"""The actions that share one shown parameter, each with its own schema for it."""


def overlap(routes: Sequence[Route]) -> tuple[Route, Route] | None:
    """Return two tools that take the same call, so that parameters cannot select one."""
    for first, other in combinations(routes, 2):
        if {*first.needs, *other.needs} <= first.takes.keys() & other.takes.keys():
            return first, other
    return None


def merged_tool(
    name: str, routes: Sequence[Route], *, description: str | None, by_action: bool
) -> ExposedTool:
    """Merge routes into one tool. Each has an `action`, which is dropped unless `by_action`."""
    shared = _shared_parameters(routes, by_action)
    routes = [
        replace(route, renamed=renamed, action=route.action if by_action else None)
        for route, renamed in zip(routes, _renamings(routes, shared), strict=True)
    ]
    nodes = {shown: _one_node(uses) for (shown, _), uses in shared.items()}
    needed = [name for name in routes[0].needs if all(name in route.needs for route in routes)]
    text = _description(routes, description)
    if by_action:
        action: Json = {"type": "string", "enum": [route.action for route in routes]}
        if len(text) > MAX_DESCRIPTION:  # Clients cut a tool's description, not a parameter's.
            action["description"] = _description(routes, None)
            summary = f"One of: {', '.join(action['enum'])}."
            text = description or one_line(summary, MAX_DESCRIPTION)
        nodes = {ACTION: action} | nodes
        needed = [ACTION, *needed]
    natives = [route.target.native for route in routes]
    definition = {
        "name": name,
        "description": text,
        "inputSchema": {"type": "object", "properties": nodes}
        | ({"required": needed} if needed else {}),
        "annotations": {
            "readOnlyHint": all(route.access.read_only for route in routes),
            "destructiveHint": any(route.access.destructive for route in routes),
            "openWorldHint": any(t.annotations.get("openWorldHint") is not False for t in natives),
        },
    }
    return ExposedTool(Tool(natives[0].server, definition), tuple(routes), merged=True)


def _shared_parameters(routes: Sequence[Route], by_action: bool) -> dict[tuple[str, str], Uses]:
    """Group parameters by (shown name, native name). Only those of one shape are shared."""
    shapes: dict[tuple[str, str], Uses] = {}
    for route in routes:
        schema = route.target.schema
        declared = flat_parameters(schema)
        for name in route.takes:
            node = inlined(declared.get(name, {}), schema)
            if values := choices(node, schema):
                node = narrowed(node, values)
            shapes.setdefault((name, _shape(node) if by_action else ""), []).append((route, node))
    reserved = {ACTION} if by_action else set()
    taken = reserved | {name for name, _ in shapes}
    shared = {}
    for (name, _), uses in shapes.items():
        shown = name
        if name in reserved:
            stem = f"sub_{name}" if name == ACTION else f"{uses[0][0].action}_{name}"
            shown = next(option for option in numbered(stem, "_") if option not in taken)
        reserved.add(name)
        taken.add(shown)
        shared[shown, name] = uses
    return shared


def _renamings(routes: Sequence[Route], shared: dict[tuple[str, str], Uses]) -> list[Json]:
    renamed: dict[str | None, Json] = {route.action: {} for route in routes}
    for (shown, native), uses in shared.items():
        for route, _ in uses if shown != native else ():
            renamed[route.action][native] = shown
    return list(renamed.values())


def _shape(node: Json) -> str:
    if node.get("type") in SCALARS:
        return str(node["type"])
    return digest(rewrite(node, lambda part: {k: v for k, v in part.items() if k not in _NOTES}))


def _one_node(uses: Uses) -> Json:
    """Return a schema that takes what any action does. Its description tells them apart."""
    nodes = [node for _, node in uses]
    if len({_shape(node) for node in nodes}) > 1:
        merged: Json = {"anyOf": _distinct(_without(node, *_NOTES) for node in nodes)}
    elif nodes[0].get("type") in SCALARS:
        merged = {k: v for k, v in nodes[0].items() if all(n.get(k) == v for n in nodes)}
        if all(isinstance(node.get("enum"), list) for node in nodes):
            merged["enum"] = _distinct(value for node in nodes for value in node["enum"])
    else:
        agreed = all(node.get("default") == nodes[0].get("default") for node in nodes)
        merged = nodes[0] if agreed else _without(nodes[0], "default")
    meanings: dict[str, list[str]] = {}
    for route, node in uses:
        if meaning := _meaning(node, merged):
            meanings.setdefault(meaning, []).append(str(route.action))
    merged = _without(merged, "description", "x-mcp-header")
    if len(meanings) == 1 and all(_meaning(node, merged) == _text(node) for node in nodes):
        return merged | {"description": next(iter(meanings))}
    lines = [f"{', '.join(actions)}: {meaning}" for meaning, actions in meanings.items()]
    return merged | ({"description": "\n".join(lines)} if lines else {})


def _meaning(node: Json, merged: Json) -> str:
    """Return the description, with whatever limits the shared schema no longer states."""
    lost = [
        f"{keyword}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
        for keyword in ("enum", "pattern", "format", "minimum", "maximum", "default")
        if (value := node.get(keyword)) is not None and value != merged.get(keyword)
    ]
    return f"{_text(node)} ({'; '.join(lost)})".strip() if lost else _text(node)


def _text(node: Json) -> str:
    return one_line(str(node.get("description") or ""))


def _description(routes: Sequence[Route], lead: str | None) -> str:
    usual = "Set `action` to one of:" if routes[0].action else "Give one set of parameters:"
    lines = [
        f"- {route.action or ''}{parameter_list(route)}: {_text(route.target.definition)}"
        for route in routes
    ]
    return "\n".join([f"{lead} {usual}" if lead else usual, *(line.rstrip(": ") for line in lines)])


def _without(node: Json, *keywords: str) -> Json:
    return {keyword: value for keyword, value in node.items() if keyword not in keywords}


def _distinct(values: Iterable[object]) -> list[object]:
    return list({digest(value): value for value in values}.values())
