"""One way to build, run, pause and resume an agent in each framework, on the real SDKs.

A driver keeps no conversation. `run` and `resume` take and return one in its stored form.
"""

import json
import pickle
from typing import NamedTuple

KEY = "dummy"


class Outcome(NamedTuple):
    stored: object
    paused: list
    """The names of the tools whose calls wait for approval."""
    text: str | None = None


class Driver:
    """`search` is "tooltax", None, or "own" for the framework's tool search."""

    def __init__(
        self, url, api, model, tools, *, search="tooltax", approve=(), system=None, **options
    ):
        self.url, self.api, self.model, self.system = url, api, model, system
        self.agent = self.build(tools, search, approve, options)


def only_reads(definition):
    return definition.get("annotations", {}).get("readOnlyHint", False)


class PydanticAi(Driver):
    def build(self, tools, search, approve, options):
        from pydantic_ai import Agent, DeferredToolRequests, FunctionToolset, Tool
        from pydantic_ai.capabilities import ToolSearch
        from pydantic_ai.tools import ToolAnnotations

        from tooltax.hosts.adapters.pydantic_ai import Tooltax

        def converted(definition, function):
            name, schema = definition["name"], definition["inputSchema"]
            tool = Tool.from_schema(function, name, definition.get("description"), schema)
            tool.requires_approval = name in approve
            tool.annotations = ToolAnnotations(read_only=only_reads(definition))
            return tool

        searches = {"tooltax": lambda: Tooltax(**options), "own": lambda: ToolSearch(tools="all")}
        return Agent(
            self.client(),
            instructions=self.system,
            toolsets=[FunctionToolset([converted(*pair) for pair in tools])],
            capabilities=[searches[search]()] if search else [],
            output_type=[str, DeferredToolRequests],
        )

    def client(self):
        from pydantic_ai.models import anthropic, openai
        from pydantic_ai.providers.anthropic import AnthropicProvider
        from pydantic_ai.providers.openai import OpenAIProvider

        if self.api == "anthropic":
            provider = AnthropicProvider(base_url=self.url, api_key=KEY)
            settings = {"anthropic_cache": True, "max_tokens": 1000}
            return anthropic.AnthropicModel(self.model, provider=provider, settings=settings)
        kind = openai.OpenAIChatModel if self.api == "openai-chat" else openai.OpenAIResponsesModel
        return kind(self.model, provider=OpenAIProvider(base_url=f"{self.url}/v1", api_key=KEY))

    async def run(self, prompt, stored=None, *, stream=False, **more):
        from pydantic_ai import ModelMessagesTypeAdapter

        async def drain(_, events):
            async for _ in events:
                pass

        history = ModelMessagesTypeAdapter.validate_json(stored or "[]")
        handler = drain if stream else None
        result = await self.agent.run(
            prompt, message_history=history, event_stream_handler=handler, **more
        )
        if isinstance(result.output, str):
            return Outcome(result.all_messages_json(), [], result.output)
        return Outcome(result.all_messages_json(), [c.tool_name for c in result.output.approvals])

    async def resume(self, stored, approved):
        from pydantic_ai import DeferredToolResults

        messages = json.loads(stored)
        parts = [part for message in messages for part in message["parts"]]
        ids = [part["tool_call_id"] for part in parts if part.get("tool_call_id")]
        approvals = {id: approved for id in ids if ids.count(id) == 1}
        answers = DeferredToolResults(approvals=approvals)
        return await self.run(None, stored, deferred_tool_results=answers)


class LangChain(Driver):
    def build(self, tools, search, approve, options):
        from langchain.agents import create_agent, middleware
        from langchain_core.tools import StructuredTool

        from tooltax.hosts.adapters.langchain import TooltaxMiddleware

        converted = [
            StructuredTool(
                name=definition["name"],
                description=definition.get("description", ""),
                args_schema=definition["inputSchema"],
                func=function,
                metadata={
                    "mcp": {"tool": {"annotations": {"read_only_hint": only_reads(definition)}}}
                },
            )
            for definition, function in tools
        ]
        used = [middleware.HumanInTheLoopMiddleware(dict.fromkeys(approve, True))]
        if search == "tooltax":
            used.append(TooltaxMiddleware(**options))
        elif search:
            used.append(middleware.ToolSearchMiddleware(searchable_tools=converted))
        return create_agent(self.client(), converted, system_prompt=self.system, middleware=used)

    def client(self):
        if self.api == "anthropic":
            from langchain_anthropic import ChatAnthropic

            cached = {"cache_control": {"type": "ephemeral"}}
            return ChatAnthropic(
                model=self.model,
                base_url=self.url,
                api_key=KEY,
                max_tokens=1000,
                model_kwargs=cached,
            )
        from langchain_openai import ChatOpenAI

        responses = self.api == "openai-responses"
        return ChatOpenAI(
            model=self.model, base_url=f"{self.url}/v1", api_key=KEY, use_responses_api=responses
        )

    async def run(self, prompt, stored=None, *, stream=False):
        return await self._run({"messages": [prompt]}, stored, stream)

    async def resume(self, stored, approved):
        from langgraph.types import Command

        decision = {"type": "approve" if approved else "reject"}
        return await self._run(Command(resume={"decisions": [decision]}), stored, False)

    async def _run(self, given, stored, stream):
        from langgraph.checkpoint.memory import InMemorySaver

        saver, config = InMemorySaver(), {"configurable": {"thread_id": "1"}}
        if stored:
            saver.storage["1"], writes, blobs = pickle.loads(stored)
            saver.writes.update(writes)
            saver.blobs.update(blobs)
        agent = self.agent.copy({"checkpointer": saver})
        if stream:  # This also takes the blocking hooks.
            list(agent.stream(given, config, stream_mode="messages"))
        else:
            await agent.ainvoke(given, config)
        state = agent.get_state(config)
        actions = (
            action for pause in state.interrupts for action in pause.value["action_requests"]
        )
        stored = pickle.dumps((saver.storage["1"], dict(saver.writes), dict(saver.blobs)))
        return Outcome(stored, [a["name"] for a in actions], str(state.values["messages"][-1].text))


class OpenAiAgents(Driver):
    def build(self, tools, search, approve, options):
        from agents import Agent, FunctionTool, OpenAIProvider, RunConfig, ToolSearchTool
        from mcp.types import ToolAnnotations

        from tooltax.hosts.adapters.openai_agents import with_tooltax

        def converted(definition, function):
            async def invoke(_, text):
                return function(**json.loads(text))

            return FunctionTool(
                definition["name"],
                definition.get("description", ""),
                definition["inputSchema"],
                invoke,
                strict_json_schema=False,
                needs_approval=definition["name"] in approve,
                defer_loading=search == "own",
                _mcp_annotations=ToolAnnotations(readOnlyHint=only_reads(definition)),
            )

        responses = self.api == "openai-responses"
        provider = OpenAIProvider(base_url=f"{self.url}/v1", api_key=KEY, use_responses=responses)
        self.config = RunConfig(model_provider=provider, tracing_disabled=True)
        own = [converted(*pair) for pair in tools] + ([ToolSearchTool()] if search == "own" else [])
        agent = Agent("Assistant", instructions=self.system, model=self.model, tools=own)
        return with_tooltax(agent, **options) if search == "tooltax" else agent

    async def run(self, prompt, stored=None, *, stream=False, **more):
        history = [*json.loads(stored or "[]"), {"role": "user", "content": prompt}]
        return await self._run(history, stream, **more)

    async def resume(self, stored, approved):
        from agents import RunState

        state = await RunState.from_string(self.agent, stored)
        for pending in state.get_interruptions():
            (state.approve if approved else state.reject)(pending)
        return await self._run(state, False)

    async def _run(self, given, stream, **more):
        from agents import Runner

        if stream:
            result = Runner.run_streamed(self.agent, given, run_config=self.config, **more)
            async for _ in result.stream_events():
                pass
        else:
            result = await Runner.run(self.agent, given, run_config=self.config, **more)
        self.result = result
        if result.interruptions:
            return Outcome(result.to_state().to_string(), [i.name for i in result.interruptions])
        return Outcome(json.dumps(result.to_input_list()), [], result.final_output)


DRIVERS = {"pydantic_ai": PydanticAi, "langchain": LangChain, "agents": OpenAiAgents}
