"""The text of a source as data: one document, JSON lines, or a reply as curl saved it."""

import re
from typing import Any

from tooltax._util.documents import parse_document
from tooltax._util.reading import blank_comments, parse_json
from tooltax._util.text import unix_newlines
from tooltax.errors import TooltaxError

_HTTP_HEADS = re.compile(r"(?:HTTP/[\d.]+ \d{3}.*\n(?:.+\n)*+\n)+")
_EVENT_STREAM = re.compile(r"\s*+(?:event|data|id|retry|):")
_OBJECT_ON_A_LINE = re.compile(r"\s*+\{[^\r\n]*\}[ \t]*[\r\n]\s*+\{")


def parse_source(text: str, origin: str) -> Any:
    """Parses a source's text. The messages of a stream or a log become the items of a list."""
    if origin.lower().endswith((".toml", ".yaml", ".yml")):
        return parse_document(text, origin)
    if text.startswith("HTTP/"):
        # `curl -i` saves the headers too. Blank lines in their place keep the line numbers.
        text = _HTTP_HEADS.sub(lambda heads: "\n" * heads[0].count("\n"), unix_newlines(text), 1)
    if _EVENT_STREAM.match(text):
        return _events(text, origin)
    try:
        return parse_document(text, origin)
    except TooltaxError:
        if not _OBJECT_ON_A_LINE.match(text := blank_comments(text)):
            raise
    lines = enumerate(unix_newlines(text).split("\n"), start=1)
    return [parse_json(line, origin, first_line=number) for number, line in lines if line.strip()]


def is_saved_reply(text: str) -> bool:
    """Tells whether the text starts as an HTTP reply or a stream of server-sent events does."""
    return text.startswith("HTTP/") or bool(_EVENT_STREAM.match(text))


def _events(text: str, origin: str) -> list[Any]:
    """Returns the JSON messages in a stream of server-sent events."""
    messages = []
    data: list[str] = []
    first_line = 1
    for number, line in enumerate([*unix_newlines(text).split("\n"), ""], start=1):
        if line.startswith("data:"):
            first_line = first_line if data else number
            data.append(line.removeprefix("data:"))
        # The blank line between two events is easily lost in a copy.
        elif not line.strip() or (line.startswith("event:") and data):
            # Other events hold no JSON: an endpoint's path, a ping, or nothing.
            if (payload := "\n".join(data)).lstrip().startswith(("{", "[{")):
                messages.append(parse_json(payload, origin, first_line=first_line))
            data = []
    if not messages:
        raise TooltaxError(f"{origin}: is an event stream that holds no message. Save it again.")
    return messages
