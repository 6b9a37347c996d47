"""`wrap URL`, in front of a server on the official SDK."""

import json
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from subprocess import PIPE

import anyio
import httpx2
import pytest

from tests.connect.test_oauth import browser
from tests.gateway.support import CLIENT, Client, text, until
from tests.servers import sdk_server
from tests.support import TOOLTAX, run_tooltax
from tests.wrap.support import call, request, text_of
from tooltax.catalog import Remote, ServerSpec
from tooltax.connect import login


@pytest.fixture(scope="module")
def site():
    with sdk_server() as (address, _):
        httpx2.get(f"{address}/page", trust_env=False, timeout=60)
        yield address


def client_of(folder, *arguments, version="legacy"):
    return Client([*TOOLTAX, "wrap", *arguments], folder, version)


@pytest.mark.parametrize(
    ("path", "version"), [("/mcp", "modern"), ("/mcp", "legacy"), ("/sse", "legacy")]
)
def test_a_conversation_passes(site, tmp_path, path, version):
    with client_of(
        tmp_path, site + path, "--set", "deny = ['announce']", version=version
    ) as client:
        assert client.greeting["instructions"] == "Be kind."
        assert text(client.call("locate", region="Zürich")) == "Zürich"
        assert client.call("announce")["isError"]
        assert "announce" not in str(client.request("tools/list"))
        big = {"name": "repeat", "arguments": {"text": "abc", "times": 10**6}}
        assert (
            len(text(client.request("tools/call", **big, _meta={"progressToken": 1}))) == 3 * 10**6
        )
        label = {"label": path + version}
        waiting = client.start(
            "tools/call", name="wait", arguments=label, _meta={"progressToken": 2}
        )
        until(lambda: len(client.heard("progress")) == 2)
        client.send(method="notifications/cancelled", params={"requestId": waiting})
        assert text(client.call("until_cancelled", **label)) == "cancelled"
        assert client.request("acme/unknown")["code"] == -32601
    assert (client.process.returncode, client.stderr) == (0, "")


def replies_to(url, *messages, options=()):
    hello = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": CLIENT}
    with subprocess.Popen([*TOOLTAX, "wrap", url, *options], stdin=PIPE, stdout=PIPE) as process:
        process.stdin.write(json.dumps(request(0, "initialize", **hello)).encode() + b"\n")
        process.stdin.flush()
        assert "result" in json.loads(process.stdout.readline())
        ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        lines = "".join(json.dumps(message) + "\n" for message in (ready, *messages))
        return list(map(json.loads, process.communicate(lines.encode(), 60)[0].splitlines()))


def test_a_batch_is_answered_as_one(site):
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 4}}
    batch = [call(1, "locate", region="a"), call(2, "announce"), request(3, "ping"), {"id": 5}]
    batch += [call(4, "wait", label="in a batch"), cancel]
    [replies] = replies_to(f"{site}/mcp", batch, [cancel], options=["--set", "deny=['announce']"])
    by_id = {reply["id"]: reply for reply in replies}
    assert sorted(by_id) == [1, 2, 3, 5] and text_of(by_id[1]) == "a"
    assert by_id[2]["result"]["isError"] and by_id[5]["error"]["code"] == -32600


class CutsStrings(BaseHTTPRequestHandler):
    """Answers as JavaScript does after `slice`, in two pieces that part within an escape."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        said = asked.get("params", {}).get("arguments", {}).get("text", "")
        result = {"content": [{"type": "text", "text": said + "\U0001f600 \\ud83d \ud83d"}]}
        body = json.dumps({"jsonrpc": "2.0", "id": asked.get("id"), "result": result})
        self.send_response(200 if "id" in asked else 202)
        self.send_header("content-type", self.path[1:])
        self.end_headers()
        body = f"data: {body}\n\n" if "event" in self.path else body
        self.wfile.write(body[: (cut := body.rindex("83d"))].encode())
        time.sleep(0.05)
        self.wfile.write(body[cut:].encode())


@pytest.mark.parametrize("kind", ["application/json", "text/event-stream"])
def test_half_a_surrogate_pair_fails_no_call(kind):
    with HTTPServer(("127.0.0.1", 0), CutsStrings) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/{kind}"
            [reply] = replies_to(url, call(1, "say", text="\udc00 "))
        finally:
            server.shutdown()
    assert text_of(reply) == "\ufffd \U0001f600 \\ud83d \ufffd"


def test_the_url_and_a_header_can_come_from_variables(site, tmp_path, monkeypatch):
    monkeypatch.setenv("ADDRESS", f"{site}/keyed")
    monkeypatch.setenv("BEARER", "Bearer open-sesame-1")
    with client_of(
        tmp_path, "--url-env", "ADDRESS", "--header-env", "Authorization=BEARER"
    ) as client:
        assert client.request("tools/list")["tools"]
    done = run_tooltax("wrap", site, "--header-env", "Authorization=UNSET")
    assert done.returncode == 2 and "UNSET is not set" in done.stderr


def test_our_login_is_used(site, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLTAX_HOME", str(tmp_path / "tooltax"))
    assert anyio.run(login, ServerSpec("vault", Remote(f"{site}/private")), browser)
    with client_of(tmp_path, f"{site}/private") as client:
        assert text(client.call("locate", region="a")) == "a"


def test_a_signal_ends_it(site, tmp_path):
    with client_of(tmp_path, f"{site}/mcp") as client:
        client.process.terminate()
        assert client.process.wait(60) != 0


def test_a_server_that_is_down_is_named(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for transport in ("http", "sse"):
            url = f"http://127.0.0.1:{unused.getsockname()[1]}/mcp"
            with client_of(tmp_path, url, "--transport", transport) as client:
                assert "cannot be reached" in client.greeting["message"]


def test_a_forgotten_session_is_renewed(site, tmp_path):
    with client_of(tmp_path, f"{site}/forgetful/json") as client:
        assert text(client.call("locate", region="a")) == "a"
        httpx2.get(f"{site}/forget", trust_env=False)
        calls = [client.start("tools/call", name="locate", arguments={"region": r}) for r in "bc"]
        assert [text(client.reply(number)) for number in calls] == ["b", "c"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/private", "tooltax login"), ("/status/500", "HTTP 500"), ("/status/404", "HTTP 404")],
)
def test_a_failure_says_why_and_keeps_the_secret(site, tmp_path, path, cause):
    with client_of(tmp_path, site + path, "--header", "X-Api-Key: k3y-of-mine") as client:
        assert cause in client.greeting["message"]
    assert cause in client.stderr and "k3y-of-mine" not in client.stderr + str(client.greeting)
