"""Opening a channel to a server: finding its transport and its protocol version."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import anyio
from anyio.abc import TaskGroup
from mcp.shared import inbound
from mcp.shared.inbound import MCP_METHOD_HEADER, MCP_PROTOCOL_VERSION_HEADER
from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    CLIENT_INFO_META_KEY,
    PROTOCOL_VERSION_META_KEY,
    UNSUPPORTED_PROTOCOL_VERSION,
)
from mcp_types.version import (
    HANDSHAKE_PROTOCOL_VERSIONS,
    LATEST_HANDSHAKE_VERSION,
    LATEST_MODERN_VERSION,
)

from tooltax._util.cache import Cache
from tooltax._util.redaction import Redactor
from tooltax._util.version import __version__
from tooltax.catalog import Command, Json, Remote, digest
from tooltax.connect.channel import Channel
from tooltax.connect.errors import (
    ConnectError,
    ConnectionLost,
    HttpRefusal,
    LoginRequired,
    RpcError,
)
from tooltax.connect.process import Launcher
from tooltax.connect.sdk.provisional import CallOptions
from tooltax.connect.stdio import Stdio
from tooltax.connect.transport import Hooks, Transport
from tooltax.schema import list_at

_CLIENT = {"name": "tooltax", "version": __version__}
_SECONDS_BEFORE_INITIALIZE = 2.0
# The statuses after which the specification has a client try the older transport.
MAY_BE_SSE = (400, 404, 405)
Mirrored = Mapping[str, Mapping[tuple[str, ...], str]]
"""For each tool, the arguments that its schema marks with `x-mcp-header`."""


@dataclass(frozen=True)
class HandshakeResult:
    version: str
    result: Json
    """The answer to `server/discover` or to `initialize`."""
    ignored_probe: bool = False

    @property
    def modern(self) -> bool:
        return self.version not in HANDSHAKE_PROTOCOL_VERSIONS


class Negotiator:
    """Tries each transport and handshake that a server may need, until one works."""

    _transport: Transport

    def __init__(
        self, redactor: Redactor, hooks: Hooks, launcher: Launcher, tasks: TaskGroup
    ) -> None:
        self._launcher = launcher
        self._redactor = redactor
        self._hooks = hooks
        self._tasks = tasks

    async def open(
        self, launch: Command | Remote, timeout: float
    ) -> tuple[Channel, HandshakeResult]:
        try:
            with anyio.move_on_after(max(timeout, 0.001)):
                if isinstance(launch, Command):
                    return await self._start(launch)
                return await self._reach(launch)
        except RpcError as error:
            raise request_error(self._transport, "the handshake", error) from None
        raise timeout_error(self._transport, f"did not answer within {timeout:g} s")

    async def _start(self, command: Command) -> tuple[Channel, HandshakeResult]:
        """Start a local server. One that ignored the probe, or died of it, is not probed again."""
        legacy_only = Cache("handshakes")
        words = (command.program, *command.args, command.cwd or "")
        key = digest([self._redactor.redact(word) for word in words])
        stdio = partial(Stdio, command, self._launcher, self._redactor, self._hooks)
        if legacy_only.get(key):
            return await self._try(stdio(), _legacy_first)
        try:
            channel, handshake = await self._try(stdio(), _modern_first)
            if not handshake.ignored_probe:
                return channel, handshake
        except ConnectionLost:
            channel, handshake = await self._try(stdio(), _legacy_first)
        legacy_only.put(key, b"legacy")
        return channel, handshake

    async def _reach(self, remote: Remote) -> tuple[Channel, HandshakeResult]:
        from tooltax.connect.remote import HttpTransport  # It loads the SDK's OAuth client.

        sse = HttpTransport(remote, self._redactor, self._hooks, sse=True)
        if remote.transport == "sse":
            return await self._try(sse, _legacy_first)
        try:
            return await self._try(
                HttpTransport(remote, self._redactor, self._hooks, sse=False), _modern_first
            )
        except (HttpRefusal, RpcError) as error:
            other_status = isinstance(error, HttpRefusal) and error.status not in MAY_BE_SSE
            if remote.transport == "http" or other_status:
                raise
            first_failure = error
        try:
            return await self._try(sse, _legacy_first)
        except LoginRequired:
            raise
        except ConnectError:
            raise first_failure from None

    async def _try(
        self, transport: Transport, shake_hands: Callable[[Channel], Awaitable[HandshakeResult]]
    ) -> tuple[Channel, HandshakeResult]:
        self._transport = transport
        channel = Channel(transport)
        self._tasks.start_soon(channel.run)
        try:
            await channel.wait_until_open()
            return channel, await shake_hands(channel)
        except ConnectError as error:
            failure = channel.failure or error
        channel.close()
        raise failure


def envelope(capabilities: Json) -> Json:
    """Return the `_meta` entries that every modern request carries."""
    return {
        PROTOCOL_VERSION_META_KEY: LATEST_MODERN_VERSION,
        CLIENT_INFO_META_KEY: _CLIENT,
        CLIENT_CAPABILITIES_META_KEY: capabilities,
    }


async def _modern_first(channel: Channel) -> HandshakeResult:
    """Probe with `server/discover`, and fall back to `initialize`.

    A server that ignores the probe looks like one that is slow to start. So the probe stays open
    while `initialize` follows it; a modern server refuses that, and its first answer counts.
    """
    probe = _Probe(channel)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(probe.run)
        with anyio.move_on_after(_SECONDS_BEFORE_INITIALIZE):
            await probe.done.wait()
        outcome = probe.outcome or await _initialize_after(probe, channel)
        tasks.cancel_scope.cancel()
    if isinstance(outcome, ConnectError):
        raise outcome
    return outcome


async def _legacy_first(channel: Channel) -> HandshakeResult:
    try:
        return await _initialize(channel)
    except RpcError:
        if handshake := await _discover(channel):
            return handshake
        raise


class _UnknownVersion(ConnectError):
    def __init__(self, channel: Channel, version: object) -> None:
        named = channel.transport.redactor.quote(version, 40)
        super().__init__(
            f"speaks protocol version {named}, which tooltax does not know. Upgrade the older one."
        )


class _Probe:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.done = anyio.Event()
        self.outcome: HandshakeResult | ConnectError | None = None

    async def run(self) -> None:
        try:
            self.outcome = await _discover(self._channel)
        except ConnectError as error:
            # Some legacy HTTP servers drop the one request that they do not know.
            final = self._channel.failure or isinstance(error, _UnknownVersion)
            self.outcome = error if final else None
        self.done.set()


async def _initialize_after(probe: _Probe, channel: Channel) -> HandshakeResult | ConnectError:
    try:
        return replace(await _initialize(channel), ignored_probe=not probe.done.is_set())
    except ConnectError as error:
        with anyio.move_on_after(_SECONDS_BEFORE_INITIALIZE):
            await probe.done.wait()
        return probe.outcome if isinstance(probe.outcome, HandshakeResult) else error


async def _discover(channel: Channel, *, may_retry: bool = True) -> HandshakeResult | None:
    """Send `server/discover`. Return None if the server needs `initialize` instead."""
    method = "server/discover"
    headers = modern_headers(LATEST_MODERN_VERSION, method, {}, {})
    options: CallOptions = {"cancel_on_abandon": False, "headers": headers}
    params = {"_meta": envelope(channel.hooks.capabilities)}
    try:
        result = await channel.request(method, params, options)
    except HttpRefusal:
        return None
    except RpcError as error:
        if error.code != UNSUPPORTED_PROTOCOL_VERSION or not isinstance(error.data, dict):
            return None
        versions = list_at(error.data, "supported")
        if LATEST_MODERN_VERSION in versions:  # As from replicas in the middle of an upgrade.
            return await _discover(channel, may_retry=False) if may_retry else None
    else:
        versions = list_at(result, "supportedVersions")
        if LATEST_MODERN_VERSION in versions:
            return HandshakeResult(LATEST_MODERN_VERSION, result)
    if versions and not any(version in HANDSHAKE_PROTOCOL_VERSIONS for version in versions):
        raise _UnknownVersion(channel, versions[0])
    return None


async def _initialize(channel: Channel) -> HandshakeResult:
    params = {
        "protocolVersion": LATEST_HANDSHAKE_VERSION,
        "capabilities": channel.hooks.capabilities,
        "clientInfo": _CLIENT,
    }
    result = await channel.request("initialize", params, {"cancel_on_abandon": False})
    version = result.get("protocolVersion")
    if version not in HANDSHAKE_PROTOCOL_VERSIONS:
        raise _UnknownVersion(channel, version)
    options: CallOptions = {"headers": {MCP_PROTOCOL_VERSION_HEADER: version}}
    await channel.notify("notifications/initialized", options)
    return HandshakeResult(version, result)


def timeout_error(transport: Transport, cause: str) -> ConnectError:
    remedy = "Check that it is an MCP server and waits for nothing else, or raise --timeout."
    return ConnectError(f"{cause}. {remedy}{transport.evidence()}")


def request_error(transport: Transport, what: str, error: RpcError) -> ConnectError:
    reason = transport.redactor.quote(error.message).rstrip(".")
    return ConnectError(
        f"{what} failed with error {error.code}: {reason}. "
        f"Check its settings, or update it.{transport.evidence()}"
    )


def modern_headers(version: str, method: str, params: Json, mirrored: Mirrored) -> dict[str, str]:
    """Return the HTTP headers that repeat parts of a modern request."""
    headers = {MCP_PROTOCOL_VERSION_HEADER: version, MCP_METHOD_HEADER: method}
    name = params.get(inbound.NAME_BEARING_METHODS.get(method, ""))
    if isinstance(name, str):
        headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
        if method == "tools/call" and (marks := mirrored.get(name)):
            headers |= inbound.mcp_param_headers(marks, params.get("arguments") or {})
    return headers
