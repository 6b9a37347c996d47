"""Starts a client's servers, and lists their tools."""

import asyncio
import logging
from collections.abc import Collection
from dataclasses import replace

from tooltax.catalog import Catalog, Server
from tooltax.clients import ConfiguredServer
from tooltax.runtime import Pool


def list_tools(servers: Collection[ConfiguredServer], timeout: float) -> Catalog:
    """Start each server once. The pool caches the lists, and `status` reads them from there."""

    def as_seen_now(server: Server, pool: Pool) -> Server:
        # One that has failed would otherwise pass by its cached list.
        has_failed = server.error and server.name in pool.live
        return replace(server, tools=(), status="failed") if has_failed else server

    async def start() -> Catalog:
        pool = Pool([server.member for server in servers], timeout=timeout)
        try:
            await pool.start_all()
            return Catalog(tuple(as_seen_now(server, pool) for server in pool.catalog.servers))
        finally:
            await pool.close()

    # The callers report each server's error themselves.
    logging.getLogger("tooltax").addHandler(logging.NullHandler())
    return asyncio.run(start()) if servers else Catalog(())
