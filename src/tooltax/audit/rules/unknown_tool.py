"""A description sends the model to a tool that does not exist."""

import re
from collections.abc import Iterator
from functools import cache

from tooltax._util.text import name_words
from tooltax.analysis import effect_of, is_plain_verb
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import and_more, short_name
from tooltax.catalog import Server, Tool
from tooltax.errors import did_you_mean
from tooltax.schema import Path, list_at, properties

# A name of several words, as in get_user, get-user or getUser, that is no part of a path.
_NAME = re.compile(r"(?<![\w/-])[A-Za-z][a-z\d]*+(?:[_-][a-z\d]++|[A-Z][a-z\d]++)++(?![\w/-]|\.\w)")
_CUE_BEFORE = re.compile(
    r"\b(?:use|using|call|calling|run|see|try|prefer|via|with|from|by|after|before) "
    r"(?:the )?[`'\"*]*$",
    re.IGNORECASE,
)
_CUE_AFTER = re.compile(r"(?:\(\))?[`'\"*]* tool\b")
_LONGEST_CUE = 20
# `start_date` and `update_time` name values, though they begin with a verb.
_VALUE_ENDINGS = frozenset({"at", "date", "time", "line", "index", "offset"})


def check(context: RuleContext) -> Iterator[Finding]:
    tools = {tool.name for tool in context.catalog}
    for server in context.servers:
        found = list(_unknown_mentions(context, server, tools))
        if not found:
            continue
        place, name = found[0]
        others = len({name for _, name in found}) - 1
        own = [tool.name for tool in context.catalog.server(server.name).tools]
        yield context.finding(
            "note",
            server.name,
            f"{short_name(place.tool)} mentions {short_name(name)}, which is not a tool here"
            f"{and_more(others, 'name')}.",
            f"Correct the name or drop the sentence, or the model will call it."
            f"{did_you_mean(name, map(short_name, own))}",
            [place for place, _ in found],
        )


def _unknown_mentions(
    context: RuleContext, server: Server, tools: set[str]
) -> Iterator[tuple[Place, str]]:
    mentioned = cache(_mentioned)  # Parameters repeat their descriptions.
    mentions = [
        (Place(tool.name, path), name)
        for tool in server.tools
        for path, text in _texts(context, tool)
        for name in mentioned(text)
        if name not in tools
    ]
    if not mentions:
        return
    styles = {_style(tool.name) for tool in server.tools}
    prefixes = {word for tool in server.tools for word in name_words(tool.name)[:1]}
    values = {
        str(value)
        for tool in server.tools
        for _, node in context.nodes(tool)
        for value in (*properties(node), *list_at(node, "enum"), node.get("const"))
    }
    for place, name in mentions:
        first, *rest = name_words(name)
        acts = is_plain_verb(first) or (first in prefixes and any(map(is_plain_verb, rest)))
        is_value = name in values or (
            name_words(name)[-1] in _VALUE_ENDINGS and effect_of(first) != "read"
        )
        if acts and _style(name) in styles and not is_value:
            yield place, name


def _mentioned(text: str) -> list[str]:
    """List the names that the text speaks of as it would of a tool."""
    return [
        name[0]
        for name in _NAME.finditer(text)
        if _CUE_AFTER.match(text, name.end())
        or _CUE_BEFORE.search(text, max(name.start() - _LONGEST_CUE, 0), name.start())
    ]


def _texts(context: RuleContext, tool: Tool) -> Iterator[tuple[Path, str]]:
    yield ("description",), tool.description
    for path, node in context.nodes(tool):
        if isinstance(text := node.get("description"), str):
            yield ("inputSchema", *path, "description"), text


def _style(name: str) -> str:
    return next((joint for joint in "_-" if joint in name), "camel" if name != name.lower() else "")
