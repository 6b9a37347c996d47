"""Works out the tools that a client sees of the servers that `tooltax wrap` stands in for."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tooltax.catalog import Catalog, ServerSpec, Tool
from tooltax.clients import ClientSetup, Wrapper
from tooltax.policy import Policy
from tooltax.results import parse_setting
from tooltax.wrap import read_policy, shown_tools


def wrapped_names(setup: ClientSetup) -> list[str]:
    return [name for name, server in (setup.servers or {}).items() if server.wrapper]


def wrapped_catalog(setup: ClientSetup, catalog: Catalog, policy: Policy | None = None) -> Catalog:
    """Returns the catalog with each wrapped server's tools as the client gets them.

    With `policy`, every server counts as wrapped under it.
    """
    servers, listings = setup.servers or {}, []
    for listing in catalog.servers:
        server = servers.get(listing.name)
        wrapper = server.wrapper if server else None
        own = policy or (wrapper and _policy(wrapper))
        if not (own and listing.tools):
            listings.append(listing)
            continue
        name = (wrapper and wrapper.option("--name")) or listing.name
        definitions = [tool.definition for tool in listing.tools]
        shown = shown_tools(name, definitions, own, setup.profile.display)
        if server and isinstance(spec := server.member, ServerSpec):
            shown = [tool for tool in shown if spec.tool_filter.admits(tool["name"])]
        listings.append(replace(listing, tools=tuple(Tool(listing.name, tool) for tool in shown)))
    return Catalog(tuple(listings))


def _policy(wrapper: Wrapper) -> Policy:
    file, results = wrapper.option("--policy"), wrapper.option("--results")
    flags: dict[str, Any] = {name: wrapper.option(f"--{name}") for name in ("access", "mode")}
    policy = read_policy(Path(file) if file else None, wrapper.values("--set"))
    policy = policy.with_flags(**flags, results=parse_setting(results) if results else None)
    return replace(policy, eager=(*policy.eager, *wrapper.values("--whole")))
