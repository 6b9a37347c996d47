"""The real SDKs in front of the local endpoint, and a small catalog."""

import base64
import io
import json

import anthropic
import openai
from PIL import Image

from tests.servers.provider import Call, Search
from tests.support import definition

READS = {"readOnlyHint": True}

# One model for each API, way and form of prefetch.
SETUPS = {
    "claude-addition": {"model": "claude-opus-5-5", "way": "deferred"},
    "claude-signatures": {"model": "claude-sonnet-4-6", "way": "deferred"},
    "claude-hosted": {"model": "claude-sonnet-5-5", "way": "provider"},
    "claude-meta": {"model": "claude-opus-4-1", "way": "meta"},
    "claude-static": {"model": "claude-opus-5-6", "way": "static"},
    "responses": {"model": "gpt-5.6", "way": "deferred"},
    "responses-hosted": {"model": "gpt-5.6", "way": "provider"},
    "responses-meta": {"model": "gpt-4.1", "way": "meta"},
    "responses-static": {"model": "gpt-5.6", "way": "static"},
    "chat-meta": {"model": "gpt-4.1", "api": "openai-chat", "way": "meta"},
    "chat-growing": {"model": "qwen3:4b", "way": "growing"},
    "chat-static": {"model": "llama3.3:70b", "way": "static"},
}
ONE_PER_API = ("claude-addition", "responses", "chat-meta")

DEFINITIONS = [
    definition(
        "get_weather", "Get the weather forecast of a city.", ["city"], READS, city="string"
    ),
    definition("convert_currency", "Convert money to another currency.", [], READS, to="string"),
    definition("translate_text", "Translate text into a language.", [], READS, text="string"),
    definition("list_invoices", "List the unpaid invoices of customers.", [], READS),
    definition("find_recipe", "Find a cooking recipe by ingredient.", [], READS, food="string"),
    definition("delete_invoice", "Delete an invoice for good.", ["number"], number="integer"),
    definition("tracker.issues/list", "List bug reports.", [], READS, **{"filter[id]": "string"}),
]
QUESTIONS = {
    "get_weather": "What is the weather forecast for the city of Oslo?",
    "convert_currency": "Convert this money to another currency",
    "translate_text": "Translate this text into the French language",
    "list_invoices": "List the unpaid invoices of our customers",
    "find_recipe": "Find a cooking recipe with this ingredient",
}


def image(size, kind="png", pixels=None):
    picture = Image.frombytes("RGB", size, pixels) if pixels else Image.new("RGB", size, "teal")
    picture.save(buffer := io.BytesIO(), kind)
    return base64.b64encode(buffer.getvalue()).decode()


PNG = image((2, 2))
PDF = base64.b64encode(b"%PDF-1.7").decode()
EVERY_TYPE = [
    {"type": "text", "text": " "},
    {"type": "text", "text": "Words \ud83d"},
    {"type": "image", "data": PNG, "mimeType": "image/jpg"},
    {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"},
    {"type": "resource_link", "uri": "file:///linked", "name": "linked"},
    {"type": "resource", "resource": {"uri": "file:///a.txt", "text": "Inside"}},
    {"type": "resource", "resource": {"uri": "file:///a.pdf", "blob": PDF}},
]


def echoes(definitions=DEFINITIONS):
    def echo(name):
        return lambda **arguments: json.dumps({"tool": name, "arguments": arguments})

    return [(tool, echo(tool["name"])) for tool in definitions]


def wanting(tool, arguments, query):
    """A model that searches for a tool unless it sees it, calls it once, and is done."""
    state = {"searched": False, "called": False}

    def model(request):
        if state["called"]:
            return "Done."
        steps = []
        if not request.sees(tool) and not state["searched"]:
            state["searched"] = True
            steps.append(Search(query, finds=(tool,)))
            if request.search != "hosted":
                return steps
        state["called"] = True
        return [*steps, Call(tool, arguments)]

    return model


def response(read, written=0):
    cache = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
    usage = {"input_tokens": 10, "output_tokens": 1, **cache}
    return {"content": [{"type": "text", "text": "Hi"}], "usage": usage}


class Clients:
    def __init__(self, provider):
        options = {"api_key": "dummy", "max_retries": 0}
        self.anthropic = anthropic.Anthropic(base_url=provider.url, **options)
        self.openai = openai.OpenAI(base_url=f"{provider.url}/v1", **options)

    def endpoint(self, api):
        if api == "anthropic":
            return self.anthropic.messages
        return self.openai.responses if api == "openai-responses" else self.openai.chat.completions

    def send(self, host, request, stream=False):
        request = {"max_tokens": 100} | request if host.api == "anthropic" else request
        if not stream:
            return self.endpoint(host.api).create(**request)
        with self.endpoint(host.api).stream(**request) as events:
            final = {"anthropic": "message", "openai-responses": "response"}.get(host.api)
            return getattr(events, f"get_final_{final or 'completion'}")()

    def run(self, host, chat, question, stream=False, **params):
        chat.ask(question)
        while chat.pending:
            chat.receive(self.send(host, chat.request(**params), stream))
