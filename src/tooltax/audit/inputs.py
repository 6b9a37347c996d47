"""Everything that the rules depend on, and the key under which their findings are cached."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import tooltax
from tooltax._util.cache import install_stamp
from tooltax.catalog import Catalog
from tooltax.cost import Meter

if TYPE_CHECKING:
    from tooltax.clients import ClientSetup
    from tooltax.policy import AuditSettings

_LIBRARIES = ("ctok", "bpe_openai", "jsonschema_rs")


@dataclass(frozen=True)
class AuditInput:
    """A rule may read nothing else, and each field must count in `digest`."""

    catalog: Catalog
    meter: Meter = field(default_factory=Meter)
    live: bool = False
    """Whether the meter takes its counts from the provider."""
    setups: "tuple[ClientSetup, ...]" = ()
    """The clients among the sources. Each one's limits apply to its own servers."""
    targets: tuple[str, ...] = ()
    """The providers and clients whose refusals count as errors, from `parse_targets`."""
    settings: "AuditSettings | None" = None
    """The policy's `audit` table."""
    second_listing: Catalog | None = None
    """The live servers after another start, for `--check-stability`."""
    sources: str = "SOURCE"
    """The user's source arguments, quoted for a shell, for the recommended commands."""
    flags: tuple[str, ...] = ()
    """The user's flags that decide what is found, which a suggested audit must repeat."""

    def digest(self) -> str:
        """Hash these inputs together with the code that judges them."""
        meter, counter = self.meter, self.meter.counter
        live_counts = meter.tools(self.catalog.tools) if self.live else None
        counting = (counter.profile, counter.api, counter.method, counter.overhead, live_counts)
        options = (self.targets, self.settings, self.sources, self.flags)
        clients = [_client_facts(setup, self.catalog) for setup in self.setups]
        parts = [
            repr((_code_stamps(), [install_stamp(library) for library in _LIBRARIES])),
            repr((counting, meter.prices, options, clients)),
            *_listing(self.catalog),
        ]
        if self.second_listing is not None:
            parts += ["again", *_listing(self.second_listing)]
        digest = hashlib.sha256()
        for part in parts:
            digest.update(part.encode(errors="surrogatepass"))
        return digest.hexdigest()


def _client_facts(setup: "ClientSetup", catalog: Catalog) -> tuple[object, ...]:
    """Pick what the rules read of a client, since its entries as a whole hold secrets."""
    from tooltax.exposure import unlisted

    deferral = setup.profile.deferral
    exempting = deferral.always_load[0] if deferral and deferral.always_load else ""
    servers = setup.servers and [
        (name, server.entry.name, server.entry.get(exempting))
        for name, server in setup.servers.items()
    ]
    limits = setup.description_limit(), setup.description_limit(searched=True)
    behind = sorted(unlisted(setup, catalog))
    return setup.profile.id, setup.model, servers, setup.deferral_setting, limits, behind


def _listing(catalog: Catalog) -> Iterator[str]:
    """Give the raw text, since order and spelling decide token counts, pointers and stability."""
    for server in catalog.servers:
        yield repr((server.name, server.status, server.instructions, sorted(server.deferred)))
        yield from (tool.text for tool in server.tools)


def _code_stamps() -> list[tuple[str, int, int]]:
    """Stamp all of tooltax, since the rules use its providers and clients too."""
    files = [
        (path := f"{folder}/{name}", os.stat(path))  # noqa: PTH116
        for folder, _, names in os.walk(tooltax.__path__[0])
        for name in names
        if name.endswith(".py")
    ]
    return sorted((path, stat.st_size, stat.st_mtime_ns) for path, stat in files)
