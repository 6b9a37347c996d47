"""The MCP client as the toolbox's caller."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import mcp_types as types
from mcp.server.session import ServerSession
from mcp.shared.exceptions import MCPError
from mcp.shared.message import ServerMessageMetadata
from pydantic import RootModel, ValidationError

from tooltax._util.text import compact_json
from tooltax.catalog import Json, Tool
from tooltax.connect import LOG_LEVELS, Context, RpcError
from tooltax.gateway.protocol_versions import meta_of, question_for_legacy
from tooltax.results import Display
from tooltax.runtime import Caller
from tooltax.schema import dict_at
from tooltax.surface import ELICIT, confirmation_question, is_confirmed, shows_forms

SESSIONLESS = "sessionless"
"""The conversation of every caller over HTTP that has no session."""

_CAPABILITY_FOR = {
    ELICIT: "elicitation",
    "sampling/createMessage": "sampling",
    "roots/list": "roots",
}
# These describe one hop. The rest of `_meta`, such as a trace's context, travels on.
_OWN_META = {
    types.PROTOCOL_VERSION_META_KEY,
    types.CLIENT_INFO_META_KEY,
    types.CLIENT_CAPABILITIES_META_KEY,
    "progressToken",
}
_TASKS = "io.modelcontextprotocol/tasks"
_MAX_UNSENT_BYTES = 32 * 2**20
_BYTES_FOR_A_TASK = 4_096

Work = Callable[[Caller], Coroutine[Any, Any, Json]]

_Request = types.Request[Json, str]
_Notification = types.Notification[Json, str]
_Answer = RootModel[Json]


@dataclass
class ClientSession:
    """What is known of one client: for a legacy session, or for a single modern request."""

    conversation: Hashable
    capabilities: Json
    log_level: str | None = None
    subscriptions: set[str] = field(default_factory=set)
    display: Display | None = None

    def watches(self, uri: str) -> bool:
        """Tell whether the client has subscribed to this resource, or to one that holds it."""
        folders = (f"{watched.removesuffix('/')}/" for watched in self.subscriptions)
        return f"{uri}/".startswith(tuple(folders))

    def can_answer(self, method: str, params: Json) -> bool:
        """Tell whether the client has declared what a server's request needs."""
        declared = self.capabilities.get(_CAPABILITY_FOR.get(method, ""))
        if not isinstance(declared, dict):
            return False
        if method != ELICIT:
            return "tools" in declared or not params.get("tools")
        if params.get("mode") == "url":
            return "url" in declared
        return shows_forms(self.capabilities)


def relayed_capabilities(declared: Json) -> Json:
    """Return the capabilities to pass on: all but tasks, which the gateway does not run."""
    relayed = {name: value for name, value in declared.items() if name != "tasks"}
    if _TASKS in (extensions := dict_at(relayed, "extensions")):
        relayed["extensions"] = {name: extensions[name] for name in extensions if name != _TASKS}
    return relayed


async def notify(
    session: ServerSession, method: str, params: Json, request: types.RequestId | None = None
) -> None:
    await session.send_notification(_Notification(method=method, params=params), request)  # type: ignore[arg-type]


class ConnectingCaller(Caller):
    """Stands for a legacy client during its handshake, and holds questions until that is over."""

    def __init__(self, capabilities: Json) -> None:
        super().__init__(capabilities=capabilities)
        self.connected: asyncio.Future[Caller] = asyncio.get_running_loop().create_future()

    async def ask(self, method: str, params: Json) -> Json:
        client = await asyncio.shield(self.connected)
        return await client.ask(method, params)


class ClientCaller(Caller):
    """Reaches the client during one request, or at any time if `context` is a notification's."""

    relays_errors = True

    def __init__(self, context: Context, session: ClientSession) -> None:
        super().__init__(session.conversation, session.capabilities)
        self.anonymous = session.conversation == SESSIONLESS
        self.display = session.display
        self._session = session
        self._notifying = asyncio.Lock()
        self._unsent_bytes = 0
        self.context = context
        meta = meta_of(context)
        if "progressToken" in meta:
            self.on_progress = self._progress
        relayed = {key: meta[key] for key in meta if key not in _OWN_META}
        if session.log_level:
            relayed.setdefault(types.LOG_LEVEL_META_KEY, session.log_level)
        if relayed:
            self.params["_meta"] = relayed

    @property
    def identity(self) -> str:
        """Over HTTP, the credential and the surest sign that the request gives of its sender."""
        if not (request := self.context.request):
            return ""
        headers = request.headers
        sender = headers.get("tooltax-caller") or headers.get("mcp-session-id")
        name = dict_at(meta_of(self.context), types.CLIENT_INFO_META_KEY).get("name")
        address = request.client and request.client.host
        return compact_json([headers.get("authorization"), sender or [address, name]])

    @property
    def can_be_asked(self) -> bool:
        return any(name in self.capabilities for name in _CAPABILITY_FOR.values())

    async def do(self, work: Work) -> Json:
        """Run the work, and hold its result until the notifications before it have been sent."""
        result = await work(self)
        if self._unsent_bytes:
            async with self._notifying:
                pass
        return result

    async def confirm(self, tool: Tool, arguments: Json) -> bool | None:
        try:
            return is_confirmed(await self.ask(ELICIT, confirmation_question(tool, arguments)))
        except RpcError:
            return None

    async def ask(self, method: str, params: Json) -> Json:
        if not self._session.can_answer(method, params):
            return await super().ask(method, params)
        return await self._send_question(method, params)

    async def notify(self, method: str, params: Json) -> None:
        least, level = self._session.log_level, params.get("level")
        if least and level in LOG_LEVELS and LOG_LEVELS.index(level) < LOG_LEVELS.index(least):
            return
        send = partial(notify, self.context.session, method, params, self.context.request_id)
        await self._in_turn(send, len(compact_json(params)))

    async def _send_question(self, method: str, params: Json) -> Json:
        """Ask a legacy client, by sending it a request."""
        related = ServerMessageMetadata(related_request_id=self.context.request_id)
        request = _Request(method=method, params=question_for_legacy(params))
        try:
            answer = await self.context.session.send_request(request, _Answer, metadata=related)  # type: ignore[arg-type]
        except MCPError as error:
            raise RpcError(error.code, error.message, error.data) from None
        except ValidationError:
            raise RpcError(types.INVALID_PARAMS, "The client's answer is malformed.") from None
        return answer.root

    async def _progress(self, progress: float, total: float | None, message: str | None) -> None:
        send = partial(self.context.session.report_progress, progress, total, message)
        await self._in_turn(send, len(message or ""))

    async def _in_turn(self, send: Callable[[], Awaitable[None]], size: int) -> None:
        """Send notifications in order, and drop them for an HTTP client that is far behind."""
        # Waiting for that client would stall a server that all clients share.
        if self._unsent_bytes > _MAX_UNSENT_BYTES:
            return
        self._unsent_bytes += size + _BYTES_FOR_A_TASK
        try:
            async with self._notifying:
                await send()
        finally:
            self._unsent_bytes -= size + _BYTES_FOR_A_TASK
