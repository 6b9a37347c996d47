"""Descriptions that name other tools, updated after a transform."""

import re
from collections.abc import Mapping
from dataclasses import replace

from tooltax._util.text import name_words
from tooltax.catalog import Json, Tool
from tooltax.schema import rewrite
from tooltax.surface.exposed_tool import ExposedTool

_WORD = re.compile(r"[\w-]+")


def with_new_names(tools: dict[str, ExposedTool]) -> dict[str, ExposedTool]:
    """Return one server's tools, with descriptions that use the names that the model sees."""
    names = _new_names(tools)
    return (
        {name: _mentioning(exposed, names) for name, exposed in tools.items()} if names else tools
    )


def _new_names(tools: Mapping[str, ExposedTool]) -> dict[str, str]:
    """Return the new name of each renamed native tool. Plain words are left alone."""
    successors: dict[str, list[str]] = {}
    for name, exposed in tools.items():
        for route in exposed.routes:
            old = route.target.native.name
            if (old != name or route.action) and exposed.allowed and len(name_words(old)) > 1:
                successors.setdefault(old, []).append(
                    f"{name}(action={route.action})" if route.action else name
                )
    # A tool that was split has no one successor, and its native name still works.
    return {old: new[0] for old, new in successors.items() if len(new) == 1}


def _mentioning(exposed: ExposedTool, new_names: Mapping[str, str]) -> ExposedTool:
    # A word that is one of the tool's own actions or parameters means that.
    own = {word for route in exposed.routes for word in (route.action, *route.takes)}
    names = {old: new for old, new in new_names.items() if old not in own}

    def change(node: Json) -> Json:
        if isinstance(text := node.get("description"), str):
            node["description"] = _WORD.sub(lambda word: names.get(word[0], word[0]), text)
        return node

    definition = change(
        exposed.tool.definition | {"inputSchema": rewrite(exposed.tool.input_schema, change)}
    )
    return replace(exposed, tool=Tool(exposed.tool.server, definition))
