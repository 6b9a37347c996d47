"""A name is too long or ill-formed once a client has added its prefix."""

from collections.abc import Iterator, Sequence

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.targets import client_apis, reached_apis
from tooltax.audit.wording import and_more, short_name, who_refuses
from tooltax.catalog import Tool
from tooltax.clients import CLIENTS, ClientSetup
from tooltax.providers import CONSTRAINTS, Api, Violation, violations

_FIX = "Shorten the tool's name or the server's, and use only letters, digits, _ and -."

_BadName = tuple[str, str]
"""A tool's name, and what becomes of it."""


def check(context: RuleContext) -> Iterator[Finding]:
    apis = reached_apis(context.targets)
    for group in context.groups:
        for server in group.servers:
            bad_names = [
                bad_name
                for client in group.clients
                for find in (_too_long, _ill_formed)
                for bad_name in find(client, server.tools, apis)
            ]
            # With no client given, the server's name is a guess, so this is only a warning.
            if not (group.clients or context.targets):
                bad_names = _too_long_somewhere(server.tools, apis)
            if names := list(dict.fromkeys(name for name, _ in bad_names)):
                yield context.finding(
                    "error" if group.clients else "warning",
                    server.name,
                    f"{bad_names[0][1]}{and_more(len(names) - 1, 'tool')}.",
                    _FIX,
                    [Place(name, ("name",)) for name in names],
                )


def _too_long_somewhere(tools: Sequence[Tool], apis: frozenset[Api]) -> list[_BadName]:
    # A name that is too long by itself has its own finding.
    own = {index for index, _ in _refused("name-length", [tool.name for tool in tools], apis)}
    rest = [tool for index, tool in enumerate(tools) if index not in own]
    clients = [ClientSetup(profile) for profile in CLIENTS.values()]
    return [bad_name for client in clients for bad_name in _too_long(client, rest, apis)]


def _too_long(
    client: ClientSetup, tools: Sequence[Tool], apis: frozenset[Api]
) -> Iterator[_BadName]:
    profile, naming = client.profile, client.profile.naming
    if naming.limit and naming.overflow not in ("refused", "dropped"):
        return  # It shortens them.
    shown = [client.tool_name(tool) for tool in tools]
    verdicts = {
        index: f"which {who_refuses(found.apis)}"
        for index, found in _refused("name-length", shown, apis & client_apis(profile))
    }
    if naming.limit and naming.overflow == "dropped":
        over = [index for index, name in enumerate(shown) if len(name) > naming.limit]
        verdicts |= dict.fromkeys(over, f"and it may drop a name over {naming.limit}")
    for index, verdict in verdicts.items():
        name, length = tools[index].name, len(shown[index])
        yield (
            name,
            f"In {profile.title}, {short_name(name)} comes to {length} characters, {verdict}",
        )


def _ill_formed(
    client: ClientSetup, tools: Sequence[Tool], apis: frozenset[Api]
) -> Iterator[_BadName]:
    profile = client.profile
    # Where it is not known how a client cleans names, only the tool's own part is held against it.
    shown = [client.tool_name(tool) if profile.naming.odd else tool.name for tool in tools]
    for index, found in _refused("name-characters", shown, apis & client_apis(profile)):
        refusal = f"{who_refuses(found.apis)} {short_name(shown[index])} from {profile.title}"
        yield tools[index].name, f"{refusal}: {found.constraint.message}"


def _refused(rule: str, names: list[str], apis: frozenset[Api]) -> list[tuple[int, Violation]]:
    rows = [row for row in CONSTRAINTS if row.id == rule]
    found = violations(({"name": name} for name in names), apis, (), rows)
    return [(violation.index, violation) for violation in found if violation.index is not None]
