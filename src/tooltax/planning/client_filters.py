"""Plans a client's own settings that switch the never-called tools off, with no gateway."""

from dataclasses import dataclass

from tooltax.catalog import Json, Tool
from tooltax.clients import ClientSetup
from tooltax.errors import TooltaxError
from tooltax.planning.estimate import PlanEstimator, PlanMetrics


@dataclass(frozen=True)
class NativeFilter:
    """The tools to switch off, the settings that do it, and what that saves."""

    estimator: PlanEstimator
    setup: ClientSetup
    tools: tuple[Tool, ...]
    settings: Json | None
    """To merge into the client's own. None if it keeps its switches in no file."""
    files: tuple[str, ...]
    """Where they belong."""
    before: PlanMetrics
    after: PlanMetrics


def native_filter(estimator: PlanEstimator) -> NativeFilter:
    """Finds the tools that were never called, and the client's way to switch them off."""
    setup = estimator.setup
    if setup is None:
        raise TooltaxError("--native needs a client. Name it with --client, such as codex.")
    if not estimator.usage.covered:
        raise TooltaxError(
            f"No history covers {setup.profile.title}'s servers, so no tool is known to be "
            "unused. Pass one with --usage."
        )
    catalog = estimator.catalog
    tools = tuple(
        tool for server in catalog.servers for tool in estimator.usage.never_called(server.tools)
    )
    settings, files = setup.switching_off(catalog, tools)
    before, after = estimator.direct(), estimator.direct(without=tools)
    return NativeFilter(estimator, setup, tools, settings or None, tuple(files), before, after)
