"""Reads request bodies: bare ones, and those of `tooltax record`, which come with their usage."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from tooltax._util.reading import stored_format
from tooltax.providers import Api
from tooltax.schema import Json
from tooltax.sessions.model import Reading
from tooltax.sessions.traces.conversations import read_sessions
from tooltax.sessions.traces.documents import read_objects, seconds
from tooltax.sessions.traces.exchange import Exchange, read_exchange
from tooltax.sessions.traces.wire import Response, as_text, read_response

_FORMAT = 1


class _Recorded(msgspec.Struct):
    """A line of a recording, apart from its body."""

    id: str
    time: float
    api: Api
    client: str
    status: int | None
    response: Response


def read(path: Path) -> Reading:
    reading = read_sessions(path, _exchanges(path))
    reading.is_source = True
    return reading


def _exchanges(path: Path) -> Iterator[Exchange | None]:
    for record in read_objects(path):
        if record and record.keys() >= {"format", "api", "request"}:
            yield from _recorded(record, path)
        else:
            yield _bare(record) if record else None


def _recorded(record: Json, path: Path) -> Iterator[Exchange | None]:
    stored_format(record, _FORMAT, str(path))
    try:
        line = msgspec.convert(record, _Recorded, strict=False)
    except msgspec.ValidationError:
        yield None
        return
    if line.status and line.status >= 300:
        return  # A refused request is not billed, and its repeat is in the log.
    if exchange := read_exchange(record, line.api):
        exchange.id, exchange.time, exchange.client = line.id, seconds(line.time), line.client
        exchange.response = line.response
    yield exchange


def _bare(record: Json) -> Exchange | None:
    exchange = read_exchange(record)
    if exchange and exchange.api and (response := record.get("response")):
        exchange.response = read_response(as_text(response), exchange.api)
    return exchange
