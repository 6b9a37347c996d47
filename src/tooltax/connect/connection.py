"""One long-lived connection to a server, under any protocol version and on any transport."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import anyio
from mcp.shared import inbound
from mcp_types import HEADER_MISMATCH, LOG_LEVEL_META_KEY, UNSUPPORTED_PROTOCOL_VERSION

from tooltax._util.text import compact_json
from tooltax.catalog import MAX_TOOLS, Json, Remote, Server, ServerSpec, Tool
from tooltax.connect.channel import LISTS, Channel
from tooltax.connect.errors import SERVER_BUG, BadList, ConnectError, ConnectionLost, RpcError
from tooltax.connect.limits import DEFAULT_TIMEOUT, MAX_MESSAGE_BYTES, MAX_PAGES
from tooltax.connect.negotiate import (
    HandshakeResult,
    Negotiator,
    envelope,
    modern_headers,
    request_error,
    timeout_error,
)
from tooltax.connect.process import Launcher
from tooltax.connect.sdk.provisional import CallOptions
from tooltax.connect.secrets import redactor_for
from tooltax.connect.transport import LOG_LEVELS, Hooks, OnProgress
from tooltax.schema import dict_at

_SECONDS_TO_SUBSCRIBE = 2.0
_SECONDS_TO_SET_A_LEVEL = 2.0
_SECONDS_BEFORE_RESUBSCRIBING = 2.0


class Connection:
    """An open connection, made by `connect`. Many tasks may use it at once.

    Every failure is a `ConnectError`. Results are raw: only definitions and instructions are
    scrubbed, and `redactor` is there for other text that is to be shown or stored.
    """

    def __init__(self, spec: ServerSpec, channel: Channel, handshake: HandshakeResult) -> None:
        self.spec = spec
        self.redactor = channel.transport.redactor
        self.modern = handshake.modern
        self.capabilities = dict_at(handshake.result, "capabilities")
        text = handshake.result.get("instructions")
        self.instructions: str = self.redactor.scrub(text) if isinstance(text, str) else ""
        self._channel = channel
        self._version = handshake.version
        self._envelope = envelope(channel.hooks.capabilities)
        self._over_http = isinstance(spec.launch, Remote)
        self._unasked_levels = LOG_LEVELS if "logging" in self.capabilities else ()
        self._mirrored: dict[str, dict[tuple[str, ...], str]] = {}

    @property
    def closed(self) -> bool:
        """Whether the server is gone or wants a login, so that only a new connection can help."""
        return self._channel.failure is not None

    async def wait_closed(self) -> ConnectError:
        """Wait until it is `closed`, and return the reason."""
        await self._channel.ended.wait()
        assert self._channel.failure
        return self._channel.failure

    async def request(
        self, method: str, params: Json | None = None, *, on_progress: OnProgress | None = None
    ) -> Json:
        """Send once, and return the result unchanged. There is no time limit.

        Cancelling the task cancels the request on the server. The caller's `_meta` is kept, and
        overrides the modern envelope. Call `list_tools` before a tool on a remote server, to
        learn which arguments it wants repeated in headers.
        """
        options = self._options(method, params or {})
        if on_progress:
            options["on_progress"] = on_progress  # type: ignore[typeddict-item]
        meta = dict(params.get("_meta") or {}) if params else {}
        if not self.modern:
            if level := meta.pop(LOG_LEVEL_META_KEY, None):
                params = (params or {}) | {"_meta": meta}
                await self._ask_for_logs(level)
            return await self._channel.request(method, params, options)
        params = (params or {}) | {"_meta": self._envelope | meta}
        try:
            return await self._channel.request(method, params, options)
        except RpcError as error:
            if error.code not in (HEADER_MISMATCH, UNSUPPORTED_PROTOCOL_VERSION):
                raise
            # These are about our own envelope: the server has changed since we last asked.
            if error.code == UNSUPPORTED_PROTOCOL_VERSION:
                self._channel.close()
            raise ConnectionLost(str(error), sent=False) from None

    async def listen(self, notifications: Json) -> None:
        """Keep a modern subscription open for as long as the server lives and accepts it."""
        params = {"notifications": notifications, "_meta": self._envelope}
        while not self.closed:
            try:
                await self._channel.listen(params, self._options("subscriptions/listen", params))
            except RpcError:
                return
            except ConnectError:
                pass
            await anyio.sleep(_SECONDS_BEFORE_RESUBSCRIBING)

    async def notify(self, method: str) -> None:
        """Notify a legacy server. A modern one takes no notifications, so nothing is sent."""
        if not self.modern:
            await self._channel.notify(method, self._options(method, {}))

    async def list_all(self, method: str, field: str) -> list[Any]:
        """Return the raw items of every page, as in `list_all("prompts/list", "prompts")`."""
        return await Pages(partial(self.request, method), field).read()

    async def list_tools(self, timeout: float = DEFAULT_TIMEOUT) -> Server:
        """List the tools that the spec's filter admits, with any notices about the server."""
        started = time.perf_counter()
        definitions = await self._definitions(timeout)
        list_ms = (time.perf_counter() - started) * 1000
        server = Server.from_definitions(
            self.spec.name,
            filter(self._is_admitted, definitions),
            notices=self._channel.transport.notices(),
            instructions=self.instructions,
            list_ms=list_ms,
        )
        if self.modern and self._over_http:
            server = self._note_mirrored_arguments(server)
        notices = list(map(self.redactor.redact, server.notices))
        if server.dropped:
            notices[-1] += f". {SERVER_BUG}{self._channel.transport.evidence()}"
        return replace(
            server,
            tools=tuple(map(self._scrubbed, server.tools)),
            notices=tuple(notices),
        )

    async def _ask_for_logs(self, level: str) -> None:
        """Lower a legacy server's log level. All callers share it, so it is never raised."""
        if level in self._unasked_levels:
            self._unasked_levels = LOG_LEVELS[: LOG_LEVELS.index(level)]
            with anyio.move_on_after(_SECONDS_TO_SET_A_LEVEL), suppress(ConnectError):
                await self.request("logging/setLevel", {"level": level})

    async def _definitions(self, timeout: float) -> list[Any]:
        transport = self._channel.transport
        pages = Pages(partial(self.request, "tools/list"), "tools")
        try:
            with anyio.move_on_after(timeout):
                return await pages.read()
        except RpcError as error:
            if "tools" in self.capabilities or pages.count:
                raise request_error(transport, "tools/list", error) from None
            return []
        except BadList as error:
            raise ConnectError(f"{error}{transport.evidence()}") from None
        if pages.count > 1:
            raise timeout_error(transport, f"was still paging after {pages.count:,} pages of tools")
        raise timeout_error(transport, "did not list its tools in time")

    def _scrubbed(self, tool: Tool) -> Tool:
        """Remove credentials from a tool. One without any is returned as it is."""
        definition = self.redactor.scrub(tool.definition)
        return tool if definition is tool.definition else Tool(tool.server, definition)

    def _is_admitted(self, definition: Any) -> bool:
        name = definition.get("name") if isinstance(definition, dict) else None
        return not isinstance(name, str) or self.spec.tool_filter.admits(name)

    def _note_mirrored_arguments(self, server: Server) -> Server:
        """Note which arguments go in headers, and drop tools with an invalid `x-mcp-header`."""
        kept, errors = [], []
        for tool in server.tools:
            if error := inbound.find_invalid_x_mcp_header(tool.input_schema):
                errors.append(self.redactor.quote(f"{tool.name!r} was left out: {error}"))
            else:
                kept.append(tool)
        self._mirrored = {tool.name: inbound.x_mcp_header_map(tool.input_schema) for tool in kept}
        notices = (*server.notices, *(f"tool {error}" for error in errors[:3]))
        dropped = server.dropped + len(errors)
        return replace(server, tools=tuple(kept), notices=notices, dropped=dropped)

    def _options(self, method: str, params: Json) -> CallOptions:
        if not self._over_http:
            return {}
        if self.modern:
            return {"headers": modern_headers(self._version, method, params, self._mirrored)}
        return {"headers": {inbound.MCP_PROTOCOL_VERSION_HEADER: self._version}}


@asynccontextmanager
async def open_connection(
    spec: ServerSpec, hooks: Hooks, timeout: float, launcher: Launcher
) -> AsyncIterator[Connection]:
    """Do the work of `connect`."""
    failure: Exception | None = None
    async with anyio.create_task_group() as tasks:
        try:
            channel, handshake = await Negotiator(redactor_for(spec), hooks, launcher, tasks).open(
                spec.launch, timeout
            )
            connection = Connection(spec, channel, handshake)
            if connection.modern and hooks.on_notification and (lists := _changing(connection)):
                tasks.start_soon(connection.listen, lists)
                with anyio.move_on_after(_SECONDS_TO_SUBSCRIBE):
                    await channel.subscribed.wait()
            yield connection
        except Exception as error:
            failure = error  # Raised outside, where the task group does not wrap it.
        tasks.cancel_scope.cancel()
    if failure:
        raise failure


def _changing(connection: Connection) -> Json:
    """Return a subscription's filter for the lists of which the server announces changes."""
    return {
        f"{kind}ListChanged": True
        for kind in LISTS
        if dict_at(connection.capabilities, kind).get("listChanged")
    }


class Pages:
    """Reads every page of a list. `count` says how far it got, also when it is cancelled."""

    def __init__(self, fetch: Callable[[Json | None], Awaitable[Json]], field: str) -> None:
        self.items: list[Any] = []
        self.count = 0
        self._fetch = fetch
        self._field = field
        self._size = 0

    async def read(self) -> list[Any]:
        seen: set[str] = set()
        page: Json | None = await self._fetch(None)
        while page is not None:
            self._keep(page)
            if (cursor := page.get("nextCursor")) is None:
                break
            if repr(cursor) in seen:
                raise BadList("pages for ever: it repeats a cursor")
            seen.add(repr(cursor))
            self._check_limits(page)
            page = await (self._fetch({"cursor": cursor}) if cursor != "" else self._after_empty())
        return self.items

    async def _after_empty(self) -> Json | None:
        """Follow an empty cursor, as specified, though some servers mean the end by it."""
        try:
            page = await self._fetch({"cursor": ""})
        except RpcError:
            return None
        items = page.get(self._field)
        starts_again = not items or (isinstance(items, list) and items[0] in self.items)
        return None if starts_again else page

    def _keep(self, page: Json) -> None:
        items = page.get(self._field, "absent")
        # An empty list is null in Go's JSON.
        if not isinstance(items, list | None):
            raise BadList(f"sent a list without an array `{self._field}`")
        self.count += 1
        self.items += items or []
        if len(self.items) > MAX_TOOLS:
            raise BadList(f"lists more than the limit of {MAX_TOOLS:,} {self._field}")

    def _check_limits(self, page: Json) -> None:
        with suppress(RecursionError):  # Such a tool is left out later.
            self._size += len(compact_json(page))
        if self.count >= MAX_PAGES or self._size > MAX_MESSAGE_BYTES:
            limits = f"{MAX_PAGES:,} pages or {MAX_MESSAGE_BYTES >> 20} MiB"
            raise BadList(f"pages for ever: its list passed the limit of {limits}")
