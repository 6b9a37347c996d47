"""A name such as `search` does not say what the tool acts on."""

from collections.abc import Iterator

from tooltax._util.text import name_words
from tooltax.audit.findings import Finding, Place
from tooltax.audit.rules.scope import Scope
from tooltax.audit.rules.wording import prefix_advice, some

_GENERIC_WORDS = frozenset(
    name_words(
        "search find query get list read write fetch create add update edit delete remove run "
        "execute exec call send lookup status info help data item items object tool request"
    )
)


def check(scope: Scope) -> Iterator[Finding]:
    for server in scope.servers:
        # The `fetch` tool of the server `fetch` would gain nothing from a prefix.
        generic = _GENERIC_WORDS.difference(name_words(server.name))
        names = [
            tool.name
            for tool in server.tools
            if (words := name_words(tool.name)) and generic.issuperset(words)
        ]
        if names:
            yield scope.finding(
                "note",
                server.name,
                f"The name does not say what is acted on: {some(names, 3)}.",
                prefix_advice(server.name, names[0]),
                [Place(name, ("name",)) for name in names],
            )
