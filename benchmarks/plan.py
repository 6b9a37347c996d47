"""The bill of simulated sessions under a plan, against static mode and the last release's plan.

    python -m benchmarks.plan --data DIR [--release VENV/bin/tooltax] [--timings]

A scripted model works through the real surface, and real results come back. Every request is
counted and priced as it would be sent, so no figure comes from the planner's own estimate.
"""

import asyncio
import json
import os
import random
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import tooltax
from benchmarks.support import TOOLTAX, argument_parser, first_and_repeat, print_table
from tests.results.support import real_results
from tests.surface.transforms.test_properties import sample
from tooltax._util.text import first_sentence
from tooltax.catalog import text_result
from tooltax.cost import Meter
from tooltax.planning import make_plan
from tooltax.policy import Policy
from tooltax.providers import Usage
from tooltax.runtime import Backend, Caller, Toolbox
from tooltax.sessions import CallCounts, read_usage
from tooltax.surface.whole_definition import check_code

MODELS = ("claude-sonnet-5-5", "gpt-5.5")
PAST_SESSIONS, SESSIONS, CALLS = 100, 40, 10
OWN_PROMPT, MESSAGE, OUTPUT = 15_000, 300, 120
WRONG_GUESS, READ_BACK = 7 / 120, 1 / 3
RESULTS_PER_TOOL = 3


def zipf(keys, rng):
    """Five servers are used, and a tool's share falls with its rank."""
    servers = rng.sample(sorted({key.partition("__")[0] for key in keys}), 5)
    used = [key for key in keys if key.partition("__")[0] in servers]
    return {key: rank**-1.2 for rank, key in enumerate(rng.sample(used, len(used)), 1)}


def long_tail(keys, rng):
    """Ten tools make 80% of the calls, and all the others share the rest evenly."""
    favourites = rng.sample(keys, 10)
    return {key: 0.08 if key in favourites else 0.2 / (len(keys) - 10) for key in keys}


def draw_sessions(weights, results, count, rng):
    """Each session is a list of (key, result). A tool returns one of a few real results."""
    sessions = [rng.choices([*weights], [*weights.values()], k=CALLS) for _ in range(count)]
    return [[(key, rng.choice(results[key])) for key in keys] for keys in sessions]


def write_history(folder, sessions, tokens):
    """Write past sessions as Claude Code would."""
    folder.mkdir()
    for number, session in enumerate(sessions):
        lines, prompt = [], OWN_PROMPT
        for step, (key, result) in enumerate(session):
            call = {
                "type": "tool_use",
                "id": f"{number}-{step}",
                "name": f"mcp__{key}",
                "input": {},
            }
            answer = {"type": "tool_result", "tool_use_id": call["id"], "content": result}
            for blocks, reply, size in (
                ([call], [answer], tokens(result)),
                ([], "Go on.", MESSAGE),
            ):
                usage = {"input_tokens": prompt, "output_tokens": OUTPUT}
                message = {"id": f"{number}-{len(lines)}", "content": blocks, "usage": usage}
                message |= {"role": "assistant", "model": MODELS[0], "stop_reason": "end_turn"}
                lines += [("assistant", message), ("user", {"role": "user", "content": reply})]
                prompt += OUTPUT + size
        stamp = {"timestamp": "2027-01-02T10:00:00.000Z", "sessionId": f"s{number}"}
        records = (json.dumps({"type": kind, "message": body} | stamp) for kind, body in lines)
        (folder / f"{number}.jsonl").write_text("\n".join(records) + "\n")


class Replaying(Backend):
    result = ""

    def validates(self, server):
        return True

    async def send(self, call, caller):
        return text_result(self.result)


class Current:
    """This version's surface and pipeline, in front of a backend that replays results."""

    def __init__(self, catalog, policy):
        self.toolbox = Toolbox(Replaying(catalog), policy)
        self.surface = self.toolbox.surface
        self.tools, self.instructions = self.surface.tools, self.surface.instructions
        self.named = set(self.surface.named)
        self.visible = {*self.surface.mode.names, *self.surface.listed, *self.named}
        self.caller = Caller()

    async def find(self, query):
        return text_of(await self.toolbox.call("find_tools", {"query": query}, self.caller))

    async def use(self, tool, result, rng, seen):
        """Yield the text of each reply, and whether it came before the call was made."""
        self.toolbox.backend.result = result
        name, sent = self.surface.call_for(tool.key, arguments_for(tool))
        inner = sent.get("arguments", sent) if name.startswith("call_") else sent
        code = {"checked": inner.pop("checked")} if "checked" in inner else {}
        if tool.key in seen:
            inner |= code
        elif tool.key in self.named and not code and rng.random() < WRONG_GUESS:
            wrong = await self.toolbox.call(name, sent | {"arguments": {}}, self.caller)
            if wrong.get("isError"):
                yield text_of(wrong), True
        reply = await self.toolbox.call(name, sent, self.caller)
        if reply.get("isError") and '"checked": "' in (text := text_of(reply)):
            yield text, True
            inner["checked"] = text.rpartition('"checked": "')[2].partition('"')[0]
            reply = await self.toolbox.call(name, sent, self.caller)
        assert not reply.get("isError"), reply
        yield (text := text_of(reply)), False
        if 'read_result(id="' in text and rng.random() < READ_BACK:
            page = {"id": text.partition('read_result(id="')[2].partition('"')[0]}
            yield text_of(await self.toolbox.call("read_result", page, self.caller)), False


class Released:
    """The release's gateway gives the list and the searches. It passed calls on unchanged."""

    def __init__(self, process, policy):
        self.process, self.count = process, 0
        hello = {"capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
        started = self.ask("initialize", hello | {"protocolVersion": "2025-06-18"})
        process.stdin.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        self.instructions = started.get("instructions", "")
        self.tools = self.ask("tools/list", {})["tools"]
        self.visible = {*policy.eager, *policy.listed}

    def ask(self, method, params):
        self.count += 1
        request = {"jsonrpc": "2.0", "id": self.count, "method": method, "params": params}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        replies = map(json.loads, self.process.stdout)
        return next(reply for reply in replies if reply.get("id") == self.count)["result"]

    async def find(self, query):
        return text_of(
            self.ask("tools/call", {"name": "find_tools", "arguments": {"query": query}})
        )

    async def use(self, tool, result, rng, seen):
        yield result, False


def released(stack, command, catalogs, model, history, path):
    options = ["--model", model, "--mode", "progressive", "-o", path]
    usage = ["--usage", history] if history else []
    subprocess.run([command, "plan", catalogs, *options, *usage], check=True, capture_output=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    serving = subprocess.Popen([command, "serve", catalogs, "--policy", path], text=True, **pipes)
    stack.enter_context(serving)
    stack.callback(serving.stdin.close)
    return Released(serving, Policy.load(path))


def text_of(result):
    return "\n".join(block["text"] for block in result["content"])


def arguments_for(tool):
    return sample(tool.input_schema, tool.input_schema, random.Random(0), depth=2)


def is_callable(surface, tool):
    """Say whether the scripted model can make up valid arguments for the tool."""
    try:
        return bool(surface.resolve(*surface.call_for(tool.key, arguments_for(tool))))
    except tooltax.TooltaxError:
        return False


async def simulate(gateway, catalog, sessions, meter, tokens):
    """Return the tokens up front, the mean bill, and the share of calls with no extra turn."""
    up_front = meter.counter.total(gateway.tools) + tokens(gateway.instructions)
    rng, bill, delayed = random.Random(0), 0, 0
    for number, session in enumerate(sessions):
        gateway.caller = Caller(conversation=str(number))
        added, seen = [], set()
        for key, result in session:
            tool, waited = catalog.get(key), False
            if key not in gateway.visible and key not in seen:
                # The tool's own words are the kindest query for a plan that relies on searching.
                found, waited = await gateway.find(first_sentence(tool.description) or key), True
                added.append(tokens(found))
                if key not in found:
                    added.append(tokens(await gateway.find(key)))
                if check_code(tool.definition) in found:
                    seen.add(key)
            async for text, early in gateway.use(tool, result, rng, seen):
                added.append(tokens(text))
                waited |= early
            added.append(MESSAGE)
            seen.add(key)
            delayed += waited
        cached, prompt = 0, OWN_PROMPT + up_front
        for size in added:
            usage = Usage(prompt, OUTPUT, cache_read=cached, cache_write=prompt - cached)
            bill += meter.prices.charge(usage)
            cached, prompt = prompt, prompt + OUTPUT + size
    return up_front, bill / len(sessions), 1 - delayed / sum(map(len, sessions))


async def compare(data, release, folder):
    catalog, rows = tooltax.load(data / "catalogs"), []
    static = Current(catalog, Policy("read-write", "static"))
    hidden = tooltax.Surface(catalog, Policy("read-write"))
    keys = [tool.key for tool in catalog if is_callable(hidden, tool)]
    texts = [result["text"] for result in real_results(data)]
    meters = {model: Meter(model) for model in MODELS}
    counters = {
        model: cache(lambda text, meter=meter: meter.texts([text])[0])
        for model, meter in meters.items()
    }
    print(f"The sessions call {len(keys)} of the {len(catalog)} tools.\n")
    for pattern, known in ((zipf, True), (long_tail, True), (zipf, False)):
        rng = random.Random(0)
        weights = pattern(keys, rng)
        results = {key: rng.sample(texts, RESULTS_PER_TOOL) for key in weights}
        later = draw_sessions(weights, results, SESSIONS, rng)
        history = folder / pattern.__name__ if known else None
        if history:
            past = draw_sessions(weights, results, PAST_SESSIONS, rng)
            write_history(history, past, counters[MODELS[0]])
        usage = read_usage(catalog, paths=[history]) if history else CallCounts()
        for model, meter in meters.items():
            policy = make_plan(catalog, model=model, usage=usage).policy
            gateways = {"static": static}
            with ExitStack() as stack:
                if release:
                    path = folder / f"{len(rows)}.toml"
                    gateways["0.1"] = released(
                        stack, release, data / "catalogs", model, history, path
                    )
                gateways["plan"] = Current(catalog, policy)
                gateways["plan, results raw"] = Current(
                    catalog, replace(policy, results="raw", tools={})
                )
                for name, gateway in gateways.items():
                    tokens, bill, share = await simulate(
                        gateway, catalog, later, meter, counters[model]
                    )
                    label = pattern.__name__.replace("_", " ") if known else "none"
                    rows.append([label, model, name, f"{tokens:,}", f"${bill:.3f}", f"{share:.1%}"])
    print_table(["Usage", "Model", "Policy", "Up front", "A session", "No extra turn"], rows)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--release", help="the command of version 0.1")
    parser.add_argument("--timings", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ |= {"HOME": name, "TOOLTAX_HOME": name}  # No real usage is to be found.
        asyncio.run(compare(options.data, options.release, folder))
        if options.timings:
            command = [*TOOLTAX, "plan", options.data / "catalogs", "--usage", folder / "zipf"]
            rows = [
                [" ".join(more), *first_and_repeat([*command, "-o", folder / "p.toml", *more])]
                for more in (["--dry-run"], ["--dry-run", "--budget", "750"])
            ]
            print_table(["plan", "First run", "Repeat"], rows)


if __name__ == "__main__":
    main()
