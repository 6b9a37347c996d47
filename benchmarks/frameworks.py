"""tooltax in each agent framework, beside the whole list and the framework's own tool search.

The real frameworks and SDKs talk to the tests' endpoint, where a token is four characters and the
longest prefix that was sent before is a cache read. The scripted model calls a request's tool if it
has the definition. Otherwise it searches with the user's words, and then by the tool's exact name.
A search on the provider's side is taken to find the tool, within the same request.

The time is the agent's CPU time for a request, less that of an agent with just the wanted tools.
"""

import asyncio
import logging
import os
import random
import statistics
import tempfile
import threading
import time
import warnings
from pathlib import Path

from benchmarks.support import argument_parser, print_table
from tests.hosts.drivers import DRIVERS
from tests.servers.provider import Call, Provider, Search
from tooltax import load
from tooltax.providers import Api
from tooltax.scoring import read_queries
from tooltax.surface import Target, present

SETUPS = (
    ("agents", "openai-responses", "gpt-5.6"),
    ("langchain", "openai-responses", "gpt-5.6"),
    ("langchain", "anthropic", "claude-sonnet-5-5"),
    ("pydantic_ai", "openai-responses", "gpt-5.6"),
    ("pydantic_ai", "anthropic", "claude-sonnet-5-5"),
)
CASUAL = Path(__file__).with_name("casual_requests") / "held_out.jsonl"
TOOLS, MESSAGES, RESULT = 200, 10, "word " * 800
CACHE_WRITE, CACHE_READ = 1.25, 0.1
TIMED_MESSAGES = 3


class Model:
    def __init__(self, query, tool):
        self.tool, self.queries, self.called = tool, [query, tool], False

    def __call__(self, request):
        if self.called:
            return "Done."
        if self.tool not in request.callable and request.search != "hosted":
            query = self.queries.pop(0)
            if "tool_search" in request.callable:
                return Call("tool_search", {"query": query})
            return Search(query)
        self.called = True
        search = [] if self.tool in request.callable else [Search(self.tool, (self.tool,))]
        return [*search, Call(self.tool)]


def sample(catalog):
    """Return some requests, and their tools among others, by key."""
    chance, target = random.Random(0), Target(repair_for=(Api.ANTHROPIC, Api.OPENAI_RESPONSES))
    requests = chance.sample(read_queries(CASUAL, catalog), MESSAGES)
    wanted = [(request.query, min(request.expected)) for request in requests]
    others = chance.sample([tool.key for tool in catalog if len(tool.key) <= 64], TOOLS)
    keys = sorted(list(dict.fromkeys([*(key for _, key in wanted), *others]))[:TOOLS])
    definitions = (present(catalog.get(key).definition, target).definition for key in keys)
    tools = [shown | {"name": key} for key, shown in zip(keys, definitions, strict=True)]
    return wanted, [(tool, lambda **_: RESULT) for tool in tools]


async def conversation(setup, search, wanted, tools):
    framework, api, model = setup
    with Provider() as provider:
        agent, stored = DRIVERS[framework](provider.url, api, model, tools, search=search), None
        for query, tool in wanted:
            provider.model = Model(query, tool)
            stored = (await agent.run(query, stored)).stored
    sent = provider.requests
    bill = sum(CACHE_WRITE * (r.billed - r.cached) + CACHE_READ * r.cached for r in sent)
    return f"{sent[0].billed:,}", len(sent), len(sent[-1].callable), f"{bill:,.0f}"


async def milliseconds(setup, search, wanted, tools):
    """Return the median CPU time of a request, in new conversations after a first one."""
    framework, api, model = setup
    times, serving = [], {}
    with Provider() as provider:
        agent = DRIVERS[framework](provider.url, api, model, tools, search=search)
        answer = provider.answer

        def timed_answer(request):
            response = answer(request)
            serving[threading.current_thread()] = time.thread_time()
            return response

        def spent():
            return time.process_time() - sum(serving.values())

        provider.answer = timed_answer
        for query, tool in wanted:
            provider.model, provider.requests, started = Model(query, tool), [], spent()
            await agent.run(query)
            times.append(1000 * (spent() - started) / len(provider.requests))
    return statistics.median(times[1:])


async def timings(wanted, tools):
    print("The milliseconds that a request takes longer\n")
    wanted, rows = wanted[: 1 + TIMED_MESSAGES], []
    needed = [pair for pair in tools if pair[0]["name"] in dict(wanted).values()]
    copies = [
        (tool | {"name": f"team{number}_{tool['name']}"[:64]}, function)
        for number in range(9)
        for tool, function in tools
    ]
    for setup in (setup for setup in SETUPS if setup[1] == "openai-responses"):
        least = await milliseconds(setup, None, wanted, needed)
        added = [
            await milliseconds(setup, search, wanted, given) - least
            for given in (tools, tools + copies)
            for search in ("own", "tooltax")
        ]
        rows.append([setup[0], *(f"{ms:.0f}" for ms in added)])
    sizes = (f"{len(tools):,}", f"{len(tools + copies):,}")
    header = [f"{size} tools, {label}" for size in sizes for label in ("own search", "tooltax")]
    print_table(["agent", *header], rows)


async def main():
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    wanted, tools = sample(load(argument_parser(__doc__).parse_args().data / "catalogs"))
    print(f"One conversation of {MESSAGES} messages, each for another of {TOOLS} tools\n")
    rows = []
    for setup in SETUPS:
        for search, label in ((None, "whole list"), ("own", "own search"), ("tooltax", "tooltax")):
            figures = await conversation(setup, search, wanted, tools)
            rows.append([f"{setup[0]}, {setup[2]}, {label}", *figures])
    header = ["agent", "first request", "requests", "tools at the end", "input, by price"]
    print_table(header, rows)
    await timings(wanted, tools)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOOLTAX_HOME"] = home
        asyncio.run(main())
