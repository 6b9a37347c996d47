"""There are more tools than a provider or a client takes in one request."""

from collections.abc import Iterator

from tooltax.audit.findings import Finding
from tooltax.audit.rules.scope import Scope
from tooltax.audit.rules.setups import Setup
from tooltax.audit.rules.targets import named_apis
from tooltax.audit.rules.wording import some
from tooltax.clients import CLIENTS, ClientProfile
from tooltax.providers import TOOL_LIMITS, Api, Provider

_FIX = "Switch tools off, or put them behind a search: `tooltax serve` shows three."


def check(scope: Scope) -> Iterator[Finding]:
    for setup in scope.setups:
        binding = _passed(setup, _apis_in_use(scope, setup), [one.profile for one in setup.clients])
        # A cap that binds only others is no error, though a server's author will want to know.
        unasked = not (scope.context.targets or setup.clients)
        foreign = _passed(setup, set(Api), list(CLIENTS.values())) if unasked else []
        if caps := binding or foreign:
            yield scope.finding(
                "error" if binding else "note",
                setup.name,
                f"{len(setup.listed):,} tools{setup.where} are over the cap of {some(caps, 4)}.",
                _FIX,
            )


def _apis_in_use(scope: Scope, setup: Setup) -> set[Api]:
    apis = set(named_apis(scope.context.targets))
    apis.update(Api(one.profile.api) for one in setup.clients if one.profile.api)
    counter = scope.context.counter
    # A server that only imitates OpenAI's API need not have its cap.
    return apis or ({counter.api} if counter.profile.provider is not Provider.OTHER else set())


def _passed(setup: Setup, apis: set[Api], clients: list[ClientProfile]) -> list[str]:
    caps = [(api.label, cap, setup.loaded) for api, cap in TOOL_LIMITS.items() if api in apis]
    caps += [(one.title, one.max_tools, setup.listed) for one in clients if one.max_tools]
    return [f"{who} ({cap})" for who, cap, tools in caps if len(tools) > cap]
