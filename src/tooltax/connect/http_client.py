"""The HTTP client under the SDK's transports, which would otherwise hide why a request failed."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from typing import Any

import anyio
import httpx2
from mcp.client.streamable_http import MCP_SESSION_ID
from mcp_types import JSONRPCError

from tooltax._util.redaction import Redactor
from tooltax.connect.limits import Tally

_SECONDS_TO_CONNECT = 30.0
_SECONDS_TO_END = 1.0
# Node and uvicorn close an idle connection after 5 s, and a call that crosses that would be lost.
_SECONDS_KEPT_ALIVE = 4.0


class Refused(httpx2.RequestError):
    """An answer that holds no MCP message. As a `RequestError`, it fails only its own request."""

    def __init__(self, description: str, response: httpx2.Response) -> None:
        super().__init__(description, request=response.request)
        self.response = response


class TooLarge(httpx2.RequestError):
    """A message that has passed the limits while it was being read."""


class HttpClient(httpx2.AsyncClient):
    def __init__(
        self,
        headers: Mapping[str, str],
        auth: httpx2.Auth | None,
        redactor: Redactor,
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
        self.on_failed_post: Callable[[Exception], None] | None = None
        """Set for legacy SSE, where the answer to a POST is a mere receipt, in any form."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        on_failure = self.on_failed_post if request.method == "POST" else None
        try:
            response = await super().send(request, **options)
            if self.auth:  # The token may just have been renewed.
                self._redactor.add(request.headers.get("authorization", "").removeprefix("Bearer "))
            await _check(response, receipt=on_failure is not None)
        except Exception as error:
            if on_failure:
                on_failure(error)
            raise
        return response


async def _check(response: httpx2.Response, *, receipt: bool) -> None:
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    events = kind == "text/event-stream"
    body = _Limited(response, Tally(by_line=events))
    response.stream = _ReadToItsEnd(body) if events and response.request.method == "POST" else body
    response.headers.pop("content-encoding", None)
    if receipt and response.is_success:
        return
    # The SDK knows what a refusal means for a session's own stream, and for its end.
    if response.request.method != "POST" and MCP_SESSION_ID in response.request.headers:
        return
    if description := await _refusal(response, kind):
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
    if response.request.method == "POST" and _is_rpc_error(body):
        return None
    text = response.text.strip()
    return f"{summary} ({text})" if text and text.lower() not in summary.lower() else summary


def _is_rpc_error(body: bytes) -> bool:
    try:
        JSONRPCError.model_validate_json(body)
    except ValueError:
        return False
    return True


class _Limited(httpx2.AsyncByteStream):
    """The body, already decompressed: a few megabytes of gzip can hold gigabytes."""

    def __init__(self, response: httpx2.Response, tally: Tally) -> None:
        self._tally = tally
        self._response = httpx2.Response(
            response.status_code,
            headers=response.headers.copy(),
            stream=response.stream,
            request=response.request,
        )

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._response.aiter_bytes():
            if not self._tally.admits(chunk):
                raise TooLarge("too large", request=self._response.request)
            yield chunk

    async def aclose(self) -> None:
        await self._response.aclose()


class _ReadToItsEnd(httpx2.AsyncByteStream):
    """The SDK leaves a stream at the result, which would cost each call a new TLS connection."""

    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream
        self._chunks = aiter(stream)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._chunks:
            yield chunk

    async def aclose(self) -> None:
        try:
            with anyio.move_on_after(_SECONDS_TO_END), suppress(httpx2.RequestError):
                async for _ in self._chunks:
                    pass
        finally:
            await self._stream.aclose()
