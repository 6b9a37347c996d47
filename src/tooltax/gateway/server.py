"""The toolbox as an MCP server. Requests are answered in middleware, as raw JSON.

The SDK's typed handlers would drop unknown fields, and cost more than the rest of a call.
"""

import asyncio
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

import mcp_types as types
from mcp.server.context import CallNext, HandlerResult
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import event_from_wire
from mcp_types.methods import validate_client_request
from opentelemetry.trace import ProxyTracerProvider, get_tracer_provider

from tooltax.catalog import Json
from tooltax.connect import LOG_LEVELS, RpcError
from tooltax.gateway.callers import SESSIONLESS, ClientCaller, Peer, Work, relayed_capabilities
from tooltax.gateway.eras import Context, error_for_client, for_client, is_modern
from tooltax.gateway.exchanges import Exchanges
from tooltax.gateway.news import News
from tooltax.gateway.offers import Offers
from tooltax.gateway.upkeep import Upkeep
from tooltax.runtime import OFFERS, Caller, CallEvent, Event, NoResult, Pool, Toolbox
from tooltax.schema import listed

# Callers over HTTP share each server, so none of them may set its roots for all the others.
_SHARED_CAPABILITIES: Json = {"elicitation": {"form": {}, "url": {}}, "sampling": {}}
_APPS = "io.modelcontextprotocol/ui"
_SECONDS_FOR_THE_FIRST_LIST = 1.0
_SECONDS_TO_SEND_IT = 0.05
_SECONDS_FOR_INSTRUCTIONS = 1.5  # Some clients allow only three seconds for the handshake.


class Gateway(Server[Any]):
    """`shared` is for HTTP, where there are many clients and not one."""

    def __init__(self, toolbox: Toolbox, pool: Pool, *, shared: bool) -> None:
        self.news = News()
        super().__init__(
            "tooltax",
            version=version("tooltax"),
            get_tool_input_schema=self._input_schema,
            on_subscriptions_listen=self._listen,
        )
        self.upkeep = Upkeep(toolbox, pool, self.news)
        self.exchanges = Exchanges()
        self._toolbox = toolbox
        self.pool = pool
        self._shared = shared
        self._offers = Offers(pool)
        self._sessions: dict[Hashable, Peer] = {}
        self._met = shared
        self._about = self.server_info_stamp
        if shared:
            pool.client = Caller(capabilities=_SHARED_CAPABILITIES)
        pool.listeners.append(self._server_news)
        toolbox.listeners.append(self._note_links)
        # The SDK's tracing stays around each request, but not around a whole session.
        # With no provider, its spans cost time and go nowhere.
        tracing = [] if isinstance(get_tracer_provider(), ProxyTracerProvider) else self.middleware
        self.middleware = [self._attend, *tracing, self._answer]

    def get_capabilities(self, *_: Any, **__: Any) -> types.ServerCapabilities:
        """Some clients add tools of their own for resources, so none are declared in vain."""
        static = self._toolbox.surface.policy.mode == "static"
        declared: Json = {"tools": {"listChanged": static}, "logging": {}}
        if self._offers.may_exist("prompts"):
            declared |= {"prompts": {"listChanged": True}, "completions": {}}
        if self._offers.may_exist("resources"):
            declared |= {"resources": {"listChanged": True, "subscribe": True}, "completions": {}}
        return types.ServerCapabilities.model_validate(declared)

    async def _attend(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Keeps a legacy session's state from its handshake until it ends."""
        if ctx.method != "notifications/initialized" or is_modern(ctx):
            return await call_next(ctx)
        await call_next(ctx)
        peer = self._peer(ctx)
        if peer.conversation != SESSIONLESS and peer.conversation not in self._sessions:
            self._sessions[peer.conversation] = peer
            if not self._shared:
                self._meet(ClientCaller(ctx, peer))
            try:
                await self.news.push_to(ctx, peer)
            finally:
                del self._sessions[peer.conversation]
        return None

    async def _answer(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        if ctx.method in ("initialize", "server/discover"):
            return await self._greet(ctx, call_next)
        if ctx.method == "notifications/roots/list_changed" and not self._shared:
            self.pool.notify(ctx.method)
        if ctx.request_id is None or not (work := self._work(ctx)):
            return await call_next(ctx)
        peer = self._peer(ctx)
        if not self._met:
            self._meet(Caller(capabilities=peer.capabilities))
        try:
            if is_modern(ctx):
                result = await self.exchanges.run(ctx, peer, work)
            else:
                result = await ClientCaller(ctx, peer).do(work)
        except RpcError as error:
            raise error_for_client(error, ctx) from None
        except NoResult as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        return for_client(result, ctx, self._about)

    async def _greet(self, context: Context, call_next: CallNext) -> HandlerResult:
        if not self._met:
            params = context.params or {}
            declared = params.get("capabilities")
            legacy = relayed_capabilities(declared) if isinstance(declared, dict) else {}
            modern = self._peer(context).capabilities
            self._meet(Caller(capabilities=modern if is_modern(context) else legacy))
        result = await call_next(context)
        assert isinstance(result, dict)
        if self._toolbox.surface.policy.mode == "static":  # Its instructions are the servers' own.
            with suppress(TimeoutError):
                await asyncio.wait_for(self.pool.discover(), _SECONDS_FOR_INSTRUCTIONS)
        instructions = self._toolbox.surface.instructions
        return result | {"instructions": instructions} if instructions else result

    def _meet(self, client: Caller) -> None:
        """Servers start only now, since they are told what the client can do."""
        extensions = client.capabilities.get("extensions")
        if not self._met and isinstance(extensions, dict) and _APPS in extensions:
            self._toolbox.set_policy(replace(self._toolbox.surface.policy, apps=True))
        self._met = True
        self.pool.client = client
        self.upkeep.begin(_SECONDS_FOR_THE_FIRST_LIST)

    def _work(self, context: Context) -> Work | None:
        """None for what the SDK answers by itself."""
        method, params = context.method, dict(context.params or {})
        if method == "tools/call":
            name, arguments = params.get("name"), params.get("arguments")
            if not isinstance(name, str) or not isinstance(arguments, dict | None):
                raise MCPError(types.INVALID_PARAMS, "A call takes a name and an arguments object.")
            return partial(self._toolbox.call, name, arguments)
        try:
            validate_client_request(method, context.protocol_version, context.params)
        except KeyError:
            return None
        if method in ("tools/list", *OFFERS):
            if params.get("cursor"):
                raise MCPError(types.INVALID_PARAMS, "Invalid cursor: the list has only one page.")
            return lambda _: self._offers.list(method) if method in OFFERS else self._list_tools()
        if method in ("resources/subscribe", "resources/unsubscribe", "logging/setLevel"):
            return partial(self._set_up_session, context)
        relays = {
            "prompts/get": self._offers.get_prompt,
            "resources/read": self._offers.read,
            "completion/complete": self._offers.complete,
        }
        return partial(relays[method], params) if method in relays else None

    async def _list_tools(self) -> Json:
        tools = await self._toolbox.tools()
        if self.upkeep.known_tools is None or not self._shared:
            self.upkeep.known_tools = tools
        self.upkeep.begin(_SECONDS_TO_SEND_IT)
        return {"tools": tools}

    async def _set_up_session(self, context: Context, caller: Caller) -> Json:
        peer, params = self._peer(context), context.params or {}
        if context.method == "logging/setLevel":
            peer.log_level = params["level"]
        elif context.method == "resources/subscribe":
            await self._offers.subscribe(params["uri"], caller)
            peer.subscriptions.add(params["uri"])
        else:
            peer.subscriptions.discard(params["uri"])
        return {}

    async def _listen(
        self, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        for uri in params.notifications.resource_subscriptions or ():
            with suppress(RpcError, NoResult):
                await self._offers.subscribe(uri, Caller())
        return await self.news.listen(context, params)

    def _peer(self, context: Context) -> Peer:
        if is_modern(context):
            meta = (context.params or {}).get("_meta", {})
            declared = meta.get(types.CLIENT_CAPABILITIES_META_KEY)
            capabilities = relayed_capabilities(declared if isinstance(declared, dict) else {})
            conversation = SESSIONLESS if self._shared else None
            if (level := meta.get(types.LOG_LEVEL_META_KEY)) not in (None, *LOG_LEVELS):
                raise MCPError(types.INVALID_PARAMS, f"Log levels are {', '.join(LOG_LEVELS)}.")
            return Peer(conversation, capabilities, level)
        session = (
            context.request.headers.get("mcp-session-id", SESSIONLESS) if context.request else None
        )
        if session in self._sessions:
            return self._sessions[session]
        known = context.session.client_capabilities
        declared = known.model_dump(by_alias=True, exclude_none=True) if known else {}
        return Peer(session, relayed_capabilities(declared))

    def _input_schema(self, name: str) -> Json | None:
        """For the SDK's check of the headers that repeat arguments."""
        tool = self._toolbox.surface.shown.get(name)
        return tool.input_schema if tool else None

    def _server_news(self, server: str, method: str, params: Json) -> None:
        if isinstance(uri := params.get("uri"), str):
            params = {"uri": self._offers.shown_uri(server, uri)}
        if event := event_from_wire(method, params):
            self.news.tell(event)

    def _note_links(self, event: Event) -> None:
        if not (isinstance(event, CallEvent) and event.outcome == "ok" and event.result):
            return
        if event.key and (tool := self.pool.catalog.get(event.key)):
            self._offers.note_links(tool.server, listed(event.result, "content"))
