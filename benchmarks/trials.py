"""What the harness adds to a turn, and how near 1,000 questions come to the ideal time.

The endpoint runs in its own process, and only waits and answers.
"""

import argparse
import asyncio
import json
import multiprocessing
import re
import socket
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.support import print_table
from tooltax.providers import Api, Endpoint
from tooltax.sources import SourceRequest, resolve
from tooltax.trials import (
    ComparePlan,
    Observer,
    SweepPlan,
    TrialSettings,
    run_comparison,
    run_sweep,
)

QUESTIONS, AT_A_TIME, LATENCY = 1000, 32, 0.2


def reply_to(body):
    shard = re.search(rb'"role": ?"user", ?"content": ?"[^"]*shard (?:number )?(\d+)', body)
    message = {"role": "assistant", "content": "Done."}
    if shard and not re.search(rb'"role": ?"tool"', body):
        arguments = json.dumps({"query": "invoice password warranty travel"})
        function = {"name": f"search_shard_{int(shard[1]):03d}", "arguments": arguments}
        message = {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]}
    usage = {"prompt_tokens": len(body) // 3, "completion_tokens": 20}
    return json.dumps({"choices": [{"message": message}], "usage": usage}).encode()


def serve(listener, latency):
    async def talk(reader, writer):
        while await reader.readline():
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
            await asyncio.sleep(latency)
            reply = reply_to(body)
            head = (
                b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"
            )
            writer.write(head % len(reply) + reply)

    async def forever():
        await (await asyncio.start_server(talk, sock=listener)).serve_forever()

    asyncio.run(forever())


def measure(experiment, plan, latency, concurrency):
    """The result, then wall and CPU seconds from the first request to the last record."""
    marks = []
    observer = Observer(
        progress=lambda *_: marks.append((time.perf_counter(), time.process_time()))
    )
    with socket.create_server(("127.0.0.1", 0)) as listener, tempfile.TemporaryDirectory() as out:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        server = multiprocessing.Process(target=serve, args=(listener, latency), daemon=True)
        server.start()
        try:
            endpoint = Endpoint(Api.OPENAI_CHAT, "scripted", url, "", "LLM_API_KEY")
            settings = TrialSettings(endpoint, Path(out), concurrency=concurrency)
            result = asyncio.run(experiment(plan, settings, observer))
        finally:
            server.terminate()
    return result, *(last - first for first, last in zip(marks[0], marks[-1], strict=True))


def overhead_rows():
    """The endpoint answers at once, so its own time and the SDK's are part of each figure."""
    for tools in (5, 100):
        result, wall, cpu = measure(
            run_sweep, SweepPlan(None, (tools,), None, 300, rerun=False), 0, 1
        )
        assert result.counts[0].correct == 300
        yield [f"sweep, {tools} tools", f"{wall / 0.3:.1f}", f"{cpu / 0.3:.1f}"]
    plan = ComparePlan(resolve(SourceRequest(("example:shards",))), ("static",), repeats=25)
    result, _, cpu = measure(run_comparison, plan, 0, 1)
    assert all(run.passed for run in result.runs)
    turns = sum(run.turns for run in result.runs) + plan.repeats
    each = statistics.fmean((r.total_seconds - r.tool_seconds) / r.turns for r in result.runs)
    yield [
        "compare, 25 tools, without tool time",
        f"{each * 1000:.1f}",
        f"{cpu / turns * 1000:.1f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="not needed by this benchmark")
    parser.parse_args()
    print_table(["A turn", "Wall ms", "CPU ms"], list(overhead_rows()))
    plan = SweepPlan(per_count=QUESTIONS // len(SweepPlan.counts), rerun=False)
    result, wall, cpu = measure(run_sweep, plan, LATENCY, AT_A_TIME)
    assert sum(count.correct for count in result.counts) == QUESTIONS
    ideal = QUESTIONS * LATENCY / AT_A_TIME
    label = f"{QUESTIONS:,} questions, {AT_A_TIME} at a time, {LATENCY * 1000:.0f} ms each"
    figures = [f"{ideal:.2f} s", f"{wall:.2f} s", f"{wall / ideal - 1:+.0%}", f"{cpu:.2f} s"]
    print_table(["Sweep", "Ideal", "Taken", "Over", "CPU"], [[label, *figures]])


if __name__ == "__main__":
    main()
