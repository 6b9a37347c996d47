import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import anyio
import pytest
from mcp.client.stdio import get_default_environment

from tests.servers import logged, scripted, scripted_command, survivors
from tests.support import definition, save_list
from tooltax.catalog import Command, ServerSpec, ToolFilter
from tooltax.connect import client, connection, limits, list_servers, negotiate, stdio
from tooltax.connect.process import Launcher, basic_environment

pytestmark = pytest.mark.anyio
TOOLS = [definition(f"tool_{number}", "Does a thing.", path="string") for number in range(7)]
TOKEN = "tok_9f8e7d6c5b4a/3210+zz"


async def listed(spec, timeout=60):
    [server] = await list_servers([spec], timeout)
    assert "\n" not in (server.error or "")
    return server


def python(code):
    return ServerSpec("test", Command(sys.executable, ("-S", "-c", code)))


@pytest.fixture
def saved(tmp_path):
    return save_list(tmp_path / "tools.json", TOOLS)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(negotiate, "_SECONDS_BEFORE_INITIALIZE", 0.2)


@pytest.mark.parametrize("version", ["both", "legacy", "modern"])
async def test_definitions_stay_as_they_were_sent(tmp_path, version):
    odd = {"name": "a b/c", "inputSchema": {}, "annotations": {"readOnlyHint": "yes"}, "x": [1.5]}
    tools = save_list(tmp_path / "odd.json", [*TOOLS, odd])
    server = await listed(
        scripted(tools=tools, version=version, page_size=3, instructions="Ask first.")
    )
    assert json.dumps([tool.definition for tool in server.tools]) == json.dumps([*TOOLS, odd])
    assert (server.status, server.notices, server.instructions) == ("ok", (), "Ask first.")
    assert server.list_ms > 0


async def test_applies_the_filter(saved):
    only = ToolFilter(include=("tool_[123]",), exclude=("tool_2",))
    server = await listed(replace(scripted(tools=saved), tool_filter=only))
    assert [tool.name for tool in server.tools] == ["tool_1", "tool_3"]


@pytest.mark.parametrize(
    ("fault", "notice"),
    [("junk", '"Starting up..."'), ("glued-junk", '"loading..."'), ("malformed", "'broken'")],
)
async def test_a_small_fault_leaves_a_notice_and_the_tools(saved, fault, notice, capfd):
    server = await listed(scripted(fault, tools=saved))
    assert len(server.tools) == len(TOOLS)
    [line] = server.notices
    assert notice in line
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("fault", ["junk", "malformed", "repeat-cursor"])
async def test_a_fault_in_the_list_comes_with_a_cure_and_the_end_of_stderr(saved, fault):
    server = await listed(scripted(fault, tools=saved, stderr="old build"))
    line = server.error or server.notices[0]
    assert line.endswith(("authors. Its stderr ended: old build", "r. Its stderr ended: old build"))


async def test_a_tool_that_the_sdk_cannot_parse_costs_only_itself(tmp_path):
    deep = {"name": "deep", "inputSchema": json.loads('{"a":' * 300 + "1" + "}" * 300)}
    tools = save_list(tmp_path / "t.json", [deep, definition("cut", "half \ud83d an emoji")])
    server = await listed(scripted(tools=tools))
    assert [tool.description for tool in server.tools] == ["half \ufffd an emoji"]
    assert server.dropped == 1


@pytest.mark.parametrize("page_size", [3, 100])
async def test_an_empty_cursor_may_mean_the_end(saved, page_size):
    server = await listed(scripted("empty-cursor", tools=saved, page_size=page_size))
    assert [tool.definition for tool in server.tools] == TOOLS


async def test_a_server_without_tools_is_no_failure():
    server = await listed(scripted("no-tools"))
    assert (server.status, server.tools) == ("ok", ())


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (ServerSpec("x", Command("no-such-program")), '"no-such-program" was not found. Install'),
        (ServerSpec("x", Command(__file__)), "cannot be run: Permission denied"),
        (ServerSpec("x", Command("a\0b")), "cannot be run"),
        (ServerSpec("x", Command(sys.executable, cwd="/no/such")), '"/no/such" does not exist'),
        (scripted("exit", stderr="\x1b[31mNo key\x1b[0m\n  at f (a.js:1:2)"), "ended: No key"),
        (python("print('usage: other')"), "status 0. Run its command by hand"),
        (python("import os; os.abort()"), "killed by signal 6"),
        (python("import absent"), "No module named 'absent'"),
        (scripted("repeat-cursor"), "pages for ever: it repeats a cursor"),
        (scripted("endless"), "pages for ever: its list passed the limit"),
    ],
)
async def test_a_failure_names_its_cause(spec, words, monkeypatch, capfd):
    monkeypatch.setattr(connection, "MAX_PAGES", 50)
    server = await listed(spec)
    assert server.status == "failed"
    assert words in server.error
    assert "a.js" not in server.error
    assert capfd.readouterr() == ("", "")


async def test_absurd_sizes_are_refused(saved, monkeypatch):
    monkeypatch.setattr(connection, "MAX_TOOLS", 5)
    assert "more than the limit of 5 tools" in (await listed(scripted(tools=saved))).error
    for limit, unit in (("MAX_VALUES", "{},"), ("MAX_MESSAGE_BYTES", "x")):
        monkeypatch.setattr(limits, limit, 2**20)
        flood = python(f"import os\nfor _ in range(20): os.write(1, b'{unit}' * 65536)")
        assert "longer than the limit" in (await listed(flood)).error


async def test_a_flood_of_junk_is_named():
    flood = python("import os\nwhile True: os.write(1, b'y\\n{}\\n' * 9999)")
    assert 'Its stdout began: "y"' in (await listed(flood, timeout=2)).error


async def test_a_failure_costs_only_its_server(log, monkeypatch):
    monkeypatch.setattr(client, "_cores", lambda: 1)
    monkeypatch.setattr(client, "_SECONDS_IN_A_SLOT", 0.05)
    faults = ["hang", "hang", "hang-on-list", "exit", "stubborn"]
    specs = [scripted(fault, "grandchild", name=fault, log=log) for fault in faults]
    done = []
    servers = await list_servers(specs, 4, done.append)
    assert [server.name for server in servers] == faults
    assert [server.status for server in servers] == ["failed"] * 4 + ["ok"]
    assert "did not answer within 4 s" in servers[0].error
    assert "did not list its tools" in servers[2].error
    assert "exited with status 3" in servers[3].error
    assert sorted(map(id, done)) == sorted(map(id, servers))
    assert len(logged(log, "pid")) >= 10
    assert not survivors(log)


async def test_only_a_few_start_at_once(log, monkeypatch):
    monkeypatch.setattr(client, "_cores", lambda: 1)
    monkeypatch.setattr(client, "_SECONDS_IN_A_SLOT", 100)
    started = []
    specs = [scripted(log=log)] * 6
    await list_servers(specs, 60, lambda _: started.append(len(logged(log, "pid"))))
    assert all(count <= done + 2 for done, count in enumerate(started))
    assert started[-1] == 6


@pytest.mark.parametrize("fault", ["ignore-probe", "die-on-probe"])
async def test_a_server_that_cannot_take_the_probe_gets_it_only_once(fault, log, impatient):
    for _ in range(2):
        assert (await listed(scripted(fault, version="legacy", log=log))).tools
    assert logged(log, "method").count("server/discover") == 1


async def test_a_server_that_names_its_modern_versions_is_not_greeted_the_legacy_way(log):
    specs = [scripted(fault, log=log) for fault in ("refuse-first-probe", "future")]
    known, unknown = await list_servers(specs)
    assert known.status == "ok" and "speaks protocol version 2099-01-01" in unknown.error
    assert "initialize" not in logged(log, "method")


async def test_a_remembered_era_may_be_out_of_date(tmp_path):
    def in_version(options):
        program, *args = scripted_command()
        shell = ("-c", 'exec "$@" $OPTIONS', "-", program, *args)
        return ServerSpec("x", Command("sh", shell, {"OPTIONS": options}))

    assert (await listed(in_version("--fault=die-on-probe"))).tools
    assert (await listed(in_version("--version=modern"))).tools


@pytest.mark.parametrize("version", ["both", "legacy", "modern"])
async def test_a_slow_start_is_not_taken_for_an_ignored_probe(version, log, impatient):
    for _ in range(2):
        assert (await listed(scripted(version=version, delay=0.3, log=log))).tools
    assert logged(log, "method").count("server/discover") == 2


async def test_credentials_reach_no_result(tmp_path, home):
    env = {"SERVICE_TOKEN": TOKEN, "ACCESS": "read-write", "ROOT": str(tmp_path), "DEBUG": "1"}
    plain = definition("plain", f"Works read-write in {tmp_path}, 1 at a time.")
    leaky = definition("leaky", f"Uses {TOKEN}.", key={"default": TOKEN})
    tools = save_list(tmp_path / "t.json", [plain, leaky, {"name": TOKEN}])
    ok = await listed(scripted(env=env, tools=tools, instructions="Send $SERVICE_TOKEN"))
    assert ok.tools[0].definition == plain
    assert ok.tools[1].description == "Uses [redacted]."
    assert TOKEN not in str([ok, ok.tools[1].definition])
    failed = await listed(scripted("exit", env=env, stderr="try 1: bad key $SERVICE_TOKEN"))
    assert failed.error.endswith("try 1: bad key [redacted]")


async def test_a_secret_that_the_tail_of_stderr_cuts_is_masked(monkeypatch):
    monkeypatch.setattr(stdio, "_KEPT_BYTES", 20)
    server = await listed(scripted("exit", env={"KEY": TOKEN}, stderr="$KEY is bad"))
    assert server.error.endswith("ended: [redacted] is bad")


async def test_a_child_sees_only_the_variables_meant_for_it(monkeypatch):
    monkeypatch.setenv("PRIVATE", "mine")
    spec = scripted(instructions="$PRIVATE $A $B")
    launch = replace(spec.launch, env={"A": "own"}, inherited={"A": "passed", "B": "passed"})
    assert (await listed(replace(spec, launch=launch))).instructions == "$PRIVATE own passed"


async def test_cancelling_leaves_no_process(log):
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(list_servers, [scripted("hang", "grandchild", log=log)])
        while len(logged(log, "pid")) < 2:
            await anyio.sleep(0.01)
        tasks.cancel_scope.cancel()
    assert not survivors(log)
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.skipif(sys.platform == "win32", reason="There the SDK starts the process.")
def test_a_server_is_started_once_and_before_the_sdk_is_loaded(log):
    code = """
import sys
def note(event, details):
    if event == "subprocess.Popen" and details[0] == sys.executable:
        print("mcp" in sys.modules)
sys.addaudithook(note)
from tooltax.__main__ import main; main()"""
    command = [sys.executable, "-c", code, "snapshot", "-o", os.devnull]
    output = subprocess.check_output([*command, "--", *scripted_command(log=log)], text=True)
    assert output.split() == ["False"]
    assert not survivors(log)


async def test_early_starts_that_are_not_taken_over_are_ended_at_once(log, monkeypatch):
    if sys.platform != "win32":  # Waiting for each to leave would now take as long as it hangs.
        monkeypatch.setattr("tooltax.connect.process._SECONDS_TO_LEAVE", 600)
    async with Launcher().start_early(
        [scripted("hang", "stubborn", log=log).launch for _ in range(2)]
    ):
        while len(logged(log, "pid")) < 2:
            await anyio.sleep(0.01)
    assert not survivors(log)


def test_every_server_gets_the_variables_that_the_sdk_would_give_it(monkeypatch):
    for name in ("LOGNAME", "SHELL", "USER", "OTHER"):
        monkeypatch.setenv(name, "value")
    monkeypatch.setenv("TERM", "() { :; }")
    assert basic_environment() == get_default_environment()


@pytest.mark.parametrize("names", [["SIGINT"], ["SIGINT", "SIGINT"], ["SIGTERM"]])
def test_a_signal_leaves_no_process(names, log):
    server = scripted_command("hang", "detached", "stubborn", log=log)
    # A test run in the background inherits an ignored SIGINT.
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from tooltax.__main__ import main; main()"
    )
    command = [sys.executable, "-c", code, "snapshot", "-o", os.devnull, "--", *server]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while len(logged(log, "pid")) < 2:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        for name in names:
            process.send_signal(getattr(signal, name))
            time.sleep(0.2)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert not survivors(log)


@pytest.mark.skipif(sys.platform == "win32", reason="There a job ends the processes.")
def test_a_second_ctrl_c_in_the_midst_of_an_ending_leaves_no_process(log):
    code = """
from tooltax.connect import process
async def interrupted(_):
    raise KeyboardInterrupt
process._stop = interrupted
from tooltax.__main__ import main; main()"""
    server = scripted_command("detached", "stubborn", log=log)
    command = [sys.executable, "-c", code, "snapshot", "-o", os.devnull, "--", *server]
    assert subprocess.run(command, capture_output=True, timeout=60).returncode == 130
    assert not survivors(log)


def test_importing_the_package_does_not_load_the_sdk():
    code = "import sys, tooltax.connect; sys.exit(bool({'mcp', 'anyio'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
