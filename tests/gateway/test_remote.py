"""Remote servers behind the gateway: each transport, keys, logins, and one that goes away."""

import json
import threading

import anyio
import httpx2
import pytest

from tests.gateway.support import VERSIONS, environment, gateway, text, until
from tests.servers import sdk_server
from tooltax.catalog import Remote, ServerSpec
from tooltax.connect import login

KEY = "open-sesame-1"
WRONG_KEY = "a-dummy-key-that-is-wrong"


@pytest.fixture(scope="module")
def site():
    with sdk_server() as (address, _):
        yield address


def remote_gateway(folder, version="legacy", **entries):
    path = folder / "servers.json"
    path.write_text(json.dumps({"mcpServers": entries}))
    return gateway(folder, path, "--access", "read-write", version=version)


def repeat(client, server, **meta):
    call = {"name": f"{server}__repeat", "arguments": {"text": "ab", "times": 2}}
    return client.request("tools/call", name="call_write_tool", arguments=call, _meta=meta)


def browser(address):
    options = {"follow_redirects": True, "timeout": 60, "trust_env": False}
    threading.Thread(target=httpx2.get, args=[address], kwargs=options).start()


@pytest.mark.parametrize("version", VERSIONS)
def test_each_transport_passes_and_no_key_is_shown_or_kept(site, tmp_path, version):
    working = {
        "modern": {"url": f"{site}/mcp"},
        "legacy": {"url": f"{site}/legacy"},
        "sse": {"type": "sse", "url": f"{site}/sse"},
        "keyed": {"url": f"{site}/keyed", "headers": {"Authorization": f"Bearer {KEY}"}},
    }
    broken = {"url": f"{site}/status/500?token={WRONG_KEY}", "headers": {"X-Api-Key": WRONG_KEY}}
    garbled = broken | {"url": f"{site}/status/200"}
    with remote_gateway(tmp_path, version, **working, broken=broken, garbled=garbled) as client:
        for server in working:
            assert text(repeat(client, server, progressToken=server)) == "abab"
            assert text(client.call(f"{server}__locate", region="Zürich")) == "Zürich"
            wait = {"name": f"{server}__wait", "arguments": {"label": server + version}}
            number = client.start("tools/call", **wait, _meta={"progressToken": "waiting"})
            until(lambda: len(client.heard("progress")) == 2)
            client.send(method="notifications/cancelled", params={"requestId": number})
            cancelled = client.call(f"{server}__until_cancelled", label=server + version)
            assert text(cancelled) == "cancelled"
            client.notifications.clear()
        told = text(repeat(client, "broken")) + text(client.call("find_tools", query="repeat"))
    assert "broken is down" in told and "broken is unavailable" in told
    kept = b"".join(
        path.read_bytes() for path in (tmp_path / "tooltax").rglob("*") if path.is_file()
    )
    for key in (KEY, WRONG_KEY):
        assert key not in told + client.stderr and key.encode() not in kept


def test_a_login_counts_without_a_restart(site, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLTAX_HOME", environment(tmp_path)["TOOLTAX_HOME"])
    url = f"{site}/private"
    with remote_gateway(tmp_path, vault={"url": url}) as client:
        assert f"tooltax login {url}" in text(repeat(client, "vault"))
        assert f"tooltax login {url}" in text(client.call("find_tools", query="repeat a text"))
        anyio.run(login, ServerSpec("vault", Remote(url)), browser)
        until(lambda: text(repeat(client, "vault")) == "abab")
        httpx2.post(f"{site}/control", json={"reset": True}, trust_env=False)
        assert "tooltax login" in text(repeat(client, "vault"))


def test_a_call_to_a_remote_server_that_dies_may_have_run(tmp_path):
    with (
        sdk_server() as (address, process),
        remote_gateway(tmp_path, far={"url": f"{address}/mcp"}) as client,
    ):
        threading.Thread(
            target=lambda: until(lambda: client.heard("progress")) and process.kill()
        ).start()
        wait = {"name": "wait", "arguments": {"label": "x"}, "_meta": {"progressToken": 1}}
        assert "may have run" in text(client.request("tools/call", **wait))


@pytest.mark.parametrize("form", ["json", "text"])
def test_a_session_that_is_refused_with_400_is_reopened_and_no_other(site, tmp_path, form):
    with remote_gateway(tmp_path, far={"url": f"{site}/forgetful/{form}"}) as client:
        assert "is full" in json.dumps(client.call("repeat", text="picky", times=1))
        assert len(client.call("repeat", text="a", times=2)["content"]) == 1
        httpx2.post(f"{site}/forget", trust_env=False)
        result, note = client.call("repeat", text="a", times=2)["content"]
    assert result["text"] == "aa" and "lost its state" in note["text"]
