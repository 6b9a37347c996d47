"""The sources that a user names, and how they become a catalog."""

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Self, TypedDict, Unpack

from tooltax._util.shell import quoted
from tooltax.catalog import Catalog
from tooltax.connect import DEFAULT_TIMEOUT
from tooltax.sources.command_line import is_plain, is_url, without_secrets
from tooltax.sources.inventory import Inventory, ProjectFile
from tooltax.sources.loading import LoadedSources, OnDone, read
from tooltax.sources.resolving import resolve


class Interaction:
    """Stands for the user while sources are read. This default asks nothing, and logs notices."""

    def trusts(self, file: ProjectFile) -> bool:
        """Decide whether to launch the servers of a project's config that was merely found."""
        return False

    def progress(self, servers: list[str]) -> AbstractContextManager[OnDone | None]:
        """Give the function to call as each of these servers ends its listing."""
        return nullcontext()

    def notice(self, message: str) -> None:
        import logging

        logging.getLogger("tooltax").warning("%s", message)


class RequestOptions(TypedDict, total=False):
    """The keyword arguments that name sources: `--client`, `--header`, `-- ...` and `--timeout`."""

    clients: Sequence[str]
    headers: Sequence[str]
    command: Sequence[str]
    timeout: float


@dataclass(frozen=True)
class SourceRequest:
    """Holds any mix of sources. With none given, the clients installed for this user are read."""

    sources: tuple[str, ...] = field(default=(), repr=False)
    """Saved lists, folders, config files, URLs, `example:NAME` and `-`."""
    clients: tuple[str, ...] = ()
    headers: tuple[str, ...] = field(default=(), repr=False)
    """`Name: value` lines, for the URLs among `sources`."""
    command: tuple[str, ...] = field(default=(), repr=False)
    timeout: float = DEFAULT_TIMEOUT
    interaction: Interaction = field(default_factory=Interaction, repr=False, compare=False)

    @staticmethod
    def of(*sources: "Source", **options: Unpack[RequestOptions]) -> "SourceRequest":
        """Gather a function's arguments. A request among `sources` is added to."""
        if unknown := options.keys() - RequestOptions.__optional_keys__:
            raise TypeError(f"Unexpected keyword argument {min(unknown)!r}.")
        request, names = SourceRequest(), list[str]()
        for source in sources:
            if isinstance(source, SourceRequest):
                request = source
                names += source.sources
            elif isinstance(source, str | os.PathLike):
                names.append(os.fspath(source))
            else:
                names += [os.fspath(name) for name in source]
        return replace(
            request,
            sources=tuple(names),
            clients=as_tuple(options.get("clients", request.clients)),
            headers=as_tuple(options.get("headers", request.headers)),
            command=as_tuple(options.get("command", request.command)),
            timeout=options.get("timeout", request.timeout),
        )

    @property
    def given(self) -> bool:
        return bool(self.sources or self.clients or self.command)

    @property
    def as_arguments(self) -> str:
        """The end of a suggested command. A placeholder stands for what may be a secret."""
        words = [without_secrets(source) for source in self.sources]
        words += [word for client in self.clients for word in ("--client", client)]
        if self.headers:
            words += ["--header", "HEADER"]
        if self.command:
            words += ["--", *(self.command if is_plain(self.command) else ["COMMAND"])]
        return quoted(*words)

    def only(self, *sources: str) -> Self:
        """Keep the options, for these sources alone."""
        headers = self.headers if any(map(is_url, sources)) else ()
        return replace(self, sources=sources, clients=(), command=(), headers=headers)

    def split(self) -> list[Self]:
        """Make a request for each source, then for each client, then for the command."""
        if sum(map(is_url, self.sources)) > 1:
            resolve(self)  # This refuses to send one header to two hosts.
        nothing = self.only()
        return [
            *map(self.only, self.sources),
            *(replace(nothing, clients=(client,)) for client in self.clients),
            *([replace(nothing, command=self.command)] if self.command else []),
        ]

    def inventory(self) -> Inventory:
        """Find the servers without launching any, asking about each project file found."""
        return resolve(self).approve(self.interaction.trusts)

    def read(self, inventory: Inventory | None = None, *, quiet: bool = False) -> LoadedSources:
        """List every server's tools, with a notice for each problem unless `quiet`.

        Pass an inventory to read it again without a second question.
        """
        inventory = inventory or self.inventory()
        with self.interaction.progress([spec.name for spec in inventory.live]) as on_done:
            reading = read(inventory, timeout=self.timeout, on_done=on_done)
        if not quiet:
            for problem in reading.problems():
                self.interaction.notice(problem)
        return reading


_Name = str | os.PathLike[str]
Source = _Name | Iterable[_Name] | SourceRequest
"""A source as the command line names it, a list of those, or a whole request."""


def as_tuple(words: str | Iterable[str]) -> tuple[str, ...]:
    """Take a lone string as one word, and not as its letters."""
    return (words,) if isinstance(words, str) else tuple(words)


def load(*sources: str | os.PathLike[str], timeout: float = DEFAULT_TIMEOUT) -> Catalog:
    """Read the tools of saved lists, folders, config files, URLs and `example:NAME`, in any mix.

    With no source, it reads the installed clients. A server that cannot be read stays in the
    catalog with its `error`, and makes it `partial`; if none can, that is a `TooltaxError`.
    """
    return SourceRequest.of(sources, timeout=timeout).read(quiet=True).catalog
