"""Works out the tools that a client sees of the servers that `tooltax wrap` stands in for."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tooltax.catalog import Catalog, Server, ServerSpec, Tool
from tooltax.clients import ClientSetup, ConfiguredServer, Wrapper
from tooltax.policy import Policy
from tooltax.results import Display, parse_setting
from tooltax.wrap import read_policy, shown_tools


def wrapped_names(setup: ClientSetup) -> list[str]:
    return [name for name, server in (setup.servers or {}).items() if server.wrapper]


def through_wrap(setup: ClientSetup, catalog: Catalog) -> Catalog:
    """Returns the catalog with each wrapped server's tools as the client gets them."""
    servers, display = setup.servers or {}, setup.profile.display
    return Catalog(
        tuple(
            _as_shown(listing, servers[listing.name], display)
            if listing.name in servers and listing.tools
            else listing
            for listing in catalog.servers
        )
    )


def _as_shown(listing: Server, server: ConfiguredServer, display: Display) -> Server:
    wrapper, spec = server.wrapper, server.member
    if not (wrapper and isinstance(spec, ServerSpec)):
        return listing
    name = wrapper.option("--name") or listing.name
    shown = shown_tools(
        name, [tool.definition for tool in listing.tools], _policy(wrapper), display
    )
    admitted = (tool for tool in shown if spec.tool_filter.admits(tool["name"]))
    return replace(listing, tools=tuple(Tool(listing.name, tool) for tool in admitted))


def _policy(wrapper: Wrapper) -> Policy:
    file, results = wrapper.option("--policy"), wrapper.option("--results")
    flags: dict[str, Any] = {name: wrapper.option(f"--{name}") for name in ("access", "mode")}
    policy = read_policy(Path(file) if file else None, wrapper.values("--set"))
    policy = policy.with_flags(**flags, results=parse_setting(results) if results else None)
    return replace(policy, eager=(*policy.eager, *wrapper.values("--whole")))
