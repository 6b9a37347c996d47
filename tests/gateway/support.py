"""A bare MCP client, legacy or modern, which sees every byte, and gateways to point it at."""

import itertools
import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2

from tests import servers
from tests.support import TOOLTAX

VERSIONS = ["legacy", "modern"]
MODERN = "2026-07-28"
META = "io.modelcontextprotocol/"
TOKEN = "a-dummy-token-for-tests"
PATIENCE = 60
CLIENT = {"name": "test", "version": "1"}


def showcase(version):
    return [
        sys.executable,
        "-S",
        str(Path(servers.__file__).with_name("showcase_server.py")),
        version,
    ]


def config(folder, **commands):
    entries = {name: {"command": words[0], "args": words[1:]} for name, words in commands.items()}
    path = folder / "servers.json"
    path.write_text(json.dumps({"mcpServers": entries}, default=str))
    return path


def environment(folder, **more):
    """For a process that outlives one test, and so cannot have its `home` fixture."""
    own = {"HOME": str(folder), "TOOLTAX_HOME": str(folder / "tooltax"), "TOOLTAX_ENCODER": "none"}
    return os.environ | own | more


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def text(result):
    return result["content"][0]["text"]


def envelope(capabilities):
    return {
        f"{META}protocolVersion": MODERN,
        f"{META}clientInfo": CLIENT,
        f"{META}clientCapabilities": capabilities,
    }


class Client:
    """`answers` maps each method that it can be asked to the answer."""

    def __init__(self, command, folder, version="legacy", answers=None, **options):
        self.version, self.answers = version, dict(answers or {})
        self.revision = "2025-11-25"
        self.capabilities = {method.partition("/")[0]: {} for method in self.answers}
        self.asked, self.notifications, self.junk = [], [], []
        self.reading = threading.Lock()  # Hold it, and the client stops reading.
        self._replies = {}
        self._numbers = itertools.count(1)
        self._stderr = folder / f"stderr-{time.time_ns()}"
        with self._stderr.open("wb") as stderr:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=environment(folder),
                **options,
            )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        if self.version == "modern":
            self.greeting = self.request("server/discover")
        else:
            about = {"capabilities": self.capabilities, "clientInfo": CLIENT}
            self.greeting = self.request("initialize", protocolVersion=self.revision, **about)
            self.send(method="notifications/initialized")
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        self._reader.join(PATIENCE)
        self.process.stdout.close()
        assert not self.junk and "Traceback" not in self.stderr, self.stderr

    @property
    def stderr(self):
        return self._stderr.read_text()

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def start(self, method, **params):
        if self.version == "modern":
            params["_meta"] = envelope(self.capabilities) | params.get("_meta", {})
        number = next(self._numbers)
        self._replies[number] = queue.SimpleQueue()
        self.send(id=number, method=method, params=params)
        return number

    def round(self, method, **params):
        """The result of one request, or its error."""
        return self.reply(self.start(method, **params))

    def round_of_bytes(self, line):
        """The same for a line that has `%d` in place of its id."""
        number = next(self._numbers)
        self._replies[number] = queue.SimpleQueue()
        self.process.stdin.write(line % number + b"\n")
        self.process.stdin.flush()
        return self.reply(number)

    def reply(self, number):
        reply = self._replies[number].get(timeout=PATIENCE)
        assert reply, self.stderr
        return reply.get("result", reply.get("error"))

    def request(self, method, **params):
        result = self.round(method, **params)
        while result.get("resultType") == "input_required":
            answers = {key: self._answer(one) for key, one in result["inputRequests"].items()}
            state = {"requestState": result["requestState"]} if "requestState" in result else {}
            result = self.round(method, **params, **state, inputResponses=answers)
        return result

    def call(self, tool, /, **arguments):
        return self.request("tools/call", name=tool, arguments=arguments)

    def heard(self, method):
        return [
            notification.get("params")
            for notification in self.notifications
            if notification["method"].endswith(method)
        ]

    def _answer(self, question):
        self.asked.append({"method": question["method"], "params": question.get("params")})
        return self.answers[question["method"]]

    def _read(self):
        for line in self.process.stdout:
            with self.reading:
                message = json.loads(line) if line.startswith(b"{") else {}
            if message.get("jsonrpc") != "2.0":
                self.junk.append(line)
            elif "method" not in message:
                self._replies.setdefault(message["id"], queue.SimpleQueue()).put(message)
            elif "id" in message:
                self.send(id=message["id"], result=self._answer(message))
            else:
                self.notifications.append(message)
        for waiting in list(self._replies.values()):
            waiting.put(None)


def gateway(folder, *arguments, **options):
    return Client([*TOOLTAX, "serve", *arguments], folder, **options)


@contextmanager
def http_gateway(folder, *options, command=(), **launch):
    """Yields its URL and its process."""
    words = [*TOOLTAX, "serve", "--http", "127.0.0.1:0", *options, *command]
    log = folder / f"stderr-{time.time_ns()}"
    with log.open("wb") as stderr:
        process = subprocess.Popen(
            [str(word) for word in words],
            stdin=subprocess.DEVNULL,
            stderr=stderr,
            env=environment(folder, TOOLTAX_HTTP_TOKEN=TOKEN),
            **launch,
        )
    try:
        until(lambda: "Serving at" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield re.search(r"http://\S+/mcp", log.read_text())[0], process
    finally:
        process.terminate()
        process.wait(PATIENCE)
    assert "Traceback" not in log.read_text(), log.read_text()


def post(session, url, method, params, version="modern", **headers):
    """One request with no session, as an `httpx2.Response`."""
    own = {"accept": "application/json, text/event-stream", "authorization": f"Bearer {TOKEN}"}
    own["mcp-protocol-version"] = MODERN if version == "modern" else "2025-11-25"
    if version == "modern":
        own |= {"mcp-method": method} | ({"mcp-name": params["name"]} if "name" in params else {})
        params = params | {"_meta": envelope({})}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return session.post(url, json=body, headers=own | headers)


def web():
    return httpx2.Client(trust_env=False, timeout=PATIENCE, verify=False)


def result_of(response):
    assert response.status_code == 200, response.text
    return json.loads(response.text.rpartition("data: ")[2])["result"]
