"""Building the backend and the default policy from what a user gives a host."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from tooltax.catalog import Catalog, Json, Server, ServerSpec
from tooltax.errors import TooltaxError
from tooltax.hosts.ways import require_one_of
from tooltax.policy import Access, Policy
from tooltax.providers import from_wire
from tooltax.results import ResultsSetting, parse_setting
from tooltax.runtime import Backend, Caller, Function, Functions, Pool
from tooltax.sessions import LogReader
from tooltax.sources import SourceRequest, resolve
from tooltax.surface import NativeCall

Tools = str | os.PathLike[str] | ServerSpec | Function | tuple[Json, Function] | Catalog | Backend

_OWN = "functions"


class _ServersAndFunctions(Pool):
    def __init__(self, members: list[Server | ServerSpec], functions: Functions) -> None:
        if any(member.name.casefold() == _OWN for member in members):
            raise TooltaxError(f"Your functions go by the name {_OWN!r}. Rename that server.")
        super().__init__([*members, *functions.catalog.servers])
        self._functions = functions

    async def send(self, call: NativeCall, caller: Caller) -> Json:
        if call.tool.server == _OWN:
            return await self._functions.send(call, caller)
        return await super().send(call, caller)


def backend_of(given: Sequence[Tools]) -> Backend:
    match given:
        case [Backend() as backend]:
            return backend
        case [Catalog() as catalog]:
            return Backend(catalog)
    sources = [os.fspath(item) for item in given if isinstance(item, str | os.PathLike)]
    specs = [item for item in given if isinstance(item, ServerSpec)]
    functions = [_in_mcp_form(item) for item in given if callable(item) or isinstance(item, tuple)]
    if not given or len(sources) + len(specs) + len(functions) != len(given):
        raise TooltaxError(
            "Give a host sources or functions, one by one: Host('mcp.json', *functions)."
        )
    if len(functions) == len(given):
        return Functions(functions, _OWN)
    members = [*(resolve(SourceRequest(tuple(sources))).members if sources else ()), *specs]
    return _ServersAndFunctions(members, Functions(functions, _OWN)) if functions else Pool(members)


def default_policy(backend: Backend, access: Access | None) -> Policy:
    """Return the policy under which servers only read, and the user's functions are allowed."""
    if isinstance(backend, _ServersAndFunctions) and access is None:
        return Policy(access="read-write", allow=("@read", f"{_OWN}__*"))
    return Policy(access="read-write" if isinstance(backend, Functions) else "read-only")


def policy_with(
    policy: Policy | str | os.PathLike[str],
    access: Access | None,
    eager: Iterable[str],
    results: ResultsSetting | None,
) -> Policy:
    """Return the policy, or that of a file, under the arguments that override it."""
    if not isinstance(policy, Policy):
        policy = Policy.load(Path(policy))
    if access is not None:
        require_one_of("access", access, get_args(Access))
    setting = None if results is None else parse_setting(results)
    policy = policy.with_flags(access=access, results=setting)
    return replace(policy, eager=(*policy.eager, *((eager,) if isinstance(eager, str) else eager)))


def most_used(count: int) -> list[str]:
    """Return the keys of the tools that the usage log shows called most, to give as `eager`.

    The answer moves with the log. Where the prefix must hold still, save the surface.
    """
    calls = Counter(call.name for call in LogReader() if call.outcome == "ok")
    return sorted(calls, key=lambda key: (-calls[key], key))[:count]


def _in_mcp_form(tool: Function | tuple[Json, Function]) -> Function | tuple[Json, Function]:
    if not isinstance(tool, tuple):
        return tool
    if len(tool) == 2 and callable(tool[1]) and isinstance(tool[0], dict):
        definitions = from_wire(tool[0])
        if len(definitions) == 1:
            return definitions[0], tool[1]
    raise TooltaxError("A pair must hold one tool's definition and then its function.")
