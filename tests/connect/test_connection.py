import anyio
import pytest

from tests.servers import logged, scripted, survivors
from tests.support import definition
from tooltax.catalog import Command, ServerSpec
from tooltax.connect import ConnectionLost, Hooks, RpcError, connect

pytestmark = pytest.mark.anyio
each_version = pytest.mark.parametrize("version", ["legacy", "modern"])
QUESTION = {"method": "elicitation/create", "params": {"message": "Sure?"}}


async def call(connection, name="echo", on_progress=None, **arguments):
    params = {"name": name, "arguments": arguments}
    return await connection.request("tools/call", params, on_progress=on_progress)


@each_version
async def test_results_and_errors_pass_unchanged(version):
    odd = {"resultType": "complete", "content": [{"type": "new"}], "structuredContent": [1], "x": 2}
    async with connect(scripted(version=version)) as connection:
        assert connection.modern == (version == "modern")
        assert await call(connection, result=odd) == odd
        with pytest.raises(RpcError) as raised:
            await call(connection, fail="No.")
        error = raised.value
        assert (error.code, error.message, error.data) == (-32050, "No.", {"tool": "echo"})
        assert len((await call(connection, size=12_000_000))["content"][1]["text"]) == 12_000_000


async def test_the_callers_meta_is_kept_and_not_changed(log):
    params = {"name": "echo", "_meta": {"mine": 1}}
    async with connect(scripted(log=log), Hooks({"roots": {}})) as connection:
        await connection.request("tools/call", params)
    assert params == {"name": "echo", "_meta": {"mine": 1}}
    meta = logged(log, "params")[-1]["_meta"]
    assert meta["mine"] == 1
    assert meta["io.modelcontextprotocol/clientCapabilities"] == {"roots": {}}


async def test_many_large_calls_at_once_get_their_own_answers():
    async def check(number):
        arguments = {"number": number, "padding": "é" * 50_000}
        assert (await call(connection, **arguments))["structuredContent"]["arguments"] == arguments

    async with connect(scripted()) as connection, anyio.create_task_group() as tasks:
        for number in range(32):
            tasks.start_soon(check, number)


@each_version
async def test_progress_arrives_and_cancelling_reaches_the_server(version, log):
    steps = []

    async def note(progress, total, message):
        steps.append(progress)
        if progress == total:
            scope.cancel()

    async with connect(scripted(version=version, log=log)) as connection:
        with anyio.CancelScope() as scope:
            await call(connection, on_progress=note, progress=3, sleep=200)
        await call(connection)
    assert steps == [1, 2, 3]
    assert "notifications/cancelled" in logged(log, "method")


async def test_a_legacy_servers_question_goes_to_the_hook():
    async def answer(method, params):
        if method != "elicitation/create":
            raise RpcError(-1, "Not that.")
        return {"action": "accept", "content": params}

    async with connect(
        scripted(version="legacy"), Hooks({"elicitation": {}}, answer)
    ) as connection:
        accepted = await call(connection, ask=QUESTION)
        refused = await call(connection, ask={"method": "roots/list"})
    assert accepted["structuredContent"]["answer"]["content"] == {"message": "Sure?"}
    assert refused["structuredContent"]["answer"] == {"code": -1, "message": "Not that."}


async def test_a_modern_servers_question_is_returned():
    async with connect(scripted()) as connection:
        assert (await call(connection, ask=QUESTION))["inputRequests"] == {"q": QUESTION}


@each_version
async def test_hears_of_a_changed_list(version):
    changed = anyio.Event()

    async def on_notification(method, params):
        if method == "notifications/tools/list_changed":
            changed.set()

    async with connect(
        scripted(version=version), Hooks(on_notification=on_notification)
    ) as connection:
        await call(connection, tools=[definition("new")])
        await changed.wait()
        assert [tool.name for tool in (await connection.list_tools()).tools] == ["new"]


@pytest.mark.parametrize("fault", ["short-listen", "cancel-listen"])
async def test_a_subscription_that_ends_is_renewed(fault, log, monkeypatch):
    monkeypatch.setattr("tooltax.connect.connection._SECONDS_BEFORE_RESUBSCRIBING", 0.01)
    may_have_changed = anyio.Event()

    async def on_notification(method, params):
        may_have_changed.set()

    async with connect(scripted(fault, log=log), Hooks(on_notification=on_notification)):
        await may_have_changed.wait()
    assert logged(log, "method").count("subscriptions/listen") >= 2


async def test_a_flood_of_requests_ends_the_connection():
    async with connect(scripted(version="legacy")) as connection:
        with pytest.raises(ConnectionLost, match="limit of 1,000 requests"):
            await call(connection, send={"id": "again", "method": "ping"}, times=10**9)


async def test_a_log_message_holds_no_credential():
    heard = []

    async def on_notification(method, params):
        heard.append(params["data"])

    spec = scripted(version="legacy", env={"API_TOKEN": "a-dummy-token-1"})
    log = {"method": "notifications/message", "params": {"data": "Using a-dummy-token-1"}}
    async with connect(spec, Hooks(on_notification=on_notification)) as connection:
        await call(connection, send=log)
        await call(connection)
    assert heard == ["Using [redacted]"]


@pytest.mark.parametrize("faults", [(), ("grandchild",)])
async def test_a_crash_fails_the_call_and_ends_the_rest(faults, log):
    async with connect(scripted(*faults, log=log)) as connection:
        with pytest.raises(ConnectionLost, match=r"status 3.*out of cheese") as during:
            await call(connection, crash=True)
        assert connection.closed
        assert "status 3" in str(await connection.wait_closed())
        with pytest.raises(ConnectionLost) as after:
            await call(connection)
        assert (during.value.sent, after.value.sent) == (True, False)
        assert not await anyio.to_thread.run_sync(survivors, log)


async def test_a_process_in_a_session_of_its_own_is_ended_too(log):
    async with connect(scripted("detached", log=log)) as connection:
        await call(connection)
    assert len(logged(log, "pid")) == 2
    assert not survivors(log)


async def test_an_error_in_the_block_comes_out_as_it_is(log):
    with pytest.raises(KeyError):
        async with connect(scripted("grandchild", log=log)) as connection:
            raise KeyError
    assert connection.closed
    assert not survivors(log)


async def test_the_npm_filesystem_server(node_bin, tmp_path):
    (tmp_path / "note.txt").write_text("Hello")
    command = Command(str(node_bin / "mcp-server-filesystem"), (str(tmp_path),))
    async with connect(ServerSpec("files", command), timeout=120) as connection:
        server = await connection.list_tools()
        result = await call(connection, "read_text_file", path=str(tmp_path / "note.txt"))
    assert (len(server.tools), server.notices) == (14, ())
    assert sum(len(tool.description) for tool in server.tools) == 4_108
    assert result["content"] == [{"type": "text", "text": "Hello"}]


async def test_the_npm_everything_server(node_bin):
    async def sample(method, params):
        assert method == "sampling/createMessage"
        return {"role": "assistant", "model": "m", "content": {"type": "text", "text": "Forty-two"}}

    spec = ServerSpec("everything", Command(str(node_bin / "mcp-server-everything")))
    async with connect(spec, Hooks({"sampling": {}}, sample), timeout=120) as connection:
        server = await connection.list_tools()
        prompts = await connection.list_all("prompts/list", "prompts")
        sampled = await call(connection, "trigger-sampling-request", prompt="What is it?")
    assert {"echo", "get-sum"} <= {tool.name for tool in server.tools}
    assert server.instructions
    assert "simple-prompt" in [prompt["name"] for prompt in prompts]
    assert "Forty-two" in sampled["content"][0]["text"]
