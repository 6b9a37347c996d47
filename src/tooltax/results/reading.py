"""The `read_result` tool, which gives back what clipping left out."""

import json
import re
from collections.abc import Mapping
from typing import Any

from tooltax.errors import TooltaxError
from tooltax.results import store
from tooltax.results.blocks import is_bare_json, text_block
from tooltax.results.clipping import clip
from tooltax.results.compaction import compact, find_data
from tooltax.results.estimate import estimate_tokens, fitting_length
from tooltax.results.setting import UNKNOWN_CLIENT, Display, ResultsSetting

# A reply is as large as the setting, within these bounds.
_FEWEST_TOKENS, _MOST_TOKENS = 200, 5000
_NOTE_TOKENS = 50
# Characters on each side of a match.
_CONTEXT = 200
_LONGEST_QUERY = 1000


def read_result(
    arguments: Mapping[str, Any],
    setting: ResultsSetting = "compact",
    *,
    caller: str = "",
    display: Display = UNKNOWN_CLIENT,
) -> dict[str, Any]:
    """Answer a call of `read_result` with a `CallToolResult`, which may be an error."""
    limit = _MOST_TOKENS if isinstance(setting, str) else setting
    tokens = min(max(limit, _FEWEST_TOKENS), _MOST_TOKENS) - _NOTE_TOKENS
    try:
        first, note = _answer(arguments, tokens, caller)
    except TooltaxError as error:
        return {"content": [text_block(str(error))], "isError": True}
    content = [text_block(first), text_block(note)] if note else [text_block(first)]
    if display.shows == "content" and is_bare_json(content):
        return {"content": content, "structuredContent": {}}
    return {"content": content}


def _answer(arguments: Mapping[str, Any], tokens: int, caller: str) -> tuple[str, str]:
    result_id, wanted, expression = (_string(arguments, key) for key in ("id", "find", "select"))
    if not result_id:
        raise TooltaxError("read_result needs the id that a clipped result gives.")
    text = store.load(result_id, caller)
    offset = _offset(arguments.get("offset"), len(text))
    if expression and (wanted or offset):
        raise TooltaxError("Give select alone, without find or offset.")
    if expression:
        return _select(text, expression, tokens, caller)
    if wanted:
        return _find(text, wanted, offset, tokens, result_id)
    end = offset + fitting_length(text, tokens, offset)
    if end == len(text):
        return text[offset:], ""
    end = text.rfind("\n", end - (end - offset) // 10, end) + 1 or end
    rest = f'{len(text) - end:,} more characters: read_result(id="{result_id}", offset={end})'
    return text[offset:end], f"[{rest}]"


def _string(arguments: Mapping[str, Any], key: str) -> str:
    value = arguments.get(key)
    if value is not None and (not isinstance(value, str) or len(value) > _LONGEST_QUERY):
        raise TooltaxError(f"{key} must be a string of at most {_LONGEST_QUERY:,} characters.")
    return value or ""


def _offset(value: Any, length: int) -> int:
    if value is None:
        return 0
    if type(value) not in (int, float) or not 0 <= value <= length or value != int(value):
        raise TooltaxError(f"offset must be a whole number from 0 to {length}.")
    return int(value)


def _select(text: str, expression: str, tokens: int, caller: str) -> tuple[str, str]:
    from tooltax.results.selection import select

    selected, note = select(text, expression)
    if estimate_tokens(selected) <= tokens:
        return selected, note
    if estimate_tokens(compacted := compact(selected)) <= tokens:
        return compacted, note
    return clip(selected, find_data(selected), tokens, store.save(selected, caller)), note


def _find(text: str, wanted: str, offset: int, tokens: int, result_id: str) -> tuple[str, str]:
    """Show the passages that hold the text, in any case, and also as JSON would escape it."""
    forms = dict.fromkeys([wanted, json.dumps(wanted)[1:-1]])
    pattern = re.compile("|".join(map(re.escape, forms)), re.IGNORECASE)
    total = sum(1 for _ in pattern.finditer(text))
    heading = f"{total:,} {'match' if total == 1 else 'matches'} in {len(text):,} characters."
    context = min(_CONTEXT, tokens // 4)
    passages, shown_to = [heading], offset
    for match in pattern.finditer(text, offset):
        if match.end() <= shown_to:
            continue
        # Whole lines where they are short, and nothing twice but a match that was split.
        start = min(max(match.start() - context, shown_to), match.start())
        if start > shown_to:
            start = text.find("\n", start, match.start()) + 1 or start
        end = min(match.end() + context, len(text))
        if end < len(text):
            end = text.rfind("\n", match.end(), end) + 1 or end
        passage = f"[offset={start}]\n{text[start:end]}"
        tokens -= estimate_tokens(passage) + 1
        if tokens < 0 and len(passages) > 1:
            call = f'read_result(id="{result_id}", offset={match.start()})'
            return "\n".join(passages), f"[More matches: {call} with the same find]"
        passages.append(passage)
        shown_to = end
    return "\n".join(passages), ""
