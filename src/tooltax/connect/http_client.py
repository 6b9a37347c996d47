"""The HTTP client under the SDK's transports, which would otherwise hide why a request failed."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from typing import Any

import anyio
import httpx2
from mcp.client.streamable_http import MCP_SESSION_ID
from mcp_types import METHOD_NOT_FOUND, JSONRPCError

from tooltax._util.redaction import Redactor
from tooltax.connect.framing import SizeLimit, fit_for_sdk

_EVENTS = "text/event-stream"
_SECONDS_TO_CONNECT = 30.0
_SECONDS_TO_END = 1.0
# Node and uvicorn close an idle connection after 5 s, and a call that crosses that would be lost.
_SECONDS_KEPT_ALIVE = 4.0
_LARGE_MESSAGE_BYTES = 2**19
_MAX_LARGE_MESSAGES = 4


class Refused(httpx2.RequestError):
    """An answer that holds no MCP message. As a `RequestError`, it fails only its own request."""

    def __init__(self, description: str, response: httpx2.Response) -> None:
        super().__init__(description, request=response.request)
        self.response = response


class TooLarge(httpx2.RequestError):
    """A message that has passed the limits while it was being read."""


class HttpClient(httpx2.AsyncClient):
    """Limits each body, and raises `Refused` for an answer that holds no MCP message."""

    def __init__(
        self,
        headers: Mapping[str, str],
        auth: httpx2.Auth | None,
        redactor: Redactor,
        may_read: Callable[[], Awaitable[None]],
    ) -> None:
        super().__init__(
            headers={name: value.strip() for name, value in headers.items()},
            auth=auth,
            # A call may take as long as its caller cares to wait.
            timeout=httpx2.Timeout(None, connect=_SECONDS_TO_CONNECT),
            limits=httpx2.Limits(
                max_connections=None,
                max_keepalive_connections=64,
                keepalive_expiry=_SECONDS_KEPT_ALIVE,
            ),
        )
        self._redactor = redactor
        self._may_read = may_read
        self._large_messages = asyncio.Semaphore(_MAX_LARGE_MESSAGES)
        self.on_failed_post: Callable[[Exception], None] | None = None
        """It is set for legacy SSE, where the answer to a POST is a mere receipt, in any form."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        on_failure = self.on_failed_post if request.method == "POST" else None
        try:
            response = await super().send(request, **options)
            if self.auth:  # The token may just have been renewed.
                self._redactor.add(request.headers.get("authorization", "").removeprefix("Bearer "))
            self._limit_body(response)
            if response.status_code == 400 and await self._session_is_lost(request):
                response.status_code = 404  # The specified status, on which the SDK acts.
            await _check(response, receipt=on_failure is not None)
        except Exception as error:
            if on_failure:
                on_failure(error)
            raise
        return response

    def _limit_body(self, response: httpx2.Response) -> None:
        response.stream = _Body(response, self._may_read, self._large_messages)
        response.headers.pop("content-encoding", None)

    async def _session_is_lost(self, refused: httpx2.Request) -> bool:
        """Tell whether a 400 was about the session, by whether a ping in it is refused too.

        Many servers answer so for a session that they have forgotten, each in its own words.
        """
        if refused.method != "POST" or MCP_SESSION_ID not in refused.headers:
            return False
        headers = {
            name: value for name, value in refused.headers.items() if name != "content-length"
        }
        ping = {"jsonrpc": "2.0", "id": f"ping-{secrets.token_hex(4)}", "method": "ping"}
        request = self.build_request("POST", refused.url, headers=headers, json=ping)
        with anyio.move_on_after(_SECONDS_TO_CONNECT), suppress(httpx2.RequestError):
            async with aclosing(await super().send(request, stream=True)) as response:
                if response.status_code in (400, 404):
                    self._limit_body(response)
                    return _rpc_error_code(await response.aread()) != METHOD_NOT_FOUND
        return False


def _media_type(response: httpx2.Response) -> str:
    return response.headers.get("content-type", "").partition(";")[0].strip().lower()


async def _check(response: httpx2.Response, *, receipt: bool) -> None:
    if receipt and response.is_success:
        return
    # The SDK knows what a refusal means for a session's own stream, and for its end.
    if response.request.method != "POST" and MCP_SESSION_ID in response.request.headers:
        return
    if description := await _refusal(response, _media_type(response)):
        await response.aclose()
        raise Refused(description, response)


async def _refusal(response: httpx2.Response, kind: str) -> str | None:
    status = response.status_code
    summary = f"HTTP {status} {httpx2.codes.get_reason_phrase(status)}".strip()
    if response.next_request and response.next_request.url.host != response.url.host:
        return f"{summary}, pointing to {response.next_request.url.copy_with(query=None)}"
    if status == 200 and kind == "text/html":
        return "with a web page"
    if status < 400 or (status == 404 and MCP_SESSION_ID in response.request.headers):
        return None
    if status == 401 or kind not in ("application/json", "text/plain"):
        return summary
    body = await response.aread()
    if response.request.method == "POST" and _rpc_error_code(body) is not None:
        return None
    text = response.text.strip()
    return f"{summary} ({text})" if text and text.lower() not in summary.lower() else summary


def _rpc_error_code(body: bytes) -> int | None:
    try:
        return JSONRPCError.model_validate_json(body).error.code
    except ValueError:
        return None


class _Body(httpx2.AsyncByteStream):
    """Reads a body within the limits, after decompression: a little gzip can hold gigabytes.

    Only a few large messages are read at once. Otherwise all replies would be in memory before
    the first could show that the client is not reading.
    """

    def __init__(
        self,
        response: httpx2.Response,
        may_read: Callable[[], Awaitable[None]],
        large_messages: asyncio.Semaphore,
    ) -> None:
        self._may_read = may_read
        self._large_messages = large_messages
        self._has_turn = False
        self._response = httpx2.Response(
            response.status_code,
            headers=response.headers.copy(),
            stream=response.stream,
            request=response.request,
        )
        self._events = _media_type(response) == _EVENTS
        self._chunks = self._response.aiter_bytes()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = SizeLimit()
        unfinished: list[bytes] = []  # A chunk may end within an escape, and a line cannot.
        async for chunk in self._chunks:
            size.add(chunk)
            if size.exceeded:
                raise TooLarge("too large", request=self._response.request)
            if size.bytes > _LARGE_MESSAGE_BYTES and not self._has_turn:
                self._has_turn = await self._large_messages.acquire()
            await self._may_read()
            if self._events and b"\n" in chunk:
                size.reset()
                self._end_turn()
            if end := max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1:
                lines, unfinished = b"".join([*unfinished, chunk[:end]]), []
                yield fit_for_sdk(lines)
            unfinished.append(chunk[end:])
        yield fit_for_sdk(b"".join(unfinished))

    async def aclose(self) -> None:
        self._end_turn()
        try:
            # The SDK leaves a stream at its result. Unfinished, its connection cannot be reused.
            if self._events and self._response.request.method == "POST":
                with anyio.move_on_after(_SECONDS_TO_END), suppress(httpx2.RequestError):
                    async for _ in self._chunks:
                        pass
        finally:
            await self._response.aclose()

    def _end_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            self._large_messages.release()
