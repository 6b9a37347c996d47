import socket

import anyio
import pytest

from tests.servers import sdk_server
from tooltax.catalog import Remote, ServerSpec
from tooltax.connect import (
    ConnectError,
    ConnectionLost,
    Hooks,
    connect,
    limits,
    list_servers,
)

pytestmark = pytest.mark.anyio
each_door = pytest.mark.parametrize("path", ["/mcp", "/legacy", "/sse"])
KEY = "k3y/with+odd=signs"


def remote(url, **settings):
    return ServerSpec("web", Remote(url, **settings))


async def call(connection, name, on_progress=None, **arguments):
    params = {"name": name, "arguments": arguments}
    result = await connection.request("tools/call", params, on_progress=on_progress)
    return result["content"][0]["text"]


async def failure(url, timeout=60, **settings):
    [server] = await list_servers([remote(url, **settings)], timeout)
    assert server.status == "failed"
    assert "\n" not in server.error
    return server.error


@each_door
async def test_lists_and_calls(site, path):
    async with connect(remote(site + path)) as connection:
        server = await connection.list_tools()
        assert connection.modern == (path == "/mcp")
        assert [tool.name for tool in server.tools][:2] == ["repeat", "locate"]
        assert server.dropped == len(server.notices) == (1 if connection.modern else 0)
        assert server.instructions == "Be kind."
        assert await call(connection, "locate", region="Zürich") == "Zürich"


@each_door
async def test_a_streamed_result_of_twelve_megabytes_passes(site, path):
    notes = []

    async def note(*progress):
        notes.append(progress)

    async with connect(remote(site + path)) as connection:
        assert await call(connection, "repeat", note, text="abc", times=4**11) == "abc" * 4**11
    assert notes == [(1, 2, "half")]


@each_door
async def test_calls_share_connections(site, path, monkeypatch):
    made, plain = [], socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda *given: made.append(1) or plain(*given))
    async with connect(remote(site + path)) as connection:
        for _ in range(20):
            assert await call(connection, "repeat", text="a", times=2) == "aa"
    assert 0 < len(made) < 20


@each_door
async def test_cancelling_reaches_the_server(site, path):
    async with connect(remote(site + path)) as connection:
        with anyio.CancelScope() as scope:

            async def cancel(*_):
                scope.cancel()

            await call(connection, "wait", cancel, label=path)
        with anyio.fail_after(60):
            assert await call(connection, "until_cancelled", label=path) == "cancelled"


@each_door
async def test_hears_of_a_changed_list(site, path):
    heard = []

    async def on_notification(method, params):
        heard.append(method)

    async with connect(remote(site + path), Hooks(on_notification=on_notification)) as connection:
        with anyio.fail_after(60):
            while not heard:  # A legacy session opens its stream in the background.
                await call(connection, "announce")
    assert set(heard) == {"notifications/tools/list_changed"}


async def test_a_named_transport_is_the_only_one_tried(site):
    assert "HTTP 405" in await failure(f"{site}/sse", transport="http")
    assert "HTTP 400" in await failure(f"{site}/mcp", transport="sse")
    assert "event stream failed" in await failure(f"{site}/status/200", transport="sse")
    [server] = await list_servers([remote(f"{site}/sse", transport="sse")])
    assert server.tools


async def test_a_legacy_sse_server_may_acknowledge_a_post_in_html(site):
    [server] = await list_servers([remote(f"{site}/sse-ok", transport="sse")])
    assert server.tools, server.error


async def test_sends_headers(site):
    spec = remote(f"{site}/keyed", headers={"Authorization": "Bearer open-sesame-1\n"})
    [server] = await list_servers([spec])
    assert server.tools
    error = await failure(f"{site}/keyed", headers={"authorization": "Bearer stale-key-123"})
    assert "HTTP 401" in error
    assert "Renew the key" in error


@pytest.mark.parametrize(
    ("path", "cause", "cure"),
    [
        ("/private", "wants a login", "Run `tooltax login 'http://127.0.0.1:"),
        ("/nowhere", "HTTP 404", "MCP endpoint"),
        ("/page", "a web page", "MCP endpoint"),
        ("/status/200", "not a valid MCP message", "Check its settings"),
        ("/status/403", "HTTP 403", "credentials"),
        ("/status/429", "HTTP 429", "later"),
        ("/status/503", "HTTP 503", "later"),
        ("/status/307", "pointing to http://localhost:1/moved", "if you trust it"),
    ],
)
async def test_names_cause_and_cure(site, path, cause, cure, capfd):
    error = await failure(f"{site}{path}?token=hunter2-x", headers={"X-Api-Key": KEY})
    assert cause in error
    assert cure in error
    assert "hunter2" not in error
    assert KEY not in error
    assert capfd.readouterr() == ("", "")


async def test_an_absurd_reply_is_refused(site, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MESSAGE_BYTES", 1_000)
    assert "longer than the limit" in await failure(f"{site}/mcp")


async def test_a_compressed_reply_counts_at_its_full_size(site, monkeypatch):
    async with connect(remote(f"{site}/zipped")) as connection:
        assert (await connection.list_tools()).status == "ok"
        monkeypatch.setattr(limits, "MAX_MESSAGE_BYTES", 100_000)
        with pytest.raises(ConnectError, match="longer than the limit"):
            await connection.list_tools()


async def test_a_silent_server_times_out(site):
    assert "did not answer within 0.3 s" in await failure(f"{site}/silent", timeout=0.3)


async def test_a_closed_port_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://ann:s3cret@127.0.0.1:{unused.getsockname()[1]}/mcp"
        error = await failure(url)
    assert "cannot be reached" in error
    assert "s3cret" not in error


@pytest.mark.parametrize("url", ["http://", "ftp://127.0.0.1/", "http://127.0.0.1:port/", "mcp"])
async def test_a_broken_url_is_named(url):
    assert "URL is not valid" in await failure(url)


@pytest.mark.parametrize("value", ["Bearer abc\ndef-12345", "Bearer “abcdef-12345”"])
async def test_a_broken_header_is_named_but_not_shown(site, value):
    error = await failure(f"{site}/mcp", headers={"Authorization": value})
    assert "header has a character" in error
    assert "12345" not in error


async def test_learns_that_the_server_has_died():
    waiting = []

    async def kill_once_all_wait(*_):
        waiting.append(True)
        if len(waiting) == 3:
            process.kill()

    async def use(url):
        async with connect(remote(url)) as connection:
            with pytest.raises(ConnectionLost) as in_flight:
                await call(connection, "wait", kill_once_all_wait, label="")
            assert in_flight.value.sent
            process.wait()
            for _ in range(2):
                with pytest.raises(ConnectionLost) as later:
                    await call(connection, "announce")
            assert not later.value.sent
            assert connection.closed

    with sdk_server() as (site, process):
        async with anyio.create_task_group() as tasks:
            for path in ("/mcp", "/legacy", "/sse"):
                tasks.start_soon(use, site + path)
