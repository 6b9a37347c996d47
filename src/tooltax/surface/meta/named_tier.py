"""The names of the named tier, spread over descriptions so that no client cuts one off.

They begin in the description of their call tool, and go on in entries that hold only names.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tooltax._util.text import compact_json, one_line
from tooltax.catalog import Json
from tooltax.surface.exposed_tool import ExposedTool
from tooltax.surface.meta.base import MAX_DESCRIPTION
from tooltax.surface.name_lookup import NameLookup


@dataclass
class NamedTier:
    endings: dict[str, str] = field(default_factory=dict)
    """The text that ends each call tool's description."""
    more: dict[str, Json] = field(default_factory=dict)
    """The definitions that hold the other names, by their own name."""


def named_tier(
    groups: Mapping[str, list[ExposedTool]], room: Mapping[str, int], lookup: NameLookup
) -> NamedTier:
    """Lay out the names of each call tool, whose own description has `room` characters left."""
    tier = NamedTier()
    form = " as SERVER__NAME" if lookup.servers.several else ""
    for call_tool, tools in sorted(groups.items()):
        heading = f"\nCall these{form} with no search. A wrong guess returns the definition."
        later = f"Not a tool, but more names to give {call_tool}{form}."
        sizes = room[call_tool] - len(heading), MAX_DESCRIPTION - len(later)
        first, *rest = _pages(tools, lookup, *sizes)
        tier.endings[call_tool] = first and heading + first
        for page in rest:
            name = f"more_names_{len(tier.more) + 1}"
            while lookup.find(name):
                name += "_"
            tier.more[name] = {
                "name": name,
                "description": later + page,
                "inputSchema": {"type": "object", "properties": {}},
                "annotations": {"readOnlyHint": True, "openWorldHint": False},
            }
    return tier


def _pages(tools: Iterable[ExposedTool], lookup: NameLookup, first: int, later: int) -> list[str]:
    """Write a line of names for each server, on pages of `first` and then `later` characters."""
    pages, room, server = [""], first, None
    for tool in sorted(
        (exposed.tool for exposed in tools), key=lambda tool: (tool.server, tool.name)
    ):
        name = tool.name if lookup.servers.several else lookup.name_of(tool)
        name = name if name == one_line(name) and " " not in name else compact_json(name)
        opening = f"\n{one_line(tool.server)}: " if lookup.servers.several else "\n"
        text = f" {name}" if tool.server == server else opening + name
        if len(pages[-1]) + len(text) > room:
            pages.append("")
            room, text = later, opening + name
        pages[-1] += text
        server = tool.server
    return pages
