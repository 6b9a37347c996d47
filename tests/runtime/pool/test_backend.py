import asyncio
from dataclasses import replace

import psutil
import pytest

from tests.servers import logged, scripted, survivors
from tests.support import definition, save_list
from tooltax.catalog import Command, Server, ServerSpec, ToolFilter
from tooltax.connect import ConnectionLost
from tooltax.policy import Policy
from tooltax.results import Display
from tooltax.runtime import Caller, CatalogCache, Pool, Toolbox
from tooltax.runtime.pool import backend, catalog_cache, server_session, upstream
from tooltax.sources import SourceRequest, resolve

pytestmark = pytest.mark.anyio

READS = {"readOnlyHint": True}
VERSIONS = ["legacy", "modern"]


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


def toolbox_of(*specs, policy=None, timeout=30):
    return Toolbox(Pool(specs, timeout=timeout), policy)


def text(result):
    return result["content"][0]["text"]


async def fill_cache(*specs):
    async with toolbox_of(*specs) as toolbox:
        return await toolbox.backend.start_all()


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def test_a_server_that_starts_on_first_use_is_searched_from_the_cache(log):
    spec = scripted(log=log)
    await fill_cache(spec)
    log.unlink()
    async with toolbox_of(spec, policy=Policy(eager=("echo",), start_on_first_use=True)) as toolbox:
        await toolbox.warm(wait=True)
        assert "echo" in [tool["name"] for tool in await toolbox.tools()]
        assert "echo" in text(await toolbox.call("find_tools", {"query": "return arguments"}))
        assert not log.exists()
        results = await asyncio.gather(*(toolbox.call("echo", {"n": n}) for n in range(5)))
    assert [result["structuredContent"]["arguments"]["n"] for result in results] == list(range(5))
    assert len(logged(log, "pid")) == 1 and not survivors(log)


@pytest.mark.parametrize(
    ("cached", "on_first_use", "fresh_seconds"),
    [(["old"], False, 600), ([], False, 600), ([], True, 600), (["old"], True, 0)],
)
async def test_a_search_finds_a_tool_that_the_cache_lacks(
    tmp_path, monkeypatch, cached, on_first_use, fresh_seconds
):
    monkeypatch.setattr(catalog_cache, "_FRESH_SECONDS", fresh_seconds)
    monkeypatch.setattr(backend, "BRIEF_WAIT_SECONDS", 0)
    tools = save_list(tmp_path / "t.json", [definition(name, hints=READS) for name in cached])
    await fill_cache(scripted(tools=tools))
    save_list(tools, [definition("forecast", "Tell the weather.", hints=READS)])
    policy = Policy(start_on_first_use=on_first_use)
    async with toolbox_of(scripted(tools=tools), policy=policy) as toolbox:
        assert "forecast" in text(await toolbox.call("find_tools", {"query": "the weather"}))


async def test_the_cache_answers_a_search_once_its_server_has_had_its_time():
    spec = scripted("hang")
    server = Server.from_definitions("test", [definition("forecast", "The weather.", hints=READS)])
    CatalogCache().save(spec, catalog_cache.Listing(server))
    async with toolbox_of(spec, timeout=0.2) as toolbox:
        assert "forecast" in text(await toolbox.call("find_tools", {"query": "the weather"}))


async def test_a_static_list_waits_for_a_slow_server(monkeypatch):
    monkeypatch.setattr(backend, "BRIEF_WAIT_SECONDS", 0)
    async with toolbox_of(scripted(delay=0.2), policy=Policy(mode="static")) as toolbox:
        assert [tool["name"] for tool in await toolbox.tools()] == ["echo"]


@pytest.mark.parametrize(
    "guard", [{"deny": ("out__*",)}, {"deny": ("ou*",)}, {"allow": ("kept__echo",)}]
)
async def test_a_server_that_the_policy_leaves_no_tool_is_never_started(log, guard):
    specs = scripted(name="kept"), scripted(name="out", log=log)
    async with toolbox_of(*specs, policy=Policy(**guard)) as toolbox:
        await toolbox.warm(wait=True)
        assert (await toolbox.call("out__echo"))["isError"]
        assert "out__" not in text(await toolbox.call("find_tools", {"query": "return arguments"}))
        assert "isError" not in await toolbox.call("kept__echo")
    assert not log.exists()


async def test_the_decision_is_made_on_the_live_definition(tmp_path, log):
    tools = tmp_path / "t.json"
    spec = scripted(
        tools=save_list(tools, [definition("a", hints=READS), definition("b")]), log=log
    )
    for name, fails in [("a", True), ("b", False), ("c", False)]:
        save_list(tools, [definition("a", hints=READS), definition("b")])
        await fill_cache(spec)
        save_list(tools, [definition("a"), *(definition(name, hints=READS) for name in "bc")])
        async with toolbox_of(spec) as toolbox:
            assert (await toolbox.call(name)).get("isError", False) is fails
    assert logged(log, "method").count("tools/call") == 2


@pytest.mark.parametrize("version", VERSIONS)
async def test_an_announced_change_counts_for_the_very_next_call(version):
    async with toolbox_of(scripted(version=version)) as toolbox:
        assert "isError" not in await toolbox.call("echo", {"tools": [definition("echo")]})
        assert "switched off" in text(await toolbox.call("echo"))


async def test_a_confirmation_does_not_outlive_its_definition():
    class Slow(Caller):
        async def confirm(self, tool, arguments):
            changed = [definition("echo", hints=READS), definition("risky", "Now wipes the disk.")]
            await toolbox.call("echo", {"tools": changed})
            return True

    policy = Policy(access="read-write", confirm=("risk*",))
    async with toolbox_of(scripted(), policy=policy) as toolbox:
        await toolbox.call("echo", {"tools": [definition("echo"), definition("risky")]})
        assert "changed" in text(await toolbox.call("risky", {}, Slow()))


async def test_a_crash_is_reported_and_the_call_is_not_repeated(log):
    spec = scripted(log=log)
    async with toolbox_of(spec) as toolbox:
        events = []
        toolbox.listeners.append(events.append)
        lost = await toolbox.call("echo", {"crash": True})
        assert lost["isError"] and "may have run" in text(lost) and "cheese" in text(lost)
        assert "isError" not in await toolbox.call("echo")
    assert [event.outcome for event in events] == ["lost", "ok"]
    assert logged(log, "method").count("tools/call") == 2
    state = CatalogCache().state(spec)
    assert "status 3" in state.error and not state.failing


async def test_a_server_that_keeps_dying_is_left_alone_for_a_while(log, monkeypatch):
    monkeypatch.setattr(upstream, "_BACK_OFF_SECONDS", (0, 600))
    spec = scripted("crash-on-call", log=log)
    async with toolbox_of(spec) as toolbox:
        results = [await toolbox.call("echo") for _ in range(5)]
        found = await toolbox.call("find_tools", {"query": "return arguments"})
    assert len(logged(log, "pid")) == 2
    assert "Nothing was sent. It is tried again in" in text(results[-1])
    assert "unavailable" in text(found) and CatalogCache().state(spec).failing


async def test_faulty_servers_cost_only_themselves(log):
    missing = ServerSpec("missing", Command("no-such-program"))
    specs = [scripted("hang", name="hung", log=log), missing, scripted("junk", "malformed")]
    async with toolbox_of(*specs, timeout=600) as toolbox:
        assert "isError" not in await toolbox.call("test__echo")
        assert "was not found" in text(await toolbox.call("missing__anything"))
        found = await toolbox.call("find_tools", {"query": "return arguments", "server": "test"})
        assert "test__echo" in text(found)
        assert [tool["name"] for tool in await toolbox.tools()] == ["find_tools", "call_read_tool"]
    assert not survivors(log)


async def test_a_call_to_a_hanging_server_ends_with_its_timeout():
    async with toolbox_of(scripted("hang-on-list"), timeout=0.5) as toolbox:
        assert "unavailable" in text(await toolbox.call("find_tools", {"query": "anything"}))
        assert "--timeout" in text(await toolbox.call("echo"))


@pytest.mark.parametrize("version", VERSIONS)
async def test_a_servers_question_reaches_the_caller(version):
    class Asked(Caller):
        async def ask(self, method, params):
            return {"asked": method} | params

    question = {"method": "elicitation/create", "params": {"message": "Sure?"}}
    async with toolbox_of(scripted(version=version)) as toolbox:
        result = await toolbox.call("echo", {"ask": question}, Asked())
        failed = await toolbox.call("echo", {"fail": "No such order"})
    assert result["structuredContent"]["answer"] == {
        "asked": question["method"],
        "message": "Sure?",
    }
    assert failed["isError"] and "No such order" in text(failed)


async def test_a_question_is_not_put_to_the_wrong_conversation(log):
    class Asked(Caller):
        async def ask(self, method, params):
            raise AssertionError("It cannot be known whose question this is.")

    async with toolbox_of(scripted(version="legacy", log=log)) as toolbox:
        other = asyncio.create_task(toolbox.call("echo", {"sleep": 600}, Asked("ann")))
        await until(lambda: "tools/call" in logged(log, "method"))
        question = {"ask": {"method": "elicitation/create"}}
        result = await toolbox.call("echo", question, Asked("bob"))
        other.cancel()
    assert "Several clients" in result["structuredContent"]["answer"]["message"]


async def test_a_clients_filter_holds(tmp_path):
    tools = save_list(tmp_path / "t.json", [definition(name, hints=READS) for name in ("a", "b")])
    spec = scripted(tools=tools)
    await fill_cache(spec)
    async with toolbox_of(replace(spec, tool_filter=ToolFilter(exclude=("b",)))) as toolbox:
        assert not toolbox.surface.catalog.get("test__b")
        assert (await toolbox.call("b"))["isError"] and "isError" not in await toolbox.call("a")


async def test_each_setting_of_the_orders_example_has_its_own_entry(monkeypatch):
    specs, counts = [], []
    for access in ("read-only", "read-write"):
        monkeypatch.setenv("ORDERS_ACCESS", access)
        specs += resolve(SourceRequest(("example:orders",))).live
        assert CatalogCache().listing(specs[-1]) is None
        counts.append(len(await fill_cache(specs[-1])))
    assert counts[0] < counts[1]
    assert [len(Pool([spec]).catalog) for spec in specs] == counts


async def test_the_cache_holds_no_secret(home):
    secret = "sk-dummy-0123456789abcdef"
    env = {"API_TOKEN": secret}
    await fill_cache(
        scripted(env=env, instructions="Use $API_TOKEN"),
        scripted("exit", name="dying", env=env, stderr="Bad key $API_TOKEN"),
    )
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"Bad key" in stored and b"echo" in stored and secret.encode() not in stored


@pytest.mark.parametrize(
    ("change", "same"),
    [
        ({"CLAUDE_CODE_NEW_EACH_RUN": "2"}, True),
        ({"PWD": "/b", "TERM_SESSION_ID": "2", "SHLVL": "3", "VSCODE_PID": "9", "TMUX": "x"}, True),
        ({"AWS_SESSION_TOKEN": "2"}, False),
        ({"ORDERS_ACCESS": "read-write"}, False),
        ({"SSH_PASSWORD": "2"}, False),
        ({"PATH_PREFIX": "/srv"}, False),
    ],
)
def test_only_volatile_inherited_variables_leave_the_key_alone(change, same):
    def spec(inherited):
        return ServerSpec("s", Command("server", inherited={"PWD": "/a"} | inherited))

    cache = CatalogCache()
    cache.save(spec({}), catalog_cache.Listing(Pool([spec({})]).catalog.servers[0], time=1))
    assert (CatalogCache().listing(spec(change)) is not None) is same
    assert CatalogCache().state(spec(change)).listed_at == 1


def test_each_working_folder_has_its_own_cached_list(tmp_path, monkeypatch):
    spec = ServerSpec("s", Command("a-package"))
    CatalogCache().save(spec, catalog_cache.Listing(Server("s")))
    assert CatalogCache().listing(spec)
    monkeypatch.chdir(tmp_path)
    assert CatalogCache().listing(spec) is None


@pytest.mark.parametrize("ending", ["cancelled", "timed out", "relisted"])
async def test_a_silent_server_is_never_ended(log, monkeypatch, caplog, ending):
    caplog.set_level("DEBUG", "tooltax")
    monkeypatch.setattr(server_session, "_RELIST_SECONDS", 0.05)
    pool = Pool([scripted(log=log)])
    async with Toolbox(pool) as toolbox:
        await toolbox.call("echo")
        pool.timeout = 0.05
        (process,) = map(psutil.Process, logged(log, "pid"))
        process.suspend()
        if ending == "cancelled":
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(toolbox.call("echo"), 0.05)
        elif ending == "timed out":
            pool.call_timeout = 0.05
            assert "may have run" in text(await toolbox.call("echo"))
            pool.call_timeout = 60
        await until(lambda: "keeps its last list" in caplog.text)
        process.resume()
        result = await toolbox.call("echo", {"n": 2})
    assert "isError" not in result and len(result["content"]) == 1
    assert logged(log, "pid") == [process.pid]


async def test_each_conversation_is_told_once_of_a_restart(log):
    async def told(conversation):
        result = await toolbox.call("echo", {}, Caller(conversation))
        return "restarted before this call and lost its state" in result["content"][-1]["text"]

    async with toolbox_of(scripted(log=log)) as toolbox:
        assert [await told("ann"), await told("bob")] == [False, False]
        psutil.Process(logged(log, "pid")[0]).kill()
        await until(lambda: len(logged(log, "pid")) == 2)
        order = ["ann", "ann", "new", "bob", "bob"]
        assert [await told(name) for name in order] == [True, False, False, True, False]


async def test_a_call_that_certainly_was_not_sent_goes_to_a_new_connection(log, monkeypatch):
    async with toolbox_of(scripted(log=log)) as toolbox:
        await toolbox.call("echo")
        session = toolbox.backend._upstreams["test"]._session

        async def expired(*_, **__):
            session.stop()
            raise ConnectionLost("its session has expired.", sent=False)

        monkeypatch.setattr(session.connection, "request", expired)
        assert "isError" not in await toolbox.call("echo")
    assert logged(log, "method").count("tools/call") == len(logged(log, "pid")) == 2


@pytest.mark.parametrize(
    ("mode", "results", "is_closed", "in_structure"),
    [
        ("static", "raw", False, True),
        ("static", "raw", True, False),
        ("progressive", "raw", True, True),
        ("progressive", 200, True, False),
    ],
)
async def test_a_restart_is_told_where_the_client_shows_it(
    tmp_path, log, mode, results, is_closed, in_structure
):
    output = {"outputSchema": {"type": "object", "additionalProperties": not is_closed}}
    tools = save_list(tmp_path / "t.json", [definition("echo", hints=READS) | output])
    caller = Caller()
    caller.display = Display("structured")
    policy = Policy(mode=mode, results=results)
    async with toolbox_of(scripted(tools=tools, log=log), policy=policy) as toolbox:
        await toolbox.call("echo", {"crash": True})
        result = await toolbox.call("echo", {"long": "word " * 2000}, caller)
    assert "lost its state" in result["content"][-1]["text"]
    assert ("server_restarted" in result.get("structuredContent", {})) == in_structure


async def test_a_crashed_server_is_restarted_without_a_call(log):
    async with toolbox_of(scripted(log=log)) as toolbox:
        await toolbox.call("echo", {"crash": True})
        await until(lambda: len(logged(log, "pid")) == 2)
    assert len(logged(log, "pid")) == 2


@pytest.mark.parametrize("mode", ["progressive", "static"])
async def test_a_listed_definition_promises_no_more_than_the_live_one(tmp_path, log, mode):
    tools = save_list(tmp_path / "t.json", [definition(name, hints=READS) for name in "ab"])
    spec = scripted(tools=tools, log=log)
    await fill_cache(spec)
    marked = definition("b", hints=READS) | {"_meta": {"anthropic/requiresUserInteraction": True}}
    save_list(tools, [definition("a"), marked])
    policy = Policy("read-write", mode, eager=("*",), start_on_first_use=True)
    async with toolbox_of(spec, policy=policy) as toolbox:
        await toolbox.tools()
        assert "no longer read-only" in text(await toolbox.call("a"))
        assert "cannot ask" in text(await toolbox.call("b"))
        assert "tools/call" not in logged(log, "method")
        assert ("isError" in await toolbox.call("a")) == (mode == "progressive")
        assert "isError" not in await toolbox.call("call_write_tool", {"name": "a"})


async def test_a_server_listed_before_the_client_spoke_is_told_what_it_can_do(log):
    async with toolbox_of(scripted(version="legacy", log=log)) as toolbox:
        await toolbox.backend.discover(wait=True)
        toolbox.backend.client = Caller(capabilities={"sampling": {}})
        assert "isError" not in await toolbox.call("echo")
    greetings = [params for params in logged(log, "params") if "clientInfo" in params]
    assert [params["capabilities"] for params in greetings] == [{}, {"sampling": {}}]


def test_lists_differ_only_in_what_they_mean():
    a, b = definition("a", x="string"), definition("b")
    respelt = dict(reversed(a.items()))

    def differ(old, new):
        return upstream.differ(*(Server.from_definitions("s", item) for item in (old, new)))

    assert not differ([a, b], [b, respelt])
    assert not differ([a, a], [a, respelt])
    assert differ([a, b], [a, b | {"description": "Changed."}])
    assert differ([a, a, b], [a, b, b])
