"""Reads the requests to models in an HTTP Archive, as proxies and browsers export it."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tooltax._util.reading import dig, parse_document, read_text
from tooltax.errors import TooltaxError
from tooltax.schema import list_at
from tooltax.sessions.model import Reading
from tooltax.sessions.traces.conversations import read_sessions
from tooltax.sessions.traces.documents import parse_or_none, seconds
from tooltax.sessions.traces.exchange import Exchange, read_exchange
from tooltax.sessions.traces.wire import client_of, read_response, route_of


def read(path: Path) -> Reading:
    entries = dig(parse_document(read_text(path), str(path)), ["log", "entries"])
    if not isinstance(entries, list):
        raise TooltaxError(f"{path}: has no `log.entries`, so it is not a HAR file.")
    # The format does not promise an order.
    entries.sort(key=lambda entry: seconds(dig(entry, ["startedDateTime"])) or 0)
    return read_sessions(path, _exchanges(entries))


def _exchanges(entries: list[Any]) -> Iterator[Exchange | None]:
    for entry in entries:
        try:
            yield from _exchange(entry)
        except ValueError:  # Its URL or its base64 is damaged.
            yield None


def _exchange(entry: Any) -> Iterator[Exchange | None]:
    request, status = dig(entry, ["request"]), dig(entry, ["response", "status"])
    if not isinstance(request, dict):
        yield None
        return
    route = route_of(str(request.get("url")))
    if not route or request.get("method") != "POST" or (isinstance(status, int) and status >= 300):
        return
    if exchange := read_exchange(parse_or_none(_text(request.get("postData"))), *route):
        exchange.time = seconds(entry.get("startedDateTime"))
        exchange.response = read_response(_text(dig(entry, ["response", "content"])), route[0])
        for header in list_at(request, "headers"):
            if str(dig(header, ["name"])).lower() == "user-agent":
                exchange.client = client_of(str(header.get("value")))
    yield exchange


def _text(content: Any) -> str:
    text = dig(content, ["text"])
    if not isinstance(text, str):
        return ""
    is_encoded = content.get("encoding") == "base64"
    return base64.b64decode(text).decode(errors="replace") if is_encoded else text
