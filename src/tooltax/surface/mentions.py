"""Descriptions that name other tools, brought into line with a recut."""

import re
from collections.abc import Mapping
from dataclasses import replace

from tooltax._util.text import name_words
from tooltax.catalog import Json, Tool
from tooltax.schema import rewrite
from tooltax.surface.offers import Offer

_WORD = re.compile(r"[\w-]+")


def with_new_names(offers: dict[str, Offer]) -> dict[str, Offer]:
    """One server's offers, speaking of each other as the model knows them."""
    names = _new_names(offers)
    return {name: _mentioning(offer, names) for name, offer in offers.items()} if names else offers


def _new_names(offers: Mapping[str, Offer]) -> dict[str, str]:
    """How to speak of each native tool that has another name now. Plain words are left alone."""
    homes: dict[str, list[str]] = {}
    for name, offer in offers.items():
        for route in offer.routes:
            old = route.target.native.name
            if (old != name or route.action) and offer.allowed and len(name_words(old)) > 1:
                homes.setdefault(old, []).append(
                    f"{name}(action={route.action})" if route.action else name
                )
    # A tool that was split has no one successor, and its native name still works.
    return {old: new[0] for old, new in homes.items() if len(new) == 1}


def _mentioning(offer: Offer, new_names: Mapping[str, str]) -> Offer:
    # A word that is one of the tool's own actions or parameters means that.
    own = {word for route in offer.routes for word in (route.action, *route.takes)}
    names = {old: new for old, new in new_names.items() if old not in own}

    def change(node: Json) -> Json:
        if isinstance(text := node.get("description"), str):
            node["description"] = _WORD.sub(lambda word: names.get(word[0], word[0]), text)
        return node

    definition = change(
        offer.tool.definition | {"inputSchema": rewrite(offer.tool.input_schema, change)}
    )
    return replace(offer, tool=Tool(offer.tool.server, definition))
