"""There are more tools than a provider or a client takes in one request."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext, ServerGroup
from tooltax.audit.findings import Finding
from tooltax.audit.targets import named_apis
from tooltax.audit.wording import few_names
from tooltax.clients import CLIENTS, ClientProfile
from tooltax.providers import TOOL_LIMITS, Api, Provider

_FIX = "Switch tools off, or put them behind a search: `tooltax serve` shows three."


def check(context: RuleContext) -> Iterator[Finding]:
    for group in context.groups:
        binding = _passed(
            group, _apis_in_use(context, group), [client.profile for client in group.clients]
        )
        # A cap that binds only others is no error, though a server's author will want to know.
        unasked = not (context.targets or group.clients)
        foreign = _passed(group, set(Api), list(CLIENTS.values())) if unasked else []
        if caps := binding or foreign:
            yield context.finding(
                "error" if binding else "note",
                group.name,
                f"{len(group.listed):,} tools{group.in_client} are over the cap "
                f"of {few_names(caps, 4)}.",
                _FIX,
            )


def _apis_in_use(context: RuleContext, group: ServerGroup) -> set[Api]:
    apis = set(named_apis(context.targets))
    apis.update(Api(client.profile.api) for client in group.clients if client.profile.api)
    counter = context.meter.counter
    # A server that only imitates OpenAI's API need not have its cap.
    return apis or ({counter.api} if counter.profile.provider is not Provider.OTHER else set())


def _passed(group: ServerGroup, apis: set[Api], clients: list[ClientProfile]) -> list[str]:
    caps = [(api.label, cap, group.loaded) for api, cap in TOOL_LIMITS.items() if api in apis]
    caps += [
        (client.title, client.max_tools, group.listed) for client in clients if client.max_tools
    ]
    return [f"{who} ({cap})" for who, cap, tools in caps if len(tools) > cap]
