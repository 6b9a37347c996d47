"""Starting, changing, failing and ending, on real processes."""

import json
import signal
import stat
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.gateway.support import (
    VERSIONS,
    Client,
    config,
    environment,
    gateway,
    showcase,
    text,
    until,
)
from tests.servers import logged, scripted_command, survivors
from tests.support import TOOLTAX, definition, run_tooltax, save_list
from tooltax.clients import CLIENTS

READS = {"readOnlyHint": True}
ECHO = definition("echo", "Return the arguments.", hints=READS)

READ_IN_A_THREAD = "import os; os.path.samestat = lambda *_: True"  # As on Windows.


def test_faulty_servers_cost_only_themselves(tmp_path):
    log = tmp_path / "log"
    sources = config(
        tmp_path,
        hung=scripted_command("hang", log=log),
        missing=["no-such-program"],
        noisy=scripted_command("junk", "glued-junk", "malformed", log=log),
        fragile=scripted_command(log=log),
        writer=scripted_command(tools=save_list(tmp_path / "w.json", [definition("write")])),
    )
    saved = save_list(tmp_path / "saved.json", [definition("look", "Look around.", hints=READS)])
    with gateway(tmp_path, sources, saved, "--timeout", "600") as client:
        listed = client.request("tools/list")
        assert [tool["name"] for tool in listed["tools"]] == ["find_tools", "call_read_tool"]
        assert "may have run" in text(client.call("fragile__echo", crash=True))
        assert "isError" not in client.call("fragile__echo")
        assert "isError" not in client.call("noisy__echo")
        assert "was not found" in text(client.call("missing__tool"))
        assert "saved list" in text(client.call("saved__look"))
        assert "--access read-write" in text(client.call("writer__write"))
        assert client.call("fragile__echo", tools=[ECHO, definition("new", hints=READS)])
        found = text(client.call("find_tools", query="look around", server="saved"))
        assert found.startswith("saved__look")
        assert client.request("tools/list") == listed and not client.heard("tools/list_changed")
        until(lambda: "Left with no tools: writer" in client.stderr)
    assert "hides 1 tool" in client.stderr and "noisy: tool 'broken'" in client.stderr
    assert client.process.returncode == 0 and not survivors(log)
    calls = [entry["arguments"] for entry in logged(log, "params") if "arguments" in entry]
    assert calls.count({"crash": True}) == 1


@pytest.mark.parametrize("ending", ["end of input", signal.SIGTERM, signal.SIGINT])
def test_no_process_outlives_the_gateway(tmp_path, ending):
    log = tmp_path / "log"
    busy, hung = (
        scripted_command(behaviour, "grandchild", log=log) for behaviour in ("stubborn", "hang")
    )
    with gateway(tmp_path, config(tmp_path, busy=busy, hung=hung)) as client:
        client.request("tools/list")
        client.start("tools/call", name="busy__echo", arguments={"sleep": 600})
        until(lambda: "tools/call" in logged(log, "method") and len(logged(log, "pid")) == 4)
        if ending != "end of input":
            client.process.send_signal(ending)
            client.process.wait(60)
    assert client.process.returncode == 0 and not survivors(log)
    assert "busy:" not in client.stderr and "hung:" not in client.stderr


@pytest.mark.parametrize("reading", ["pass", READ_IN_A_THREAD], ids=["loop", "thread"])
def test_a_request_past_the_limit_is_refused_and_the_next_is_served(tmp_path, reading):
    small = "import tooltax.connect.limits as limits; limits.MAX_MESSAGE_BYTES = 1_000"
    program = f"{small}; {reading}; from tooltax.__main__ import main; main()"
    with Client([sys.executable, "-c", program, "serve", "example:orders"], tmp_path) as client:
        for size in (1_000, 1_000_000):
            params = b'"params":{"id":0,"text":"' + b"x" * size + b'"}'
            line = b'{"method":"ping",' + params + b',"jsonrpc":"2.0","id":%d}'
            assert "longer than the limit" in client.round_of_bytes(line)["message"]
        assert client.request("ping") == {}


@pytest.mark.parametrize("version", VERSIONS)
def test_static_mode_announces_a_real_change_once(tmp_path, version):
    other = definition("other", hints=READS)
    with gateway(
        tmp_path, "--mode", "static", "--", *scripted_command(), version=version
    ) as client:
        assert client.greeting["capabilities"]["tools"]["listChanged"]
        assert [tool["name"] for tool in client.request("tools/list")["tools"]] == ["echo"]
        if version == "modern":
            client.start("subscriptions/listen", notifications={"toolsListChanged": True})
            until(lambda: client.heard("acknowledged"))
        client.call("echo", tools=[ECHO, other])
        until(lambda: client.heard("tools/list_changed"))
        listed = client.request("tools/list")
        assert [tool["name"] for tool in listed["tools"]] == ["echo", "other"]
        # Neither another order nor a tool that access hides changes what is listed.
        client.call("echo", tools=[other, definition("write"), ECHO])
        until(lambda: "hides 1 tool" in client.stderr)
        assert client.request("tools/list") == listed
        assert len(client.heard("tools/list_changed")) == 1


def test_a_second_start_lists_the_same_from_the_cache_and_has_learned(tmp_path):
    log = tmp_path / "log"
    tools = save_list(tmp_path / "t.json", [ECHO, definition("purge", hints=READS)])
    policy = tmp_path / "policy.toml"
    policy.write_text('eager = ["a__echo"]\nlisted = ["b__echo"]\nconfirm = ["purge"]')
    with policy.open("a") as file:
        file.write("\nstart_on_first_use = true\nlearn_from_searches = true")
    commands = {
        name: scripted_command(tools=tools, log=log, page_size=n)
        for n, name in [(1, "a"), (2, "b")]
    }
    with gateway(tmp_path, config(tmp_path, **commands), "--policy", policy) as client:
        first = client.request("tools/list")
        client.call("find_tools", query="return my private words")
        client.call("call_read_tool", name="b__echo", arguments={"note": "private"})
        client.call("private_name")
        assert "cannot ask the user" in text(client.call("a__purge"))
    log.unlink()
    swapped = config(tmp_path, **dict(reversed(commands.items())))
    with gateway(tmp_path, swapped, "--policy", policy) as client:
        assert json.dumps(client.request("tools/list")) == json.dumps(first)
        assert "a__echo" in text(client.call("find_tools", query="return the arguments"))
        assert "resources" not in client.greeting["capabilities"]
    assert "a__echo" in json.dumps(first) and not log.exists()

    (usage,) = (tmp_path / "tooltax/data/usage").iterdir()
    calls = [json.loads(line) for line in usage.read_text().splitlines()]
    assert [(call["key"], call["outcome"], call["searched"]) for call in calls] == [
        ("b__echo", "ok", True),
        ("a__purge", "unconfirmed", False),
    ]
    (lessons,) = (tmp_path / "tooltax/data/lessons").iterdir()
    assert "private" not in usage.read_text() and "my private words" in lessons.read_text()
    assert {stat.S_IMODE(path.stat().st_mode) for path in (usage, lessons)} == {0o600}


def test_a_client_that_shows_apps_sees_their_tools_natively(tmp_path):
    page = definition("chart", hints=READS) | {"_meta": {"ui": {"resourceUri": "ui://chart"}}}
    tools = save_list(tmp_path / "t.json", [ECHO, page])
    client = gateway(tmp_path, "--", *scripted_command(tools=tools))
    client.capabilities["extensions"] = {"io.modelcontextprotocol/ui": {}}
    with client:
        shown = {tool["name"]: tool for tool in client.request("tools/list")["tools"]}
    assert shown["chart"]["_meta"] == page["_meta"] and "echo" not in shown


def test_an_installed_gateway_leaves_room_for_its_clients_prefix(tmp_path):
    naming = CLIENTS["gemini"].naming
    tools = save_list(tmp_path / "t.json", [definition("long_" * 12, hints=READS)])
    program, *args = scripted_command(tools=tools)
    header = {"client": "gemini", "scope": "user", "root": ["mcpServers"]}
    header["file"] = str(tmp_path / ".gemini/settings.json")
    record = {"tooltax_install": header, "entries": {"a": {"command": program, "args": args}}}
    (tmp_path / "record.json").write_text(json.dumps(record))
    with gateway(tmp_path, tmp_path / "record.json", "--mode", "static") as client:
        (name,) = (tool["name"] for tool in client.request("tools/list")["tools"])
        assert client.call(name)["structuredContent"]["tool"] == "long_" * 12
    assert len(naming.full("tooltax-project", name)) <= naming.limit


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_stops_the_log_and_not_the_calls(tmp_path):
    import resource

    with gateway(tmp_path, "--", *scripted_command()) as client:
        resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
        assert all("isError" not in client.call("echo", n=n) for n in range(30))
    assert client.stderr.count("is no longer written") == 1


def test_files_serve_as_input_and_output_too(tmp_path):
    about = {"protocolVersion": "2025-06-18", "capabilities": {}}
    params = about | {"clientInfo": {"name": "test", "version": "1"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    (tmp_path / "in").write_text("junk\n" + json.dumps(request) + "\n")
    with (tmp_path / "in").open() as stdin, (tmp_path / "out").open("w") as stdout:
        command = [*TOOLTAX, "serve", "example:orders"]
        subprocess.run(command, stdin=stdin, stdout=stdout, env=environment(tmp_path), check=True)
    refusal, reply = map(json.loads, (tmp_path / "out").read_text().splitlines())
    assert (refusal["id"], refusal["error"]["code"]) == (None, -32700)
    assert reply["result"]["protocolVersion"] == "2025-06-18"


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        ((), "Name the servers"),
        (("example:orders", "--no-auth"), "need --http"),
        (("example:orders", "--http", "8000"), "TOOLTAX_HTTP_TOKEN"),
    ],
)
def test_bad_settings_are_refused(arguments, cure):
    done = run_tooltax("serve", *arguments)
    assert (done.returncode, done.stdout) == (2, "") and cure in done.stderr


def test_with_a_cold_cache_and_no_client_it_says_what_read_only_access_hides(tmp_path):
    writer = scripted_command(tools=save_list(tmp_path / "t.json", [definition("x")]))
    client = gateway(tmp_path, config(tmp_path, writer=writer, reader=scripted_command()))
    with ExitStack() as stack:
        stack.push(client)  # Without its handshake.
        until(lambda: "no tools: writer" in client.stderr)
    assert "--access read-write" in client.stderr.splitlines()[0]
    assert "hides 1 tool." in client.stderr


def test_a_denied_server_is_not_started_and_its_resources_cannot_be_read(tmp_path):
    log = tmp_path / "log"
    sources = config(
        tmp_path, kept=scripted_command(), out=showcase("legacy"), out2=scripted_command(log=log)
    )
    with gateway(tmp_path, sources) as client:  # This also fills the cache.
        uri = client.request("resources/list")["resources"][0]["uri"]
        assert "contents" in client.request("resources/read", uri=uri)
    log.unlink()
    (tmp_path / "policy.toml").write_text('deny = ["out__*", "out2__*"]')
    with gateway(tmp_path, sources, "--policy", tmp_path / "policy.toml") as client:
        assert client.request("resources/list")["resources"] == []
        assert client.request("prompts/list")["prompts"] == []
        for asked in (uri, f"tooltax://servers/out/{uri}"):
            assert client.request("resources/read", uri=asked)["code"] == -32002
    assert not log.exists()


def test_a_server_that_starts_during_the_handshake_gets_its_roots_without_a_restart(tmp_path):
    log, roots = tmp_path / "log", {"roots": [{"uri": "file:///srv"}]}
    command = scripted_command("early-roots", version="legacy", log=log)
    options = {"answers": {"roots/list": roots}}
    with gateway(tmp_path, "--mode", "static", "--", *command, **options) as client:
        assert "isError" not in client.call("echo")
    assert logged(log, "result") == [roots] and len(logged(log, "pid")) == 1
