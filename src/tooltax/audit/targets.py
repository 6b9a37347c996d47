"""The values of `--for`: whose refusals count as errors."""

from collections.abc import Iterable
from typing import NamedTuple

from tooltax.clients import CLIENTS, ClientProfile
from tooltax.errors import TooltaxError, did_you_mean
from tooltax.providers import OPENAI, Api, OptIn


class ProviderTarget(NamedTuple):
    apis: frozenset[Api]
    mode: OptIn | None = None


_ANTHROPIC = frozenset({Api.ANTHROPIC})
_GEMINI = frozenset({Api.GEMINI})

PROVIDER_TARGETS = {
    **{api.value: ProviderTarget(frozenset({api})) for api in Api},
    "openai": ProviderTarget(OPENAI),
    "google": ProviderTarget(_GEMINI),
    "anthropic-strict": ProviderTarget(_ANTHROPIC, "strict"),
    "openai-strict": ProviderTarget(OPENAI, "strict"),
    "gemini-openapi": ProviderTarget(_GEMINI, "gemini-openapi"),
}


def parse_targets(values: Iterable[str]) -> tuple[str, ...]:
    """Check and sort the targets. A value may hold several names, with commas between."""
    names = {name.strip().lower() for value in values for name in value.split(",")} - {""}
    for name in sorted(names - PROVIDER_TARGETS.keys()):
        if name not in CLIENTS:
            raise TooltaxError(
                f"--for takes no {name!r}.{did_you_mean(name, [*PROVIDER_TARGETS, *CLIENTS])} "
                f"Providers: {', '.join(sorted(PROVIDER_TARGETS))}. Clients: {', '.join(CLIENTS)}."
            )
    return tuple(sorted(names))


def named_apis(targets: Iterable[str], mode: OptIn | None = None) -> frozenset[Api]:
    """Return the APIs that `--for` names outright, in this mode if one is given."""
    named = [PROVIDER_TARGETS[name] for name in targets if name in PROVIDER_TARGETS]
    return frozenset(api for target in named if mode in (None, target.mode) for api in target.apis)


def client_apis(client: ClientProfile) -> frozenset[Api]:
    return frozenset({Api(client.api)} if client.api else Api)


def reached_apis(targets: tuple[str, ...]) -> frozenset[Api]:
    """Return the APIs that the targets may reach. `--for cursor,anthropic` means Anthropic."""
    clients = [CLIENTS[name] for name in targets if name in CLIENTS]
    named = named_apis(targets)
    if not named and not (clients and all(client.api for client in clients)):
        return frozenset(Api)
    return named.union(Api(client.api) for client in clients if client.api)
