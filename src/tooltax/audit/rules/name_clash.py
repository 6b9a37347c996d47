"""Different tools on two servers of one client have the same name."""

from collections import defaultdict
from collections.abc import Iterator

from tooltax._util.text import plural
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.rules.connected_twice import copies
from tooltax.audit.wording import few_names, prefix_advice

# Most clients add the server's name, so a few clashes among many tools are a small matter.
_CROWDED = 1 / 3


def check(context: RuleContext) -> Iterator[Finding]:
    for group in context.groups:
        repeats = {tool.key for _, _, tools in copies(group.servers) for tool in tools}
        homes: dict[str, dict[str, None]] = defaultdict(dict)
        for tool in group.tools:
            if tool.key not in repeats:
                homes[tool.name][tool.server] = None
        for server in group.servers:
            names = [
                t.name for t in server.tools if t.key not in repeats and len(homes[t.name]) > 1
            ]
            if not names:
                continue
            rivals = (home for name in names for home in homes[name] if home != server.name)
            crowded = len(names) >= max(len(server.tools) * _CROWDED, 2)
            prefixed = group.clients and all(
                client.profile.naming.prefix for client in group.clients
            )
            yield context.finding(
                "warning" if crowded and not prefixed else "note",
                server.name,
                f"Shares {plural(len(names), 'name')} with {few_names(rivals)}{group.in_client}: "
                f"{few_names(names)}.",
                prefix_advice(server.name, names[0]),
                [Place(name, ("name",)) for name in names],
            )
