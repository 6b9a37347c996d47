"""A scripted model that takes the extra turns which a real one would have to take.

It loads a deferred tool first, sends a call again with the `checked` code, and reads back each
value that it needs and was not shown. It makes a call whether or not it was offered the tool, so
a refusal is the client's own.
"""

import json
import re

from tests.servers.provider import Call, Provider
from tests.servers.provider_request import Request

_CODE = re.compile(r'call again with \\*"checked\\*": \\*"(\w+)')
_CLIPPED = re.compile(r'read_result\(id=\\*"(\w+)')
_GAP = re.compile(r"omitted, from offset=(\d+)")
_MORE = re.compile(r"more characters: read_result\(.*offset=(\d+)")


class Model(Provider):
    """Each step has its server's `prefix`, the `tool`, its `arguments` and what it `needs`."""

    def __init__(self, steps):
        super().__init__(self._turn)
        self.bodies = []
        """The session's requests, without those for a title or the like."""
        self.replies = []
        """For each step, what each of its calls returned, as `[tool, text]`."""
        self._request = None
        self._calls = self._work(steps)

    def next_call(self, request):
        if not (request.tools or _runs_scripts(request)):
            return None
        self._request = request
        self.bodies.append(request.body)
        return next(self._calls, None)

    def answer(self, request):
        response = super().answer(request)
        if "id" in response:  # A client's history tells requests apart by it.
            response["id"] += str(len(self.bodies))
        for item in response["output"] if _runs_scripts(request) else ():
            if item["type"] == "function_call":
                script = f"text(await tools.{item['name']}({item.pop('arguments')}))"
                item |= {"type": "custom_tool_call", "name": "exec", "input": script}
        return response

    def _refusal(self, request):
        return None

    def _turn(self, request):
        return self.next_call(request) or "Done."

    def _work(self, steps):
        codes = {}
        for step in steps:
            self.replies.append([])
            prefix, tool, arguments = step["prefix"], step["tool"], step["arguments"]
            text = yield from self._call(prefix, tool, arguments | codes.get((prefix, tool), {}))
            if code := _CODE.search(text):
                codes[prefix, tool] = {"checked": code[1]}
                text = yield from self._call(prefix, tool, arguments | codes[prefix, tool])
            if clipped := _CLIPPED.search(text):
                yield from self._read_back(prefix, clipped[1], text, step["needs"])

    def _read_back(self, prefix, result_id, text, needs):
        """Looks up a single value, and for more reads on from the gap until it has them all."""
        missing = [value for value in needs if value not in text]
        gap = _GAP.search(text)
        part = {"offset": int(gap[1])} if gap else {}
        if len(missing) == 1:
            part = {"find": missing[0]}
        while missing:
            text = yield from self._call(prefix, "read_result", {"id": result_id} | part)
            missing = [value for value in missing if value not in text]
            if not (more := _MORE.search(text)):
                return
            part = {"offset": int(more[1])}

    def _call(self, prefix, tool, arguments):
        name, request = prefix + tool, self._request
        is_anthropic = request.api == "anthropic"
        if is_anthropic and "ToolSearch" in request.callable and name not in request.callable:
            yield Call("ToolSearch", {"query": f"select:{name}"}, as_written=True)
        yield Call(name, arguments, as_written=True)
        text = _last_result(self._request)
        self.replies[-1].append([tool, text])
        return text


def gemini_event(model, body):
    """Answers `streamGenerateContent`, which `Provider` does not speak."""
    call = model.next_call(Request("gemini", body, {}))
    part = {"text": "Done."}
    if call:
        part = {"functionCall": {"name": call.name, "args": call.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": len(json.dumps(body)) // 4, "candidatesTokenCount": 10}
    return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"


def _runs_scripts(request):
    """Says whether this is Codex in code mode, where a call is a line of JavaScript."""
    return any(item.get("type") == "additional_tools" for item in request.history)


def _last_result(request):
    if request.api == "gemini":
        parts = [part for turn in request.body["contents"] for part in turn["parts"]]
        responses = [part["functionResponse"] for part in parts if "functionResponse" in part]
        return "\n".join(map(str, responses[-1]["response"].values()))
    if _runs_scripts(request):
        outputs = [item["output"] for item in request.history if "output" in item]
        last = outputs[-1]
        return last if isinstance(last, str) else "\n".join(part["text"] for part in last)
    return request.results[-1]
