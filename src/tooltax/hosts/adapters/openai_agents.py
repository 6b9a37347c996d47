"""For the OpenAI Agents SDK: `agent = with_tooltax(agent)`."""

import inspect
import json
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from functools import cache, partial, wraps
from importlib.metadata import version
from typing import Any, ClassVar, TypeVar, Unpack, cast

from agents import (
    Agent,
    FunctionTool,
    FunctionToolResult,
    Model,
    ModelResponse,
    RunConfig,
    RunContextWrapper,
    Tool,
    ToolOutputText,
    ToolsToFinalOutputResult,
)
from anyio import to_thread

from tooltax._util.text import compact_json
from tooltax.catalog import Json
from tooltax.errors import TooltaxError
from tooltax.hosts.adapters.core import Core, Options, definition
from tooltax.hosts.adapters.loading import ConversationStep, Loading, Sight, View, loading_by_list
from tooltax.hosts.adapters.openai_agents_additions import (
    drop_namespaces,
    takes_additions,
    with_additions,
)
from tooltax.hosts.adapters.toolset import Toolset, loaded_by
from tooltax.surface import FIND_TOOLS, Refusal, parse_arguments

try:  # The SDK has no public form of these two.
    from agents.run_internal import run_loop
    from agents.util._approvals import evaluate_function_tool_approval

    _RESOLVE: Callable[[Agent[Any], RunConfig], Model] = vars(run_loop)["get_model"]
except (ImportError, KeyError) as error:
    raise TooltaxError(
        f"with_tooltax does not fit openai-agents {version('openai-agents')}; it was tested with "
        "0.30. Install that version, or a newer tooltax."
    ) from error

AgentT = TypeVar("AgentT", bound=Agent[Any])

_STORED_KEPT = 1_000
_SDK_ERROR = "An error occurred while running the tool"
_SIGNATURE = inspect.signature(Model.get_response)


def with_tooltax(agent: AgentT, **options: Unpack[Options]) -> AgentT:
    """Return a copy of the agent that shows the model only the tools that a conversation needs.

    The SDK still makes each call. The agents that it hands off to stay as they are.
    """
    _wrap_resolved_models()
    own = type(agent)
    # A subclass, so that `clone` keeps it. A stored run knows an agent by its class's name.
    names = {"__module__": own.__module__, "__qualname__": own.__qualname__}
    shared = {"_core": Core(**options), "_stored": OrderedDict()}
    bases = (own,) if isinstance(agent, _WithTooltax) else (_WithTooltax, own)
    behavior = agent.tool_use_behavior
    if behavior != "run_llm_again":
        behavior = partial(_final_output, behavior)
    wrapped = agent.clone(tool_use_behavior=behavior)
    wrapped.__class__ = type(own.__name__, bases, names | shared)
    return cast(AgentT, wrapped)


class _WithTooltax(Agent[Any]):
    _core: ClassVar[Core]
    _stored: ClassVar[OrderedDict[str, list[ConversationStep]]]
    """The conversations that OpenAI stores, by id, since their requests hold only what is new."""

    async def get_all_tools(self, run_context: RunContextWrapper[Any]) -> list[Tool]:
        """Return all the tools, so that any call can be made or resumed. The model gets fewer."""
        tools = await super().get_all_tools(run_context)
        functions = [tool for tool in tools if isinstance(tool, FunctionTool)]
        pinned = {tool.qualified_name for tool in functions if _is_pinned(tool)}
        definitions = list(map(_definition, functions))
        turn = _Turn(self._core, await to_thread.run_sync(self._core.toolset, definitions, pinned))
        return [
            *(turn.guarded(tool) if isinstance(tool, FunctionTool) else tool for tool in tools),
            *map(turn.own_tool, self._core.own_tools),
        ]


class _OwnText(str):
    """An answer of tooltax, which must not become the run's final output."""


class _OwnTool(FunctionTool):
    turn: "_Turn"


@dataclass
class _Turn:
    """The tools of one request, and what it showed of them."""

    core: Core
    toolset: Toolset
    view: View | None = None
    """None in a run that resumes. Its pending calls were checked before the pause."""

    def own_tool(self, own: Json) -> FunctionTool:
        async def answer(_: Any, text: str) -> str:
            arguments, view = _object(text) or {}, self.view or View(self.toolset, [])
            answer = partial(self.core.answer, view, own["name"], arguments)
            return _OwnText(await to_thread.run_sync(answer))

        schema = own["inputSchema"]
        tool = _OwnTool(own["name"], own["description"], schema, answer, strict_json_schema=False)
        tool.turn = self
        return tool

    def guarded(self, tool: FunctionTool) -> FunctionTool:
        """Return a copy of the tool whose calls obey the policy, and are shaped and logged."""

        @wraps(tool.on_invoke_tool)  # The SDK picks the context to pass by its signature.
        async def invoke(context: Any, text: str) -> Any:
            return await self._invoke(tool, context, text)

        # `copy.copy` would make every schema strict again, in each turn.
        guarded = object.__new__(type(tool))
        vars(guarded).update(vars(tool), on_invoke_tool=invoke)
        if tool.needs_approval or self.toolset.may_ask(tool.qualified_name):
            guarded.needs_approval = partial(self._needs_approval, tool)
        return guarded

    def _sight(self, name: str) -> Sight:
        return self.view.sight(name) if self.view else "shown"

    async def _needs_approval(
        self, tool: FunctionTool, context: RunContextWrapper[Any], arguments: Json, call_id: str
    ) -> bool:
        name = tool.qualified_name
        try:
            call = self.toolset.authorize(name, arguments, seen=self._sight(name) != "unseen")
        except Refusal:
            return False  # Nobody is asked about a call that will not be made.
        if call.decision.verdict == "confirm":
            return True
        # This also asks if validation would change the arguments that the tool's own rule judged.
        own = await evaluate_function_tool_approval(
            tool, context, json.dumps(call.arguments), call_id
        )
        return own.outcome == "require_approval"

    async def _invoke(self, tool: FunctionTool, context: Any, text: str) -> Any:
        name, arguments = tool.qualified_name, _object(text)
        sight = self._sight(name)
        try:
            call = self.core.authorize(self.toolset, name, arguments or {}, sight)
        except Refusal as refusal:
            return _OwnText(refusal)
        if arguments is not None and call.arguments != arguments:
            text = json.dumps(call.arguments)
        try:
            output = await tool.on_invoke_tool(context, text)
        except Exception:
            self.core.record(call.tool, "error", sight)
            raise
        content = _content(output)
        is_error = isinstance(output, str) and output.startswith(_SDK_ERROR)
        raw = bool(tool.output_json_schema or tool.allowed_callers)
        shape = partial(self.core.shape, is_error=is_error, raw=raw)
        shaped = await to_thread.run_sync(shape, self.toolset, call, sight, content)
        return output if shaped is content else shaped


class _NarrowingModel:
    """Stands for the model of one turn, and gives it only the tools that it needs."""

    def __init__(self, model: Model, agent: _WithTooltax) -> None:
        self._model = model
        self._agent = agent

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # The SDK checks a request by the class of its model.
        return type(self._model)

    def _reports_dispatch(self, *, stream: bool) -> bool:
        return False  # The SDK would wait for a report from this very object.

    async def get_response(self, *args: Any, **kwargs: Any) -> ModelResponse:
        call, steps, hidden = await self._narrow(args, kwargs)
        response = await self._model.get_response(*call.args[1:], **call.kwargs)
        drop_namespaces(response.output, hidden)
        self._store(call, steps, response.response_id, response.output)
        return response

    async def stream_response(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        call, steps, hidden = await self._narrow(args, kwargs)
        stream: Any = self._model.stream_response(*call.args[1:], **call.kwargs)
        async with aclosing(stream):
            async for event in stream:
                output = getattr(getattr(event, "response", None), "output", None) or ()
                drop_namespaces([getattr(event, "item", None), *output], hidden)
                if event.type == "response.completed":
                    self._store(call, steps, event.response.id, event.response.output)
                yield event

    async def _narrow(
        self, args: tuple[Any, ...], kwargs: Json
    ) -> tuple[inspect.BoundArguments, list[ConversationStep], Collection[str]]:
        """Return the request to send, its whole conversation, and the hidden tools."""
        call = _SIGNATURE.bind(self, *args, **kwargs)
        given = call.arguments
        earlier = self._agent._stored.get(given["conversation_id"] or given["previous_response_id"])
        items = given["input"]
        items = [{"role": "user", "content": items}] if isinstance(items, str) else items
        steps = [*(earlier or ()), *map(_step, items)]
        tools = given["tools"]
        search = next(t for t in tools if isinstance(t, _OwnTool) and t.name == FIND_TOOLS)
        turn, choice = search.turn, given["model_settings"].tool_choice
        adds = takes_additions(self._model, given["model_settings"])
        loading: Loading = "messages" if adds else loading_by_list(getattr(self, "model", None))
        view = await to_thread.run_sync(turn.core.view, turn.toolset, steps, loading, choice)
        turn.view = view
        by_name = {tool.qualified_name: tool for tool in tools if isinstance(tool, FunctionTool)}
        shown = [tool for tool in tools if not isinstance(tool, FunctionTool)]
        shown += (tool for tool in tools if isinstance(tool, _OwnTool) and tool is not search)
        if view.search_description:
            shown.append(replace(search, description=view.search_description))
        listed = view.listed
        if adds:
            listed = turn.toolset.eager
            given["input"] = with_additions(items, len(steps) - len(items), view, by_name)
        given["tools"] = shown + [by_name[name] for name in listed if name in by_name]
        return call, steps, turn.toolset.hidden

    def _store(
        self,
        call: inspect.BoundArguments,
        steps: list[ConversationStep],
        response: str | None,
        output: Any,
    ) -> None:
        stored = self._agent._stored
        if key := call.arguments["conversation_id"] or response:
            replies = (_step(item.model_dump(include={"type", "name", "role"})) for item in output)
            stored.pop(key, None)
            stored[key] = [*steps, *replies]
            while len(stored) > _STORED_KEPT:
                stored.popitem(last=False)


@cache
def _wrap_resolved_models() -> None:
    """Have the SDK give the agents of `with_tooltax`, and no others, a `_NarrowingModel`.

    The SDK has no hook between its tools and its model. Wrapping `agent.model` would not do: a run
    may replace that, or resolve its name with a provider of its own.
    """

    def get_model(agent: Agent[Any], run_config: RunConfig) -> Any:
        model = _RESOLVE(agent, run_config)
        return _NarrowingModel(model, agent) if isinstance(agent, _WithTooltax) else model

    vars(run_loop)["get_model"] = get_model


async def _final_output(
    behavior: Any, context: RunContextWrapper[Any], results: list[FunctionToolResult]
) -> ToolsToFinalOutputResult:
    """Apply an agent's `tool_use_behavior` to the results of its own tools alone."""
    results = [result for result in results if not isinstance(result.output, _OwnText)]
    if results and callable(behavior):
        decided = behavior(context, results)
        decided = await decided if inspect.isawaitable(decided) else decided
        return cast(ToolsToFinalOutputResult, decided)
    for result in results:
        names = {result.tool.name, result.tool.qualified_name}
        if behavior == "stop_on_first_tool" or names & set(behavior["stop_at_tool_names"]):
            return ToolsToFinalOutputResult(True, result.output)
    return ToolsToFinalOutputResult(False)


def _is_pinned(tool: FunctionTool) -> bool:
    """Tell whether the user has left a tool to OpenAI's search, or to the model's code."""
    return bool(tool.defer_loading or tool.allowed_callers or tool.qualified_name != tool.name)


def _definition(tool: FunctionTool) -> Json:
    hints = annotations.model_dump() if (annotations := tool.mcp_annotations) else None
    return definition(tool.qualified_name, tool.description, tool.params_json_schema, hints)


def _object(text: str) -> Json | None:
    arguments = parse_arguments(text)
    return arguments if isinstance(arguments, dict) else None


def _step(item: Json) -> ConversationStep:
    if item.get("type") == "function_call":
        return ConversationStep(calls=[item["name"]], by_model=True)
    content = item.get("content") or item.get("output") or ""
    parts = content if isinstance(content, list) else [{"text": content}]
    texts = (part.get("text") for part in parts if isinstance(part, dict))
    text = "\n".join(text for text in texts if isinstance(text, str))
    if item.get("role") == "user":
        return ConversationStep(text, characters=len(text))
    if item.get("type", "").endswith(("_output", "_response")):
        return ConversationStep(found=loaded_by(text), characters=len(text))
    by_model = item.get("role") not in ("system", "developer")
    return ConversationStep(characters=len(text), by_model=by_model)


def _content(output: Any) -> str | list[Any]:
    """Return an output as text or as blocks. Images and files pass through shaping untouched."""
    items = output if isinstance(output, list) else [output]
    blocks = [item.model_dump() if isinstance(item, ToolOutputText) else item for item in items]
    kinds = (
        block.get("type") if isinstance(block, dict) else getattr(block, "type", None)
        for block in blocks
    )
    if blocks and all(kind in ("text", "image", "file") for kind in kinds):
        return blocks
    if isinstance(output, dict | list):
        with suppress(TypeError, ValueError):
            return compact_json(output)
    return str(output)
