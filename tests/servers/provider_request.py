"""A request to the local endpoint, as a model would see it."""

import hashlib
import json
import re
from functools import cached_property

_SIGNATURE = re.compile(r"^(\S+) \(use (call_\w+_tool)\)", re.MULTILINE)
_LISTED = re.compile(r"^([\w.-]+)\(", re.MULTILINE)
_CALL_TOOLS = ("call_read_tool", "call_write_tool")


def blocks(message):
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def functions(tools):
    """Each function of a `tools` list, flat, with its `namespace` if it has one."""
    for tool in tools:
        if tool.get("type") == "namespace":
            yield from (inner | {"namespace": tool["name"]} for inner in tool["tools"])
        elif "input_schema" in tool or tool.get("type") == "function":
            yield tool.get("function", tool)


def references(block):
    """The names that an Anthropic content block loads."""
    if block["type"] == "tool_addition":
        return [block["tool"]["name"]]
    if block["type"] == "tool_search_tool_result":
        return [reference["tool_name"] for reference in block["content"]["tool_references"]]
    inner = blocks(block) if block["type"] == "tool_result" else []
    return [block["tool_name"] for block in inner if block["type"] == "tool_reference"]


class Request:
    def __init__(self, api, body, headers):
        self.api, self.body, self.headers = api, body, headers
        self.model = body.get("model", "")
        self.tools = body.get("tools", [])
        history = body.get("input" if api == "openai-responses" else "messages", [])
        self.history = (
            [{"role": "user", "content": history}] if isinstance(history, str) else history
        )
        self.billed = self.cached = 0

    @cached_property
    def hidden(self):
        """The deferred functions of `tools`, by name."""
        return {tool["name"]: tool for tool in functions(self.tools) if tool.get("defer_loading")}

    @cached_property
    def callable(self):
        """The functions whose definitions the model has, by name."""
        shown = [tool for tool in functions(self.tools) if not tool.get("defer_loading")]
        loaded = [tool for message in self.history for tool in self._loaded_by(message)]
        return {tool["name"]: tool for tool in (*shown, *loaded)}

    @cached_property
    def signatures(self):
        """The call tool of each tool that the model has seen a signature or a listed line of."""
        known = {}
        for caller in set(_CALL_TOOLS) & self.callable.keys():
            known |= dict.fromkeys(_LISTED.findall(self.callable[caller]["description"]), caller)
        return known | dict(_SIGNATURE.findall("\n".join([*self.prompts, *self.results])))

    @cached_property
    def search(self):
        """How the model can search: "hosted", "client", "function" or None."""
        for tool in self.tools:
            if tool.get("type", "").startswith("tool_search"):
                return "client" if tool.get("execution") == "client" else "hosted"
        return "function" if "find_tools" in self.callable else None

    @cached_property
    def prompts(self):
        """The text of each of the user's messages that has any."""
        texts = (
            _text(blocks(message)) for message in self.history if message.get("role") == "user"
        )
        return [text for text in texts if text]

    @cached_property
    def results(self):
        """The text of each call's result, searches included, in order."""
        found = []
        for message in self.history:
            if message.get("role") == "tool":
                found.append(_text(blocks(message)))
            elif message.get("type") in ("function_call_output", "tool_search_output"):
                found.append(_text(blocks({"content": message.get("output")})))
            elif message.get("role") == "user":
                own = (block for block in blocks(message) if block["type"] == "tool_result")
                found += (_text(blocks(block)) for block in own)
        return found

    def sees(self, tool):
        """Whether the model can call this tool, by key or bare name, without a search."""
        return bool(self.shown_as(tool, self.callable) or self.shown_as(tool, self.signatures))

    def route(self, tool, arguments):
        """The call that a model makes of this tool: by its shown name, or through a call tool."""
        if name := self.shown_as(tool, self.callable):
            return name, arguments
        if name := self.shown_as(tool, self.signatures):
            return self.signatures[name], {"name": name, "arguments": arguments}
        return tool, arguments

    @staticmethod
    def shown_as(tool, names):
        if tool in names:
            return tool
        alike = (n for n in names if n.endswith(f"__{tool}") or tool.endswith(f"__{n}"))
        return next(alike, None)

    @cached_property
    def caches(self):
        """Anthropic caches only where it is asked to."""
        return self.api != "anthropic" or '"cache_control"' in json.dumps(self.body)

    @cached_property
    def segments(self):
        """The prompt in order, as (text, tokens). A deferred definition is billed once loaded."""
        system = self.body.get("system") or self.body.get("instructions") or ""
        shown = [_undeferred(tool, self.api) for tool in self.tools]
        parts = [[tool for tool in shown if tool], system]
        for message in self.history:
            loaded = self._loaded_by(message) if self.api == "anthropic" else []
            parts.append([message, *loaded])
        if re.match(r"gpt-6\.[2-9]", self.model):  # These read `instructions` after the input.
            parts.append(parts.pop(1))
        return [(text := json.dumps(part), len(text) // 4) for part in parts]

    def binding(self, length):
        """What a thinking block is bound to: all that came before it."""
        before = [self.tools, self.body.get("system"), self.history[:length]]
        return hashlib.sha256(json.dumps(before).encode()).hexdigest()

    def _loaded_by(self, message):
        if self.api == "anthropic":
            names = (name for block in blocks(message) for name in references(block))
            return [self.hidden[name] for name in names if name in self.hidden]
        # OpenAI puts a loaded function that has no namespace in one of its own name.
        return [{"namespace": tool["name"]} | tool for tool in functions(message.get("tools", []))]


def _text(parts):
    return "\n".join(part["text"] for part in parts if "text" in part)


def _undeferred(tool, api):
    if tool.get("type") == "namespace" or (tool.get("defer_loading") and api != "anthropic"):
        return {key: tool.get(key) for key in ("name", "description")}
    return None if tool.get("defer_loading") else tool
