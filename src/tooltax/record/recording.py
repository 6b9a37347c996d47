"""The file: a line for each request to a model.

A line has the request's body, and the status and usage of its response. Headers, URLs and the text
of responses and errors are never written, as keys travel in them.
"""

import logging
import re
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
import msgspec

from tooltax._util.jsonl import Journal, parse_record
from tooltax._util.redaction import MASK, Redactor
from tooltax.record.connection import Headers, HttpRequest, header
from tooltax.schema import Json, list_at
from tooltax.sessions import client_of, read_response, route_of

_SECRET_NAME = re.compile(r"(?:key|token|secret|password|authorization|cookie|auth)$", re.I)
_SHORTEST_KEY = 12  # A stand-in such as "none" is also a word that prompts may hold.
# A server's URL often holds its key.
_SERVER_LOGIN = {
    *("authorization_token", "authorization", "headers"),
    *("url", "server_url", "streamableHttpTransport"),
}

_logger = logging.getLogger(__name__)


class Recording:
    def __init__(self, path: Path, environment: Mapping[str, str]) -> None:
        self.requests = 0
        self._journal = Journal(path)
        # A key may turn up in a body too, as when a tool prints the environment.
        self._redactor = Redactor()
        for name, value in environment.items():
            self._learn(name, value)

    def begin(self, request: HttpRequest) -> "ExchangeWriter":
        for name, value in request.headers:
            self._learn(name.decode(), value.decode("latin-1").rpartition(" ")[2])
        for parameter, text in parse_qsl(urlsplit(request.url).query):
            self._learn(parameter, text)
        return ExchangeWriter(self, request)

    def append(self, line: Json) -> None:
        self.requests += 1
        self._journal.append(self._redactor.scrub(line))

    def _learn(self, name: str, value: str) -> None:
        is_new_each_time = name.lower().endswith("idempotency-key")
        if len(value) >= _SHORTEST_KEY and _SECRET_NAME.search(name) and not is_new_each_time:
            self._redactor.add(value)


class ExchangeWriter:
    """One exchange, which is written when it is closed, however far it got."""

    def __init__(self, recording: Recording, request: HttpRequest) -> None:
        self._recording = recording
        self._request = request
        self._route = route_of(request.url) if request.method == "POST" else None
        self._time = time.time()
        self._status: int | None = None
        self._headers: Headers = []
        self._pieces: list[bytes] = []

    def start(self, status: int, headers: Headers) -> None:
        self._status, self._headers = status, headers

    def add(self, piece: bytes) -> None:
        if self._route:
            self._pieces.append(piece)

    def close(self) -> None:
        if not self._route:
            return
        (api, model), self._route = self._route, None
        if (body := request_body(self._request)) is None:
            _logger.warning("A request was not recorded, since its body is not a JSON object.")
            return
        text = _decoded(b"".join(self._pieces), self._headers).decode(errors="replace")
        _mask_server_logins(body)
        line = {
            "id": uuid.uuid4().hex,
            "time": round(self._time, 3),
            "api": api.value,
            "model": body.get("model", model),
            "client": client_of(self._request.header(b"user-agent")),
            "status": self._status,
            "response": msgspec.to_builtins(read_response(text, api)),
            "request": body,
        }
        self._recording.append(line)


def request_body(request: HttpRequest) -> Json | None:
    return parse_record(_decoded(request.body, request.headers))


def _decoded(body: bytes, headers: Headers) -> bytes:
    """Undo the compression of a body. One that cannot be undone counts as empty."""
    encoding = [(b"content-encoding", header(headers, b"content-encoding").encode("latin-1"))]
    try:
        return httpx2.Response(200, headers=encoding, content=body).content
    except httpx2.DecodingError:
        return b""


def _mask_server_logins(body: Json) -> None:
    """Mask what a body gives the provider to sign in to remote MCP servers."""
    entries: list[Any] = [*list_at(body, "mcp_servers"), *list_at(body, "tools")]
    for entry in entries:
        if isinstance(entry, dict):
            entries += list_at(entry, "mcpServers")  # Gemini's are inside a tool.
            for key in entry.keys() & _SERVER_LOGIN:
                entry[key] = MASK
