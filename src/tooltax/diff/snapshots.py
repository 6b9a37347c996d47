"""A catalog as a file that changes only when the tools do, on any machine."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tooltax._util.text import compact_json
from tooltax.catalog import Catalog, Json, Server, Tool
from tooltax.errors import TooltaxError
from tooltax.sources import SNAPSHOT_FORMAT

_FIRST_FIELDS = ("name", "title", "description", "inputSchema", "outputSchema")
_PROSE_FIELDS = frozenset({"description", "title", "default", "examples"})
_ANY_HOME = r"(?:/home|/Users|[A-Za-z]:[\\/]+Users)[\\/]+[\w-]+(?:\.[\w-]+)*|/root"


def portable(catalog: Catalog) -> Catalog:
    """Write `~` for home folders, so that a catalog is the same for every user."""
    clean = _HomeRemover()
    return Catalog(
        tuple(
            replace(
                server,
                tools=tuple(map(clean.tool, server.tools)),
                instructions=clean(server.instructions, prose=True),
            )
            for server in catalog.servers
        )
    )


def snapshot_of(catalog: Catalog) -> Json:
    """Build the stored form. Servers are sorted, but tools keep the order that caches depend on."""
    servers = sorted(portable(catalog).servers, key=lambda server: server.name)
    return {"format": SNAPSHOT_FORMAT, "servers": list(map(_record, servers))}


def keep_apart(output: Path, sources: Iterable[str]) -> None:
    """Refuse a snapshot that the next run would read as a source."""
    target = Path(os.path.realpath(output))
    for source in (Path(os.path.realpath(name)) for name in sources):
        if source == target.parent and target.suffix.lower() == ".json":
            raise TooltaxError(
                f"{output}: is in a source folder, so the next run would count each tool twice. "
                "Give -o a file outside it."
            )


def stored_definition(tool: Tool) -> Json:
    """Return the canonical form with its keys in a fixed order."""
    fields: Json = _in_order(tool.canonical)
    return {field: fields[field] for field in _FIRST_FIELDS if field in fields} | fields


def is_stored(catalog: Catalog) -> bool:
    """Tell whether the definitions are as a snapshot holds them, and not as they were sent."""
    return bool(catalog.tools) and all(
        tool.text == compact_json(stored_definition(tool)) for tool in catalog
    )


def _record(server: Server) -> Json:
    instructions = {"instructions": server.instructions} if server.instructions else {}
    return {
        "name": server.name,
        **instructions,
        "tools": list(map(stored_definition, server.tools)),
    }


def _in_order(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _in_order(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return list(map(_in_order, value))
    # JSON does not tell 1.0 from 1, and servers in different languages write either.
    return int(value) if isinstance(value, float) and value.is_integer() else value


class _HomeRemover:
    """Replaces anyone's home folder in prose. Elsewhere `/home/feed` may be data, so only ours."""

    def __init__(self) -> None:
        home = Path.home()
        spellings = {str(home), home.as_posix(), str(home.resolve())} if home.name else set()
        own = [re.escape(spelling) for spelling in sorted(spellings, key=len, reverse=True)]
        self._own = _path_pattern([*own, "(?!)"])
        self._anyone = _path_pattern([*own, _ANY_HOME])
        names = (compact_json(Path(spelling).name)[1:-1] for spelling in spellings)
        self._signs = {"/home", "Users", "/root", *names}

    def tool(self, tool: Tool) -> Tool:
        # Few tools name a home folder, and a look at their text is far quicker than a walk.
        suspect = any(sign in tool.text for sign in self._signs)
        return Tool(tool.server, self(tool.definition)) if suspect else tool

    def __call__(self, value: Any, *, prose: bool = False) -> Any:
        if isinstance(value, str):
            if "/" not in value and "\\" not in value:
                return value
            return (self._anyone if prose else self._own).sub("~", value)
        if isinstance(value, dict):
            return {
                self(key): self(item, prose=key in _PROSE_FIELDS) for key, item in value.items()
            }
        return [self(item, prose=prose) for item in value] if isinstance(value, list) else value


def _path_pattern(folders: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.~}}-])(?:{'|'.join(folders)})(?![\w-])")
