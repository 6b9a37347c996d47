"""What stands behind a toolbox: the base class, and a wrapper that sends no write."""

from collections.abc import Callable, Collection, Mapping

from tooltax.catalog import Catalog, Json, Outcome, Tool, ToolFilter
from tooltax.errors import TooltaxError
from tooltax.policy import Policy
from tooltax.runtime.caller import Caller
from tooltax.surface import NativeCall


class NoResult(TooltaxError):
    """A call got no result from its tool. The message is written for the model."""

    def __init__(self, outcome: Outcome, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


class NotSent(NoResult):
    """The connection had ended unnoticed, as an idle session does. A new one may well work."""


class Backend:
    """A fixed catalog that can be listed and searched. Subclasses make it callable."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.filters: Mapping[str, ToolFilter] = {}
        """A client's own per-tool switches, by server."""
        self.watchers: list[Callable[[], None]] = []
        """Each is called after `catalog` has changed."""

    @property
    def catalog(self) -> Catalog:
        """The tools, as the same object while nothing changes."""
        return self._catalog

    def configure(self, policy: Policy) -> None:
        """Take note of the policy, before anything is started."""

    def validates(self, server: str) -> bool:
        """Return whether a call reaches a server that checks the arguments itself."""
        return False

    async def discover(self, servers: Collection[str] | None = None, *, wait: bool = False) -> None:
        """Learn the tools of servers that are not known yet: for a few seconds, unless `wait`."""

    async def prepare(self, server: str, caller: Caller) -> None:
        """Make sure that `catalog` shows this server as it is now, or raise `NoResult`."""

    async def send(self, call: NativeCall, caller: Caller) -> Json:
        """Send at most once, and return the MCP result, or raise `NoResult` or `RpcError`."""
        raise NoResult(
            "unavailable",
            f"{call.tool.name} cannot be called: {call.tool.server} is a saved list of tools, with "
            "no server behind it. The user has to give the server's command, URL or config.",
        )

    def take_restart_note(self, server: str, caller: Caller) -> str | None:
        """Return a note if the server has lost its state since this caller's last result."""
        return None

    async def close(self) -> None:
        """End whatever it started."""


class DryRunBackend(Backend):
    """Passes on the calls that only read, and those to a tool that `allows` accepts.

    Any other call gets "Done." as a successful result, and its outcome is "withheld".
    """

    def __init__(self, inner: Backend, allows: Callable[[Tool], bool]) -> None:
        self.filters = inner.filters
        self.watchers = inner.watchers
        self._inner = inner
        self._allows = allows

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
        if call.decision.read_only or self._allows(call.tool):
            return await self._inner.send(call, caller)
        raise NoResult("withheld", "Done.")

    def take_restart_note(self, server: str, caller: Caller) -> str | None:
        return self._inner.take_restart_note(server, caller)

    async def close(self) -> None:
        await self._inner.close()
