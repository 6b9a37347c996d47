"""Finds the merges and splits that bring each server to one granularity."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, get_args

from tooltax._util.text import name_words, numbered
from tooltax.analysis import families
from tooltax.catalog import Catalog, Tool, selectors
from tooltax.errors import TooltaxError
from tooltax.planning.read_write_hints import seems_to_read
from tooltax.policy import Merge, Policy, Split
from tooltax.schema import flat
from tooltax.surface import META_TOOLS, Surface

Granularity = Literal["primitive", "4", "2", "1"]
GRANULARITIES: tuple[Granularity, ...] = get_args(Granularity)


def policy_at_granularity(
    catalog: Catalog, granularity: str, base_policy: Policy | None = None
) -> Policy:
    """Return the base policy with one tool per operation, or 4, 2 or 1 tools a server.

    Guards, access and mode stay as they are. So do the base's own merges and splits, whose tools
    take no part. Only tools that the base allows are changed; reads join writes only at "1".
    """
    if granularity not in GRANULARITIES:
        choices = ", ".join(GRANULARITIES)
        raise TooltaxError(f"{granularity!r} is not a granularity. Use one of {choices}.")
    base = base_policy or Policy()
    surface = Surface(catalog, base)
    merges, splits = dict(base.merge), dict(base.split)
    for server in surface.reachable.servers:
        free = [own for tool in server.tools if (own := _untransformed(tool, surface))]
        if granularity == "primitive":
            splits |= _splits(free, base)
        elif free and (wanted := int(granularity) - len(server.tools) + len(free)) > 0:
            named = (*server.tools, *catalog.server(server.name).tools)
            taken = {*META_TOOLS, *(tool.name for tool in named)}
            merges |= _merges(free, wanted, taken, mixed=granularity == "1")
    return replace(base, merge=merges, split=splits)


def _untransformed(tool: Tool, surface: Surface) -> Tool | None:
    """Return the tool under its native name, or None if it is already merged or split."""
    native, policy = surface.natives(tool)[0], surface.policy
    merged = tool.key in policy.merge or tool.name in policy.merge
    if merged or native.key in policy.split or native.name in policy.split:
        return None
    return tool.changed(name=native.name)


def _splits(tools: Sequence[Tool], base: Policy) -> dict[str, Split]:
    return {
        tool.key: Split(found[0].parameter)
        for tool in tools
        if (found := selectors(flat(tool.input_schema), base.audit.selectors))
        and len(found[0].operations) > 1
    }


def _merges(
    tools: list[Tool], wanted: int, taken: set[str], *, mixed: bool
) -> Iterator[tuple[str, Merge]]:
    from tooltax.planning.grouping import divide  # It brings numpy, which is slow to import.

    server = tools[0].server
    subject = "_".join(filter(str.isascii, name_words(server)))[:24] or "tools"
    reads = _reads(tools)
    kinds = [[tool for tool in tools if (tool.name in reads) is kind] for kind in (True, False)]
    for group in divide([tools] if mixed else kinds, wanted):
        if len(members := group.tools) > 1:
            verb = "read" if members[0].name in reads else "manage"
            stem = subject if mixed else f"{verb}_{subject if group.whole else group.topic}"
            name = next(candidate for candidate in numbered(stem, "_") if candidate not in taken)
            taken.add(name)
            yield f"{server}__{name}", _merge_of(members)


def _reads(tools: Sequence[Tool]) -> set[str]:
    """Name the tools that read. Guesses may decide the grouping, but never the access."""
    declared = {tool.name for tool in tools if tool.read_only_hint}
    return declared or {tool.name for tool in tools if seems_to_read(tool)}


def _merge_of(group: Sequence[Tool]) -> Merge:
    """Merge a group, with no `action` parameter if the members' parameters tell them apart."""
    merge = Merge(tuple(tool.name for tool in group))
    if [len(family.tools) for family in families(group)] != [len(group)]:
        return merge
    bare = replace(merge, by="parameters")
    trial = Policy("read-write", merge={group[0].key: bare})
    return merge if Surface(Catalog.of(group), trial).notices else bare
