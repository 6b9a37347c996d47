"""What `tooltax record` adds to a request and to a start, and how reading its file scales.

    python -m benchmarks.record

The provider is a local server that answers at once, so all of the difference is the recorder's.
"""

import http.client
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.support import TOOLTAX, print_table, time_command
from tests.record.support import pointed_at, raw_provider, recorder

ROUNDS = 100
EVENT = b'data: {"type":"message_start","message":{"usage":{"input_tokens":7}}}\n\n'
HEAD = b"HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n"


def respond(connection, *_):
    connection.sendall(HEAD + b"%x\r\n%s\r\n0\r\n\r\n" % (len(EVENT), EVENT))


def body(turns, task=0):
    """A request with about 4 KB in each turn."""
    messages = [{"role": "user", "content": f"Task {task}"}]
    for turn in range(turns):
        call = {"type": "tool_use", "id": f"{task}-{turn}", "name": "read", "input": {}}
        text = f"line {turn} of task {task}: nothing to report\n" * 100
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": text}
        messages.append({"role": "assistant", "content": [call]})
        messages.append({"role": "user", "content": [result]})
    return json.dumps({"model": "claude-sonnet-4-6", "messages": messages}).encode()


def ask(url, content):
    """The milliseconds to the first event, and to the end."""
    connection, start = http.client.HTTPConnection(urlsplit(url).netloc), time.perf_counter()
    connection.request("POST", "/v1/messages", content, {"x-api-key": "dummy-0123456789abcdef"})
    response = connection.getresponse()
    response.read(len(EVENT))
    first = time.perf_counter()
    response.read()
    return 1000 * (first - start), 1000 * (time.perf_counter() - start)


def requests(folder, url):
    rows = []
    with recorder(folder / "run.jsonl", url) as run:
        for content in map(body, (2, 25, 250)):
            pairs = [(ask(url, content), ask(run.url, content)) for _ in range(ROUNDS)]
            added = (statistics.median(via[n] - direct[n] for direct, via in pairs) for n in (0, 1))
            rows.append([f"{len(content) / 1000:,.0f} KB", *(f"{ms:.1f} ms" for ms in added)])
    print_table(["Request", "Added to the first event", "Added to the end"], rows)


def start(folder):
    program = [sys.executable, "-c", "pass"]
    recorded = [*TOOLTAX, "record", "-o", folder / "run.jsonl", "--", *program]
    added = time_command(recorded).seconds - time_command(program).seconds
    print(f"Added to the program's start: {added:.2f} s\n")


def reading(folder):
    rows = []
    for tasks in (10, 40, 160):
        log = folder / "bodies.jsonl"
        log.write_bytes(b"\n".join(body(n, task) for n in range(20) for task in range(tasks)))
        timing = time_command([*TOOLTAX, "profile", log], runs=1)
        rows.append([tasks, f"{log.stat().st_size / 1e6:.0f} MB", timing])
    print_table(["Interleaved conversations", "Log", "profile"], rows)


def main():
    with tempfile.TemporaryDirectory() as folder, raw_provider(respond) as url:
        os.environ |= pointed_at(url)
        requests(Path(folder), url)
        start(Path(folder))
        reading(Path(folder))


if __name__ == "__main__":
    main()
