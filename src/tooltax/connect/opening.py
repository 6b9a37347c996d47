"""From a server's launch settings to a channel that has been greeted."""

from collections.abc import Awaitable, Callable

import anyio
from anyio.abc import TaskGroup

from tooltax._util.cache import Cache
from tooltax._util.redaction import Redactor
from tooltax.catalog import Command, Remote, digest
from tooltax.connect.channel import Channel
from tooltax.connect.failures import (
    ConnectError,
    ConnectionLost,
    HttpRefusal,
    LoginRequired,
    RpcError,
)
from tooltax.connect.handshake import Greeting, greet_legacy_first, greet_modern_first
from tooltax.connect.hooks import Hooks
from tooltax.connect.stdio import Stdio
from tooltax.connect.transport import Transport

# The statuses after which the specification has a client try the older transport.
_MAY_BE_SSE = (400, 404, 405)


class Opener:
    """Tries each way in which the server may have to be approached."""

    _transport: Transport

    def __init__(self, redactor: Redactor, hooks: Hooks, tasks: TaskGroup) -> None:
        self._redactor = redactor
        self._hooks = hooks
        self._tasks = tasks

    async def open(self, launch: Command | Remote, timeout: float) -> tuple[Channel, Greeting]:
        try:
            with anyio.move_on_after(max(timeout, 0.001)):
                if isinstance(launch, Command):
                    return await self._start(launch)
                return await self._reach(launch)
        except RpcError as error:
            raise refusal(self._transport, "the handshake", error) from None
        raise silence(self._transport, f"did not answer within {timeout:g} s")

    async def _start(self, command: Command) -> tuple[Channel, Greeting]:
        """A server that ignored the probe, or died of it, is spared it from then on."""
        probe_shy = Cache("eras")
        words = (command.program, *command.args, command.cwd or "")
        key = digest([self._redactor.redact(word) for word in words])
        if probe_shy.get(key):
            return await self._try(Stdio(command, self._redactor), greet_legacy_first)
        try:
            channel, greeting = await self._try(Stdio(command, self._redactor), greet_modern_first)
            if not greeting.ignored_probe:
                return channel, greeting
        except ConnectionLost:
            channel, greeting = await self._try(Stdio(command, self._redactor), greet_legacy_first)
        probe_shy.put(key, b"legacy")
        return channel, greeting

    async def _reach(self, remote: Remote) -> tuple[Channel, Greeting]:
        from tooltax.connect.remote import Http  # It loads the SDK's OAuth client.

        sse = Http(remote, self._redactor, sse=True)
        if remote.transport == "sse":
            return await self._try(sse, greet_legacy_first)
        try:
            return await self._try(Http(remote, self._redactor, sse=False), greet_modern_first)
        except (HttpRefusal, RpcError) as error:
            other_status = isinstance(error, HttpRefusal) and error.status not in _MAY_BE_SSE
            if remote.transport == "http" or other_status:
                raise
            first_failure = error
        try:
            return await self._try(sse, greet_legacy_first)
        except LoginRequired:
            raise
        except ConnectError:
            raise first_failure from None

    async def _try(
        self, transport: Transport, greet: Callable[[Channel], Awaitable[Greeting]]
    ) -> tuple[Channel, Greeting]:
        self._transport = transport
        channel = Channel(transport, self._hooks)
        self._tasks.start_soon(channel.run)
        try:
            await channel.wait_until_open()
            return channel, await greet(channel)
        except ConnectError as error:
            failure = channel.failure or error
        channel.close()
        raise failure


def silence(transport: Transport, cause: str) -> ConnectError:
    cure = "Check that it is an MCP server and waits for nothing else, or raise --timeout."
    return ConnectError(f"{cause}. {cure}{transport.evidence()}")


def refusal(transport: Transport, what: str, error: RpcError) -> ConnectError:
    reason = transport.redactor.quote(error.message).rstrip(".")
    return ConnectError(
        f"{what} failed with error {error.code}: {reason}. "
        f"Check its settings, or update it.{transport.evidence()}"
    )
