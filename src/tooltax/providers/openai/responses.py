"""A conversation in the Responses API."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tooltax.catalog import Json
from tooltax.providers.api import Api
from tooltax.providers.dialect import (
    PDF,
    Answer,
    ApiDialect,
    ModelReply,
    Part,
    without,
    without_last_thoughts,
)
from tooltax.providers.names import fit_names

# https://developers.openai.com/api/docs/guides/tools-tool-search advises fewer than ten.
_PER_NAMESPACE = 9
_ONLY_IN_OUTPUT = ("parsed_arguments", "parsed", "created_by")
_UNKNOWN = object()


class _Stored(NamedTuple):
    """What OpenAI holds of the conversation behind the id of a response."""

    last_item: Json | None
    system: Any = None
    """The system prompt, if it was sent as a message and so is stored too."""


@dataclass
class ResponsesDialect(ApiDialect):
    api = Api.OPENAI_RESPONSES
    reply_field = "output"
    text_type = "input_text"
    can_defer = True

    _stored: dict[str, _Stored] = field(default_factory=dict)
    _stored_system: Any = None
    """The system prompt that OpenAI stores with the latest request."""
    _has_moved_tools: bool | None = None

    @property
    def can_add_tools(self) -> bool:
        return True

    def deferred_tools(
        self, search: Json | None, shown: list[Json], hidden: Mapping[str, list[Json]]
    ) -> list[Json]:
        if search is None:
            return [{"type": "tool_search"}, *self.tools(shown), *self._namespaces(hidden)]
        # A deferred function would still show its description, so none is declared until found.
        own = {"description": search["description"], "parameters": search["inputSchema"]}
        return [{"type": "tool_search", "execution": "client", **own}, *self.tools(shown)]

    def tool_addition(self, definitions: list[Json]) -> Json:
        return {"type": "additional_tools", "role": "developer", "tools": self.tools(definitions)}

    def allowed_tools(self, names: list[str]) -> Json:
        allowed = [{"type": "function", "name": name} for name in names]
        return {"type": "allowed_tools", "mode": "auto", "tools": allowed}

    def declare(self, request: Json, definition: Json) -> Json:
        # OpenAI refuses a tool that is declared twice.
        items = _without_tool(request["input"], "additional_tools", definition["name"])
        if self.profile.chooses_added_tools and items != request["input"]:
            return request
        self._has_moved_tools = True
        tools = _without_tool(request.get("tools", []), "namespace", definition["name"])
        if not any(tool.get("defer_loading") or "tools" in tool for tool in tools):
            tools = [tool for tool in tools if tool != {"type": "tool_search"}]
        return super().declare(request | {"tools": tools, "input": items}, definition)

    def finish(self, request: Json) -> Json:
        system, items = request.pop("system", None), request["input"]
        stored = self._stored_part(request)
        if stored and stored.system not in (None, system):
            # The stored turns start with another system prompt, or may, so they are sent anew.
            del request["previous_response_id"]
            stored = None
        if stored:
            request["input"] = _after(stored.last_item, items)
            self._stored_system = stored.system
        elif system and not self.profile.caches_instructions:
            request["input"] = [{"role": "developer", "content": system}, *items]
            self._stored_system = system
        else:
            self._stored_system = None
        if system and self._stored_system is None:
            request["instructions"] = system
        if self._has_moved_tools is None:  # A stored conversation may have.
            self._has_moved_tools = _last_output(items) is not None
        if self._has_moved_tools:
            declarations = [*request.get("tools", ()), *items]
            request["input"] = _with_namespaces(request["input"], declarations)
        return request

    def read(self, response: Json) -> ModelReply:
        reply = self._reply(without_last_thoughts(list(map(_as_input, response["output"]))))
        reply.cut_off = response.get("status") not in ("completed", None)
        return reply

    def add_reply(self, history: list[Json], response: Json, reply: ModelReply) -> None:
        history += reply.messages
        if history:
            self._stored[str(response.get("id"))] = _Stored(history[-1], self._stored_system)

    def answer(self, answers: list[Answer], reply: ModelReply) -> list[Json]:
        outputs, remarks = [], []
        for answer in answers:
            output: Json
            if answer.call.id in reply.native_searches:
                output = {"type": "tool_search_output", "execution": "client"}
                output |= {"status": "completed", "tools": self._deferred(list(answer.loads))}
                if answer.parts:
                    remarks.append(self.user(answer.remark))
            else:
                output = {"type": "function_call_output", "output": _output(answer)}
                # Error texts name the search as a function, so a model may call it as one.
                if answer.loads and self.defers:
                    remarks.append(self.tool_addition(list(answer.loads)))
            outputs.append(output | {"call_id": answer.call.id})
        return [*outputs, *remarks]

    def _stored_part(self, request: Json) -> _Stored | None:
        """Say how much of the history OpenAI holds, if the request continues a stored one."""
        if previous := request.get("previous_response_id"):
            if previous not in self._stored:  # It is from before this conversation was opened.
                last = _last_output(request["input"])
                # Without the earlier turns at hand, there is nothing to send in their place.
                may_hold_system = last is not None and not self.profile.caches_instructions
                self._stored[previous] = _Stored(last, _UNKNOWN if may_hold_system else None)
            return self._stored[previous]
        return _Stored(_last_output(request["input"])) if request.get("conversation") else None

    def _deferred(self, definitions: list[Json]) -> list[Json]:
        return [tool | {"defer_loading": True} for tool in self.tools(definitions)]

    def _namespaces(self, hidden: Mapping[str, list[Json]]) -> Iterator[Json]:
        groups = {
            f"{server}_{start // _PER_NAMESPACE + 1}": (server, own[start : start + _PER_NAMESPACE])
            for server, own in hidden.items()
            for start in range(0, len(own), _PER_NAMESPACE)
        }
        for label, name in fit_names(groups).items():
            server, group = groups[label]
            # The model picks a namespace by its description alone, so that names what is in it.
            names = ", ".join(tool["name"].removeprefix(f"{server}__") for tool in group)
            about = {"name": name, "description": f"Tools of {server}: {names}."}
            yield {"type": "namespace", **about, "tools": self._deferred(group)}


def _last_output(items: list[Json]) -> Json | None:
    for item in reversed(items):
        if item.get("role") == "assistant" or item.get("type", "").endswith("_call"):
            return item
    return None


def _after(last: Json | None, items: list[Json]) -> list[Json]:
    """Return the items after `last`, or all of them if the user has removed it."""
    ends = (position + 1 for position, item in enumerate(items) if item is last)
    return items[next(ends, 0) :]


def _without_tool(entries: list[Json], group_type: str, name: str) -> list[Json]:
    """Take a function out of the groups of one type, and drop a group that is left empty."""
    kept = []
    for entry in entries:
        if entry.get("type") != group_type:
            kept.append(entry)
        elif others := [tool for tool in entry["tools"] if tool.get("name") != name]:
            kept.append(entry | {"tools": others})
    return kept


def _with_namespaces(items: list[Json], declarations: list[Json]) -> list[Json]:
    """Give each call the namespace that its function has in this request, as OpenAI demands.

    The two differ where `declare` has moved a function for one request.
    """
    spaces: dict[str, str | None] = {}
    for entry in declarations:
        if entry.get("type") == "function":
            spaces[entry["name"]] = entry["name"] if entry.get("defer_loading") else None
        loads = entry.get("type") in ("additional_tools", "tool_search_output")
        groups = entry["tools"] if loads else [entry] if entry.get("type") == "namespace" else []
        for tool in groups:
            # A loaded function outside any namespace is in one of its own name.
            for member in tool.get("tools", [tool]):
                spaces[member.get("name")] = tool.get("name")

    def placed(call: Json) -> Json:
        space = spaces.get(call["name"], call.get("namespace"))
        if bool(space) == bool(call.get("namespace")):
            return call
        return without(call | {"namespace": space})

    return [placed(item) if item.get("type") == "function_call" else item for item in items]


def _as_input(item: Json) -> Json:
    item = without(item, *_ONLY_IN_OUTPUT)
    if item["type"] == "message":
        item["content"] = [without(part, *_ONLY_IN_OUTPUT) for part in item["content"]]
    return item


def _output(answer: Answer) -> str | list[Json]:
    if answer.is_error:
        return f"Error: {answer.text}"
    if all(isinstance(part, str) for part in answer.parts):
        return answer.text
    return list(map(_part, answer.parts))


def _part(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    if part.mime_type == PDF:
        return {"type": "input_file", "filename": "result.pdf", "file_data": part.url}
    return {"type": "input_image", "image_url": part.url}
