import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import definition
from tooltax.cost.live import count_live
from tooltax.errors import TooltaxError
from tooltax.providers import Api, from_wire, resolve_endpoint, violations

KEY = "sk-very-secret-key"
GROUPS = {
    "shop": [definition("find"), definition("buy.now", tags="array")],
    "mail": [definition("find")],
    "empty": [],
}
ROUTES = {
    "/v1/messages/count_tokens": (Api.ANTHROPIC, "x-api-key", lambda n: {"input_tokens": n}),
    "/responses/input_tokens": (
        Api.OPENAI_RESPONSES,
        "authorization",
        lambda n: {"input_tokens": n},
    ),
    "/chat/completions": (
        Api.OPENAI_CHAT,
        "authorization",
        lambda n: {"usage": {"prompt_tokens": n}},
    ),
    "/v1beta/models/m:countTokens": (Api.GEMINI, "x-goog-api-key", lambda n: {"totalTokens": n}),
}


class Provider(BaseHTTPRequestHandler):
    """Bills 9 a request, 300 for having tools and 40 a tool. Refuses what breaks a rule."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        status, reply = self.server.script.pop(0) if self.server.script else self.answer(body)
        self.send_response(status)
        self.send_header("retry-after", "0")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def answer(self, body):
        api, header, reply = ROUTES[self.path]
        tools = from_wire(body.get("generateContentRequest", body).get("tools", []))
        if KEY not in self.headers[header] or violations(tools, [api]):
            return 400, {}
        return 200, reply(min(9 + 300 * bool(tools) + 40 * len(tools), self.server.context))

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as running:
        running.script, running.context = [], 10**6
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def endpoint(port, api=None):
    return resolve_endpoint("m", api, f"http://127.0.0.1:{port}", {"LLM_API_KEY": KEY})


@pytest.mark.parametrize("api", Api)
def test_tools_are_counted_by_difference_with_the_overhead_once(server, api):
    server.script.append((429, {}))
    count = count_live(GROUPS, endpoint(server.server_port, api))
    assert (count.total, count.overhead, count.caution) == (420, 300, None)
    assert count.groups == {"shop": 80, "mail": 40, "empty": 0}
    assert count.method.startswith("live")


def test_more_tools_than_a_request_takes_are_counted_in_parts(server):
    many = {"big": [definition(f"t{n}") for n in range(300)]}
    assert count_live(many, endpoint(server.server_port)).total == 300 + 40 * 300


def test_an_endpoint_that_cuts_the_prompt_is_noticed(server):
    wordy = {"big": [definition(f"t{n}", "many words " * 100) for n in range(100)]}
    server.context = 4096
    assert "OLLAMA_CONTEXT_LENGTH" in count_live(wordy, endpoint(server.server_port)).caution
    server.context = 9
    with pytest.raises(TooltaxError, match="same with and without tools"):
        count_live(GROUPS, endpoint(server.server_port))


@pytest.mark.parametrize(
    ("status", "reply", "cause"),
    [
        (401, {"error": {"message": f"Bad key {KEY[:9]}***"}}, "Check LLM_API_KEY"),
        (400, {"error": {"message": f"Saw {KEY}\x1b[2J"}}, "HTTP 400: Saw"),
        (404, "no such model", "the model's name, 'm'"),
        (200, {"choices": []}, "no usage.prompt_tokens"),
    ],
)
def test_a_refusal_names_its_cause_and_never_the_key(server, status, reply, cause):
    server.script.append((status, reply))
    with pytest.raises(TooltaxError, match=cause) as caught:
        count_live(GROUPS, endpoint(server.server_port))
    assert KEY[:9] not in str(caught.value)
    assert "\x1b" not in str(caught.value)


def test_an_endpoint_that_is_down():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(TooltaxError, match=r"Cannot reach 127\.0\.0\.1"):
            count_live(GROUPS, endpoint(unused.getsockname()[1]))


def test_the_overhead_of_a_lone_tool_is_the_providers_too(server):
    count = count_live({"mail": GROUPS["mail"]}, endpoint(server.server_port))
    assert (count.total, count.overhead, count.groups) == (340, 300, {"mail": 40})
