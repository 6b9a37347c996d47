"""What a server offers beside its tools: prompts, resources and resource templates."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from tooltax.catalog import Json
from tooltax.connect import ConnectError

if TYPE_CHECKING:
    from tooltax.connect import Connection

OFFERS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
"""The method that gives each list, and the field of its result that holds it."""

OfferLists = dict[str, list[Json]]


def declared_offers(connection: "Connection", known: OfferLists) -> OfferLists:
    """The lists that the server says it has, with what is known of each."""
    declared = (method for method in OFFERS if _kind(method) in connection.capabilities)
    return {method: known.get(method, []) for method in declared}


async def list_offers(connection: "Connection", known: OfferLists, timeout: float) -> OfferLists:
    """A list that cannot be had stays as it is known."""
    offers = declared_offers(connection, known)
    for method in offers:
        with suppress(ConnectError, TimeoutError):
            async with asyncio.timeout(timeout):
                items = await connection.list_all(method, OFFERS[method])
            offers[method] = [connection.redactor.scrub(one) for one in items if type(one) is dict]
    return offers


def change_notices(old: OfferLists, new: OfferLists) -> set[str]:
    changed = (method for method in OFFERS if old.get(method, []) != new.get(method, []))
    return {f"notifications/{_kind(method)}/list_changed" for method in changed}


async def watch_resource(connection: "Connection", uri: str) -> None:
    """With a modern server, this lasts as long as the subscription."""
    with suppress(ConnectError):
        if connection.modern:
            await connection.listen({"resourceSubscriptions": [uri]})
        else:
            await connection.request("resources/subscribe", {"uri": uri})


def _kind(method: str) -> str:
    return method.partition("/")[0]
