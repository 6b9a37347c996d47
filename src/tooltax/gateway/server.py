"""The toolbox as an MCP server. Requests are answered in middleware, as raw JSON.

The SDK's typed handlers would drop unknown fields, and cost more than the rest of a call.
"""

import asyncio
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import event_from_wire
from mcp_types.methods import validate_client_request
from opentelemetry.trace import ProxyTracerProvider, get_tracer_provider

from tooltax._util.version import __version__
from tooltax.catalog import Json, ToolCall
from tooltax.clients import display_of
from tooltax.connect import LOG_LEVELS, CallNext, Context, HandlerResult, RpcError, set_middleware
from tooltax.gateway.background import Background, ChangeNotifier
from tooltax.gateway.pending_requests import PendingRequests
from tooltax.gateway.prompts_resources import PromptsAndResources
from tooltax.gateway.protocol_versions import (
    error_for_client,
    for_client,
    is_modern,
    meta_of,
    params_of,
)
from tooltax.gateway.session import (
    SESSIONLESS,
    ClientCaller,
    ClientSession,
    ConnectingCaller,
    Work,
    relayed_capabilities,
)
from tooltax.runtime import ITEM_FIELDS, Caller, Event, NoResult, Pool, Toolbox
from tooltax.schema import dict_at, list_at
from tooltax.surface import shows_pages

# Callers over HTTP share each server, so none of them may set its roots for all the others.
_SHARED_CAPABILITIES: Json = {"elicitation": {"form": {}, "url": {}}, "sampling": {}}
_SECONDS_FOR_THE_FIRST_LIST = 1.0
_SECONDS_TO_SEND_IT = 0.05
_SECONDS_FOR_A_HANDSHAKE = 1.5  # Some clients allow only three.


class Gateway(Server[Any]):
    """An MCP server over a toolbox and its pool. It is `shared` where it has many clients."""

    def __init__(self, toolbox: Toolbox, pool: Pool, *, shared: bool) -> None:
        self.notifier = ChangeNotifier()
        super().__init__(
            "tooltax",
            version=__version__,
            get_tool_input_schema=self._input_schema,
            on_subscriptions_listen=self._listen,
        )
        self.background = Background(toolbox, pool, self.notifier)
        self.pending_requests = PendingRequests()
        self._toolbox = toolbox
        self.pool = pool
        self._shared = shared
        self._prompts_resources = PromptsAndResources(pool)
        self._sessions: dict[Hashable, ClientSession] = {}
        self._knows_client = shared
        self._about = self.server_info_stamp
        if shared:
            pool.client = Caller(capabilities=_SHARED_CAPABILITIES)
        pool.listeners.append(self._on_server_notification)
        toolbox.listeners.append(self._note_links)
        # The SDK's tracing stays around each request, but not around a whole session.
        # With no provider, its spans cost time and go nowhere.
        tracing = not isinstance(get_tracer_provider(), ProxyTracerProvider)
        set_middleware(self, self._hold_session, self._answer, tracing=tracing)

    def get_capabilities(self, *_: Any, **__: Any) -> types.ServerCapabilities:
        """Declare resources only if they may exist, since some clients add tools for them."""
        changing = not self._toolbox.surface.mode.searches
        declared: Json = {"tools": {"listChanged": changing}, "logging": {}}
        if self.pool.allowed:
            declared |= {"prompts": {"listChanged": True}, "completions": {}}
        if self._prompts_resources.may_have_resources:
            declared["resources"] = {"listChanged": True, "subscribe": True}
        return types.ServerCapabilities.model_validate(declared)

    async def _hold_session(self, context: Context, call_next: CallNext) -> HandlerResult:
        """Keep a legacy session's state from its handshake until it ends."""
        if context.method != "notifications/initialized" or is_modern(context):
            return await call_next(context)
        await call_next(context)
        session = self._session_of(context)
        if session.conversation != SESSIONLESS and session.conversation not in self._sessions:
            self._sessions[session.conversation] = session
            if not self._shared:
                self._set_client(ClientCaller(context, session))
            try:
                await self.notifier.push_to(context, session)
            finally:
                del self._sessions[session.conversation]
        return None

    async def _answer(self, context: Context, call_next: CallNext) -> HandlerResult:
        if context.method in ("initialize", "server/discover"):
            return await self._handshake(context, call_next)
        if context.method == "notifications/roots/list_changed" and not self._shared:
            self.pool.notify(context.method)
        if context.request_id is None or not (work := self._work(context)):
            return await call_next(context)
        session = self._session_of(context)
        if not self._knows_client:
            self._set_display(context)
            self._set_client(Caller(capabilities=session.capabilities))
        if self._shared:
            session.display = display_of(_client_info(context))
        try:
            if is_modern(context):
                result = await self.pending_requests.run(context, session, work)
            else:
                result = await ClientCaller(context, session).do(work)
        except RpcError as error:
            raise error_for_client(error, context) from None
        except NoResult as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        return for_client(result, context, self._about)

    async def _handshake(self, context: Context, call_next: CallNext) -> HandlerResult:
        if not self._knows_client:
            self._set_display(context)
            if is_modern(context):
                self._set_client(Caller(capabilities=self._session_of(context).capabilities))
            else:
                declared = dict_at(params_of(context), "capabilities")
                self._set_client(ConnectingCaller(relayed_capabilities(declared)))
        if not self._toolbox.surface.mode.searches:
            # The list waits for the servers anyway, and the answer depends on what they declare.
            with suppress(TimeoutError):
                await asyncio.wait_for(self.pool.discover(wait=True), _SECONDS_FOR_A_HANDSHAKE)
        result = await call_next(context)
        assert isinstance(result, dict)
        instructions = self._toolbox.surface.instructions
        return result | {"instructions": instructions} if instructions else result

    def _set_display(self, context: Context) -> None:
        """Note what the only client shows of a result, on which the tool list depends."""
        surface = self._toolbox.surface
        if (display := display_of(_client_info(context))) != surface.target.display:
            self._toolbox.set_policy(surface.policy, replace(surface.target, display=display))

    def _set_client(self, client: Caller) -> None:
        """Note what the client can do, which servers are told as they start."""
        if not self._knows_client and shows_pages(client.capabilities):
            self._toolbox.set_policy(replace(self._toolbox.surface.policy, apps=True))
        self._knows_client = True
        if isinstance(self.pool.client, ConnectingCaller):
            self.pool.client.connected.set_result(client)
        self.pool.client = client
        self.background.start_after(_SECONDS_FOR_THE_FIRST_LIST)

    def _work(self, context: Context) -> Work | None:
        """Return the work that answers a request; None if the SDK answers it by itself."""
        method, params = context.method, params_of(context)
        if method == "tools/call":
            name, arguments = params.get("name"), params.get("arguments")
            if not isinstance(name, str) or not isinstance(arguments, dict | None):
                raise MCPError(types.INVALID_PARAMS, "A call takes a name and an arguments object.")
            return partial(self._toolbox.call, name, arguments)
        try:
            validate_client_request(method, context.protocol_version, context.params)
        except KeyError:
            return None
        if method in ("tools/list", *ITEM_FIELDS):
            if params.get("cursor"):
                raise MCPError(types.INVALID_PARAMS, "Invalid cursor: the list has only one page.")
            return lambda _: (
                self._prompts_resources.list(method)
                if method in ITEM_FIELDS
                else self._list_tools()
            )
        if method in ("resources/subscribe", "resources/unsubscribe", "logging/setLevel"):
            return partial(self._set_up_session, context)
        relays = {
            "prompts/get": self._prompts_resources.get_prompt,
            "resources/read": self._prompts_resources.read,
            "completion/complete": self._prompts_resources.complete,
        }
        return partial(relays[method], params) if method in relays else None

    async def _list_tools(self) -> Json:
        if self.background.known_tools is None and not self._shared:
            await self._keep_used_tools_whole()
        tools = await self._toolbox.tools()
        if self.background.known_tools is None or not self._shared:
            self.background.known_tools = tools
        self.background.start_after(_SECONDS_TO_SEND_IT)
        return {"tools": tools}

    async def _keep_used_tools_whole(self) -> None:
        """Choose once, for the only client. Replicas with different logs would disagree."""
        if self._toolbox.surface.policy.mode != "brief":
            return
        from tooltax.sessions import read_usage  # It would hold up every other mode's start.

        await self.pool.discover(wait=True)
        usage = await asyncio.to_thread(read_usage, self.pool.catalog)
        if self.background.known_tools is None:
            policy = self._toolbox.surface.policy
            self._toolbox.set_policy(replace(policy, eager=(*policy.eager, *usage.calls)))

    async def _set_up_session(self, context: Context, caller: Caller) -> Json:
        session, params = self._session_of(context), params_of(context)
        if context.method == "logging/setLevel":
            session.log_level = params["level"]
        elif context.method == "resources/subscribe":
            await self._prompts_resources.subscribe(params["uri"], caller)
            session.subscriptions.add(params["uri"])
        else:
            session.subscriptions.discard(params["uri"])
        return {}

    async def _listen(
        self, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        for uri in params.notifications.resource_subscriptions or ():
            with suppress(RpcError, NoResult):
                await self._prompts_resources.subscribe(uri, Caller())
        return await self.notifier.listen(context, params)

    def _session_of(self, context: Context) -> ClientSession:
        if is_modern(context):
            meta = meta_of(context)
            capabilities = relayed_capabilities(dict_at(meta, types.CLIENT_CAPABILITIES_META_KEY))
            conversation = SESSIONLESS if self._shared else None
            if (level := meta.get(types.LOG_LEVEL_META_KEY)) not in (None, *LOG_LEVELS):
                raise MCPError(types.INVALID_PARAMS, f"Log levels are {', '.join(LOG_LEVELS)}.")
            return ClientSession(conversation, capabilities, level)
        session_id = (
            context.request.headers.get("mcp-session-id", SESSIONLESS) if context.request else None
        )
        if session_id in self._sessions:
            return self._sessions[session_id]
        known = context.session.client_capabilities
        declared = known.model_dump(by_alias=True, exclude_none=True) if known else {}
        return ClientSession(session_id, relayed_capabilities(declared))

    def _input_schema(self, name: str) -> Json | None:
        """Give the SDK a tool's schema, to check the headers that repeat its arguments."""
        tool = self._toolbox.surface.shown.get(name)
        return tool.input_schema if tool else None

    def _on_server_notification(self, server: str, method: str, params: Json) -> None:
        if isinstance(uri := params.get("uri"), str):
            params = {"uri": self._prompts_resources.shown_uri(server, uri)}
        if event := event_from_wire(method, params):
            self.notifier.emit(event)

    def _note_links(self, event: Event) -> None:
        if not (isinstance(event, ToolCall) and event.outcome == "ok" and event.result):
            return
        if event.key and (tool := self.pool.catalog.get(event.key)):
            self._prompts_resources.note_links(tool.server, list_at(event.result, "content"))


def _client_info(context: Context) -> object:
    """Return what the client has said about itself, in this request or in its handshake."""
    if is_modern(context):
        return meta_of(context).get(types.CLIENT_INFO_META_KEY)
    if context.method == "initialize":
        return params_of(context).get("clientInfo")
    known = context.session.client_params
    return known and {"name": known.client_info.name}
