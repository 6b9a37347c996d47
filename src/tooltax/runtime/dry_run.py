"""A backend on which nothing is changed."""

from collections.abc import Callable, Collection

from tooltax.catalog import Catalog, Json, Tool
from tooltax.policy import Policy
from tooltax.runtime.backend import Backend, NoResult
from tooltax.runtime.caller import Caller
from tooltax.surface import NativeCall


class DryRunBackend(Backend):
    """Passes on the calls that only read, and those to a tool that `allows` accepts.

    Any other call gets `reply` as a successful result, and its outcome is "withheld".
    """

    def __init__(
        self, inner: Backend, allows: Callable[[Tool], bool] | None = None, reply: str = "Done."
    ) -> None:
        self.filters = inner.filters
        self.watchers = inner.watchers
        self._inner = inner
        self._allows = allows
        self._reply = reply

    @property
    def catalog(self) -> Catalog:
        return self._inner.catalog

    def configure(self, policy: Policy) -> None:
        self._inner.configure(policy)

    async def discover(self, servers: Collection[str] | None = None, *, wait: bool = False) -> None:
        await self._inner.discover(servers, wait=wait)

    async def prepare(self, server: str, caller: Caller) -> None:
        await self._inner.prepare(server, caller)

    async def send(self, call: NativeCall, caller: Caller) -> Json:
        if call.decision.read_only or (self._allows and self._allows(call.tool)):
            return await self._inner.send(call, caller)
        raise NoResult("withheld", self._reply)

    def take_restart_note(self, server: str, caller: Caller) -> str | None:
        return self._inner.take_restart_note(server, caller)

    async def close(self) -> None:
        await self._inner.close()
