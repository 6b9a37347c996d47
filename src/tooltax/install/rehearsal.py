"""Starting the gateway once as the client would, before anything is written."""

import asyncio
import tempfile
from collections.abc import Callable
from pathlib import Path

from tooltax._util.text import compact_json
from tooltax.catalog import ServerSpec
from tooltax.clients import Entry, Record, record_setup, resolve_entry
from tooltax.connect import ConnectError
from tooltax.errors import TooltaxError
from tooltax.exposure import surface_of
from tooltax.install.cutting import Cut
from tooltax.install.store import Store
from tooltax.install.survey import Survey
from tooltax.surface import FIND_TOOLS, Surface

_SECONDS_TO_START = 30


def rehearse(
    survey: Survey,
    cut: Cut,
    record: Record,
    entry_for: Callable[[Path, Path], Entry],
    timeout: float,
) -> None:
    """`entry_for` makes the gateway's entry from the paths of a record and a policy."""
    assert cut.surface
    with tempfile.TemporaryDirectory(prefix="tooltax-") as folder:
        store = Store(Path(folder))
        policy = store.policy_path(cut.policy_text)
        store.keep(store.record, record.as_text())
        store.keep(policy, cut.policy_text)
        entry = entry_for(store.record, policy)
        spec = resolve_entry(survey.place.profile, entry, survey.launcher).member
        if not isinstance(spec, ServerSpec):
            raise TooltaxError("The gateway's entry cannot be started. Uninstall, and try again.")
        # Those that this project overrides have been started, but are not served here.
        served = record_setup(store.record, record, survey.launcher)
        expected = surface_of(served, cut.surface.catalog, cut.surface.policy)
        try:
            missing = asyncio.run(_missing(spec, expected, timeout + _SECONDS_TO_START))
        except (ConnectError, TimeoutError) as error:
            cause = str(error) or "it did not answer."
            raise TooltaxError(
                f"The gateway failed its check, so nothing was changed: {cause}"
            ) from error
    if missing:
        raise TooltaxError(
            f"The gateway did not offer the tools of {', '.join(missing)}, so nothing was changed. "
            "Run the command again; `tooltax audit` shows whether a server's list is unstable."
        )


async def _missing(gateway: ServerSpec, expected: Surface, timeout: float) -> list[str]:
    from tooltax.connect import connect

    async with asyncio.timeout(2 * timeout), connect(gateway, timeout=timeout) as connection:
        names = {tool.name for tool in (await connection.list_tools(timeout)).tools}
        missing = {tool.server for name, tool in expected.shown.items() if name not in names}
        for server in expected.reachable.servers if expected.policy.mode == "progressive" else ():
            for tool in server.tools[:1]:
                call = {"name": FIND_TOOLS, "arguments": {"query": tool.key}}
                reply = await connection.request("tools/call", call)
                if reply.get("isError") or "inputSchema" not in compact_json(reply):
                    missing.add(server.name)
        return sorted(missing)
