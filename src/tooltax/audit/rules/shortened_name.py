"""Two tools have the same name once a client has cleaned and shortened their names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import and_more, short_name
from tooltax.catalog import Tool
from tooltax.clients import ClientSetup

_FIX = "Shorten the server's name in the client's config, or give the tools shorter names."


def check(context: RuleContext) -> Iterator[Finding]:
    for group in context.groups:
        by_server: dict[str, list[tuple[ClientSetup, list[Tool]]]] = defaultdict(list)
        for client in context.possible_clients(group):
            for tools in _collisions(client, group.tools):
                by_server[tools[-1].server].append((client, tools))
        for server, collisions in by_server.items():
            client, (first, *_, last) = collisions[0]
            more = sum(other is client for other, _ in collisions[1:])
            rival = "" if first.server == server else f" of {short_name(first.server)}"
            own = [tool for _, tools in collisions for tool in tools if tool.server == server]
            # With no client given, the server's name is a guess, so this is only a warning.
            yield context.finding(
                "error" if group.clients else "warning",
                server,
                f"In {client.profile.title}, {short_name(first.name)}{rival} and "
                f"{short_name(last.name)} both become {short_name(client.tool_name(last))}, "
                f"so only one can be called{and_more(more, 'such pair')}.",
                _FIX,
                [Place(tool.name, ("name",)) for tool in own],
            )


def _collisions(client: ClientSetup, tools: Sequence[Tool]) -> list[list[Tool]]:
    naming = client.profile.naming
    if naming.overflow in ("hashed", "numbered") or not (naming.limit or naming.odd):
        return []
    by_name: dict[str, dict[tuple[str, str], Tool]] = defaultdict(dict)
    for tool in tools:
        # Names that were the same to begin with are for duplicate-name and name-clash.
        before = (tool.name, tool.server if naming.prefix else "")
        by_name[client.tool_name(tool)].setdefault(before, tool)
    return [list(same.values()) for same in by_name.values() if len(same) > 1]
