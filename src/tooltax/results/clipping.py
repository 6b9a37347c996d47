"""Clipping a text to a number of tokens, with a mark and a total wherever something is missing."""

from contextlib import suppress
from itertools import chain, islice, pairwise

from tooltax.results.compaction import rewrite
from tooltax.results.estimate import (
    MAX_CHARACTERS_PER_TOKEN,
    estimate_tokens,
    fitting_length,
    largest,
)
from tooltax.results.notation import Gap, write
from tooltax.results.pages import is_page, page_text
from tooltax.results.parsing import MAX_DEPTH, Pairs, Span, Value

# In characters. Strings are shortened this far before any row is left out.
_SHORTEST_STRING = 100
# Text around the data may be this many times as long as a string in it.
_TEXT_PER_STRING = 6
# An object keeps this many more keys than a list keeps items, so that records stay whole.
_SPARE_KEYS = 60
_MARK_LENGTH = 40
_MARK_TOKENS = 45
_TAIL_SHARE = 0.25
# A text that compacting leaves longer than this share is shown exactly, with offsets.
_WORTH_COMPACTING = 0.9


def clip(text: str, data: list[list[Span]] | None, tokens: int, result_id: str) -> str:
    """Clip a text that is stored under the id. Without `data`, what is shown of it is exact."""
    notice = (
        f"[Clipped from {len(text):,} characters. "
        f'read_result(id="{result_id}") has all of it; add find="TEXT"'
    )
    room = max(tokens - estimate_tokens(notice) - 20, 0)
    if data and (shown := _clip_data(text, data, room)):
        return f'{notice} or select="JMESPATH" for a part.]\n{shown}'
    if data is not None and is_page(text) and (shown := _clip_page(text, room)):
        return f"{notice} for a part. Below is the page's text, without its HTML.]\n{shown}"
    if data and len(compacted := rewrite(text, data)) < len(text) * _WORTH_COMPACTING:
        return f"{notice} for a part.]\n{_clip_text(compacted, room, exact=False)}"
    # A model that reads on from the start would pay for the head twice.
    shown = _clip_text(text, room, exact=True)
    return f"{notice} for a part, or the gap's offset to read on.]\n{shown}"


def _clip_page(page: str, tokens: int) -> str | None:
    """Show a page's text, with its links if there is room. None if it has next to no text."""
    text = page_text(page, links=True)
    size = estimate_tokens(text)
    if size > tokens:
        return _clip_text(page_text(page, links=False), tokens, exact=False)
    return text if size >= tokens // 10 else None


def _clip_text(text: str, tokens: int, *, exact: bool) -> str:
    """Keep the head and the tail, in whole lines where they are short."""
    if estimate_tokens(text) <= tokens:
        return text
    tokens = max(tokens - _MARK_TOKENS, 0)
    tail_tokens = int(tokens * _TAIL_SHARE)
    end = fitting_length(text, tokens - tail_tokens)
    last = text[max(end, len(text) - tail_tokens * MAX_CHARACTERS_PER_TOKEN) :]
    start = len(text) - largest(
        lambda length: estimate_tokens(last[-length:]) <= tail_tokens, 0, len(last)
    )
    end = text.rfind("\n", end * 9 // 10, end) + 1 or end
    start = text.find("\n", start, start + (len(text) - start) // 4) + 1 or start
    lines = text.count("\n", 0, -1) + 1
    omitted = f"{start - end:,} of {len(text):,} characters"
    if omitted_lines := text.count("\n", end, start):
        omitted += f" ({omitted_lines:,} of {lines:,} lines)"
    where = f", from offset={end}" if exact else ""
    line_break = "" if text.endswith("\n", 0, end) else "\n"
    return f"{text[:end]}{line_break}[… {omitted} omitted{where} …]\n{text[start:]}"


def _clip_data(text: str, data: list[list[Span]], tokens: int) -> str | None:
    """Shorten long strings first, then long lists. None if the text is better clipped as text."""
    spans = _as_one_list(text, list(chain.from_iterable(data)))
    if 2 * sum(span.end - span.start for span in spans) < len(text) or len(spans) > tokens:
        return None

    def shown(members: int, characters: int) -> str:
        parts: list[str] = []
        position = 0
        for span in spans:
            parts.append(_shorten(text[position : span.start], characters * _TEXT_PER_STRING))
            parts.append(write(_prune(span.value, members, characters, 0), closed=span.closed))
            position = span.end
        return "".join(parts) + _shorten(text[position:], characters * _TEXT_PER_STRING)

    def fits(members: int, characters: int) -> bool:
        return estimate_tokens(shown(members, characters)) <= tokens

    with suppress(RecursionError):
        if fits(1, _SHORTEST_STRING):
            members = largest(lambda number: fits(number, _SHORTEST_STRING), 1, tokens)
            longest = tokens * MAX_CHARACTERS_PER_TOKEN
            characters = largest(lambda number: fits(members, number), _SHORTEST_STRING, longest)
            return shown(members, characters)
    return None


def _as_one_list(text: str, spans: list[Span]) -> list[Span]:
    """Read values with only white space between them, as in JSON lines, as a list."""
    if len(spans) > 2 and all(
        first.closed and second.closed and text[first.end : second.start].isspace()
        for first, second in pairwise(spans)
    ):
        return [Span(spans[0].start, spans[-1].end, [span.value for span in spans])]
    return spans


def _prune(value: Value, members: int, characters: int, depth: int) -> Value:
    kind = type(value)
    if kind is str:
        return _shorten(value, characters)
    if kind not in (list, dict, Pairs):
        return value
    if depth > MAX_DEPTH:
        raise RecursionError
    most = members if kind is list else members + _SPARE_KEYS
    omitted = max(len(value) - most, 0)
    tail = int(most * _TAIL_SHARE) if omitted else 0
    head = len(value) - omitted - tail
    source = value.items() if kind is dict else value
    kept = [*islice(source, head), *reversed([*islice(reversed(source), tail)])]
    if kind is list:
        pruned = [_prune(member, members, characters, depth + 1) for member in kept]
        if omitted:
            pruned.insert(head, Gap(omitted, len(value), "items"))
        return pruned
    pruned = [(key, _prune(member, members, characters, depth + 1)) for key, member in kept]
    if omitted:
        pruned.insert(head, (None, Gap(omitted, len(value), "keys")))
    return Pairs(pruned) if omitted or kind is Pairs else dict(pruned)


def _shorten(text: str, characters: int) -> str:
    if len(text) <= characters + _MARK_LENGTH:
        return text
    tail = int(characters * _TAIL_SHARE)
    mark = f"[… {len(text) - characters:,} characters omitted …]"
    return text[: characters - tail] + mark + text[-tail:]
