"""Several tools differ only by a filter or share most parameters."""

from collections import Counter
from collections.abc import Iterator

from tooltax._util.text import numbered, one_line
from tooltax.analysis import ToolFamily, effect_of, families
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import and_more, few_names
from tooltax.catalog import Server, Tool
from tooltax.policy import Policy, ServerNames
from tooltax.schema import list_at, properties, required
from tooltax.surface import ACTION, ServerView

_SHOWN = 4
# Whether to merge is a matter of design, until the repetition is this much of a server.
_PLAIN_WASTE = 0.25


def check(context: RuleContext) -> Iterator[Finding]:
    found = [
        (server, [(family, tool) for family in families(server.tools) if (tool := _merged(family))])
        for server in context.servers
    ]
    context.meter.counter.tools(tool.definition for _, own in found for _, tool in own)  # At once.
    for server, own in found:
        priced = [(context.saving(family.tools, [tool]), family, tool) for family, tool in own]
        worthwhile = sorted((merge for merge in priced if merge[0]), key=lambda merge: -merge[0])
        if not worthwhile:
            continue
        _, best, merged = worthwhile[0]
        saved = sum(tokens for tokens, _, _ in worthwhile)
        plain = context.share(server.name, saved) >= _PLAIN_WASTE
        yield context.finding(
            context.severity_of_waste(server.name, saved) if plain else "note",
            server.name,
            f"{len(best.tools):,} tools could be one: {few_names(tool.name for tool in best.tools)}"
            f"{and_more(len(worthwhile) - 1, 'group')}.",
            f"Merge into {_signature(merged)}.",
            [Place(tool.name) for _, family, _ in worthwhile for tool in family.tools],
            saved,
        )


def _merged(family: ToolFamily) -> Tool | None:
    """Merge lookups by their parameters, and any other family as a policy's `[merge]` would."""
    if family.by_filter:
        return _with_optional_filters(family)
    if effect_of(family.name) == "write":  # They share only the verb, and change different things.
        return None
    server = Server(family.tools[0].server, family.tools)
    policy = Policy(access="read-write", merge={family.name: family.as_merge()})
    offer = ServerView(server, policy, ServerNames([server.name]), None).exposed.get(family.name)
    return offer.tool if offer and len(offer.routes) == len(family.tools) else None


def _with_optional_filters(family: ToolFamily) -> Tool:
    """Join lookups into one, in which what only some of them take is optional."""
    schemas = [tool.input_schema for tool in family.tools]
    own = [properties(schema) for schema in schemas]
    uses = Counter(name for declared in own for name in declared)
    joined = {name: node for declared in own for name, node in declared.items()}
    # The filters come first, so that a signature that is cut short shows them.
    nodes = {name: joined[name] for name in sorted(joined, key=lambda name: uses[name] == len(own))}
    always = set.intersection(*(set(required(schema)) for schema in schemas))
    if len(set(map(frozenset, own))) < len(own):  # Their parameters do not tell them apart.
        name = next(name for name in numbered("filter", "_") if name not in nodes)
        values = [variant for variant in family.variants if variant != "default"]
        nodes = {name: {"type": "string", "enum": values}} | nodes
    needed = [name for name in nodes if name in always]
    longest = max(family.tools, key=lambda tool: len(tool.description))
    schema = longest.input_schema | {"properties": nodes, "required": needed}
    return longest.changed(name=family.name, inputSchema=schema)


def _signature(tool: Tool) -> str:
    """Write a signature such as `list_orders(customer, filter?: open|closed, limit?)`."""
    nodes, needed = properties(tool.input_schema), required(tool.input_schema)

    def written(name: str) -> str:
        node = nodes.get(name) if name in (ACTION, "filter") else None
        values = (
            "|".join(_first_few(list(map(str, list_at(node, "enum")))))
            if isinstance(node, dict)
            else ""
        )
        return f"{name}{'' if name in needed else '?'}{values and f': {values}'}"

    names = list(map(written, dict.fromkeys([*needed, *nodes])))
    return one_line(f"{tool.name}({', '.join(_first_few(names))})", 160)


def _first_few(words: list[str]) -> list[str]:
    return words if len(words) <= _SHOWN else [*words[: _SHOWN - 1], "…"]
