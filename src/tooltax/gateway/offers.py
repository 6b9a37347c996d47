"""The servers' prompts and resources, listed from the cache and fetched from their servers."""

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
from tooltax.gateway.eras import RESOURCE_NOT_FOUND
from tooltax.runtime import OFFERS, Caller, Pool, Upstream
from tooltax.schema import listed

_PROMPTS, _RESOURCES, _TEMPLATES = OFFERS
_FORMS: dict[str, tuple[str, type[BaseModel]]] = {
    _PROMPTS: ("name", types.Prompt),
    _RESOURCES: ("uri", types.Resource),
    _TEMPLATES: ("uriTemplate", types.ResourceTemplate),
}
_SECONDS_FOR_A_LIST = 3.0
_MOST_LINKS = 10_000


class _Item(NamedTuple):
    upstream: Upstream
    shown: str
    native: str
    definition: Json


class Offers:
    """A prompt is named like a tool. A resource keeps its URI, since results and pages link to it;
    only where two servers list the same one does the later get a prefix."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._upstreams = [pool.upstreams[name] for name in sorted(pool.upstreams)]
        self._links: dict[str, Upstream] = {}

    def may_exist(self, kind: str) -> bool:
        """Whether some server has "prompts" or "resources", or has not been listed yet."""
        return any(
            one.listing is None or f"{kind}/list" in one.listing.offers for one in self._upstreams
        )

    def note_links(self, server: str, parts: Iterable[Any]) -> None:
        """A tool or a prompt may link to a resource that its server does not list."""
        for part in parts:
            match part:
                case {"type": "resource_link", "uri": str(uri)} | {"resource": {"uri": str(uri)}}:
                    self._links[uri] = self._pool.upstreams[server]
                    if len(self._links) > _MOST_LINKS:
                        del self._links[next(iter(self._links))]

    async def list(self, method: str) -> Json:
        await self._learn(again=True)
        field = _FORMS[method][0]
        return {
            OFFERS[method]: [one.definition | {field: one.shown} for one in self._items(method)]
        }

    async def get_prompt(self, params: Json, caller: Caller) -> Json:
        prompt = await self._prompt(params["name"])
        native = {"name": prompt.native, "arguments": params.get("arguments") or {}}
        result = await prompt.upstream.request("prompts/get", native, caller)
        parts = (one.get("content") for one in listed(result, "messages") if isinstance(one, dict))
        self.note_links(prompt.upstream.spec.name, parts)
        return result

    async def read(self, params: Json, caller: Caller) -> Json:
        upstream, uri = await self._resource(params["uri"])
        result = await upstream.request("resources/read", {"uri": uri}, caller)
        if uri != params["uri"]:  # The contents are named as the client knows them.
            for part in listed(result, "contents"):
                if isinstance(part, dict) and isinstance(part.get("uri"), str):
                    part["uri"] = _prefix(upstream) + part["uri"]
        return result

    async def subscribe(self, uri: str, caller: Caller) -> None:
        upstream, native = await self._resource(uri)
        await upstream.subscribe(native, caller)

    async def complete(self, params: Json, caller: Caller) -> Json:
        reference = params["ref"]
        if reference["type"] == "ref/prompt":
            prompt = await self._prompt(reference["name"])
            upstream, reference = prompt.upstream, reference | {"name": prompt.native}
        else:
            upstream, uri = await self._resource(reference["uri"])
            reference = reference | {"uri": uri}
        native = {key: params[key] for key in ("argument", "context") if key in params}
        try:
            return await upstream.request(
                "completion/complete", native | {"ref": reference}, caller
            )
        except RpcError as error:
            if error.code != types.METHOD_NOT_FOUND:
                raise
            return {"completion": {"values": []}}

    def shown_uri(self, server: str, uri: str) -> str:
        """With the server's prefix, if the bare URI would lead to another server."""
        upstream = self._pool.upstreams[server]
        return uri if self._owner(uri) in (None, upstream) else _prefix(upstream) + uri

    async def _learn(self, *, again: bool = False) -> None:
        await self._pool.discover()
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_A_LIST):
                await asyncio.gather(*(one.offers_listed(again=again) for one in self._upstreams))

    async def _prompt(self, name: str) -> _Item:
        for _ in range(2):
            prompts = {one.shown: one for one in self._items(_PROMPTS)}
            if name in prompts:
                return prompts[name]
            await self._learn()
        message = f"No prompt is named {name[:200]!r}.{did_you_mean(name, prompts)}"
        raise RpcError(types.INVALID_PARAMS, message)

    async def _resource(self, uri: str) -> tuple[Upstream, str]:
        for upstream in self._upstreams:
            if uri.startswith(prefix := _prefix(upstream)):
                return upstream, uri.removeprefix(prefix)
        if not (owner := self._owner(uri)):
            await self._learn()
            owner = self._owner(uri) or self._likely_owner(uri)
        if not owner:
            raise RpcError(RESOURCE_NOT_FOUND, "No server has this resource.", {"uri": uri})
        return owner, uri

    def _owner(self, uri: str) -> Upstream | None:
        for upstream, resource in self._definitions(_RESOURCES):
            if resource.get("uri") == uri:
                return upstream
        if uri in self._links:
            return self._links[uri]
        for upstream in self._upstreams:
            for tool in upstream.server.tools:
                match tool.meta:
                    case {"ui": {"resourceUri": page}} | {"ui/resourceUri": page} if page == uri:
                        return upstream
        ranked = [
            ((one.native == uri, _fits(one.native, uri), len(stem)), one.upstream)
            for one in self._items(_TEMPLATES)
            if uri.startswith(stem := one.native.partition("{")[0])
        ]
        return max(ranked, key=lambda pair: pair[0])[1] if ranked else None

    def _likely_owner(self, uri: str) -> Upstream | None:
        """Only one server is ever asked: a URI is none of the others' business."""
        scheme = uri.partition(":")[0] + ":"
        alike = {one.upstream for one in self._items(_RESOURCES) if one.native.startswith(scheme)}
        able = {one for one in self._upstreams if one.listing and _RESOURCES in one.listing.offers}
        candidates = alike or able
        return candidates.pop() if len(candidates) == 1 else None

    def _definitions(self, method: str) -> Iterator[tuple[Upstream, Json]]:
        for upstream in self._upstreams:
            for definition in upstream.listing.offers.get(method, ()) if upstream.listing else ():
                yield upstream, definition

    def _items(self, method: str) -> Iterator[_Item]:
        field, form = _FORMS[method]
        several = len(self._pool.catalog.servers) > 1
        owners: dict[str, Upstream] = {}
        for upstream, definition in self._definitions(method):
            try:
                form.model_validate(definition, by_name=False)
            except ValidationError:
                continue  # It would make a client refuse the whole list.
            shown = native = definition[field]
            if method == _PROMPTS:
                shown = f"{upstream.spec.name}{KEY_SEPARATOR}{native}" if several else native
            elif owners.setdefault(native, upstream) is not upstream:
                shown = _prefix(upstream) + native
            yield _Item(upstream, shown, native, definition)


def _fits(template: str, uri: str) -> bool:
    try:
        return UriTemplate.parse(template).match(uri) is not None
    except InvalidUriTemplate:
        return False


def _prefix(upstream: Upstream) -> str:
    return f"tooltax://servers/{quote(upstream.spec.name, safe='')}/"
