"""Scripted models for the local endpoint, and experiments run against it."""

import asyncio
import json
import re

from tests.servers.provider import Call, Search
from tests.support import catalog_of, definition
from tooltax import trials
from tooltax.providers import Api, Endpoint
from tooltax.sources import SourceRequest, resolve
from tooltax.trials import ComparePlan, SweepPlan, run_comparison
from tooltax.trials.experiment import Observer, TrialSettings

KEY = "dummy-key-0123456789"
ASKS_FOR_CODE = r'call again with "checked": "(\w+)"'


def settings_for(provider, folder, model="mock", api="openai-chat", **options):
    url = provider.url + ("" if api == "anthropic" else "/v1")
    return TrialSettings(Endpoint(Api(api), model, url, KEY, "LLM_API_KEY"), folder, **options)


def shards(count):
    """Like the shards example, with no server to start."""
    tools = [
        definition(f"search_shard_{n:03d}", f"Use when asked to search shard {n}.", query="string")
        for n in range(count)
    ]
    return catalog_of(shards=tools)


def save_questions(path, tools, each):
    records = (
        {
            "query": f"Look up topic {chr(97 + i)} in shard {n}.",
            "expected": [f"search_shard_{n:03d}"],
        }
        for n in range(tools)
        for i in range(each)
    )
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def asked_shard(request):
    return int(re.search(r"shard (?:number )?(\d+)", request.prompts[0])[1])


def shard_model(request):
    return Call(f"search_shard_{asked_shard(request):03d}", {"query": "x"})


def run_sweep(provider, tmp_path, plan=None, tools=10, each=1, notices=None, **options):
    questions = save_questions(tmp_path / "questions.jsonl", tools, each)
    fields = {"counts": (5,), "questions": questions, "distractors": "random"} | (plan or {})
    settings = settings_for(provider, tmp_path / "out", **options)
    observer = Observer() if notices is None else Observer(notices.append)
    return asyncio.run(trials.run_sweep(SweepPlan(shards(tools), **fields), settings, observer))


def player(scripts):
    """For each prompt's beginning, the calls to make. It searches for a tool that it cannot see."""

    def model(request):
        calls = next(
            (c for start, c in scripts.items() if request.prompts[0].startswith(start)), []
        )
        made = json.dumps(request.history).count("#step")
        if request.results and (asked := re.search(ASKS_FOR_CODE, request.results[-1])):
            return Call(calls[made - 1].name, calls[made - 1].arguments | {"checked": asked[1]})
        if made == len(calls):
            return "Done."
        call = calls[made]
        if isinstance(call, Search) or request.sees(call.name):
            return ["#step", call]
        if request.search == "hosted":
            return ["#step", Search(call.name, (call.name,)), call]
        return Search(call.name) if request.search and len(request.results) < 6 else "I cannot."

    return model


def inventory(*sources, command=()):
    return resolve(SourceRequest(tuple(map(str, sources)), command=tuple(map(str, command))))


def run_compare(provider, folder, servers, plan=None, notices=None, **options):
    observer = Observer() if notices is None else Observer(notices.append)
    fields = {"conditions": ("static",), "repeats": 1} | (plan or {})
    settings = settings_for(provider, folder, **options)
    return asyncio.run(run_comparison(ComparePlan(servers, **fields), settings, observer))


ORDERS = {
    "What is the status": [Call("get_order", {"order_id": "A-1003"})],
    "How much did": [Call("get_order", {"order_id": "A-1005"})],
    "Find the orders": [Call("search_orders", {"query": "Harbor Cafe"})],
    "Cancel order": [Call("cancel_order", {"order_id": "A-1001"})],
    "Refund": [Call("refund_order", {"order_id": "A-1002", "amount": 12.5})],
    "Find Maple": [
        Call("search_orders", {"query": "chair"}),
        Call("cancel_order", {"order_id": "A-1004"}),
    ],
}
