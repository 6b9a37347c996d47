"""A string takes anything, though its description lists its values or names a date or a UUID."""

import re
from collections.abc import Iterator
from functools import cache

from tooltax._util.text import first_sentence, name_words, plural
from tooltax.analysis import is_loose
from tooltax.audit.context import RuleContext, place_in_schema
from tooltax.audit.findings import Finding
from tooltax.audit.wording import parameter_at
from tooltax.schema import effective

_READ_AT_MOST = 600
_QUOTED = r"""['"`][\w .+/-]{1,30}['"`]"""
_VALUE = rf"(?:{_QUOTED}|[\w-]{{1,30}})(?: \([^()]{{1,60}}\))?"
_NEXT = r"(?:,? or |, | ?\| ?)"
_LISTS_VALUES = re.compile(
    rf"\b(?:one of|(?:allowed|valid|possible|supported) values(?: are)?|options(?: are|:)):?"
    rf"\s(?:\[?{_VALUE}{_NEXT}{_VALUE}(?:{_NEXT}|[.;)\]\n]|$)|\s*- {_QUOTED})"
    rf"|(?:[:(] ?|\b(?:must be|can be) (?:either )?|^either )"
    rf"(?:{_QUOTED}(?:{_NEXT}{_QUOTED})+|{_VALUE}(?:{_NEXT}{_VALUE}){{2,}})\s?(?:[.()]|$)"
    rf"|(?:^|: |\(|\beither ){_VALUE}(?: ?\| ?{_VALUE})+(?:[.)]|$)"
    rf"|\b(?:either|must be) (?-i:[a-z]+ or [a-z]+)(?:[.)]|$)|\basc or desc\b",
    re.IGNORECASE,
)
_OPEN_ENDED = re.compile(
    r"\be\.g\b|example|such as|\betc\b|comma|\blike\b|\binclud|\bor (?:an?|any)\b|\.\.\.|json",
    re.IGNORECASE,
)
_DATE = re.compile(r"YYYY-MM-DD|ISO[ -]?8601|RFC[ -]?3339", re.IGNORECASE)
_DAY = re.compile(r"\bdate\b", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"\bor\b|relative|natural|comma", re.IGNORECASE)
_CURES = {"lists its values": "an enum", "names a date": "a format", "names a UUID": "a format"}


def check(context: RuleContext) -> Iterator[Finding]:
    trait_of = cache(_trait)  # Many tools repeat a parameter word for word.
    for server in context.servers:
        found = [
            (trait, tool, path)
            for tool in server.tools
            for path, written in context.nodes(tool)
            if path[-2:-1] == ("properties",)
            and is_loose(node := effective(written, tool.input_schema), tool.input_schema)
            and (trait := trait_of(str(path[-1]), str(node.get("description", ""))[:_READ_AT_MOST]))
        ]
        if not found:
            continue
        found.sort(key=lambda hit: list(_CURES).index(hit[0]))
        trait, tool, path = found[0]
        cures = " or ".join(dict.fromkeys(_CURES[trait] for trait, _, _ in found))
        yield context.finding(
            "note",
            server.name,
            f"{plural(len(found), 'loose string')}: {parameter_at(tool, path)} {trait}, "
            "but takes any text.",
            f"Add {cures}, so that a wrong value is caught early.",
            [place_in_schema(tool, path) for _, tool, path in found],
        )


def _trait(name: str, text: str) -> str | None:
    is_id = name.lower().endswith("id")
    if not is_id and _lists_values(name, text):
        return "lists its values"
    if _ALTERNATIVE.search(text):  # "ID or path", "a date or 'today'": no one form fits.
        return None
    if _DATE.search(text) or ("date" in name_words(name) and _DAY.search(text)):
        return "names a date"
    return "names a UUID" if "UUID" in first_sentence(text) else None


def _lists_values(name: str, text: str) -> bool:
    listing = _LISTS_VALUES.search(text)
    if not listing or name in listing[0] or _OPEN_ENDED.search(text):
        return False
    # A plain list in a later sentence is usually about something else.
    return listing[0][0] not in "(:" or listing.start() < len(first_sentence(text))
