"""Holding definitions against the constraints: finding violations, and repairing them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tooltax.providers.api import Api
from tooltax.providers.constraints.checks import CheckedTool
from tooltax.providers.constraints.repairs import key_renames, with_plain_keys
from tooltax.providers.constraints.table import CONSTRAINTS, Constraint, OptIn
from tooltax.schema import Json, pointer

_EVERY_API = frozenset(Api)


@dataclass(frozen=True)
class Violation:
    constraint: Constraint
    index: int | None
    """The tool's position in the list that was checked; None for the list as a whole."""
    pointer: str
    """A JSON pointer into the tool's `inputSchema`."""
    detail: str
    apis: frozenset[Api]
    """Those that refuse this, among those asked about."""


@dataclass(frozen=True)
class Repaired:
    definition: Json
    """The very definition that was given, if it needed no repair."""
    native_keys: Mapping[str, str] = field(default_factory=dict)
    """Each renamed parameter, mapped to the name that the server knows."""

    def native_arguments(self, arguments: Json) -> Json:
        return {self.native_keys.get(key, key): value for key, value in arguments.items()}


def violations(
    definitions: Iterable[Json],
    apis: Collection[Api] = _EVERY_API,
    opt_in: Collection[OptIn] = (),
    constraints: Iterable[Constraint] = CONSTRAINTS,
) -> list[Violation]:
    """Return why any of `apis` would refuse these definitions, which are in MCP's form."""
    tools = [CheckedTool(definition) for definition in definitions]
    return [
        violation
        for constraint in constraints
        if constraint.opt_in is None or constraint.opt_in in opt_in
        for violation in _violations(constraint, tools, apis)
    ]


def repair(definition: Json, apis: Collection[Api] = _EVERY_API) -> Repaired:
    """Give a definition a schema that all of `apis` take. `fit_names` repairs names."""
    tool = CheckedTool(definition)
    native_keys: dict[str, str] = {}
    for constraint in CONSTRAINTS:
        if constraint.repair and any(_violations(constraint, [tool], apis)):
            if constraint.repair is with_plain_keys:
                native_keys = {new: old for old, new in key_renames(tool.schema).items()}
            definition = definition | {"inputSchema": constraint.repair(tool.schema)}
            tool = CheckedTool(definition)
    return Repaired(definition, native_keys)


def _violations(
    constraint: Constraint, tools: Sequence[CheckedTool], apis: Collection[Api]
) -> Iterator[Violation]:
    if bound := constraint.apis.intersection(apis):
        for index, error in constraint.check(tools):
            if refusing := bound & (error.only or bound):
                yield Violation(constraint, index, pointer(error.path), error.detail, refusing)
