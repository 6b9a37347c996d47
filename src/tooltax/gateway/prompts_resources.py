"""The servers' prompts and resources, listed as one server's and fetched from their own."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote

import mcp_types as types
from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate
from pydantic import BaseModel, ValidationError

from tooltax.catalog import KEY_SEPARATOR, Json
from tooltax.connect import RpcError
from tooltax.errors import did_you_mean
from tooltax.gateway.protocol_versions import RESOURCE_NOT_FOUND
from tooltax.runtime import ITEM_FIELDS, Caller, Pool
from tooltax.schema import list_at

_PROMPTS, _RESOURCES, _TEMPLATES = ITEM_FIELDS
_FORMS: dict[str, tuple[str, type[BaseModel]]] = {
    _PROMPTS: ("name", types.Prompt),
    _RESOURCES: ("uri", types.Resource),
    _TEMPLATES: ("uriTemplate", types.ResourceTemplate),
}
_SECONDS_FOR_A_START = 5.0
_SECONDS_FOR_A_LIST = 3.0
_MAX_LINKS = 10_000


class _Item(NamedTuple):
    server: str
    shown: str
    native: str
    definition: Json


class PromptsAndResources:
    """Serves those of every server that the policy allows.

    A prompt is named like a tool. A resource keeps its URI, since results and pages link to it;
    only where two servers list the same one does the later get a prefix.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._links: dict[str, str] = {}

    @property
    def may_have_resources(self) -> bool:
        """Whether some server has declared resources, or has not been listed yet."""
        known = map(self._pool.item_lists, self._pool.allowed)
        return any(lists is None or _RESOURCES in lists for lists in known)

    def note_links(self, server: str, parts: Iterable[Any]) -> None:
        """Remember which server linked to each resource, since it may not list them."""
        for part in parts:
            match part:
                case {"type": "resource_link", "uri": str(uri)} | {"resource": {"uri": str(uri)}}:
                    self._links[uri] = server
                    if len(self._links) > _MAX_LINKS:
                        del self._links[next(iter(self._links))]

    async def list(self, method: str) -> Json:
        await self._wait_for_lists(again=True)
        field = _FORMS[method][0]
        return {
            ITEM_FIELDS[method]: [
                item.definition | {field: item.shown} for item in self._items(method)
            ]
        }

    async def get_prompt(self, params: Json, caller: Caller) -> Json:
        prompt = await self._prompt(params["name"])
        native = {"name": prompt.native, "arguments": params.get("arguments") or {}}
        result = await self._pool.request(prompt.server, "prompts/get", native, caller)
        messages = list_at(result, "messages")
        parts = (message.get("content") for message in messages if isinstance(message, dict))
        self.note_links(prompt.server, parts)
        return result

    async def read(self, params: Json, caller: Caller) -> Json:
        server, uri = await self._resource(params["uri"])
        result = await self._pool.request(server, "resources/read", {"uri": uri}, caller)
        if uri != params["uri"]:  # The contents are named as the client knows them.
            for part in list_at(result, "contents"):
                if isinstance(part, dict) and isinstance(part.get("uri"), str):
                    part["uri"] = _prefix(server) + part["uri"]
        return result

    async def subscribe(self, uri: str, caller: Caller) -> None:
        server, native = await self._resource(uri)
        await self._pool.subscribe(server, native, caller)

    async def complete(self, params: Json, caller: Caller) -> Json:
        reference = params["ref"]
        if reference["type"] == "ref/prompt":
            prompt = await self._prompt(reference["name"])
            server, reference = prompt.server, reference | {"name": prompt.native}
        else:
            server, uri = await self._resource(reference["uri"])
            reference = reference | {"uri": uri}
        native = {key: params[key] for key in ("argument", "context") if key in params}
        try:
            return await self._pool.request(
                server, "completion/complete", native | {"ref": reference}, caller
            )
        except RpcError as error:
            if error.code != types.METHOD_NOT_FOUND:
                raise
            return {"completion": {"values": []}}

    def shown_uri(self, server: str, uri: str) -> str:
        """Add the server's prefix to a URI that would otherwise lead to another server."""
        return uri if self._owner(uri) in (None, server) else _prefix(server) + uri

    async def _wait_for_lists(self, *, again: bool = False) -> None:
        """Wait briefly for the live lists. One that comes later is announced as a change."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._pool.discover(wait=True), _SECONDS_FOR_A_START)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._pool.wait_for_item_lists(again=again), _SECONDS_FOR_A_LIST)

    async def _prompt(self, name: str) -> _Item:
        for _ in range(2):
            prompts = {item.shown: item for item in self._items(_PROMPTS)}
            if name in prompts:
                return prompts[name]
            await self._wait_for_lists()
        message = f"No prompt is named {name[:200]!r}.{did_you_mean(name, prompts)}"
        raise RpcError(types.INVALID_PARAMS, message)

    async def _resource(self, uri: str) -> tuple[str, str]:
        for server in self._pool.allowed:
            if uri.startswith(prefix := _prefix(server)):
                return server, uri.removeprefix(prefix)
        if not (owner := self._owner(uri)):
            await self._wait_for_lists()
            owner = self._owner(uri) or self._likely_owner(uri)
        if not owner:
            raise RpcError(RESOURCE_NOT_FOUND, "No server has this resource.", {"uri": uri})
        return owner, uri

    def _owner(self, uri: str) -> str | None:
        for server, resource in self._definitions(_RESOURCES):
            if resource.get("uri") == uri:
                return server
        if uri in self._links:
            return self._links[uri]
        for server in self._pool.allowed:
            for tool in self._pool.catalog.server(server).tools:
                match tool.meta:
                    case {"ui": {"resourceUri": page}} | {"ui/resourceUri": page} if page == uri:
                        return server
        ranked = [
            ((item.native == uri, _fits(item.native, uri), len(stem)), item.server)
            for item in self._items(_TEMPLATES)
            if uri.startswith(stem := item.native.partition("{")[0])
        ]
        return max(ranked, key=lambda pair: pair[0])[1] if ranked else None

    def _likely_owner(self, uri: str) -> str | None:
        """Guess the server of an unknown URI. Only one is asked, since a URI can be private."""
        scheme = uri.partition(":")[0] + ":"
        alike = {item.server for item in self._items(_RESOURCES) if item.native.startswith(scheme)}
        able = {
            name for name in self._pool.allowed if _RESOURCES in (self._pool.item_lists(name) or ())
        }
        candidates = alike or able
        return candidates.pop() if len(candidates) == 1 else None

    def _definitions(self, method: str) -> Iterator[tuple[str, Json]]:
        for server in self._pool.allowed:
            for definition in (self._pool.item_lists(server) or {}).get(method, ()):
                yield server, definition

    def _items(self, method: str) -> Iterator[_Item]:
        field, form = _FORMS[method]
        several = len(self._pool.catalog.servers) > 1
        owners: dict[str, str] = {}
        for server, definition in self._definitions(method):
            try:
                form.model_validate(definition, by_name=False)
            except ValidationError:
                continue  # It would make a client refuse the whole list.
            shown = native = definition[field]
            if method == _PROMPTS:
                shown = f"{server}{KEY_SEPARATOR}{native}" if several else native
            elif owners.setdefault(native, server) != server:
                shown = _prefix(server) + native
            yield _Item(server, shown, native, definition)


def _fits(template: str, uri: str) -> bool:
    try:
        return UriTemplate.parse(template).match(uri) is not None
    except InvalidUriTemplate:
        return False


def _prefix(server: str) -> str:
    return f"tooltax://servers/{quote(server, safe='')}/"
