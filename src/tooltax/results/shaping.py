"""Shaping an MCP tool result, in the parts of it that the client shows to the model."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from itertools import filterfalse
from typing import Any, NamedTuple

from tooltax._util.text import compact_json
from tooltax.errors import TooltaxError
from tooltax.results import store
from tooltax.results.blocks import (
    Json,
    is_bare_json,
    is_text_block,
    repeats,
    text_block,
    text_of,
    texts_of,
    with_text,
)
from tooltax.results.clipping import clip
from tooltax.results.compaction import MIN_SAVING, find_data, may_hold_data, rewrite
from tooltax.results.estimate import estimate_tokens
from tooltax.results.notation import write
from tooltax.results.parsing import Span
from tooltax.results.setting import UNKNOWN_CLIENT, Display, ResultsSetting
from tooltax.results.tables import as_table
from tooltax.results.verbatim import is_file_text

_STRUCTURED = "structuredContent"
_SHORT = 200
_FEWEST_ROWS = 4
# Clipping so little would save less than the turn that it may add.
_TOLERANCE = 1.1
# Inside JSON, quotes, tabs and line breaks are escaped, and cost more.
_SHARE_WHEN_ESCAPED = 0.8
# The mean over real results.
_CHARACTERS_PER_TOKEN = 3.2


class Shaped(NamedTuple):
    """A result, with estimates of the tokens in the text that the model sees of it."""

    result: Json
    tokens_before: int
    tokens_after: int


def shape_result(
    result: Json,
    setting: ResultsSetting,
    *,
    tool: Mapping[str, Any] | None = None,
    arguments: Mapping[str, Any] | None = None,
    caller: str = "",
    display: Display = UNKNOWN_CLIENT,
) -> Shaped:
    """Compact and clip a `CallToolResult`, which is not changed in place.

    `tool` is the definition as its server lists it, or at least `{"name": …}`. Only the same
    `caller` can read a clipped result back. A result that gains nothing is returned itself.
    """
    texts, structured_text = texts_of(_blocks(result)), _shown_structured(result, display)
    if (
        setting != "raw"
        and display.shows != "script"
        and _may_gain(texts, structured_text, setting)
    ):
        with suppress(MemoryError, RecursionError):
            view = _view(result, structured_text, display)
            verbatim = bool(result.get("isError")) or is_file_text(
                tool or {}, arguments or {}, texts_of(view.blocks)
            )
            shaper = _Shaper(verbatim, caller, cache(estimate_tokens))
            return _shape(result, view, shaper, setting, display)
    # Its length alone is the estimate, so as not to slow the call.
    only_structured = structured_text and (display.shows == "structured" or not texts)
    length = len(structured_text) if only_structured else sum(map(len, texts))
    tokens = round(length / _CHARACTERS_PER_TOKEN)
    return Shaped(result, tokens, tokens)


def _shape(
    result: Json, view: "_View", shaper: "_Shaper", setting: ResultsSetting, display: Display
) -> Shaped:
    estimate = shaper.estimate
    # A client that is not known shows one part or the other, so the larger one counts.
    before = max(sum(map(estimate, view.shown)), estimate(view.structured))
    unchanged = Shaped(result, before, before)
    if _goes_to_file(view.shown, before, display):
        return unchanged

    limit = None if isinstance(setting, str) else setting
    content = shaper.shape_blocks(view.blocks, limit)
    after = sum(map(estimate, texts_of(content)))
    shaped = result if content == view.blocks else result | {"content": content}
    is_guessed = display.shows == "content" and not result.get(_STRUCTURED)
    if is_guessed and is_bare_json(content) and not is_bare_json(view.blocks):
        return unchanged
    if view.replaces_structured:
        # A file's text may be over the limit only because JSON escapes it.
        if after >= before or (shaped is result and before <= (limit or before)):
            return unchanged
        shaped = result | {"content": content}
        del shaped[_STRUCTURED]
    elif view.structured:
        structured = shaper.shape_structured(view.structured, limit)
        if structured:
            shaped = shaped | {_STRUCTURED: structured}
        after = max(after, estimate(compact_json(structured) if structured else view.structured))
    return Shaped(shaped, before, after) if after <= before else unchanged


def _may_gain(texts: list[str], structured: str, setting: ResultsSetting) -> bool:
    """Tell without parsing whether shaping may change anything. Confirmations and prose pass."""
    text = "\n".join(texts)
    if len(structured) > _SHORT:
        return True
    longest = max(text, structured, key=len)
    # A token has at least one byte, and a character has at most four.
    if isinstance(setting, int) and len(longest) * (1 if longest.isascii() else 4) > setting:
        return True
    return (len(text) > _SHORT or text.count(" ") >= MIN_SAVING) and may_hold_data(text)


def _blocks(result: Json) -> list[Any]:
    return result["content"] if isinstance(result.get("content"), list) else []


def _shown_structured(result: Json, display: Display) -> str:
    """Write `structuredContent` as the model would see it, or nothing if it would not."""
    is_hidden = display.shows == "content" or (
        display.shows == "structured" and result.get("isError")
    )
    if result.get(_STRUCTURED) is not None and not is_hidden:
        with suppress(RecursionError, ValueError):
            return compact_json(result[_STRUCTURED])
    return ""


class _View(NamedTuple):
    """A result as the client would show it."""

    shown: list[str]
    blocks: list[Any]
    """What to shape into the new `content`."""
    replaces_structured: bool = False
    """Whether the blocks say all that `structuredContent` does, so that it can go."""
    structured: str = ""
    """The JSON of `structuredContent`, if it may be shown and has to be shaped on its own."""


def _view(result: Json, structured: str, display: Display) -> _View:
    blocks = _blocks(result)
    texts, only_structured = texts_of(blocks), display.shows == "structured"
    if not structured:
        return _View(texts, blocks)
    if repeats(blocks, result[_STRUCTURED]):
        return _View([structured] if only_structured else texts, blocks, replaces_structured=True)
    if only_structured:
        blocks = [text_block(structured), *filterfalse(is_text_block, blocks)]
        return _View(texts_of(blocks), blocks, replaces_structured=True)
    return _View(texts, blocks, structured=structured)


def _goes_to_file(texts: list[str], tokens: int, display: Display) -> bool:
    sizes = (sum(map(len, texts)), display.file_characters), (tokens, display.file_tokens)
    return any(most is not None and size > most for size, most in sizes)


def _as_one_table(blocks: list[Json], data: dict[int, list[list[Span]]]) -> str | None:
    """Write blocks that hold an object each, as Python's SDK returns a list, as a table."""
    rows = []
    for place, block in enumerate(blocks):
        span = data[place][0][0] if data[place] else None
        is_plain = block.keys() == {"type", "text"}
        if not (is_plain and span and span.closed and span.end - span.start == len(block["text"])):
            return None
        rows.append(span.value)
    with suppress(RecursionError):
        return write(rows) if len(rows) >= _FEWEST_ROWS and as_table(rows) else None
    return None


class _Shaper(NamedTuple):
    """Shapes the parts of one result."""

    verbatim: bool
    caller: str
    estimate: Callable[[str], int]

    def shape_structured(self, text: str, limit: int | None) -> Json | None:
        """Shape `structuredContent`, which has to stay an object. None if that gains nothing."""
        limit = limit and int(limit * _SHARE_WHEN_ESCAPED) + 1
        [block] = self.shape_blocks([text_block(text)], limit)
        shaped = {"text": block["text"]}
        return shaped if self.estimate(compact_json(shaped)) < self.estimate(text) else None

    def shape_blocks(self, blocks: list[Any], limit: int | None) -> list[Any]:
        """Compact each text, and clip them if together they are still over the limit."""
        texts = {place: text for place, text in enumerate(map(text_of, blocks)) if text is not None}
        # An embedded resource is a file by its nature.
        data = {
            place: find_data(text)
            for place, text in texts.items()
            if not self.verbatim and is_text_block(blocks[place])
        }
        shaped = texts | {place: rewrite(texts[place], found) for place, found in data.items()}
        if len(data) == len(blocks) and (table := _as_one_table(blocks, data)):
            shaped = {0: table}
        if limit is not None:
            with suppress(TooltaxError):  # What cannot be stored is not clipped.
                shaped = self._clip(texts, data, shaped, limit)
        return [
            with_text(block, shaped[place]) if place in texts else block
            for place, block in enumerate(blocks)
            if place in shaped or place not in texts
        ]

    def _clip(
        self,
        texts: dict[int, str],
        data: dict[int, list[list[Span]]],
        compacted: dict[int, str],
        limit: int,
    ) -> dict[int, str]:
        """Clip the largest text if the others leave it room, and otherwise all of them as one."""
        sizes = {place: self.estimate(text) for place, text in compacted.items()}
        total = sum(sizes.values())
        if total <= limit * _TOLERANCE:
            return compacted
        place = max(sizes, key=sizes.__getitem__)
        others = total - sizes[place]
        if others <= limit // 2 and len(compacted) == len(texts):
            text, found, kept = texts[place], data.get(place), compacted
        else:
            text, others, kept = "\n".join(texts.values()), 0, {}
            found = find_data(text) if len(data) == len(texts) else None
            place = min(texts)
        clipped = clip(text, found, limit - others, store.save(text, self.caller))
        return kept | {place: clipped} if others + self.estimate(clipped) < total else compacted
