import json
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import anyio
import httpx2
import mcp
import psutil
import pytest
from mcp.client.streamable_http import streamable_http_client

from tests.gateway.support import (
    CLIENT,
    TOKEN,
    VERSIONS,
    http_gateway,
    post,
    result_of,
    text,
    until,
    web,
)
from tests.servers import logged, scripted_command, survivors

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT}
ECHO = {"name": "call_read_tool", "arguments": {"name": "echo", "arguments": {"n": 1}}}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("http")
    options = "--allow-host", "tools.example", "--allow-origin", "https://app.example"
    command = "--", *scripted_command(log=folder / "log", version="legacy")
    with http_gateway(folder, *options, command=command) as (url, _):
        yield url, folder
    assert not survivors(folder / "log")


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"authorization": ""}, 401),
        ({"authorization": f"Bearer {TOKEN}x"}, 401),
        ({"authorization": f"Basic {TOKEN}"}, 401),
        ({"origin": "https://other.example"}, 403),
        ({"host": "other.example"}, 421),
        ({"host": "tools.example:443", "origin": "https://app.example"}, 200),
    ],
)
def test_token_origin_and_host_are_checked(served, version, headers, status):
    request = ("initialize", HELLO) if version == "legacy" else ("tools/list", {})
    with web() as session:
        assert post(session, served[0], *request, version, **headers).status_code == status


def test_health_needs_no_token(served):
    with web() as session:
        assert session.get(served[0].replace("/mcp", "/health")).json() == {"status": "ok"}


def test_too_many_connections_are_refused_without_a_traceback(tmp_path):
    resource = pytest.importorskip("resource")

    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 128))

    with (
        http_gateway(tmp_path, "example:orders", preexec_fn=few_files) as (url, _),
        web() as session,
    ):
        address, health = ("127.0.0.1", httpx2.URL(url).port), url.replace("/mcp", "/health")
        (log,) = tmp_path.glob("stderr-*")
        with ExitStack() as held:
            for count, status in ((50, 200), (20, 503)):
                for _ in range(count):
                    held.enter_context(socket.create_connection(address))
                assert session.get(health, headers={"connection": "close"}).status_code == status
            for _ in range(70):
                held.enter_context(socket.create_connection(address))
            until(lambda: "Too many open files" in log.read_text())
        until(lambda: session.get(health).status_code == 200)


def test_unread_replies_hold_the_server_back_until_their_connections_are_closed(tmp_path):
    log, large = tmp_path / "log", {"name": "echo", "arguments": {"size": 16_000_000}}
    headers = {"authorization": f"Bearer {TOKEN}", "accept": "application/json, text/event-stream"}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": large})
    command = "--", *scripted_command(log=log)
    with http_gateway(tmp_path, "--stateless", command=command) as (url, _), ExitStack() as stack:
        for _ in range(12):
            connection = stack.enter_context(closing(HTTPConnection(urlsplit(url).netloc)))
            connection.request("POST", "/mcp", body, headers | {"content-type": "application/json"})
        (stderr,) = tmp_path.glob("stderr-*")
        until(lambda: "stopped reading" in stderr.read_text())
        assert stderr.read_text().count("stopped reading") < 12
        stack.close()
        with web() as session:
            assert result_of(post(session, url, "tools/call", ECHO))["structuredContent"]


def test_neither_the_token_nor_a_callers_words_go_further(served):
    url, folder = served
    with web() as session:
        search = {"name": "find_tools", "arguments": {"query": "return the arguments"}}
        result_of(post(session, url, "tools/call", search))
        assert result_of(post(session, url, "tools/call", ECHO))["structuredContent"]
    server = psutil.Process(logged(folder / "log", "pid")[-1])
    assert TOKEN not in json.dumps(server.environ()) + (folder / "log").read_text()
    assert [path.name for path in (folder / "tooltax/data").iterdir()] == ["usage"]
    assert "roots" not in logged(folder / "log", "params")[1]["capabilities"]


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_sdks_client_is_asked_and_can_cancel(served, mode):

    async def elicit(context, params):
        return mcp.types.ElicitResult(action="accept", content={"name": params.message})

    url, folder = served
    form = {"message": "Who?", "requestedSchema": {"type": "object", "properties": {}}}
    question = {"method": "elicitation/create", "params": form}
    cancelled = logged(folder / "log", "method").count("notifications/cancelled")
    headers = {"authorization": f"Bearer {TOKEN}"}
    async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http:
        transport = streamable_http_client(url, http_client=http)
        async with mcp.Client(transport, mode=mode, elicitation_callback=elicit) as client:
            result = await client.call_tool("echo", {"ask": question})
            assert result.structured_content["answer"]["content"] == {"name": "Who?"}
            with anyio.CancelScope() as scope:

                async def cancel(*_):
                    scope.cancel()

                slow = {"progress": 1, "sleep": 600}
                await client.call_tool("echo", slow, progress_callback=cancel)
            await anyio.to_thread.run_sync(
                until,
                lambda: (
                    logged(folder / "log", "method").count("notifications/cancelled") > cancelled
                ),
            )


def test_sigterm_ends_streams_and_answers_the_calls_that_are_running(tmp_path):
    log = tmp_path / "log"
    with (
        http_gateway(tmp_path, command=["--", *scripted_command(log=log)]) as (url, process),
        web() as session,
        ThreadPoolExecutor() as threads,
    ):
        opened = post(session, url, "initialize", HELLO, "legacy")
        headers = dict(opened.request.headers) | {
            "mcp-session-id": opened.headers["mcp-session-id"]
        }
        del headers["content-length"]
        slow = {"name": "echo", "arguments": {"sleep": 600}}
        call = threads.submit(post, session, url, "tools/call", slow)
        with session.stream("GET", url, headers=headers) as stream:
            until(lambda: "tools/call" in logged(log, "method"))
            process.terminate()
            assert stream.status_code == 200 and b"data:" not in stream.read()
        assert "may have run" in text(result_of(call.result()))
        assert process.wait(60) == 0 and not survivors(log)


@contextmanager
def nginx(folder, replicas):
    """With the configuration that docs/deployment.md gives."""
    page = (Path(__file__).parents[2] / "docs/deployment.md").read_text(encoding="utf-8")
    block = page.partition("```nginx\n")[2].partition("```")[0]
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    for documented, real in zip((8000, 8001, 8002), (address, *replicas), strict=True):
        block = block.replace(
            f"127.0.0.1:{documented};", f"{real.split('/')[2] if '/' in real else real};"
        )
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    settings = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{settings} http {{ access_log off; {paths}\n{block} }}")
    process = subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "error.log"])

    def healthy():
        with web() as session, suppress(httpx2.TransportError):
            return session.get(f"http://{address}/health").is_success

    try:
        until(healthy)
        yield f"http://{address}/mcp"
    finally:
        process.terminate()
        process.wait()


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx")
def test_after_a_replica_is_killed_under_load_every_request_is_served(tmp_path):
    statuses, done = [], threading.Event()

    def load(url, version):
        with web() as session:
            while not done.is_set():
                with suppress(httpx2.TransportError):
                    statuses.append(post(session, url, "tools/call", ECHO, version).status_code)

    with ExitStack() as stack:
        replicas = []
        for name in ("a", "b"):
            (tmp_path / name).mkdir()
            command = "--", *scripted_command(log=tmp_path / name / "log")
            replicas.append(
                stack.enter_context(http_gateway(tmp_path / name, "--stateless", command=command))
            )
        url = stack.enter_context(nginx(tmp_path, [url for url, _ in replicas]))
        stack.callback(done.set)
        for version in VERSIONS:
            threading.Thread(target=load, args=(url, version), daemon=True).start()
        until(lambda: all("tools/call" in logged(tmp_path / n / "log", "method") for n in "ab"))
        until(lambda: len(statuses) > 20)
        assert set(statuses) == {200}
        replicas[0][1].kill()
        replicas[0][1].wait()
        with web() as session:
            for version in VERSIONS * 10:
                result = result_of(post(session, url, "tools/call", ECHO, version))
                assert result["structuredContent"]["arguments"] == {"n": 1}
