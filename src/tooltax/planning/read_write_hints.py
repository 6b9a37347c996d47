"""Guesses whether tools without hints read or write. No guess takes effect by itself."""

import re
from dataclasses import dataclass

from tooltax._util.text import name_words
from tooltax.analysis import effect_of, guess_effect
from tooltax.catalog import Tool, selectors
from tooltax.schema import parameters
from tooltax.surface import Surface

_PROGRAMS = frozenset({"sql", "statement", "script", "code", "command", "expression"})
_OUTPUTS = frozenset({"save", "output", "destination", "dest", "download", "local"})
_PLACES = frozenset({"path", "dir", "directory", "folder", "file", "to"})
# These only read when they are done to an address. One also extracts an archive or maps a drive.
_WEB_VERBS = frozenset({"extract", "crawl", "map", "scrape"})
_CLAUSE_OPENER = re.compile(r"(?:^\W*|[.;,]\s+|\b(?:and|or|then|also)\s+)(?=([a-z]+))")


@dataclass(frozen=True)
class Guess:
    tool: Tool
    reads: bool


def guesses(surface: Surface) -> list[Guess]:
    """Guess for the callable tools that have no hints and that the policy has not settled.

    The surface must have no merges or splits.
    """
    settled = set(surface.policy.writes)
    natives = (surface.natives(tool)[0] for tool in surface.reachable if not tool.read_only_hint)
    return [
        Guess(tool, seems_to_read(tool))
        for tool in natives
        if not {"readOnlyHint", "destructiveHint"} & tool.annotations.keys()
        if not {tool.key, tool.name} & settled
    ]


def seems_to_read(tool: Tool) -> bool:
    """Judge by the name, or by the description if the name has no verb. Doubt means no."""
    verbs = [_base_form(word) for word in _CLAUSE_OPENER.findall(tool.description.lower())]
    effect = guess_effect(tool.name)
    # A name that reads gives way only to the description's first word.
    if any(effect_of(verb) in ("write", "destroy") for verb in (verbs[:1] if effect else verbs)):
        return False
    if not (effect == "read" if effect else verbs and _reads(verbs[0], tool)):
        return False
    names = parameters(tool.input_schema).keys()
    runs_text = _PROGRAMS & names or ("query" in names and "SQL" in tool.description)
    saves = any(_OUTPUTS & words and _PLACES & words for words in map(set, map(name_words, names)))
    operations = (
        str(operation)
        for selector in selectors(tool.input_schema)
        for operation in selector.operations
    )
    return not (runs_text or saves) and all(
        guess_effect(name) in ("read", None) for name in operations
    )


def _reads(verb: str, tool: Tool) -> bool:
    on_the_web = not {"url", "urls"}.isdisjoint(parameters(tool.input_schema))
    return effect_of(verb) == "read" or (on_the_web and verb in _WEB_VERBS)


def _base_form(word: str) -> str:
    forms = (word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word))
    return next(filter(effect_of, forms), forms[0])
