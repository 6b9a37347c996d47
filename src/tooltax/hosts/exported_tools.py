"""The tools of a first request, with no host running."""

from collections.abc import Iterator
from dataclasses import dataclass

from tooltax._util.text import plural
from tooltax.catalog import Catalog, Json
from tooltax.hosts.prefix import Prefix
from tooltax.hosts.settings import choose
from tooltax.hosts.shelf import Shelf
from tooltax.policy import Policy
from tooltax.providers import TOOL_LIMITS, Api
from tooltax.runtime import Backend, Toolbox
from tooltax.surface import Surface, Target

# With no model named, a current one. Chat Completions is held to OpenAI's limits.
_USUAL_MODEL: dict[str | None, str] = {Api.OPENAI_RESPONSES: "gpt-5.6", Api.OPENAI_CHAT: "gpt-5.6"}
_NEXT = {
    "deferred": "answer a search with the tools that `tooltax search` finds",
    "meta": "pass the model's calls on to `tooltax serve`, which takes these names",
    "growing": "add the tools that `tooltax search` finds for a search",
    "static": "pass the model's calls on to `tooltax serve --mode static`",
}


@dataclass(frozen=True)
class Export:
    tools: list[Json]
    notices: list[str]


def export(catalog: Catalog, policy: Policy, api: str | None, model: str | None) -> Export:
    """For the API "mcp", what the gateway's `tools/list` gives."""
    if api == "mcp":
        surface = Surface(catalog, policy)
        return Export(surface.tools, [*surface.notices, "Next: `tooltax serve` lists these."])
    settings = choose(policy, model or _USUAL_MODEL.get(api), api)
    toolbox = Toolbox(Backend(catalog), policy, Target(settings.api))
    shelf = Shelf(toolbox)
    prefix = Prefix.of(shelf, settings)
    way, reach = prefix.settings.way, plural(len(toolbox.surface.reachable), "tool")
    shown = plural(len(prefix.visible), "definition")
    summary = f"{settings.profile.id} sees {shown} at first, and can reach {reach}."
    notices = [*toolbox.surface.notices, *_cautions(prefix, shelf), summary]
    return Export(prefix.tools, [*notices, f"Next: {_NEXT[way]}."])


def _cautions(prefix: Prefix, shelf: Shelf) -> Iterator[str]:
    """What a host in another language has to see to itself."""
    for name in prefix.keys:
        tool = shelf.tools[name]
        if name not in (tool.name, tool.key):
            yield f"Renamed: the tool {name} is {tool.key!r}."
        for new, old in shelf.native_parameters(tool).items():
            yield f"Renamed: the parameter {new} of {name} is {old!r}."
    count, limit = len(prefix.tools), TOOL_LIMITS[Api.OPENAI_CHAT]
    if not count:
        yield "No tool is allowed. Leave `tools` out of the request: an empty list may be refused."
    elif prefix.settings.api == Api.OPENAI_CHAT and count > limit:
        yield f"These are {count:,} tools. OpenAI's own endpoint would refuse more than {limit}."
