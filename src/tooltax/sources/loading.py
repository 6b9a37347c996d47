"""From an inventory to a catalog: the step that launches servers."""

from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from tooltax._util.text import one_line
from tooltax.catalog import Catalog, Server, ServerSpec, ToolFilter
from tooltax.connect import DEFAULT_TIMEOUT
from tooltax.errors import TooltaxError
from tooltax.sources.inventory import Inventory, launch_identity, renamed

if TYPE_CHECKING:
    from tooltax.clients import ClientSetup

OnDone = Callable[[Server], None]


@dataclass(frozen=True)
class LoadedSources:
    """Holds what was read from the sources."""

    catalog: Catalog
    """Every server once, also those that failed or were skipped."""
    setups: "tuple[ClientSetup, ...]" = ()
    """The clients among the sources. Never sum them: `setup.own(catalog)` is each one's part."""
    notices: tuple[str, ...] = ()
    """What was passed over. A server's own errors are in its `error` and `notices`."""

    def problems(self) -> list[str]:
        """Return a line for each server that failed or was skipped, and for each notice."""
        lines = []
        for server in self.catalog.servers:
            name = one_line(server.name, 80)
            if server.status != "ok":
                lines.append(f"{name} ({server.status}): {server.error or 'it was not started.'}")
            lines += [f"{name}: {notice}" for notice in server.notices]
        return [*lines, *self.notices]


def read(
    inventory: Inventory, *, timeout: float = DEFAULT_TIMEOUT, on_done: OnDone | None = None
) -> LoadedSources:
    """List the live servers side by side, also from inside a running event loop.

    `on_done` is called with each server as its listing ends.
    """
    if not inventory.live:
        return _assemble(inventory, {})
    return _run(_read_live(inventory, timeout, on_done))


async def _read_live(inventory: Inventory, timeout: float, on_done: OnDone | None) -> LoadedSources:
    from tooltax.connect import list_servers

    sharers: dict[Hashable, list[ServerSpec]] = {}
    for spec in inventory.live:
        sharers.setdefault(launch_identity(spec.launch), []).append(spec)
    by_first_name = {specs[0].name: specs for specs in sharers.values()}
    listed: dict[str, Server] = {}

    def share(server: Server) -> None:
        for spec in by_first_name[server.name]:
            listed[spec.name] = _as_seen_by(spec, server)
            if on_done:
                on_done(listed[spec.name])

    unfiltered = [replace(specs[0], tool_filter=ToolFilter()) for specs in sharers.values()]
    await list_servers(unfiltered, timeout=timeout, on_done=share)
    return _assemble(inventory, listed)


def _as_seen_by(spec: ServerSpec, server: Server) -> Server:
    admitted = tuple(tool for tool in server.tools if spec.tool_filter.admits(tool.name))
    return renamed(replace(server, tools=admitted), spec.name)


def _assemble(inventory: Inventory, listed: dict[str, Server]) -> LoadedSources:
    servers = tuple(
        member if isinstance(member, Server) else listed[member.name]
        for member in inventory.members
    )
    reading = LoadedSources(Catalog(servers), inventory.setups, inventory.notices)
    if not any(server.status == "ok" for server in servers):
        reasons = "".join(f"\n  {line}" for line in reading.problems())
        raise TooltaxError(f"No server could be read.{reasons or ' The sources name none.'}")
    return reading


def _run(work: Coroutine[Any, Any, LoadedSources]) -> LoadedSources:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from tooltax.connect import new_loop

    def run() -> LoadedSources:
        with asyncio.Runner(loop_factory=new_loop) as runner:
            return runner.run(work)

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        # A notebook's loop is already running, and a thread has room for only one.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(run).result()
    return run()
