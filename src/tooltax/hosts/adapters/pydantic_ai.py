"""For pydantic-ai: `Agent(model, tools=tools, capabilities=[Tooltax()])`."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self, Unpack

from anyio import to_thread
from pydantic_ai import (
    ApprovalRequired,
    CallDeferred,
    FunctionToolset,
    RunContext,
    Tool,
    ToolDefinition,
    ToolReturn,
)
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ToolAvailabilityDeltaPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestContext

from tooltax.catalog import Json
from tooltax.hosts.adapters.core import Core, Options, definition
from tooltax.hosts.adapters.loading import ConversationStep, Loading, Sight, View, loading_by_list
from tooltax.hosts.adapters.ranker import Ranker
from tooltax.hosts.adapters.toolset import Toolset, loaded_by
from tooltax.surface import FIND_TOOLS, NativeCall, Refusal, parse_arguments

_TOOLSET_ID = "tooltax"


class Tooltax(AbstractCapability[Any]):
    """Shows the model only the tools that a conversation needs. The agent still makes each call."""

    def __init__(self, **options: Unpack[Options]) -> None:
        self._core = Core(**options)
        self._view: View | None = None
        self._calls: dict[str, tuple[Toolset, NativeCall, Sight]] = {}

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        run = copy.copy(self)
        run._calls = {}
        return run

    def get_toolset(self) -> FunctionToolset[Any]:
        return FunctionToolset(list(map(self._own_tool, self._core.own_tools)), id=_TOOLSET_ID)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Narrow this one request. The stored history stays as it would be without tooltax."""
        parameters, messages = request_context.model_request_parameters, request_context.messages
        loading = _loading(request_context.model)
        choice = (request_context.model_settings or {}).get("tool_choice")

        def look() -> View:
            toolset = self._toolset(parameters.function_tools)
            return self._core.view(toolset, list(map(_step, messages)), loading, choice)

        view = self._view = await to_thread.run_sync(look)
        by_name = {tool.name: tool for tool in parameters.function_tools}
        search = by_name.pop(FIND_TOOLS, None)
        tools = [tool for name, tool in by_name.items() if name not in view.toolset.tools]
        if search and view.search_description:
            tools.append(replace(search, description=view.search_description))
        revealed = set(parameters.revealed_tool_names)
        if loading == "messages":
            messages = _with_additions(messages, view)
            plain = view.plain
            tools += map(by_name.__getitem__, plain)
            deferred = (by_name[name] for name in view.toolset.hidden if name not in plain)
            tools += (replace(tool, defer_loading=True) for tool in deferred)
            revealed |= set(view.listed) - set(plain)
        else:
            tools += map(by_name.__getitem__, view.listed)
        parameters = replace(
            parameters, function_tools=tools, revealed_tool_names=revealed, tool_visibility=None
        )
        return replace(request_context, messages=messages, model_request_parameters=parameters)

    async def wrap_tool_validate(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: str | Json,
        handler: Any,
    ) -> Any:
        """Apply the policy before the agent asks for approval, and again when it resumes."""
        toolset, arguments = self._current_toolset(ctx), parse_arguments(args)
        if tool_def.name not in toolset.tools or not isinstance(arguments, dict):
            return await handler(args)
        sight: Sight = self._view.sight(tool_def.name) if self._view else "unseen"
        if sight == "unseen" and ctx.tool_call_approved:  # It passed this check before the pause.
            sight = "shown"
        try:
            allowed = self._core.authorize(toolset, tool_def.name, arguments, sight)
        except Refusal as refusal:
            raise ToolFailed(str(refusal)) from None
        self._calls[call.tool_call_id] = toolset, allowed, sight
        validated = await handler(args if allowed.arguments == arguments else allowed.arguments)
        if allowed.decision.verdict == "confirm" and not ctx.tool_call_approved:
            raise ApprovalRequired
        return validated

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: Json,
        handler: Any,
    ) -> Any:
        if self._view and tool_def.name == FIND_TOOLS:  # Only this run knows what it has loaded.
            return await to_thread.run_sync(self._view.search, args.get("query"))
        if (known := self._calls.pop(call.tool_call_id, None)) is None:
            return await handler(args)
        toolset, allowed, sight = known
        try:
            result = await handler(args)
        except (ApprovalRequired, CallDeferred):
            raise
        except Exception:
            self._core.record(allowed.tool, "error", sight)
            raise
        value = result.return_value if isinstance(result, ToolReturn) else result
        part = ToolReturnPart(tool_def.name, value)
        text = part.model_response_str()
        # A call that is not in the model's reply comes from code, which expects the real value.
        raw = bool(part.files) or not _was_written_by_model(call, ctx.messages)
        shape = partial(self._core.shape, toolset, allowed, sight, text, raw=raw)
        if (shaped := await to_thread.run_sync(shape)) is text:
            return result
        return replace(result, return_value=shaped) if isinstance(result, ToolReturn) else shaped

    def _own_tool(self, own: Json) -> Tool[Any]:
        def answer(ctx: RunContext[Any], **arguments: Any) -> str:
            return self._core.answer(View(self._current_toolset(ctx), []), own["name"], arguments)

        schema = own["inputSchema"]
        return Tool.from_schema(answer, own["name"], own["description"], schema, takes_ctx=True)

    def _current_toolset(self, ctx: RunContext[Any]) -> Toolset:
        return self._toolset(list(ctx.tools.values()))

    def _toolset(self, tools: Sequence[ToolDefinition]) -> Toolset:
        theirs = [
            tool for tool in tools if tool.toolset_id != _TOOLSET_ID and tool.kind != "output"
        ]
        pinned = {
            tool.name
            for tool in theirs
            if tool.defer_loading or tool.tool_kind or tool.with_native or tool.unless_native
        }
        return self._core.toolset(list(map(_definition, theirs)), pinned)


def _definition(tool: ToolDefinition) -> Json:
    names = ("read_only", "destructive", "idempotent", "open_world")
    hints = {f"{name}_hint": getattr(tool.annotations, name, None) for name in names}
    return definition(tool.name, tool.description, tool.parameters_json_schema, hints)


def _loading(model: Model) -> Loading:
    if model.tool_addition_mode or model.tool_deferral_mode == "standalone":
        return "messages"
    return loading_by_list(model.model_name)


def _step(message: ModelMessage) -> ConversationStep:
    if isinstance(message, ModelResponse):
        calls = [call.tool_name for call in message.tool_calls]
        return ConversationStep(calls=calls, characters=len(message.text or ""), by_model=True)
    prompts: list[str] = []
    results: list[str] = []
    for part in message.parts:
        if isinstance(part, UserPromptPart):
            items = [part.content] if isinstance(part.content, str) else part.content
            prompts += (item for item in items if isinstance(item, str))
        elif isinstance(part, ToolReturnPart):
            results.append(part.model_response_str())
    found = [name for result in results for name in loaded_by(result)]
    return ConversationStep("\n".join(prompts), (), found, sum(map(len, [*prompts, *results])))


def _with_additions(messages: list[ModelMessage], view: View) -> list[ModelMessage]:
    """pydantic-ai writes each addition in the provider's own form."""
    messages = list(messages)
    for place, names in reversed(view.additions.items()):
        part, before = ToolAvailabilityDeltaPart(tools_added=names), messages[place - 1]
        if isinstance(before, ModelRequest):
            messages[place - 1] = replace(before, parts=[*before.parts, part])
        else:
            messages.insert(place, ModelRequest([part]))
    return messages


def _was_written_by_model(call: ToolCallPart, messages: list[ModelMessage]) -> bool:
    replies = (message for message in reversed(messages) if isinstance(message, ModelResponse))
    ids = (own.tool_call_id for reply in replies for own in reply.tool_calls)
    return call.tool_call_id in ids


class TooltaxStrategy:
    """Only ranks, for `ToolSearch`. `limit` holds for the queries of one search together."""

    def __init__(self, limit: int = 5) -> None:
        self._limit = limit
        self._ranker = Ranker[ToolDefinition](
            lambda tool: (tool.name, tool.description, tool.parameters_json_schema)
        )

    async def __call__(
        self, context: RunContext[Any], queries: Sequence[str], tools: Sequence[ToolDefinition]
    ) -> list[str]:
        limit = max(self._limit, len(queries))
        ranked = await to_thread.run_sync(self._ranker.rank, queries, tools, limit)
        return [tool.name for tool, _ in ranked]
