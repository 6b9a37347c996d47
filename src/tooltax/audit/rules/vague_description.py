"""A description does not say near its start when to call the tool."""

import re
from collections.abc import Iterator

from tooltax._util.text import name_words
from tooltax.analysis import effect_of
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import few_names
from tooltax.catalog import Tool

_OPENING = 200
_STEM_LETTERS = 4
_FEWEST_WORDS = 3
_GUIDANCE = re.compile(
    r"\b(?:(?:use|call|invoke) (?:(?:this|it)(?: tool)? )?(?:only )?(?:when|if|for|before|after)"
    r"|use this(?: tool)? to|when to (?:use|call)|useful (?:when|if|for)|(?:best|ideal) for)\b",
    re.IGNORECASE,
)
_FILLER = frozenset(
    name_words(
        "a an the this that of in on to for from by with and or all one single specific given "
        "specified new existing tool details information about its"
    )
)


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        bare = [tool.name for tool in server.tools if _only_restates_name(tool)]
        buried = [tool.name for tool in server.tools if _buries_guidance(tool)]
        sentences = (
            [f"The description says no more than the name: {few_names(bare, 1)}."] if bare else []
        )
        if buried:
            sentences.append(f"When to call it is said only far down: {few_names(buried, 1)}.")
        if sentences:
            yield context.finding(
                "note",
                server.name,
                " ".join(sentences),
                "Open with what the tool does and when to pick it over its neighbours.",
                [Place(name, ("description",)) for name in bare + buried],
            )


def _only_restates_name(tool: Tool) -> bool:
    if len(tool.description) > _OPENING or not tool.description.isascii():
        return False
    words = name_words(tool.description)
    known = {word[:_STEM_LETTERS].removesuffix("s") for word in name_words(tool.key)}
    restates = all(
        word[:_STEM_LETTERS].removesuffix("s") in known or effect_of(word.removesuffix("s"))
        for word in words
        if word not in _FILLER
    )
    return bool(tool.description.strip()) and (restates or len(words) < _FEWEST_WORDS)


def _buries_guidance(tool: Tool) -> bool:
    guidance = len(tool.description) > _OPENING and _GUIDANCE.search(tool.description)
    return bool(guidance and guidance.start() > _OPENING)
