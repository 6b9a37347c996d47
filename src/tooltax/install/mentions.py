"""Rules and hooks that name a tool whose name will change."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tooltax.catalog import Server
from tooltax.clients import Naming, strings_in
from tooltax.install.survey import Survey

_RULE_SETTINGS = re.compile(r"permissions?|hooks|tools|agent|mode|chat\.tools\..*")
_IN_ENTRY = ("trust", "autoApprove", "alwaysAllow", "default_tools_approval_mode", "tools")


class Mention(NamedTuple):
    file: Path
    where: str
    text: str
    """Only the name: the rest of a hook's command may be a secret."""


def mentions_of(survey: Survey, server: Server) -> list[Mention]:
    naming, habits = survey.place.profile.naming, survey.habits
    named = _pattern(naming, server.name)
    names = [naming.full(server.name, tool.name) for tool in server.tools]
    found = []
    for layer in (*survey.layers, *(layer for layers in survey.projects for layer in layers)):
        rules = {
            key: value for key, value in layer.settings.items() if _RULE_SETTINGS.fullmatch(key)
        }
        for keys, text in (*strings_in(rules), *_keys_in(rules)):
            hits = named.findall(text) or [text] * (
                keys[-1:] == ("matcher",) and _picks(text, names)
            )
            found += [Mention(layer.path, ".".join(keys), hit) for hit in hits]
    for path, text in survey.texts((*habits.rule_files, *survey.policy_files)):
        for number, line in enumerate(text.splitlines(), start=1):
            found += [Mention(path, f"line {number}", hit) for hit in named.findall(line)]
    entry = survey.servers[server.name].entry
    approving = [key for key in _IN_ENTRY if key != survey.place.profile.dialect.include_key]
    found += [Mention(entry.file, server.name, key) for key in approving if entry.get(key)]
    return list(dict.fromkeys(found))


def _pattern(naming: Naming, server: str) -> re.Pattern[str]:
    name, prefix = re.escape(server), re.escape(naming.full(server, ""))
    forms = [
        rf"mcp__{name}(?:__[\w.*-]*|(?![\w-]))",
        rf"(?:mcp:)?{name}[:/][\w*-]+(?![\w./-])",
        rf"""(?:mcpName\s*=|"serverName":)\s*["']{name}["']""",
        *([rf"{prefix}[\w.*-]*"] if prefix else []),
    ]
    return re.compile(rf"(?<![\w/.-])(?:{'|'.join(forms)})")


def _picks(matcher: str, names: Sequence[str]) -> bool:
    """A hook's pattern that fits one of these tools, and not every tool."""
    try:
        fits_all = re.search(matcher, "mcp__tooltax__x") or re.search(matcher, "mcp_tooltax_x")
        return not fits_all and any(re.fullmatch(matcher, name) for name in names)
    except re.error:
        return False


def _keys_in(data: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    for key, value in data.items() if isinstance(data, dict) else ():
        yield path, key
        yield from _keys_in(value, (*path, key))
