"""A recorder that a test can talk to, and a provider that sends exactly the bytes it is given."""

import json
import os
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import urlsplit

from tests.support import TOOLTAX

KEY = "sk-dummy-0123456789abcdef"
BODY = b'{"model": "claude-sonnet-4-6",  "messages": [{"role": "user", "content": "Hi"}]}'
_HOLD = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"


def pointed_at(url):
    """An environment in which no provider's own address is left."""
    urls = {"ANTHROPIC_BASE_URL": url, "GOOGLE_GEMINI_BASE_URL": url}
    direct = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    return direct | urls | {"OPENAI_BASE_URL": f"{url}/v1"}


def lines_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@contextmanager
def recorder(path, url, *options, **variables):
    """Records a program that only shows its environment, so that the test can act for it."""
    process = subprocess.Popen(
        [*TOOLTAX, "record", "-o", path, *options, "--", sys.executable, "-c", _HOLD],
        env=pointed_at(url) | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        environment = json.loads(process.stdout.readline())
        local = environment["ANTHROPIC_BASE_URL"]
        address = ("127.0.0.1", urlsplit(local).port)
        run = SimpleNamespace(env=environment, url=local, address=address, process=process)
        yield run
    finally:
        notices = process.communicate(timeout=60)[1]
    run.notices = notices


@contextmanager
def raw_provider(respond):
    """Calls `respond(connection, head, body)` for one request on each connection."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            head = list(iter(lambda: self.rfile.readline().rstrip(), b""))
            fields = dict(line.lower().split(b": ", 1) for line in head[1:])
            respond(self.connection, head, self.rfile.read(int(fields.get(b"content-length", 0))))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}"
        server.shutdown()
