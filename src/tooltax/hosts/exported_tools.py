"""The tools of a first request, with no host running."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tooltax._util.text import plural
from tooltax.catalog import Catalog, Json
from tooltax.hosts.initial_tools import InitialTools
from tooltax.hosts.provider_tools import ProviderTools
from tooltax.hosts.ways import choose_settings
from tooltax.policy import Policy
from tooltax.providers import Api
from tooltax.runtime import Backend, Toolbox
from tooltax.surface import Surface, Target


@dataclass(frozen=True)
class Export:
    tools: list[Json]
    notices: list[str]


def export(catalog: Catalog, policy: Policy, api: str | None, model: str | None) -> Export:
    """Return the `tools` that a host would send, or for the API "mcp" the gateway's list."""
    if api == "mcp":
        surface = Surface(catalog, policy)
        return Export(surface.tools, [*surface.notices, "Next: `tooltax serve` lists these."])
    model = model or (Api.named(api).spec.default_model if api else None)
    settings = choose_settings(policy, model, api)
    target = replace(settings.target, write_option=Target.write_option)
    toolbox = Toolbox(Backend(catalog), policy, target)
    tools = ProviderTools(toolbox)
    initial = InitialTools.of(tools, settings)
    shown = plural(len(initial.visible), "definition")
    reach = plural(len(toolbox.surface.reachable), "tool")
    notices = [
        *toolbox.surface.notices,
        *_cautions(initial, tools),
        f"{settings.profile.id} sees {shown} at first, and can reach {reach}.",
        f"Next: {initial.settings.strategy.next_step}.",
    ]
    return Export(initial.tools, notices)


def _cautions(initial: InitialTools, tools: ProviderTools) -> Iterator[str]:
    """Say what a host in another language has to see to itself."""
    for name in initial.keys:
        tool = tools.by_name[name]
        if name not in (tool.name, tool.key):
            yield f"Renamed: the tool {name} is {tool.key!r}."
        for new, old in tools.presented(tool).native_keys.items():
            yield f"Renamed: the parameter {new} of {name} is {old!r}."
    count, limit = len(initial.tools), initial.settings.api.spec.tool_limit
    if not count:
        yield "No tool is allowed. Leave `tools` out of the request: an empty list may be refused."
    elif limit and count > limit:
        yield f"These are {count:,} tools. OpenAI's own endpoint would refuse more than {limit}."
    yield from initial.settings.new_dialect().check_model()
