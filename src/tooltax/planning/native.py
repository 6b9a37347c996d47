"""A client's own settings that switch the never-called tools off, with no gateway."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from tooltax.catalog import Json, Server, Tool
from tooltax.clients import ClientSetup
from tooltax.errors import TooltaxError
from tooltax.planning.estimate import PlanEstimator, PlanMetrics

_Setting = tuple[tuple[str, ...], Any]
"""The keys that lead to a value, and the value."""


@dataclass(frozen=True)
class NativeFilter:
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
    setup = estimator.setup
    if setup is None:
        raise TooltaxError("--native needs a client. Name it with --client, such as codex.")
    if not estimator.usage.covered:
        raise TooltaxError(
            f"No history covers {setup.profile.title}'s servers, so no tool is known to be "
            "unused. Those of Claude Code and Codex are found; pass others with --usage."
        )
    idle = {
        server.name: unused
        for server in estimator.catalog.servers
        if (unused := estimator.usage.never_called(server.tools))
    }
    tools = tuple(tool for unused in idle.values() for tool in unused)
    file, write = _SWITCHES.get(setup.profile.id, ("", _in_entry))
    found = [
        setting
        for name, unused in idle.items()
        for setting in write(setup, estimator.catalog.server(name), unused)
    ]
    holders = (str(setup.servers[name].entry.file) for name in idle if setup.servers)
    return NativeFilter(
        estimator,
        setup,
        tools,
        reduce(_with_setting, found, Json()) or None,
        (file,) if file else tuple(dict.fromkeys(holders)),
        estimator.direct(),
        estimator.direct(without=tools),
    )


def _in_entry(setup: ClientSetup, server: Server, unused: Sequence[Tool]) -> list[_Setting]:
    profile, dialect = setup.profile, setup.profile.dialect
    entry = setup.servers[server.name].entry if setup.servers else None
    path = entry.path if entry else (*(profile.files[0].root or ()), server.name)
    if dialect.exclude_keys:
        # The new list replaces the old one, whose tools must stay off.
        key = dialect.exclude_keys[0]
        old = entry.get(key) if entry else None
        return [((*path, key), [*(old or ()), *(tool.name for tool in unused)])]
    if dialect.include_key:
        off = {tool.name for tool in unused}
        used = [tool.name for tool in server.tools if tool.name not in off]
        return [((*path, dialect.include_key), used)]
    return []


def _claude_code(setup: ClientSetup, server: Server, unused: Sequence[Tool]) -> list[_Setting]:
    names = [_full_name(setup, tool) for tool in unused]
    whole = setup.profile.naming.full(setup.server_name(server.name), "").removesuffix("__")
    return [(("permissions", "deny"), [whole] if len(unused) == len(server.tools) else names)]


def _opencode(setup: ClientSetup, server: Server, unused: Sequence[Tool]) -> list[_Setting]:
    return [(("tools", _full_name(setup, tool)), False) for tool in unused]


def _zed(setup: ClientSetup, server: Server, unused: Sequence[Tool]) -> list[_Setting]:
    profile = str(setup.settings.last("agent", "default_profile") or "write")
    path = ("agent", "profiles", profile, "context_servers", setup.server_name(server.name))
    return [((*path, "tools", tool.name), False) for tool in unused]


def _full_name(setup: ClientSetup, tool: Tool) -> str:
    return setup.profile.naming.full(setup.server_name(tool.server), tool.name)


def _with_setting(tree: Json, setting: _Setting) -> Json:
    (*tables, key), value = setting
    table = reduce(lambda holder, name: holder.setdefault(name, {}), tables, tree)
    table[key] = table[key] + value if isinstance(table.get(key), list) else value
    return tree


# The clients whose switches stand outside a server's entry: the inverse of clients/settings.py.
_SWITCHES: dict[
    str, tuple[str, Callable[[ClientSetup, Server, Sequence[Tool]], list[_Setting]]]
] = {
    "claude-code": ("~/.claude/settings.json", _claude_code),
    "opencode": ("", _opencode),
    "zed": ("", _zed),
}
