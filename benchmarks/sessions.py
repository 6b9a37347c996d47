"""The benchmarks' MCP clients, legacy or modern, over stdio and HTTP. Each starts its server."""

import http.client
import itertools
import json
import os
import select
import socket
import statistics
import subprocess
import time
from contextlib import suppress

import psutil

LEGACY, MODERN = "2025-11-25", "2026-07-28"
CLIENT = {"name": "benchmark", "version": "1"}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientInfo": CLIENT,
    "io.modelcontextprotocol/clientCapabilities": {},
}
HEADERS = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
SERVE_ON_HTTP = ["--no-auth", "--http", "127.0.0.1:{port}"]


class Session:
    """A client that does as little as it can."""

    def __init__(self, command, home, *, modern=False):
        self.modern = modern
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=2**16,
            env=os.environ | {"TOOLTAX_HOME": str(home), "FASTMCP_CHECK_FOR_UPDATES": "off"},
        )
        self.numbers = itertools.count(1)

    def first_list(self, patience=60):
        """The list with the instructions, and the seconds from the launch."""
        if self.modern:
            greeting = self.request("server/discover", {}, patience)
        else:
            hello = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": CLIENT}
            greeting = self.request("initialize", hello, patience)
            self.send({"method": "notifications/initialized"})
        tools = self.request("tools/list", {}, patience)["tools"]
        return tools, greeting.get("instructions") or "", time.perf_counter() - self.started

    def send(self, message):
        line = json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n"
        os.write(self.process.stdin.fileno(), line)

    def receive(self, patience):
        if patience and not select.select([self.process.stdout], [], [], patience)[0]:
            raise TimeoutError
        return self.process.stdout.readline()

    def ask(self, method, params):
        params = params | {"_meta": ENVELOPE} if self.modern else params
        self.send({"id": next(self.numbers), "method": method, "params": params})

    def request(self, method, params, patience=None):
        self.ask(method, params)
        return self.result(patience)

    def result(self, patience=None):
        while "method" in (message := json.loads(self.receive(patience))):
            pass
        if "error" in message or message["result"].get("isError"):
            raise RuntimeError(str(message)[:300])
        return message["result"]

    def timed(self, calls, seconds):
        """The median milliseconds of calls made in turn, and their results."""
        times, results, end = [], [], time.perf_counter() + seconds
        for params in calls:
            start = time.perf_counter()
            results.append(self.request("tools/call", params))
            times.append((time.perf_counter() - start) * 1000)
            if start > end:
                break
        return statistics.median(times), results

    def calls_per_second(self, params, *, seconds=float("inf"), calls=float("inf"), in_flight=32):
        start, sent, answered = time.perf_counter(), 0, 0
        while True:
            while (
                sent - answered < in_flight
                and sent < calls
                and time.perf_counter() - start < seconds
            ):
                self.ask("tools/call", params)
                sent += 1
            if answered == sent:
                return sent / (time.perf_counter() - start)
            self.result()
            answered += 1

    def megabytes(self):
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    def wait_until_idle(self):
        process = psutil.Process(self.process.pid)
        for _ in range(60):
            if sum(process.cpu_percent(0.4) for _ in range(3)) < 10:
                return

    def close(self):
        process = psutil.Process(self.process.pid)
        for own in (*process.children(recursive=True), process):
            with suppress(psutil.NoSuchProcess):
                own.kill()
        self.process.wait()


class HttpSession(Session):
    """One request at a time, on one connection. `{port}` in the command is filled in."""

    def __init__(self, command, home, *, modern=False):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        words = [str(word).replace("{port}", str(port)) for word in command]
        super().__init__(words, home, modern=modern)
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self.headers = HEADERS | {"mcp-protocol-version": MODERN if modern else LEGACY}
        while self.connection.sock is None:
            try:
                self.connection.connect()
            except ConnectionRefusedError:
                if self.process.poll() is not None:
                    raise
                time.sleep(0.01)

    def send(self, message):
        headers = dict(self.headers)
        if self.modern:
            headers["mcp-method"] = message["method"]
            headers |= {"mcp-name": name} if (name := message["params"].get("name")) else {}
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.connection.request("POST", "/mcp", body, headers)
        response = self.connection.getresponse()
        if session := response.getheader("mcp-session-id"):
            self.headers["mcp-session-id"] = session
        self.body = response.read()

    def receive(self, patience):
        return self.body[self.body.index(b"{") : self.body.rindex(b"}") + 1]  # Also of an event.


def write_config(path, commands):
    entries = {name: {"command": words[0], "args": words[1:]} for name, words in commands.items()}
    path.write_text(json.dumps({"mcpServers": entries}))
    return path
