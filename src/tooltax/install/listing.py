"""The tools of a client's servers, as the gateway's pool lists them."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import replace

from tooltax.catalog import Catalog, ServerSpec, ToolFilter
from tooltax.clients import ConfiguredServer, RuleFilter
from tooltax.runtime import CatalogCache, Pool


def listed(servers: Collection[ConfiguredServer], timeout: float) -> Catalog:
    """Starts each server once, which fills the gateway's cache."""

    async def start() -> Catalog:
        pool = Pool([server.member for server in servers], timeout=timeout)
        try:
            await pool.start_all()
            # One that has failed would otherwise pass by its cached list.
            errors = {
                name: error for name in pool.live if (error := pool.catalog.server(name).error)
            }
            return Catalog(
                tuple(
                    replace(each, tools=(), status="failed", error=errors[each.name])
                    if each.name in errors
                    else each
                    for each in pool.catalog.servers
                )
            )
        finally:
            await pool.close()

    return asyncio.run(start())


def with_hidden_tools(servers: Collection[ConfiguredServer], timeout: float) -> Catalog:
    """Also the tools that the client's settings switch off, which takes their servers twice."""
    ruled = [
        replace(each, member=replace(spec, tool_filter=ToolFilter(own.include, own.exclude)))
        for each in servers
        if isinstance(spec := each.member, ServerSpec)
        if isinstance(own := spec.tool_filter, RuleFilter)
    ]
    whole = {each.name: each for each in listed(ruled, timeout).servers}
    as_served = listed(servers, timeout).servers
    return Catalog(
        tuple(whole.get(one.name, one) if one.status == "ok" else one for one in as_served)
    )


def as_last_listed(catalog: Catalog, down: Collection[ConfiguredServer]) -> Catalog:
    """With the tools that these servers last listed, where the cache still has them."""
    cache = CatalogCache()
    listings = (cache.listing(one.member) for one in down if isinstance(one.member, ServerSpec))
    last = {listing.server.name: listing.server for listing in listings if listing}
    return Catalog(tuple(last.get(each.name, each) for each in catalog.servers))


def admitted(catalog: Catalog, servers: Mapping[str, ConfiguredServer]) -> Catalog:
    """Without the tools that the client has switched off."""

    def admits(server: str, tool: str) -> bool:
        spec = servers[server].member
        return isinstance(spec, ServerSpec) and spec.tool_filter.admits(tool)

    return Catalog(
        tuple(
            replace(each, tools=tuple(one for one in each.tools if admits(each.name, one.name)))
            for each in catalog.servers
        )
    )
