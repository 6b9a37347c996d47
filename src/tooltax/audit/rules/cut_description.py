"""A client cuts a description, or a server's instructions, before the model reads it."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext, ServerGroup
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import few_names
from tooltax.catalog import Server
from tooltax.clients import ClientSetup


def check(context: RuleContext) -> Iterator[Finding]:
    for group in context.groups:
        for client in context.possible_clients(group):
            if limit := client.description_limit():
                for server in group.servers:
                    yield from _check(context, group, client, server, limit)


def _check(
    context: RuleContext, group: ServerGroup, client: ClientSetup, server: Server, limit: int
) -> Iterator[Finding]:
    long = [tool for tool in server.tools if len(tool.description) > limit]
    texts = [tool.name for tool in long]
    if long_instructions := client.profile.loads_instructions and len(server.instructions) > limit:
        texts.insert(0, "the server's instructions")
    if not texts:
        return
    searched = client.description_limit(searched=True) or limit
    cut_now = any(t.key not in group.deferred or len(t.description) > searched for t in long)
    when = " when loading up front" if long and searched > limit else ""
    yield context.finding(
        "warning" if cut_now or long_instructions else "note",
        server.name,
        f"{client.profile.title} cuts text at {limit:,} characters{when}: {few_names(texts)}.",
        "Put what matters first, and move reference text to a resource or a reply.",
        [Place(tool.name, ("description",)) for tool in long],
        # A client that cuts the text does not pay for it; the others do.
        0 if group.clients else context.saving(long, [t.with_description_cut(limit) for t in long]),
    )
