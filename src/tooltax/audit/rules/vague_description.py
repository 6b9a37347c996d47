"""A description is a placeholder, or does not open with what the tool does."""

import re
from collections.abc import Iterator

from tooltax._util.text import name_words
from tooltax.analysis import is_plain_verb
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import few_names
from tooltax.catalog import Tool

_OPENING = 200
_STEM_LETTERS = 4
_FEWEST_WORDS = 2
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
_EMPTY = frozenset(
    name_words(
        "data thing things stuff something some various it do does handle handles process "
        "processes perform performs operation operations action actions helper utility function"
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
            sentences.append(f"What it does is said only far down: {few_names(buried, 1)}.")
        if sentences:
            yield context.finding(
                "note",
                server.name,
                " ".join(sentences),
                "Open with what the tool does and when to pick it over its neighbours.",
                [Place(name, ("description",)) for name in bare + buried],
            )


def _only_restates_name(tool: Tool) -> bool:
    """Tell a stub such as "Get Order" from a plain sentence about a tool that needs no more."""
    if len(tool.description) > _OPENING or not tool.description.isascii():
        return False
    words = name_words(tool.description)
    nouns = [
        word for word in words if word not in _FILLER and not is_plain_verb(word.removesuffix("s"))
    ]
    is_stub = len(words) < _FEWEST_WORDS or words == name_words(tool.name)
    return bool(tool.description.strip()) and (is_stub or _EMPTY.issuperset(nouns))


def _buries_guidance(tool: Tool) -> bool:
    guidance = len(tool.description) > _OPENING and _GUIDANCE.search(tool.description)
    if not guidance or guidance.start() <= _OPENING:
        return False
    named, opening = name_words(tool.name), name_words(tool.description[:_OPENING])
    acts = any(is_plain_verb(word.removesuffix("s")) for word in opening[:1])
    return len(named) > 1 and not acts and _stems(named).isdisjoint(_stems(opening))


def _stems(words: list[str]) -> set[str]:
    return {word[:_STEM_LETTERS].removesuffix("s") for word in words}
