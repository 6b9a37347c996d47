"""Requests against the SDKs' own types, which the SDKs do not check at run time."""

from collections.abc import Iterable
from functools import cache
from types import UnionType
from typing import Literal, Required, Union, get_args, get_origin

import pytest
from anthropic.types import MessageCreateParams
from anthropic.types.beta import MessageCreateParams as BetaMessageCreateParams
from openai.types.chat import CompletionCreateParams
from openai.types.responses import ResponseCreateParams
from typing_extensions import get_type_hints, is_typeddict

from tests.hosts.support import EVERY_TYPE, QUESTIONS, SETUPS, echoes
from tests.servers.provider import Call, Search, script
from tests.support import definition
from tooltax.hosts import Host

TYPES = {
    "anthropic": MessageCreateParams,
    "openai-responses": ResponseCreateParams,
    "openai-chat": CompletionCreateParams,
}


@cache
def fields_of(typed_dict):
    hints = get_type_hints(typed_dict, include_extras=True)
    needed = {name for name, hint in hints.items() if get_origin(hint) is Required}
    return get_type_hints(typed_dict), needed


def fits(value, hint):
    origin, inner = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(fits(value, option) for option in inner)
    if origin is Literal:
        return value in inner
    if is_typeddict(hint):
        if not isinstance(value, dict):
            return False
        fields, needed = fields_of(hint)
        return needed <= value.keys() and all(
            name in fields and fits(each, fields[name]) for name, each in value.items()
        )
    if origin is dict:
        return isinstance(value, dict)
    if origin and issubclass(origin, Iterable):
        return isinstance(value, list) and all(fits(item, inner[0]) for item in value)
    return isinstance(value, hint)


@pytest.mark.parametrize("setup", SETUPS)
def test_every_form_is_one_that_the_sdk_declares(provider, clients, setup):
    show = definition("show"), lambda: {"content": EVERY_TYPE}
    search = [] if "static" in setup else [Search("recipe", finds=("find_recipe",))]
    provider.model = script([*search, Call("show"), Call("unknown")], "Done.")
    with Host(*echoes(), show, eager=["show"], **SETUPS[setup]) as host:
        chat = host.conversation()
        clients.run(host, chat, QUESTIONS["get_weather"], stream=True, system="Be brief.")
        clients.run(host, chat, "Thanks", only=["show"], system="Be brief.")

    request = provider.requests[-1]
    hint = BetaMessageCreateParams if "anthropic-beta" in request.headers else TYPES[host.api]
    assert fits(request.body, hint)
    assert not fits(request.body | {"tools": [request.tools[-1] | {"extra": 1}]}, hint)
