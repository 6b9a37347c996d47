"""From sources to an inventory. Files are read; nothing is launched or fetched."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tooltax._util.reading import read_stdin, read_text
from tooltax.catalog import Server
from tooltax.errors import TooltaxError, did_you_mean
from tooltax.sources import command_line
from tooltax.sources.command_line import is_url
from tooltax.sources.inventory import Inventory, InventoryBuilder
from tooltax.sources.saved import (
    SAVED_FORMS,
    is_saved_reply,
    parse_saved,
    parse_source,
    saved_servers,
)

if TYPE_CHECKING:
    from tooltax.sources.request import SourceRequest

_LIST_SUFFIXES = (".json", ".jsonl", ".ndjson", ".sse")


def resolve(request: "SourceRequest") -> Inventory:
    """Find the servers that a request names, without launching any.

    A named source that cannot be understood is an error. One that was only found is not.
    """
    _check_headers(request)
    resolver = _Resolver(request)
    for source in dict.fromkeys(request.sources):
        resolver.add(source)
    if request.clients or not request.given:
        resolver.add_clients(request.clients)
    if request.command:
        resolver.builder.add_live(command_line.command_spec(request.command), "command")
    resolver.builder.combine_requests()
    return resolver.builder.inventory()


def _check_headers(request: "SourceRequest") -> None:
    hosts = {command_line.host_of(source) for source in request.sources if is_url(source)}
    if request.headers and not hosts:
        raise TooltaxError("--header is sent to a URL, and no source is one.")
    if request.headers and len(hosts) > 1:
        raise TooltaxError(
            "--header would be sent to several hosts. Read them one at a time, or give each its "
            "own `headers` in a config file."
        )


class _Resolver:
    def __init__(self, request: "SourceRequest") -> None:
        self.builder = InventoryBuilder()
        self._headers = request.headers
        self._lists_read: set[str] = set()

    def add(self, source: str) -> None:
        if source == "-":
            for server in parse_saved(read_stdin(), "stdin").servers:
                self.builder.add_saved(server, "stdin")
        elif source.startswith(command_line.EXAMPLE_PREFIX):
            self.builder.add_live(command_line.example_spec(source), "example")
        elif is_url(source):
            self.builder.add_live(command_line.url_spec(source, self._headers), "")
        elif not os.path.exists(path := os.path.expanduser(source)):  # noqa: PTH110, PTH111
            raise TooltaxError(_not_found(source))
        elif Path(path).is_dir():
            self._add_folder(Path(path))
        else:
            self._add_file(Path(path))

    def add_clients(self, names: tuple[str, ...]) -> None:
        # Imported late: saved lists need none of the client table.
        from tooltax.sources.configs import add_client, add_installed_clients

        for name in names:
            add_client(self.builder, name)
        if not names:
            add_installed_clients(self.builder)

    def _add_file(self, path: Path) -> None:
        document = _document(path)
        if self._add_list(path, document):
            return
        from tooltax.sources.configs import add_config, add_record

        if not any(add(self.builder, path, document) for add in (add_record, add_config)):
            raise TooltaxError(
                f"{path}: is neither a saved list nor a client's config with MCP servers. "
                f"{SAVED_FORMS} A config has a key such as `mcpServers`."
            )

    def _add_folder(self, folder: Path) -> None:
        try:
            paths = sorted(path for path in folder.iterdir() if _may_be_list(path))
        except OSError as error:
            raise TooltaxError(f"{folder}: cannot be read: {error.strerror}.") from error
        lists = [path for path in paths if self._add_found(path)]
        if not lists:
            raise TooltaxError(
                f"{folder}: holds no saved list (*.json, *.jsonl). A client's config is read "
                "only when it is named as a file, since that runs its commands."
            )
        self.builder.notices += [
            f"{path}: passed over, as it is not a saved list. If it is a client's config, name it "
            "to launch its servers."
            for path in sorted(set(paths) - set(lists))
        ]

    def _add_found(self, path: Path) -> bool:
        try:
            return self._add_list(path, _document(path))
        except TooltaxError as error:
            self._keep(path, [Server(path.stem, status="failed", error=str(error), path=str(path))])
            return True

    def _add_list(self, path: Path, document: Any) -> bool:
        servers = saved_servers(document, str(path), str(path))
        if servers is not None:
            self._keep(path, servers)
        return servers is not None

    def _keep(self, path: Path, servers: list[Server]) -> None:
        if (real := os.path.realpath(path)) in self._lists_read:
            return
        self._lists_read.add(real)
        for server in servers:
            origin = Path(real).parent.name if server.name == path.stem else path.stem
            self.builder.add_saved(server, origin)


def _document(path: Path) -> Any:
    return parse_source(read_text(path), str(path))


def _may_be_list(path: Path) -> bool:
    # macOS leaves a binary `._NAME` beside each file that it archives.
    if path.name.startswith("._") or not path.is_file():
        return False
    if path.suffix.lower() == ".txt":
        with suppress(TooltaxError):
            return is_saved_reply(read_text(path))
    return path.suffix.lower() in _LIST_SUFFIXES


def _not_found(source: str) -> str:
    from tooltax.clients import CLIENTS
    from tooltax.examples import NAMES

    if source in CLIENTS:
        remedy = f"For the installed client, use --client {source}."
    elif source in NAMES:
        remedy = f"For the bundled example, use example:{source}."
    elif re.match(r"\w+://|(localhost|[\w-]+(\.[\w-]+)+)(:\d+|/)", source):
        # The rest of a mistyped URL, like the rest of a command, may be a secret.
        source = "An address"
        remedy = "A URL starts with http:// or https://."
    elif command_line.is_runner(program := (source.split() or [""])[0]):
        source, remedy = program, f"A server's command goes after --, as in: -- {program} ..."
    else:
        path = Path(source)
        remedy = did_you_mean(path.name, _names_in(path.parent)).strip()
    return f"{source or 'An empty source'}: no such file or folder. {remedy}".rstrip()


def _names_in(folder: Path) -> list[str]:
    try:
        return [path.name for path in folder.iterdir()]
    except (OSError, ValueError):
        return []
