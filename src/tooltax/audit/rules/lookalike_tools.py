"""Two tools read so alike that a search cannot tell them apart."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from tooltax.analysis import find_similar, fingerprint
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import and_more, short_name
from tooltax.catalog import Server, Tool


def check(context: RuleContext) -> Iterator[Finding]:
    close: dict[str, list[tuple[Tool, Tool]]] = defaultdict(list)
    for group in context.groups:
        for pair in find_similar(group.tools):
            close[pair[0].server].append(pair)
    for server in context.servers:
        twins, synonyms = _sharing(server, _wording), _sharing(server, fingerprint)
        if not (pairs := list(dict.fromkeys(twins + synonyms + close[server.name]))):
            continue
        first, second = pairs[0]
        other = short_name(second.name if second.server == server.name else second.key)
        claim = "Same description" if twins else "Hard to tell apart"
        own = (tool for pair in pairs for tool in pair if tool.server == server.name)
        yield context.finding(
            "warning" if twins else "note",
            server.name,
            f"{claim}: {short_name(first.name)} and {other}{and_more(len(pairs) - 1, 'pair')}.",
            "Say in each description when to pick it over the other, or merge them.",
            [Place(tool.name, ("description",)) for tool in own],
        )


def _sharing(server: Server, mark: Callable[[Tool], str]) -> list[tuple[Tool, Tool]]:
    """Pair the tools that have the same mark, in the order of their names."""
    firsts: dict[str, Tool] = {}
    return [
        (first, tool)
        for tool in sorted(server.tools, key=lambda tool: tool.name)
        if (key := mark(tool)) and (first := firsts.setdefault(key, tool)).name != tool.name
    ]


def _wording(tool: Tool) -> str:
    return " ".join(tool.description.casefold().split())
