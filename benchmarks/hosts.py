"""What the host library's first request saves, and what prefetch hands over and costs.

benchmarks/search.py has the curve of prefetch over its threshold. This runs the threshold in use
through a real host.
"""

import asyncio
import logging
import os
import re
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.support import argument_parser, print_table
from tooltax import load
from tooltax.hosts import AsyncHost
from tooltax.scoring import read_queries
from tooltax.search import locate

SETUPS = (
    {"model": "claude-sonnet-5-5"},
    {"model": "claude-sonnet-4-6"},
    {"model": "claude-sonnet-5-5", "way": "provider"},
    {"model": "gpt-5.6"},
    {"model": "gpt-5.6", "way": "provider"},
    {"model": "gpt-4.1"},
    {"model": "qwen3:4b"},
)
NO_CALL = {"content": [], "output": [], "choices": []}
TURNS = 200
CASUAL = Path(__file__).with_name("casual_requests")


def hosting(catalog, **options):
    return AsyncHost(catalog, access="read-write", **options)


async def first_requests(catalog):
    print(f"Tool tokens of a first request on {len(catalog)} tools, before prefetch\n")
    rows = []
    for setup in SETUPS:
        async with hosting(catalog, **setup) as host:
            chat = host.conversation()
            await chat.receive(NO_CALL)
            shown, static = chat.tax.tool_tokens, chat.tax.static_tokens
            saving = f"{100 * (1 - shown / static):.2f}%"
            rows.append([f"{setup['model']}, {host.way}", f"{shown:,}", f"{static:,}", saving])
    print_table(["model and way", "shown", "static", "saved"], rows)


async def prefetches(catalog, queries):
    """For each request: the keys that were handed over, and the CPU milliseconds of `ask`."""
    async with hosting(catalog, way="deferred") as host:
        for request in queries:
            chat, started = host.conversation(), time.process_time()
            await chat.ask(request.query)
            yield request, chat.events[0].keys, 1000 * (time.process_time() - started)


async def prefetch(retrieval, shared):
    print("Prefetch at the threshold in use\n")
    bfcl, toole = (load(retrieval / name / "tools.json") for name in ("bfcl-live", "toole"))
    no_tool = read_queries(retrieval / "toole" / "no_tool.jsonl", toole)
    cases = {
        "bfcl-live": (bfcl, read_queries(retrieval / "bfcl-live" / "queries.jsonl", bfcl)),
        "no tool, on toole": (toole, no_tool),
        "no tool, on the catalogs": (shared, no_tool),
        "casual, no tool": (shared, read_queries(CASUAL / "no_tool.jsonl", shared)),
    }
    rows = []
    for name, (catalog, queries) in cases.items():
        runs = [run async for run in prefetches(catalog, queries)]
        right = [
            any(key in request.expected for key in keys) if request.expected else not keys
            for request, keys, _ in runs
        ]
        times = statistics.quantiles((ms for *_, ms in runs), n=20)
        added = statistics.mean(len(keys) for _, keys, _ in runs)
        figures = (100 * statistics.mean(right), added, times[9], times[18])
        rows.append([name, len(runs), *(f"{figure:.1f}" for figure in figures)])
    print_table(["requests", "n", "right, %", "tools added", "median ms", "95th ms"], rows)


async def casual(catalog):
    print("Casual requests with real values in them (model-labelled), in the first request\n")
    rows = []
    for model in ("claude-sonnet-5-5", "gpt-5.6", "gpt-4.1"):
        async with hosting(catalog, model=model) as host:
            for name in ("development", "held_out", "later"):
                requests = read_queries(CASUAL / f"{name}.jsonl", catalog)
                runs = [await first_request(host, request) for request in requests]
                named, whole, tokens, shares = zip(*runs, strict=True)
                found = (f"{100 * statistics.mean(column):.0f}" for column in (named, whole))
                sizes = f"{statistics.mean(tokens):,.0f}", f"{100 * max(shares):.1f}"
                rows.append([f"{model}, {name}", len(runs), *found, *sizes])
    header = ["model and set", "n", "named, %", "whole, %", "tool tokens", "largest, % of static"]
    print_table(header, rows)


async def first_request(host, request):
    """Return whether the right tool is named, whether it is whole, and what the tools take."""
    chat = host.conversation()
    words = set(re.findall(r"[\w-]+", str(await chat.ask(request.query))))
    await chat.receive(NO_CALL)
    whole = not set(chat.events[0].keys).isdisjoint(request.expected)
    tax = chat.tax
    named = whole or not words.isdisjoint(request.expected)
    return named, whole, tax.tool_tokens, tax.tool_tokens / tax.static_tokens


async def turns(catalog):
    print(f"The host's CPU time in a turn with one call, over {TURNS} turns\n")
    use = {"type": "tool_use", "id": "1", "name": catalog.tools[0].key, "input": {}}
    async with hosting(catalog) as host:
        chat, times = host.conversation(), []
        await chat.ask("Hello")
        for _ in range(TURNS):
            started = time.process_time()
            chat.request()
            await chat.receive({"content": [use]})
            times.append(1000 * (time.process_time() - started))
    medians = [f"{statistics.median(part):.2f}" for part in (times[:20], times[-20:])]
    print_table(["first 20, median ms", "last 20, median ms"], [medians])


async def main():
    logging.disable(logging.WARNING)
    data = argument_parser(__doc__).parse_args().data
    locate(None, download=True)
    shared = load(data / "catalogs")
    await first_requests(shared)
    await prefetch(data / "retrieval", shared)
    await casual(shared)
    await turns(shared)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOOLTAX_HOME"] = home
        asyncio.run(main())
