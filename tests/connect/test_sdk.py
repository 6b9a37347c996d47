"""What tooltax assumes of the MCP SDK's provisional parts, and what it does without that SDK."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp.shared.message import SessionMessage

from tests.servers import scripted_command
from tests.support import TOOLTAX, definition, save_list
from tooltax.connect import from_line, serve_streams, set_middleware, to_line
from tooltax.connect.sdk.provisional import (
    Dispatcher,
    failure_behind,
    unreadable_reply,
    why_unreadable,
)

pytestmark = pytest.mark.anyio
ODD = {"tools": [{"name": "no schema"}], "unknown": 1}


class Wire:
    """One object as both of the SDK's streams. The test is at the other end."""

    def __init__(self):
        self._to_sdk, self._inbox = anyio.create_memory_object_stream(10)
        self._outbox, self._from_sdk = anyio.create_memory_object_stream(10)
        self.send = self._outbox.send

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.aclose()

    async def aclose(self):
        for stream in (self._to_sdk, self._inbox, self._outbox, self._from_sdk):
            stream.close()

    def __aiter__(self):
        return self._inbox

    async def exchange(self, **message):
        line = json.dumps({"jsonrpc": "2.0", **message}).encode()
        await self._to_sdk.send(SessionMessage(from_line(line)))
        return await self.receive()

    async def receive(self):
        return json.loads(to_line((await self._from_sdk.receive()).message))


@asynccontextmanager
async def running(streams, on_request=None):
    dispatcher, started = Dispatcher(*streams), anyio.Event()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(dispatcher.serve, on_request, None, started.set)
        await started.wait()
        yield dispatcher, tasks
        tasks.cancel_scope.cancel()


async def test_the_dispatcher_passes_raw_json_both_ways():
    async def echo(method, params):
        return {"method": method} | params

    async def ask():
        await dispatcher.notify(
            "got", await dispatcher.send_raw_request("tools/list", None, {}), {}
        )

    wire = Wire()
    async with running((wire, wire), echo) as (dispatcher, tasks):
        assert (await wire.exchange(id="a", method="odd", params=ODD))["result"] == {
            "method": "odd"
        } | ODD
        tasks.start_soon(ask)
        request = await wire.receive()
        assert (await wire.exchange(id=request["id"], result=ODD))["params"] == ODD


@pytest.mark.parametrize(
    ("kind", "body", "cause"),
    [
        ("application/json", "{", "not a valid MCP message"),
        ("text/event-stream", f"data: {'x' * 2_000}\n\n", "longer than the limit"),
    ],
)
async def test_the_http_transports_own_errors_are_told_from_a_servers(kind, body, cause):
    def answer(request):
        return httpx2.Response(200, headers={"content-type": kind}, content=body.encode())

    async with (
        httpx2.AsyncClient(transport=httpx2.MockTransport(answer)) as client,
        streamable_http_client("http://x/", http_client=client, max_sse_event_size=99) as streams,
        running(streams) as (dispatcher, _),
    ):
        with pytest.raises(MCPError) as caught:
            await dispatcher.send_raw_request("ping", None, {})
    assert cause in why_unreadable(caught.value)
    own = unreadable_reply(1).error
    assert why_unreadable(MCPError(own.code, own.message))
    assert why_unreadable(MCPError(own.code, "Parse error")) is None


@pytest.mark.parametrize("legacy", [True, False])
async def test_middleware_answers_with_raw_json_from_outer_to_inner(legacy):
    async def outer(context, call_next):
        return await call_next(context) | {"outer": True}

    async def inner(context, call_next):
        return ODD | {"given": context.params["extra"]}

    server, wire = Server("test"), Wire()
    set_middleware(server, outer, inner, tracing=True)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(lambda: serve_streams(server, wire, legacy=legacy))
        reply = await wire.exchange(id=1, method="tools/list", params={"extra": [1]})
        tasks.cancel_scope.cancel()
    assert reply["result"] == ODD | {"given": [1], "outer": True}


@pytest.fixture
def old_sdk(tmp_path):
    """The environment of a program that holds SDK 1.x, which tooltax must not even import."""
    site = tmp_path / "site"
    (site / "mcp-1.30.0.dist-info").mkdir(parents=True)
    (site / "mcp-1.30.0.dist-info/METADATA").write_text("Name: mcp\nVersion: 1.30.0\n")
    for package in ("mcp", "mcp_types"):
        (site / f"{package}.py").write_text("raise SystemExit('The SDK was imported.')")
    return {"env": os.environ | {"PYTHONPATH": str(site)}, "capture_output": True, "text": True}


@pytest.mark.parametrize(
    "words",
    [
        ["audit", "--", *scripted_command()],
        ["serve", "example:orders"],
        ["login", "http://127.0.0.1:1/mcp"],
        ["logout", "http://127.0.0.1:1/mcp"],
    ],
    ids=lambda words: words[0],
)
def test_with_an_old_sdk_connecting_gives_one_clear_error(old_sdk, words):
    done = subprocess.run([*TOOLTAX, *words], stdin=subprocess.DEVNULL, **old_sdk)
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 1
    assert "mcp>=2.4" in done.stderr and "1.30.0" in done.stderr


def test_with_an_old_sdk_everything_else_works(old_sdk, tmp_path):
    code = """
import importlib, pkgutil, sys, tooltax
from tooltax.hosts import Host
for package in pkgutil.iter_modules(tooltax.__path__):
    if package.ispkg and package.name not in ("connect", "gateway"):
        module = importlib.import_module(f"tooltax.{package.name}")
        for name in getattr(module, "__all__", ()):
            getattr(module, name)
try:
    Host("example:orders", api="anthropic").__enter__()
except tooltax.errors.TooltaxError as error:
    print(error)
sys.argv[0] = "tooltax"
from tooltax.__main__ import main; main()"""
    saved = save_list(tmp_path / "tools.json", [definition("look")])
    done = subprocess.run([sys.executable, "-c", code, "snapshot", saved], **old_sdk)
    assert done.returncode == 0, done.stderr
    assert "mcp>=2.4" in done.stdout and '"look"' in done.stdout


def test_importing_changes_nothing_in_the_process():
    code = """
import atexit, logging, signal, mcp, httpx2
def state():
    handlers = [logging.getLogger(name).handlers[:] for name in ("", "mcp.client", "mcp.shared")]
    return atexit._ncallbacks(), signal.getsignal(signal.SIGTERM), handlers
import tooltax.connect.sdk.provisional
before = state()
import tooltax.connect.connection, tooltax.connect.orphans
assert state() == before"""
    subprocess.run([sys.executable, "-c", code], check=True)


async def test_an_error_that_a_transport_made_comes_with_its_cause():
    def refuse(request):
        raise httpx2.ConnectError("down", request=request)

    async with (
        httpx2.AsyncClient(transport=httpx2.MockTransport(refuse)) as client,
        streamable_http_client(
            "http://server.test/mcp", http_client=client, keep_open_on_network_error=True
        ) as (reader, writer),
    ):
        await writer.send(SessionMessage(from_line(b'{"jsonrpc":"2.0","id":1,"method":"ping"}')))
        item = await reader.receive()
    assert isinstance(failure_behind(item), httpx2.ConnectError)
    assert failure_behind(SessionMessage(item.message)) is None
