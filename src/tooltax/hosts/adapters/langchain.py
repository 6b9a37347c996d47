"""For LangChain: `create_agent(model, tools, middleware=[TooltaxMiddleware()])`."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

from anyio import to_thread
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.agents.middleware.tool_search import SearchHit
from langchain.tools import BaseTool, ToolRuntime
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, interrupt

from tooltax.catalog import Json
from tooltax.hosts.adapters.core import Core, Options, definition
from tooltax.hosts.adapters.langchain_additions import for_anthropic, for_openai
from tooltax.hosts.adapters.loading import ConversationStep, Loading, Sight, View, loading_by_list
from tooltax.hosts.adapters.ranker import Ranker
from tooltax.hosts.adapters.toolset import Toolset, loaded_by
from tooltax.surface import FIND_TOOLS, NativeCall, Refusal

_Result = ToolMessage | Command[Any]

_KEY = "tooltax"
_DEFINITIONS_KEPT = 20_000


class _Allowed(NamedTuple):
    request: ToolCallRequest
    toolset: Toolset
    call: NativeCall
    sight: Sight


class TooltaxMiddleware(AgentMiddleware[Any, Any, Any]):
    """Shows the model only the tools that a conversation needs. The agent still makes each call.

    Put it after any middleware that changes the tools or the model, so that it sees their choice.
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__()
        self._core = Core(**options)
        self._definitions: dict[int, tuple[BaseTool, Json]] = {}
        self.tools = list(map(self._own_tool, self._core.own_tools))

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        narrowed, view = self._narrow(request)
        return _noted(handler(narrowed), view)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        narrowed, view = await to_thread.run_sync(self._narrow, request)
        return await to_thread.run_sync(_noted, await handler(narrowed), view)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Result]
    ) -> _Result:
        allowed = self._authorize(request)
        if not isinstance(allowed, _Allowed):
            return allowed or handler(request)
        with self._logging_errors(allowed):
            result = handler(allowed.request)
        return self._shape(allowed, result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        allowed = self._authorize(request)
        if not isinstance(allowed, _Allowed):
            return allowed or await handler(request)
        with self._logging_errors(allowed):
            result = await handler(allowed.request)
        return await to_thread.run_sync(self._shape, allowed, result)

    def _narrow(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], View]:
        loading, messages = _loading(request.model), request.messages
        toolset, steps = self._toolset(request.tools), list(map(_step, messages))
        view = self._core.view(toolset, steps, loading, request.tool_choice)
        by_name = {tool.name: tool for tool in request.tools if isinstance(tool, BaseTool)}
        search = by_name.pop(FIND_TOOLS, None)
        tools: list[BaseTool | Json] = [tool for tool in request.tools if isinstance(tool, dict)]
        tools += (tool for name, tool in by_name.items() if name not in toolset.tools)
        if search and view.search_description:
            tools.append(search.model_copy(update={"description": view.search_description}))
        if loading == "messages" and _is_anthropic(request.model):
            messages = for_anthropic(messages, view)
            plain = view.plain
            tools += map(by_name.__getitem__, plain)
            tools += (_deferred(by_name[name]) for name in toolset.hidden if name not in plain)
        elif loading == "messages":
            messages = for_openai(messages, view, by_name)
            tools += map(by_name.__getitem__, dict.fromkeys([*view.plain, *view.chosen]))
        else:
            tools += map(by_name.__getitem__, view.listed)
        return request.override(tools=tools, messages=messages), view

    def _authorize(self, request: ToolCallRequest) -> _Allowed | ToolMessage | None:
        """Return the call to make, or the answer in its place, or None to leave it alone."""
        asked, tool = request.tool_call, request.tool
        if tool is None or _is_own(tool):
            return None
        registered = request.runtime.tools
        is_new = all(tool.name != other.name for other in registered)
        toolset = self._toolset([*registered, tool] if is_new else registered)
        sight: Sight = _note(request.state, asked["id"]).get("sight", "shown")
        try:
            call = self._core.authorize(toolset, tool.name, asked["args"], sight)
            if call.decision.verdict == "confirm" and not _confirmed(call):
                self._core.record(call.tool, "unconfirmed", sight)
                raise Refusal("refused", "The user did not confirm this call, so it was not made.")
        except Refusal as refusal:
            message = str(refusal)
            return ToolMessage(message, tool_call_id=asked["id"], name=tool.name, status="error")
        checked = request.override(tool_call={**asked, "args": call.arguments})
        return _Allowed(checked, toolset, call, sight)

    @contextmanager
    def _logging_errors(self, allowed: _Allowed) -> Iterator[None]:
        try:
            yield
        except GraphBubbleUp:  # An interrupt only pauses the call.
            raise
        except Exception:
            self._core.record(allowed.call.tool, "error", allowed.sight)
            raise

    def _shape(self, allowed: _Allowed, result: _Result) -> _Result:
        request, toolset, call, sight = allowed
        if not isinstance(result, ToolMessage):
            self._core.record(call.tool, "ok", sight)
            return result
        raw, is_error = bool(request.tool and request.tool.return_direct), result.status == "error"
        content = self._core.shape(toolset, call, sight, result.content, is_error=is_error, raw=raw)
        return result.model_copy(update={"content": content})

    def _own_tool(self, own: Json) -> BaseTool:
        def answer(runtime: ToolRuntime[Any, Any], **arguments: Any) -> str:
            reply: str | None = _note(runtime.state, runtime.tool_call_id).get("reply")
            view = View(self._toolset(runtime.tools), [])
            return reply or self._core.answer(view, own["name"], arguments)

        return StructuredTool(
            name=own["name"],
            description=own["description"],
            args_schema=own["inputSchema"],
            func=answer,
            metadata={_KEY: True},
        )

    def _toolset(self, tools: Sequence[BaseTool | Json]) -> Toolset:
        theirs = [tool for tool in tools if isinstance(tool, BaseTool) and not _is_own(tool)]
        pinned = {tool.name for tool in theirs if _is_pinned(tool)}
        return self._core.toolset(list(map(self._definition, theirs)), pinned)

    def _definition(self, tool: BaseTool) -> Json:
        """Writing a schema is slow, and a tool cannot be hashed. Holding it keeps its id unique."""
        if (known := self._definitions.get(id(tool))) is None:
            if len(self._definitions) >= _DEFINITIONS_KEPT:
                self._definitions.clear()
            function = convert_to_openai_tool(tool).get("function", {})
            schema = function.get("parameters", {"type": "object"})
            metadata = tool.metadata or {}
            # langchain.mcp nests a server's hints, and langchain-mcp-adapters does not.
            hints = metadata.get("mcp", {}).get("tool", {}).get("annotations") or {
                key: value for key, value in metadata.items() if key.endswith("Hint")
            }
            known = tool, definition(tool.name, tool.description, schema, hints)
            self._definitions[id(tool)] = known
        return known[1]


def _is_own(tool: BaseTool) -> bool:
    return _KEY in (tool.metadata or {})


def _is_pinned(tool: BaseTool) -> bool:
    """Tell whether a tool is left to the provider's search, or takes free text and not JSON."""
    is_custom = (tool.metadata or {}).get("type") == "custom_tool"
    return is_custom or bool((tool.extras or {}).get("defer_loading"))


def _is_anthropic(model: Any) -> bool:
    return getattr(model, "_llm_type", None) == "anthropic-chat"


def _loading(model: Any) -> Loading:
    names = (getattr(model, field, None) for field in ("model", "model_name", "model_id"))
    name = next((name for name in names if isinstance(name, str)), "")
    is_known = getattr(model, "_llm_type", None) in ("anthropic-chat", "openai-chat")
    keeps_calls = getattr(model, "output_version", None) != "v0"  # That form drops the namespace.
    if is_known and keeps_calls and (model.profile or {}).get("mid_conversation_tools"):
        return "messages"
    return loading_by_list(name)


def _step(message: AnyMessage) -> ConversationStep:
    text = str(message.text)
    if isinstance(message, HumanMessage):
        return ConversationStep(text, characters=len(text))
    if isinstance(message, AIMessage):
        calls = [call["name"] for call in message.tool_calls]
        return ConversationStep(calls=calls, characters=len(text), by_model=True)
    return ConversationStep(
        found=loaded_by(text) if isinstance(message, ToolMessage) else (), characters=len(text)
    )


def _deferred(tool: BaseTool) -> BaseTool:
    return tool.model_copy(update={"extras": (tool.extras or {}) | {"defer_loading": True}})


def _noted(response: ModelResponse[Any], view: View) -> ModelResponse[Any]:
    """Store with each call what only its request knew, since another process may make the call."""

    def noted(message: Any) -> Any:
        notes: Json = {}
        for call in message.tool_calls if isinstance(message, AIMessage) else ():
            if call["name"] == FIND_TOOLS:
                notes[str(call["id"])] = {"reply": view.search(call["args"].get("query"))}
            elif call["name"] in view.toolset.tools:
                notes[str(call["id"])] = {"sight": view.sight(call["name"])}
        metadata = message.response_metadata | {_KEY: notes}
        return message.model_copy(update={"response_metadata": metadata}) if notes else message

    return replace(response, result=list(map(noted, response.result)))


def _note(state: Any, call_id: str | None) -> Json:
    replies = (message for message in reversed(state["messages"]) if isinstance(message, AIMessage))
    notes = next(replies, AIMessage("")).response_metadata.get(_KEY, {})
    return dict(notes.get(str(call_id), {}))


def _confirmed(call: NativeCall) -> bool:
    """Ask in the form of `HumanInTheLoopMiddleware`, so that the same code can answer."""
    name = call.tool.name
    action = {"name": name, "args": call.arguments, "description": f"Allow this call to {name}?"}
    review = {"action_name": name, "allowed_decisions": ["approve", "reject"]}
    answer = interrupt({"action_requests": [action], "review_configs": [review]})
    return bool(answer["decisions"][0]["type"] == "approve")


class TooltaxRetriever:
    """Only ranks, for `ToolSearchMiddleware`. A hit's score is its confidence, from 0 to 1."""

    def __init__(self, limit: int = 5) -> None:
        self._limit = limit
        self._ranker = Ranker[BaseTool](
            lambda tool: (tool.name, tool.description, {"type": "object", "properties": tool.args})
        )

    def retrieve(
        self, query: str, tools: Sequence[BaseTool], runtime: ToolRuntime[Any, Any]
    ) -> list[SearchHit]:
        return [SearchHit(*hit) for hit in self._ranker.rank([query], tools, self._limit)]
