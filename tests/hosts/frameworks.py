"""In each framework: search with a slip of the pen, call the best hit, and print its result."""

import asyncio
import json

QUERY = "get_wether"
CITY = {"city": "Oslo"}


def get_invoice(city: str) -> str:
    """Get an invoice."""
    return "The wrong tool."


def get_weather(city: str) -> str:
    """Get the weather forecast of a city."""
    return f"Rain in {city}."


async def with_fastmcp():
    from fastmcp import Client, FastMCP

    from tooltax.hosts.adapters.fastmcp import TooltaxSearchTransform

    server = FastMCP("test", tools=[get_invoice, get_weather])
    server.add_transform(TooltaxSearchTransform(max_results=1))
    async with Client(server) as client:
        (found,) = (await client.call_tool("search_tools", {"query": QUERY})).data
        result = await client.call_tool("call_tool", {"name": found["name"], "arguments": CITY})
    return result.content[0].text


async def with_pydantic_ai():
    from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.capabilities import ToolSearch
    from pydantic_ai.models.function import FunctionModel

    from tooltax.hosts.adapters.pydantic_ai import TooltaxStrategy

    def model(messages, info):
        returns = [p for message in messages for p in message.parts if p.part_kind == "tool-return"]
        if not returns:
            return ModelResponse([ToolCallPart("search_tools", {"queries": [QUERY]})])
        if len(returns) == 1:
            (found,) = returns[0].content["discovered_tools"]
            return ModelResponse([ToolCallPart(found["name"], CITY)])
        return ModelResponse([TextPart(returns[-1].content)])

    search = ToolSearch(strategy=TooltaxStrategy(limit=1), tools="all")
    agent = Agent(FunctionModel(model), tools=[get_invoice, get_weather], capabilities=[search])
    return (await agent.run("Hello")).output


async def with_langchain():
    from langchain.agents import create_agent
    from langchain.agents.middleware import ToolSearchMiddleware
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    from tooltax.hosts.adapters.langchain import TooltaxRetriever

    class Model(BaseChatModel):
        _llm_type = property(lambda _: "scripted")

        def bind_tools(self, tools, **_):
            return self.bind(names=[tool.name for tool in tools])

        def _generate(self, messages, stop=None, run_manager=None, *, names):
            (name,) = [name for name in names if name.startswith("get_")] or names
            call = {"name": name, "args": CITY if len(messages) > 1 else {"query": QUERY}}
            calls = [call | {"id": str(len(messages))}] if len(messages) < 5 else []
            message = AIMessage(messages[-1].content, tool_calls=calls)
            return ChatResult(generations=[ChatGeneration(message=message)])

    names = ["get_invoice", "get_weather"]
    search = ToolSearchMiddleware(
        retriever=TooltaxRetriever(limit=1), searchable_tools=names, loading="bind"
    )
    agent = create_agent(Model(), [get_invoice, get_weather], middleware=[search])
    return (await agent.ainvoke({"messages": ["Hello"]}))["messages"][-1].content


if __name__ == "__main__":
    runs = (with_fastmcp, with_langchain, with_pydantic_ai)
    print(json.dumps({run.__name__.removeprefix("with_"): asyncio.run(run()) for run in runs}))
