"""What passes through the recorder, and what it writes."""

import gzip
import json
import queue
import socket
import sys
import threading

import anthropic
import httpx2
import openai
import pytest

from tests.record.support import BODY, KEY, lines_of, raw_provider, recorder
from tests.servers.provider import Call, Fail, Provider
from tooltax.record.offline import TEXT

ASK = [{"role": "user", "content": "Hi"}]
SCHEMA = {"type": "object", "properties": {}}
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
START = b'data: {"type":"message_start","message":{"usage":{"input_tokens":7}}}\n\n'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.jsonl"


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def ask_every_way(environment):
    """Returns what the official SDKs make of each API's answer, whole and streamed."""
    claude = anthropic.Anthropic(base_url=environment["ANTHROPIC_BASE_URL"], api_key=KEY)
    gpt = openai.OpenAI(base_url=environment["OPENAI_BASE_URL"], api_key=KEY)
    messages = {"model": "claude-sonnet-4-6", "max_tokens": 9, "messages": ASK}
    messages["tools"] = [{"name": "look", "input_schema": SCHEMA}]
    function = {"name": "look", "parameters": SCHEMA, "strict": False}
    responses = {"model": "gpt-4.1", "input": "Hi", "tools": [{"type": "function", **function}]}
    chat = {"model": "gpt-4.1", "messages": ASK}
    with claude, gpt:
        answers = [claude.messages.create(**messages)]
        with claude.messages.stream(**messages) as stream:
            answers.append(stream.get_final_message())
        answers.append(gpt.responses.create(**responses))
        with gpt.responses.stream(**responses) as stream:
            answers.append(stream.get_final_response())
        tools = [{"type": "function", "function": function}]
        answers.append(gpt.chat.completions.create(**chat, tools=tools))
        options = {"include_usage": True}
        chunks = gpt.chat.completions.create(
            **chat, tools=tools, stream=True, stream_options=options
        )
        return [*answers, list(chunks)]


def test_each_api_is_recorded_with_its_usage_and_calls(file):
    with Provider(lambda _: Call("look"), key=KEY) as provider, recorder(file, provider.url) as run:
        assert ask_every_way(run.env)[1].content[0].name == "look"
    lines = lines_of(file)
    assert [line["request"] for line in lines] == [sent.body for sent in provider.requests]
    assert [line["api"] for line in lines] == [sent.api for sent in provider.requests]
    for line, sent in zip(lines, provider.requests, strict=True):
        usage = line["response"]["usage"]
        assert (usage["input"], usage["cache_read"]) == (sent.billed, sent.cached)
        assert usage["output"] > 0
        assert [name for _, name in line["response"]["calls"]] == ["look"]
    assert run.notices == ""


def test_offline_answers_each_api_and_forwards_nothing(file):
    seen = []
    with (
        raw_provider(lambda *request: seen.append(request)) as url,
        recorder(file, url, "--offline") as run,
    ):
        answers = ask_every_way(run.env)
        gemini = run.env["GOOGLE_GEMINI_BASE_URL"] + "/v1beta/models/gemini-2.5-pro:"
        whole, array, events = (
            httpx2.post(gemini + method, json={"contents": []})
            for method in (
                "generateContent",
                *(f"streamGenerateContent{q}" for q in ("", "?alt=sse")),
            )
        )
        assert httpx2.post(f"{run.url}/v1/messages/count_tokens", content=BODY).is_success
        assert httpx2.post(f"{run.url}/v1/messages", content=b"{").status_code == 400
        assert httpx2.get(f"{run.url}/v1/files").status_code == 404
    assert [answer.content[0].text for answer in answers[:2]] == [TEXT, TEXT]
    assert [answer.output_text for answer in answers[2:4]] == [TEXT, TEXT]
    assert answers[4].choices[0].message.content == answers[5][0].choices[0].delta.content == TEXT
    assert [whole.json()] == array.json() == [json.loads(events.text.removeprefix("data: "))]
    assert not seen
    assert [line["response"] for line in lines_of(file)] == [{}] * 9
    assert lines_of(file)[-1]["model"] == "gemini-2.5-pro"


@pytest.mark.parametrize("encoding", ["gzip", "br"])
def test_bytes_headers_and_compression_pass_unchanged(file, encoding):
    compress = gzip.compress if encoding == "gzip" else pytest.importorskip("brotli").compress
    packed, sent = compress(b'{"usage": {"input_tokens": 12}}'), gzip.compress(BODY)
    reply = b"HTTP/1.1 200 Fine\r\nSet-Cookie: a=1\r\nset-cookie: b=2\r\nContent-Encoding: %s\r\n"
    reply = reply % encoding.encode() + b"Content-Length: %d\r\n\r\n%s" % (len(packed), packed)
    start = b"POST /team/v1/messages?beta=true&x=%2F HTTP/1.1"
    headers = [b"X-Odd: 1", b"x-odd: 2", b"Content-Encoding: gzip"]
    headers.append(b"Content-Length: %d" % len(sent))
    seen = []

    def respond(connection, head, body):
        seen.append((head, body))
        connection.sendall(reply)

    with raw_provider(respond) as url, recorder(file, f"{url}/team") as run:
        assert run.url.endswith("/team")
        with socket.create_connection(run.address) as client, client.makefile("rb") as stream:
            client.sendall(b"\r\n".join([start, b"Host: here", *headers, b"", sent]))
            assert stream.read(len(reply)) == reply
        # The line is there as soon as the program has its answer.
        assert lines_of(file)[0]["response"]["usage"]["input"] == 12
    assert seen == [([start, b"Host: " + url[7:].encode(), *headers], sent)]
    assert lines_of(file)[0]["request"] == json.loads(BODY)


@pytest.mark.parametrize("ending", ["provider", "program", "kill"])
def test_a_stream_is_not_held_back_and_breaks_off_at_both_ends(file, ending):
    has_arrived, after = threading.Event(), queue.Queue()

    def respond(connection, *_):
        connection.sendall(CHUNKED + chunk(START))
        has_arrived.wait(60)
        after.put(b"" if ending == "provider" else connection.recv(1))

    with raw_provider(respond) as url, recorder(file, url) as run:
        with httpx2.stream("POST", f"{run.url}/v1/messages", content=BODY, timeout=60) as response:
            pieces = response.iter_raw()
            assert next(pieces) == START
            has_arrived.set()
            if ending == "kill":
                run.process.kill()
            if ending != "program":
                with pytest.raises(httpx2.RemoteProtocolError):
                    next(pieces)
        assert after.get(timeout=60) == b""
    assert [line["response"]["usage"]["input"] for line in lines_of(file)] == [7]


def test_errors_pass_and_no_key_reaches_the_file(file):
    others = [f"{place}-0123456789abcdef" for place in ("query", "variable", "server")]
    failure = Fail(429, f"Bad key {KEY}, or {KEY[:9]}***{KEY[-4:]}", headers={"retry-after": 3})
    body = {"model": "claude-sonnet-4-6", "max_tokens": 9}
    body["messages"] = [{"role": "user", "content": f"env: {KEY} {others[0]} {others[1]}"}]
    body["mcp_servers"] = [{"name": "a", "authorization_token": others[2]}]
    file.write_text("old")
    file.chmod(0o644)
    with (
        Provider(lambda _: failure) as provider,
        recorder(file, provider.url, GITHUB_TOKEN=others[1]) as run,
    ):
        direct, relayed = (
            httpx2.post(
                f"{url}/v1/messages?key={others[0]}",
                json=body,
                headers={"authorization": f"Bearer {KEY}"},
            )
            for url in (provider.url, run.url)
        )
    assert (relayed.status_code, relayed.content) == (429, direct.content)
    assert relayed.headers["retry-after"] == "3"
    assert provider.requests[1].body == body
    assert "0123456789" not in file.read_text() and KEY[:9] not in file.read_text()
    assert [line["status"] for line in lines_of(file)] == [429]
    assert sys.platform == "win32" or file.stat().st_mode & 0o777 == 0o600


def test_a_provider_that_does_not_answer_is_named(file):
    with raw_provider(lambda *_: None) as url, recorder(file, url) as run:
        response = httpx2.post(f"{run.url}/v1/messages", content=BODY)
    assert response.status_code == 502
    assert f"no response from {url}" in response.json()["error"]["message"]


def test_the_recorder_uses_the_proxy_and_the_program_does_not(file):
    seen = []

    def respond(connection, head, _):
        seen.append(head[0])
        connection.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")

    with (
        raw_provider(respond) as proxy,
        raw_provider(lambda *_: None) as url,
        recorder(file, url, HTTP_PROXY=proxy, NO_PROXY="intranet") as run,
    ):
        assert httpx2.get(f"{run.url}/v1/models").status_code == 204
    assert run.env["NO_PROXY"] == "intranet,127.0.0.1"
    assert seen == [f"GET {url}/v1/models HTTP/1.1".encode()]


def test_a_websocket_passes_with_a_notice(file):
    upgrade = b"Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
    switching = b"HTTP/1.1 101 Switching Protocols\r\n" + upgrade

    def respond(connection, *_):
        connection.sendall(switching)
        connection.sendall(connection.recv(4).upper())

    with (
        raw_provider(respond) as url,
        recorder(file, url) as run,
        socket.create_connection(run.address) as client,
        client.makefile("rb") as stream,
    ):
        client.sendall(b"GET /v1/realtime HTTP/1.1\r\nHost: here\r\n" + upgrade)
        assert stream.read(len(switching)) == switching
        client.sendall(b"ping")
        assert stream.read() == b"PING"
    assert "is not recorded" in run.notices
