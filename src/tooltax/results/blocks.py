"""Reading and replacing the text in the content blocks of an MCP result."""

import json
from contextlib import suppress
from typing import Any

Json = dict[str, Any]


def text_of(block: Any) -> str | None:
    """Return the text of a text block or of an embedded resource, and None for anything else."""
    kind = block.get("type") if isinstance(block, dict) else None
    holder = block if kind == "text" else block.get("resource") if kind == "resource" else None
    text = holder.get("text") if isinstance(holder, dict) else None
    return text if isinstance(text, str) else None


def texts_of(blocks: list[Any]) -> list[str]:
    return [text for text in map(text_of, blocks) if text is not None]


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def is_text_block(block: Any) -> bool:
    return text_of(block) is not None and block["type"] == "text"


def with_text(block: Json, text: str) -> Json:
    if block["type"] == "text":
        return block | {"text": text}
    return block | {"resource": block["resource"] | {"text": text}}


def is_bare_json(blocks: list[Any]) -> bool:
    """Tell whether the first block is JSON other than an object.

    Gemini CLI takes it for a missing `structuredContent`, and then refuses the result.
    """
    for text in texts_of(blocks[:1]):
        if not text.lstrip().startswith("{"):
            with suppress(RecursionError, ValueError):
                json.loads(text, parse_int=str)
                return True
    return False


def repeats(blocks: list[Any], structured: Any) -> bool:
    """Tell whether the blocks say all that `structuredContent` does.

    SDKs send its JSON as text, or wrap a text or a list of values in an object with one key.
    """
    texts = texts_of(blocks)
    is_wrapper = isinstance(structured, dict) and len(structured) == 1
    inner = next(iter(structured.values())) if is_wrapper else structured
    if [inner] == texts or inner in (texts, blocks):
        return True
    with suppress(RecursionError, ValueError):
        values = [json.loads(text) for text in texts]
        return values in ([structured], [inner], inner)
    return False
