"""A local model endpoint for the real `anthropic` and `openai` SDKs.

    with Provider(model) as provider:
        client = anthropic.Anthropic(base_url=provider.url, api_key="dummy", max_retries=0)
        client = openai.OpenAI(base_url=provider.url + "/v1", api_key="dummy", max_retries=0)

It speaks Messages, Responses and Chat Completions, streamed or not, and refuses what the providers
document that they refuse (see provider_rules.py). `model` is called with each accepted `Request`,
on that request's own thread, and returns the turn: text, a `Call` or `Search`, a list of those, or
a `Fail`. `script(...)` makes such a function from a fixed list of turns.

A token is four characters. The longest prefix that was sent before counts as a cache read.
"""

import hashlib
import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.servers import provider_shapes as shapes
from tests.servers.provider_request import Request
from tests.servers.provider_rules import Refused, check

PATHS = {
    "/v1/messages": "anthropic",
    "/v1/responses": "openai-responses",
    "/v1/chat/completions": "openai-chat",
}


@dataclass
class Call:
    """With `as_written`, the name is not looked up: see `Request.route`."""

    name: str
    arguments: object = field(default_factory=dict)
    as_written: bool = False


@dataclass
class Search:
    """Uses whichever search the request offers. The provider's own finds `finds`."""

    query: str
    finds: tuple = ()


@dataclass
class Stop:
    """Among a turn's steps: the output ran into its limit."""


@dataclass
class Fail:
    status: int
    message: str = "Scripted failure."
    code: str | None = None
    headers: dict = field(default_factory=dict)


def rate_limit(retry_after=0):
    return Fail(429, "Rate limit reached.", "rate_limit_exceeded", {"retry-after": retry_after})


def script(*turns):
    """A model that gives these turns in order, and then says "Done."."""
    remaining = iter(turns)
    return lambda request: next(remaining, "Done.")


class Provider:
    """`window` is the context in tokens; past it a request is refused, or with `truncates` cut."""

    def __init__(
        self, model=None, *, window=None, truncates=False, key=None, models=None, keep_alive=True
    ):
        self.model = model or script()
        self.window, self.truncates = window, truncates
        self.key, self.models = key, models
        """If given, the only key and the only model ids that are accepted."""
        self.keep_alive = keep_alive
        self.requests = []
        """Those that were accepted."""
        self.refusals = []
        """The message of each refusal for a broken rule."""
        self._prefixes = set()
        self._stored = {}
        self._ids = itertools.count(1)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        """A `Fail`, or the body of the response."""
        body = request.body
        if previous := body.get("previous_response_id"):
            if previous not in self._stored:
                return Fail(400, f"Previous response with id '{previous}' not found.")
            request.history = self._stored[previous] + request.history
        elif conversation := body.get("conversation"):
            request.history = self._stored.get(conversation, []) + request.history
        if failure := self._refusal(request):
            return failure
        tokens = sum(size for _, size in request.segments)
        if self.window and tokens > self.window and not self.truncates:
            if request.api == "anthropic":
                return Fail(400, f"prompt is too long: {tokens} tokens > {self.window} maximum")
            message = f"This model's maximum context length is {self.window} tokens."
            return Fail(400, message, "context_length_exceeded")
        self.requests.append(request)
        turn = self.model(request)
        if isinstance(turn, Fail):
            return turn
        steps = turn if isinstance(turn, list) else [turn]
        tokens = min(tokens, self.window or tokens)
        request.billed, request.cached = tokens, min(self._cached(request), tokens)
        moves = [move for step in steps for move in self._moves(step, request)]
        response = shapes.BODIES[request.api](request, moves, any(s == Stop() for s in steps))
        if request.api == "openai-responses":
            response["id"] = f"resp_{next(self._ids)}"
            whole = request.history + response["output"]
            self._stored[response["id"]] = self._stored[body.get("conversation")] = whole
        return response

    def _refusal(self, request):
        keys = (request.headers.get("x-api-key"), request.headers.get("authorization", "")[7:])
        if self.key and self.key not in keys:
            return Fail(401, "Incorrect API key provided.", "invalid_api_key")
        if self.models and request.model not in self.models:
            return Fail(404, f"The model `{request.model}` does not exist.", "model_not_found")
        try:
            check(request)
        except Refused as refusal:
            self.refusals.append(str(refusal))
            return Fail(400, str(refusal))
        return None

    def _moves(self, step, request):
        number = next(self._ids)
        match step:
            case str():
                yield shapes.Move("text", number, text=step)
            case Call(name, arguments, as_written):
                name, arguments = (
                    (name, arguments) if as_written else request.route(name, arguments)
                )
                yield shapes.Move("call", number, name, arguments)
            case Search(query, finds) if request.search == "hosted":
                names = [name for hit in finds if (name := request.shown_as(hit, request.hidden))]
                yield shapes.Move("hosted", number, text=query, found=names)
                for name in names:  # OpenAI puts a function with no namespace in its own.
                    request.callable[name] = {"namespace": name} | request.hidden[name]
            case Search(query):
                kind = "search" if request.search == "client" else "call"
                yield shapes.Move(kind, number, "find_tools", {"query": query})

    def _cached(self, request):
        digest, total, cached = hashlib.sha256(request.model.encode()), 0, 0
        for text, size in request.segments:
            digest.update(text.encode())
            total += size
            if (prefix := digest.digest()) in self._prefixes:
                cached = total
            self._prefixes.add(prefix)
        return cached if request.caches else 0


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        api = PATHS.get(self.path.partition("?")[0])
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.provider.answer(Request(api, body, headers)) if api else Fail(404)
        if isinstance(answer, Fail):
            error = shapes.error(api, answer.status, answer.message, answer.code)
            self._send(answer.status, "application/json", json.dumps(error), answer.headers)
        elif body.get("stream"):
            self._send(200, "text/event-stream", shapes.stream(api, answer, body), {})
        else:
            self._send(200, "application/json", json.dumps(answer), {})

    def _send(self, status, kind, text, headers):
        data = text.encode()
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(data), **headers}.items():
            self.send_header(name, str(value))
        if not self.server.provider.keep_alive:
            self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
