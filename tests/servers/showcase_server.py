"""A stdio server with all that the conformance suite calls by name: each kind of content and of
question, prompts and resources.

    python showcase_server.py legacy|modern
"""

import json
import sys
import threading
import time
from argparse import Namespace
from collections import defaultdict

from scripted_server import Refusal, Server

META = "io.modelcontextprotocol/"
IMAGE = {"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"}
AUDIO = {"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"}
NOTE = {
    "type": "resource",
    "resource": {"uri": "test://note", "mimeType": "text/plain", "text": "n"},
}
LINK = {"type": "resource_link", "uri": "unlisted://report", "name": "report"}
WATCHED = "test://watched-resource"


def text(words):
    return {"type": "text", "text": words}


def form(**properties):
    schema = {"type": "object", "properties": properties}
    return {"method": "elicitation/create", "params": {"message": "?", "requestedSchema": schema}}


NAME = form(name={"type": "string"})
ROOTS = {"method": "roots/list", "params": {}}
SAMPLE = {
    "method": "sampling/createMessage",
    "params": {"messages": [{"role": "user", "content": text("Hello")}], "maxTokens": 9},
}
TITLED = [{"const": "a", "title": "A"}]
CONTENTS = {
    "test_simple_text": [text("Plain words.")],
    "test_image_content": [IMAGE],
    "test_audio_content": [AUDIO],
    "test_embedded_resource": [NOTE],
    "test_multiple_content_types": [text("Mixed."), IMAGE, NOTE],
    "link": [LINK],
}
# The questions of each round, by key.
ROUNDS = {
    "test_sampling": [{"q": SAMPLE}],
    "test_elicitation": [{"q": form(username={"type": "string"}, email={"type": "string"})}],
    "test_elicitation_sep1034_defaults": [
        {
            "q": form(
                name={"type": "string", "default": "John Doe"},
                age={"type": "integer", "default": 30},
                score={"type": "number", "default": 95.5},
                status={"type": "string", "enum": ["active", "pending"], "default": "active"},
                verified={"type": "boolean", "default": True},
            )
        }
    ],
    "test_elicitation_sep1330_enums": [
        {
            "q": form(
                untitledSingle={"type": "string", "enum": ["a"]},
                titledSingle={"type": "string", "oneOf": TITLED},
                legacyEnum={"type": "string", "enum": ["a"], "enumNames": ["A"]},
                untitledMulti={"type": "array", "items": {"type": "string", "enum": ["a"]}},
                titledMulti={"type": "array", "items": {"anyOf": TITLED}},
            )
        }
    ],
    "test_streaming_elicitation": [{"q": NAME}],
    "test_input_required_result_elicitation": [{"user_name": NAME}],
    "test_input_required_result_sampling": [{"capital_question": SAMPLE}],
    "test_input_required_result_list_roots": [{"client_roots": ROOTS}],
    "test_input_required_result_request_state": [{"confirm": form(ok={"type": "boolean"})}],
    "test_input_required_result_tampered_state": [{"confirm": NAME}],
    "test_input_required_result_multiple_inputs": [{"a": NAME, "b": SAMPLE, "c": ROOTS}],
    "test_input_required_result_multi_round": [{"step1": NAME}, {"step2": NAME}],
    "test_input_required_result_capabilities": [{"q": SAMPLE}],
    "test_input_required_result_prompt": [{"user_context": form(context={"type": "string"})}],
}
ACTIONS = (
    *("test_error_handling", "test_missing_capability", "test_tool_with_progress", "touch"),
    *("test_tool_with_logging", "test_logging_tool", "test_custom_headers"),
    *("test_trigger_tool_change", "test_trigger_prompt_change"),
)
PROMPTS = {
    "test_simple_prompt": text("Say hello."),
    "test_prompt_with_arguments": None,
    "test_prompt_with_embedded_resource": NOTE,
    "test_prompt_with_image": IMAGE,
    "linking": LINK | {"uri": "unlisted://appendix"},
    "test_input_required_result_prompt": text("Thanks."),
}
RESOURCES = {
    "test://static-text": {"mimeType": "text/plain", "text": "Words."},
    "test://static-binary": {"mimeType": "image/png", "blob": IMAGE["data"]},
    WATCHED: {"mimeType": "text/plain", "text": "Watched."},
}
DIALECT_TOOL = "json_schema_2020_12_tool"
OF_2020_12 = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "$defs": {"address": {"$anchor": "place", "type": "object"}},
    "properties": {"address": {"$ref": "#/$defs/address"}, "phone": {"type": "string"}},
    "allOf": [{"anyOf": [{"required": ["address"]}, {"required": ["phone"]}]}],
    "if": {"required": ["phone"]},
    "then": {"minProperties": 1},
    "else": {"required": ["address"]},
    "additionalProperties": False,
}


def tool(name):
    region = {"region": {"type": "string", "x-mcp-header": "Region"}}
    schema = {"type": "object", "properties": region if name == "test_custom_headers" else {}}
    schema |= OF_2020_12 if name == DIALECT_TOOL else {}
    hints = {"readOnlyHint": True}
    return {"name": name, "description": name, "inputSchema": schema, "annotations": hints}


class Showcase(Server):
    def __init__(self, version):
        super().__init__(Namespace(fault=[], tools=None, log=None, page_size=None, version=version))
        names = [*CONTENTS, *ROUNDS, *ACTIONS, DIALECT_TOOL]
        self.tools = [tool(name) for name in names if name not in PROMPTS]
        self.prompts = [{"name": name, "description": name} for name in PROMPTS]
        self.listeners = defaultdict(list)
        self.logs = False  # Silent until it is given a level.

    def answer(self, request):
        threading.Thread(target=super().answer, args=[request], daemon=True).start()

    def greeting(self):
        changing = {"listChanged": True}
        lists = {"tools": changing, "prompts": changing, "resources": {"subscribe": True}}
        return {"capabilities": lists | {"logging": {}, "completions": {}}}

    def announce(self, topic, method, **params):
        for number in self.listeners[topic] if self.version == "modern" else [None]:
            meta = {} if number is None else {"_meta": {f"{META}subscriptionId": number}}
            self.send(method=f"notifications/{method}", params=params | meta)

    def on_subscriptions_listen(self, number, params):
        for topic in params["notifications"]:
            self.listeners[topic].append(number)
        super().on_subscriptions_listen(number, params)

    def on_tools_call(self, number, params):
        name, meta = params["name"], params.get("_meta", {})
        if name in ROUNDS:
            return self.in_rounds(params, lambda said: {"content": [text(f"state-ok {said}")]})
        if name == "test_missing_capability":
            needed = {"requiredCapabilities": {"sampling": {}}}
            raise Refusal(-32021, "Sampling is needed.", needed)
        for step in (0, 50, 100):
            if name == "test_tool_with_progress" and "progressToken" in meta:
                progress = {"progressToken": meta["progressToken"], "progress": step, "total": 100}
                self.send(method="notifications/progress", params=progress)
            if "logging" in name and (self.logs or f"{META}logLevel" in meta):
                self.send(method="notifications/message", params={"level": "info", "data": step})
        self.change(name)
        content = CONTENTS.get(name, [text("Done.")])
        return {"content": content, "isError": name == "test_error_handling"}

    def change(self, name):
        if name == "test_trigger_tool_change":
            self.tools.append(tool(f"added_{time.time_ns()}"))
            self.announce("toolsListChanged", "tools/list_changed")
        elif name == "test_trigger_prompt_change":
            self.prompts.append({"name": f"added_{time.time_ns()}", "description": "New."})
            self.announce("promptsListChanged", "prompts/list_changed")
        elif name == "touch":
            self.announce("resourceSubscriptions", "resources/updated", uri=WATCHED)

    def in_rounds(self, params, finish):
        rounds = ROUNDS[params["name"]]
        if self.version == "legacy":
            return finish(
                json.dumps([self.ask(answer) for answers in rounds for answer in answers.values()])
            )
        states = [f"round-{position}" for position in range(len(rounds))]
        if (state := params.get("requestState", states[0])) not in states:
            raise Refusal(-32602, "This state was never given out.")
        position, answers = states.index(state), params.get("inputResponses")
        if isinstance(answers, dict):
            position += all(isinstance(answers.get(key), dict) for key in rounds[position])
        if position == len(rounds):
            return finish(json.dumps(answers))
        asked = {"inputRequests": rounds[position], "requestState": states[position]}
        return {"resultType": "input_required"} | asked

    def on_prompts_list(self, number, params):
        return {"prompts": [*self.prompts, {"name": 7}]}

    def on_prompts_get(self, number, params):
        content = PROMPTS[params["name"]] or text(json.dumps(params["arguments"]))
        prompt = {"messages": [{"role": "user", "content": content}]}
        return self.in_rounds(params, lambda _: prompt) if params["name"] in ROUNDS else prompt

    def on_completion_complete(self, number, params):
        return {"completion": {"values": [json.dumps(params["ref"]), self.version]}}

    def on_resources_list(self, number, params):
        return {"resources": [{"uri": uri, "name": uri, "description": uri} for uri in RESOURCES]}

    def on_resources_templates_list(self, number, params):
        forms = {name: f"test://template/{{id}}/{name}" for name in ("data", self.version)}
        return {"resourceTemplates": [{"uriTemplate": forms[name], "name": name} for name in forms]}

    def on_resources_read(self, number, params):
        uri = params["uri"]
        if not (uri in RESOURCES or uri.startswith(("test://template/", "unlisted:"))):
            raise Refusal(-32602, "No such resource.", {"uri": uri})
        return {
            "contents": [{"uri": uri} | RESOURCES.get(uri, {"text": f"{uri} ({self.version})"})]
        }

    def on_logging_setLevel(self, number, params):
        self.logs = True
        return {}

    def on_resources_subscribe(self, number, params):
        return {}


if __name__ == "__main__":
    Showcase(sys.argv[1]).serve()
