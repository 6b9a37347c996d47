"""Which server and tool of the old catalog is which of the new."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tooltax._util.text import first_sentence
from tooltax.analysis import guess_effect
from tooltax.catalog import Catalog, Server, Tool, digest, selectors
from tooltax.diff.renames import Traits, find_renames, words_of
from tooltax.diff.snapshot import stored_definition
from tooltax.schema import parameters, required

_RENAME_THRESHOLD = 0.6


@dataclass(frozen=True)
class Pair:
    """One tool, on either side or on both."""

    old: Tool | None
    new: Tool | None
    moved: bool = False

    @cached_property
    def alike(self) -> bool:
        old, new = self.old, self.new
        if not (old and new):
            return False
        if old.text == new.text:
            return True
        if old.canonical != new.canonical:
            return False
        # Python takes true for 1, which JSON does not; a digest tells 1.0 from 1, unlike JSON.
        return (
            old.digest == new.digest or len({digest(stored_definition(t)) for t in (old, new)}) == 1
        )


def paired_servers(old: Catalog, new: Catalog) -> list[tuple[Server, Server]]:
    if len(old.servers) == len(new.servers) == 1:
        return [(old.servers[0], new.servers[0])]
    before, after = ({server.name: server for server in side.servers} for side in (old, new))
    return [
        (before.get(name, Server(name)), after.get(name, Server(name))) for name in after | before
    ]


def paired_tools(old: Server, new: Server) -> list[Pair]:
    """The old tools in their order, then the added ones."""
    positions = {name: at for at, name in enumerate(_numbered_names(new.tools))}
    heirs = {
        at: positions[name]
        for at, name in enumerate(_numbered_names(old.tools))
        if name in positions
    }
    stayed = _longest_rising(list(heirs.values()))
    moved = {at for at, heir in heirs.items() if heir not in stayed}
    heirs |= _renamed(old.tools, new.tools, heirs)
    taken = set(heirs.values())
    return [
        *(
            Pair(tool, new.tools[heirs[at]] if at in heirs else None, at in moved)
            for at, tool in enumerate(old.tools)
        ),
        *(Pair(None, tool) for at, tool in enumerate(new.tools) if at not in taken),
    ]


def _numbered_names(tools: Sequence[Tool]) -> Iterator[tuple[str, int]]:
    """A server may list a name twice, and each is then compared with its like."""
    seen: Counter[str] = Counter()
    for tool in tools:
        seen[tool.name] += 1
        yield tool.name, seen[tool.name]


def _longest_rising(positions: list[int]) -> set[int]:
    """The most tools that kept their order. Only the rest are said to have moved."""
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for position in positions:
        length = bisect_left(ends, position)
        previous[position] = ends[length - 1] if length else None
        ends[length : length + 1] = [position]
    kept = set()
    last = ends[-1] if ends else None
    while last is not None:
        kept.add(last)
        last = previous[last]
    return kept


def _renamed(old: Sequence[Tool], new: Sequence[Tool], heirs: dict[int, int]) -> dict[int, int]:
    taken = set(heirs.values())
    gone = [at for at in range(len(old)) if at not in heirs]
    come = [at for at in range(len(new)) if at not in taken]
    if not (gone and come):
        return {}
    return find_renames(
        {at: _traits(old[at]) for at in gone},
        {at: _traits(new[at]) for at in come},
        _RENAME_THRESHOLD,
        others=(_traits(new[at]) for at in taken),
        plausible=lambda before, after: (
            not (_are_siblings(old[before], new[after]) or _absorbs(new[after], old[before]))
        ),
    )


def _traits(tool: Tool) -> Traits:
    return words_of(tool.name), words_of(tool.description), frozenset(parameters(tool.input_schema))


def _absorbs(new: Tool, old: Tool) -> bool:
    """Whether the old tool is at most one of the new one's operations."""
    demanded = set(required(new.input_schema)) - parameters(old.input_schema).keys()
    return any(selector.parameter in demanded for selector in selectors(new.input_schema))


def _are_siblings(old: Tool, new: Tool) -> bool:
    """Whether they do different things to the same, or the same to different things."""
    if old.description and old.description == new.description:
        return False
    if len({guess_effect(old.name), guess_effect(new.name)} - {None}) > 1:
        return True
    # The summaries swap a word just as the names do: `get_user` and `get_team`.
    names = [_stems(tool.name) for tool in (old, new)]
    texts = [_stems(first_sentence(tool.description)) for tool in (old, new)]
    return all((names[a] - names[b]) & (texts[a] - texts[b]) for a, b in ((0, 1), (1, 0)))


def _stems(text: str) -> set[str]:
    return {word.lstrip("0").removesuffix("s") for word in words_of(text)}
