"""Counts what the gateway would list under a policy, and where the saving comes from."""

from dataclasses import dataclass

from tooltax.catalog import Catalog, Tool
from tooltax.cost import Meter, TaskCost
from tooltax.policy import Policy
from tooltax.surface import Surface


@dataclass(frozen=True)
class Served:
    """What a policy lists, and what it saves."""

    surface: Surface
    tokens: int
    """The listed definitions, the hidden prompt included."""
    instruction_tokens: int
    removed: tuple[Tool, ...]
    """Native tools that can no longer be called."""
    saved_by_removal: int
    saved_by_deferral: int
    """The rest of the saving, which loses no capability: deferral, slimming and transforms."""
    cost: TaskCost | None
    """Of the list alone. A search adds a turn, and what it finds."""


def served_by(catalog: Catalog, policy: Policy, meter: Meter) -> Served:
    surface = Surface(catalog, policy)
    tokens = meter.request([Tool("", definition) for definition in surface.tools])
    kept = {tool.key for tool in surface.natives()}
    removed = tuple(tool for tool in catalog if tool.key not in kept)
    saved_by_removal = meter.total(removed)
    return Served(
        surface,
        tokens,
        instruction_tokens=meter.texts([surface.instructions])[0],
        removed=removed,
        saved_by_removal=saved_by_removal,
        saved_by_deferral=meter.request(catalog.tools) - saved_by_removal - tokens,
        cost=meter.cost(tokens),
    )
