"""A name such as `search` does not say what the tool acts on."""

from collections.abc import Iterator

from tooltax._util.text import name_words
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import few_names, prefix_advice

_GENERIC_WORDS = frozenset(
    name_words(
        "search find query get list read write fetch create add update edit delete remove run "
        "execute exec call send lookup status info help data item items object tool request"
    )
)


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        # The `fetch` tool of the server `fetch` would gain nothing from a prefix.
        generic = _GENERIC_WORDS.difference(name_words(server.name))
        names = [
            tool.name
            for tool in server.tools
            if (words := name_words(tool.name)) and generic.issuperset(words)
        ]
        if names:
            yield context.finding(
                "note",
                server.name,
                f"The name does not say what is acted on: {few_names(names, 3)}.",
                prefix_advice(server.name, names[0]),
                [Place(name, ("name",)) for name in names],
            )
