"""Plans a client's own settings that switch the never-called tools off, with no gateway."""

from dataclasses import dataclass

from tooltax.catalog import Json, Tool
from tooltax.errors import TooltaxError
from tooltax.planning.estimate import PlanEstimator, PlanMetrics
from tooltax.planning.forecast import idle_servers


@dataclass(frozen=True)
class NativeFilter:
    """The tools to switch off, the settings that do it, and what that saves."""

    estimator: PlanEstimator
    tools: tuple[Tool, ...]
    settings: Json | None
    """To merge into the client's own. None if it keeps its switches in no file."""
    files: tuple[str, ...]
    """Where they belong."""
    before: PlanMetrics
    after: PlanMetrics


def native_filter(estimator: PlanEstimator) -> NativeFilter:
    """Find the tools that were never called, and the client's way to switch them off."""
    setup = estimator.setup
    if setup is None:
        raise TooltaxError("--native needs a client. Name it with --client, such as codex.")
    if not estimator.usage.covered:
        raise TooltaxError(
            f"No history covers {setup.profile.title}'s servers, so no tool is known to be "
            "unused. Pass one with --usage."
        )
    return _switching_off(estimator, estimator.usage.never_called(estimator.catalog))


def idle_filter(estimator: PlanEstimator) -> NativeFilter | None:
    """Find the servers that were never used, and the client's way to switch them off."""
    idle = idle_servers(estimator.catalog, estimator.usage)
    tools = [tool for tool in estimator.catalog if tool.server in idle]
    return _switching_off(estimator, tools) if tools else None


def _switching_off(estimator: PlanEstimator, tools: list[Tool]) -> NativeFilter:
    setup = estimator.setup
    settings, files = setup.switching_off(estimator.catalog, tools) if setup else ({}, [])
    before, after = estimator.direct(), estimator.direct(without=tools)
    return NativeFilter(estimator, tuple(tools), settings or None, tuple(files), before, after)
