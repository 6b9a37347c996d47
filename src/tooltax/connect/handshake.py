"""Finding out which era of the protocol a server speaks."""

from dataclasses import dataclass, replace
from importlib.metadata import version as installed_version

import anyio
from mcp.shared.dispatcher import CallOptions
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

from tooltax.catalog import Json
from tooltax.connect.channel import Channel
from tooltax.connect.failures import ConnectError, HttpRefusal, RpcError
from tooltax.schema import listed

_CLIENT = {"name": "tooltax", "version": installed_version("tooltax")}
_SECONDS_BEFORE_INITIALIZE = 2.0


@dataclass(frozen=True)
class Greeting:
    version: str
    result: Json
    """The answer to `server/discover` or to `initialize`."""
    ignored_probe: bool = False

    @property
    def modern(self) -> bool:
        return self.version not in HANDSHAKE_PROTOCOL_VERSIONS


def envelope(capabilities: Json) -> Json:
    """The `_meta` entries that every modern request carries."""
    return {
        PROTOCOL_VERSION_META_KEY: LATEST_MODERN_VERSION,
        CLIENT_INFO_META_KEY: _CLIENT,
        CLIENT_CAPABILITIES_META_KEY: capabilities,
    }


async def greet_modern_first(channel: Channel) -> Greeting:
    """Probe, and fall back to `initialize`.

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


async def greet_legacy_first(channel: Channel) -> Greeting:
    try:
        return await _initialize(channel)
    except RpcError:
        if greeting := await _discover(channel):
            return greeting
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
        self.outcome: Greeting | ConnectError | None = None

    async def run(self) -> None:
        try:
            self.outcome = await _discover(self._channel)
        except ConnectError as error:
            # Some legacy HTTP servers drop the one request that they do not know.
            final = self._channel.failure or isinstance(error, _UnknownVersion)
            self.outcome = error if final else None
        self.done.set()


async def _initialize_after(probe: _Probe, channel: Channel) -> Greeting | ConnectError:
    try:
        return replace(await _initialize(channel), ignored_probe=not probe.done.is_set())
    except ConnectError as error:
        with anyio.move_on_after(_SECONDS_BEFORE_INITIALIZE):
            await probe.done.wait()
        return probe.outcome if isinstance(probe.outcome, Greeting) else error


async def _discover(channel: Channel, *, may_retry: bool = True) -> Greeting | None:
    """None if the server is to be greeted the legacy way."""
    method = "server/discover"
    options: CallOptions = {
        "cancel_on_abandon": False,
        "headers": {MCP_PROTOCOL_VERSION_HEADER: LATEST_MODERN_VERSION, MCP_METHOD_HEADER: method},
    }
    params = {"_meta": envelope(channel.hooks.capabilities)}
    try:
        result = await channel.request(method, params, options)
    except HttpRefusal:
        return None
    except RpcError as error:
        if error.code != UNSUPPORTED_PROTOCOL_VERSION or not isinstance(error.data, dict):
            return None
        versions = listed(error.data, "supported")
        if LATEST_MODERN_VERSION in versions:  # As from replicas in the middle of an upgrade.
            return await _discover(channel, may_retry=False) if may_retry else None
    else:
        versions = listed(result, "supportedVersions")
        if LATEST_MODERN_VERSION in versions:
            return Greeting(LATEST_MODERN_VERSION, result)
    if versions and not any(one in HANDSHAKE_PROTOCOL_VERSIONS for one in versions):
        raise _UnknownVersion(channel, versions[0])
    return None


async def _initialize(channel: Channel) -> Greeting:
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
    await channel.notify("notifications/initialized", None, options)
    return Greeting(version, result)
