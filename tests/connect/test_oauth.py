import json
import os
import re
import socket
import stat
import subprocess
import threading

import httpx2
import pytest

from tests.support import TOOLTAX, run_tooltax
from tooltax._util.folders import data_folder
from tooltax.catalog import Command, Remote, ServerSpec
from tooltax.connect import (
    Registration,
    choose_remote,
    connect,
    list_servers,
    login,
    logout,
    oauth,
)
from tooltax.errors import TooltaxError

pytestmark = pytest.mark.anyio

SECRET = "a-dummy-client-secret"


@pytest.fixture
def authority(site):
    def control(**changes):
        return httpx2.post(f"{site}/control", json=changes).json()

    control(reset=True)
    return control


@pytest.fixture
def spec(site, authority):
    return ServerSpec("vault", Remote(f"{site}/private"))


@pytest.fixture
def app(authority, free_tcp_port):
    """The only client that the authority admits."""
    known = {"secret": SECRET, "redirect_uri": f"http://localhost:{free_tcp_port}/callback"}
    authority(registers=False, apps={"mine": known})
    return Registration("mine", **known)


def browser(address):
    options = {"follow_redirects": True, "timeout": 60}
    threading.Thread(target=httpx2.get, args=[address], kwargs=options).start()


async def listed(spec):
    [server] = await list_servers([spec])
    return server


@pytest.mark.parametrize("path", ["/private", "/private-sse"])
async def test_a_login_is_used_until_the_logout(site, authority, path):
    spec = ServerSpec("vault", Remote(site + path))
    assert (await listed(spec)).error == f"wants a login. Run `tooltax login {site}{path}`."
    assert authority()["events"] == []
    assert await login(spec, browser)
    assert (await listed(spec)).tools
    assert await logout(spec)
    assert "revoke" in authority()["events"]
    assert "wants a login" in (await listed(spec)).error
    assert not await logout(spec)


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
async def test_only_the_owner_can_read_the_tokens_and_logout_erases_them(spec, authority):
    await login(spec, browser)
    tokens = [token.encode() for token in authority()["tokens"]]
    [store] = [path for path in data_folder().rglob("*") if path.is_file()]
    assert stat.S_IMODE(store.stat().st_mode) == 0o600
    assert stat.S_IMODE(store.parent.stat().st_mode) == 0o700
    assert all(token in store.read_bytes() for token in tokens)
    await logout(spec)
    assert not any(token in store.read_bytes() for token in tokens)


async def test_an_open_connection_renews_its_token_and_keeps_it_secret(spec, authority):
    await login(spec, browser)
    first = authority()["tokens"]
    async with connect(spec) as connection:
        authority(access={})
        assert (await connection.list_tools()).tools
        renewed = authority()["tokens"][0]
        assert connection.redactor.scrub([*first, renewed]) == ["[redacted]"] * 3
    assert (await listed(spec)).tools
    assert authority()["events"] == ["authorize", "authorization_code", "refresh_token"]


async def test_a_revoked_login_asks_for_a_new_one_and_opens_no_browser(spec, authority):
    await login(spec, browser)
    authority(access={}, refresh={})
    assert "its login has expired. Run `tooltax login" in (await listed(spec)).error
    assert authority()["events"].count("authorize") == 1
    await login(spec, browser)
    assert (await listed(spec)).tools


async def test_a_missing_permission_can_be_added(spec, authority):
    await login(spec, browser)
    authority(needed_scope="write")
    assert (await listed(spec)).error.endswith("/private --scope write`.")
    await login(spec, browser, scopes=["write"])
    assert (await listed(spec)).tools


@pytest.mark.parametrize(
    ("change", "message"),
    [({"agrees": False}, "denied.*Try again"), ({"registers": False}, "registered.*--header")],
)
async def test_a_failed_login_names_the_cure(spec, authority, change, message):
    authority(**change)
    with pytest.raises(TooltaxError, match=message):
        await login(spec, browser)


@pytest.mark.parametrize(
    ("client_id", "secret"), [("mine", SECRET), ("https://app.invalid/client.json", None)]
)
async def test_the_refusal_says_what_to_register(
    spec, site, authority, monkeypatch, free_tcp_port, client_id, secret
):
    usual = oauth._REDIRECT_URI.replace("8417", str(free_tcp_port))
    monkeypatch.setattr(oauth, "_REDIRECT_URI", usual)
    authority(registers=False)
    with pytest.raises(TooltaxError, match=f"at {site}/auth with .* --client-id") as refusal:
        await login(spec, browser)
    [address] = re.findall(r"\S+/callback", str(refusal.value))
    authority(apps={client_id: {"secret": secret, "redirect_uri": address}})
    assert await login(spec, browser, registration=Registration(client_id, secret))
    assert (await listed(spec)).tools


async def test_a_registered_app_renews_signs_in_again_and_revokes(spec, authority, app):
    await login(spec, browser, registration=app)
    authority(access={})
    async with connect(spec) as connection:
        assert connection.redactor.scrub(SECRET) == "[redacted]"
    authority(access={}, refresh={})
    assert "its login has expired" in (await listed(spec)).error
    assert await login(spec, browser)
    assert (await listed(spec)).tools
    await logout(spec)
    events = authority()["events"]
    assert events[:3] == ["authorize", "authorization_code", "refresh_token"]
    assert events[-3:] == ["authorize", "authorization_code", "revoke"]
    [store] = data_folder().rglob("*.sqlite3")
    assert SECRET.encode() not in store.read_bytes()


async def test_an_app_is_not_shown_to_another_authorization_server(spec, authority, app):
    await login(spec, browser, registration=app)
    before = authority(issuer="other")["events"]
    for given in (None, app):
        with pytest.raises(TooltaxError, match=r"another authorization server.*logout"):
            await login(spec, browser, registration=given)
    assert authority()["events"] == before


async def test_a_wrong_secret_or_a_busy_port_names_the_cure(spec, app, free_tcp_port):
    with pytest.raises(TooltaxError, match=r"\(not \[redacted\]\).*TOOLTAX_CLIENT_SECRET"):
        await login(spec, browser, registration=Registration("mine", "typo-1", app.redirect_uri))
    busy = socket.create_server(("127.0.0.1", free_tcp_port))
    with busy, pytest.raises(TooltaxError, match="Free that port"):
        await login(spec, browser, registration=app)


@pytest.mark.parametrize(
    "address",
    ["", "https://app.invalid:1/cb", "http://localhost/cb", "http://localhost:70000", "3000"],
)
def test_a_redirect_uri_must_be_local(address):
    with pytest.raises(TooltaxError, match="on this machine and have a port"):
        Registration("mine", redirect_uri=address)


async def test_says_when_there_is_nothing_to_sign_in_to(site):
    assert not await login(ServerSpec("open", Remote(f"{site}/mcp")), browser)
    with pytest.raises(TooltaxError, match="typo: answered HTTP 404"):
        await login(ServerSpec("typo", Remote(f"{site}/mpc")), browser)
    with pytest.raises(TooltaxError, match="Remove the header"):
        await login(ServerSpec("keyed", Remote(site, {"Authorization": "x"})), browser)


async def test_a_damaged_store_names_itself(spec):
    await login(spec, browser)
    [store] = data_folder().rglob("*.sqlite3")
    store.write_bytes(b"no database" * 100)
    with pytest.raises(TooltaxError, match="logins writable, or delete it"):
        await login(spec, browser)
    assert (await listed(ServerSpec("open", Remote(spec.launch.url[:-7] + "mcp")))).tools


def test_chooses_one_remote_server():
    local = ServerSpec("files", Command("x"))
    one, two = (ServerSpec(name, Remote(f"http://{name}.invalid")) for name in ("linear", "notion"))
    assert choose_remote([local, one]) is one
    assert choose_remote([one, two], "notion") is two
    for specs, name, message in [
        ([one, two], None, "--server: linear, notion"),
        ([one, two], "notoin", "Did you mean 'notion'"),
        ([local, one], "files", "local program"),
        ([local], None, "no remote server"),
    ]:
        with pytest.raises(TooltaxError, match=message):
            choose_remote(specs, name)


def test_the_commands(spec, app, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLTAX_CLIENT_SECRET", f"{SECRET}\n")
    config = tmp_path / "mcp.json"
    servers = {"vault": {"url": spec.launch.url}, "other": {"url": "http://other.invalid/mcp"}}
    config.write_text(json.dumps({"mcpServers": servers}))
    command = [*TOOLTAX, "login", config, "--server", "vault", "--no-browser"]
    command += ["--client-id", app.client_id, "--redirect-uri", app.redirect_uri]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as process:
        assert "To sign in to vault" in process.stderr.readline()
        browser(process.stderr.readline().strip())
        output, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (0, "")
    assert output.startswith("Signed in to vault.")
    assert run_tooltax("logout", spec.launch.url).stdout.startswith("Signed out of")
