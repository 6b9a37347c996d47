"""OpenAI's Responses API."""

from collections.abc import Iterator, Mapping

from tooltax._util.text import compact_json
from tooltax.catalog import Json
from tooltax.hosts.content import PDF, Part, text_of
from tooltax.hosts.dialects.base import (
    Answer,
    Call,
    Dialect,
    HostedSearch,
    Reply,
    without,
    without_last_thoughts,
)
from tooltax.providers import fit_names, from_wire
from tooltax.schema import listed
from tooltax.surface import FIND_TOOLS

# https://developers.openai.com/api/docs/guides/tools-tool-search advises fewer than ten.
_PER_NAMESPACE = 9
_ONLY_IN_OUTPUT = ("parsed_arguments", "parsed", "created_by")


class Responses(Dialect):
    history_field = "input"
    reply_field = "output"
    text_type = "input_text"

    def deferring(
        self, search: Json, shown: list[Json], hidden: Mapping[str, list[Json]]
    ) -> list[Json]:
        if self.settings.way == "provider":
            return [{"type": "tool_search"}, *self.tools(shown), *self._namespaces(hidden)]
        # A deferred function would still show its description, so none is declared until found.
        own = {"description": search["description"], "parameters": search["inputSchema"]}
        return [{"type": "tool_search", "execution": "client", **own}, *self.tools(shown)]

    def loading(self, definitions: list[Json]) -> Json:
        return {"type": "additional_tools", "role": "developer", "tools": self.tools(definitions)}

    def finish(self, request: Json) -> Json:
        return {"instructions" if key == "system" else key: request[key] for key in request}

    def narrowing(self, names: list[str]) -> Json:
        allowed = [{"type": "function", "name": name} for name in names]
        return {"type": "allowed_tools", "mode": "auto", "tools": allowed}

    def read(self, response: Json) -> Reply:
        items = without_last_thoughts(list(map(_as_input, response["output"])))
        said = (item for item in items if item["type"] == "message")
        parts = [part for message in said for part in message["content"]]
        return Reply(
            items,
            "".join(part.get("text") or part.get("refusal", "") for part in parts),
            list(_calls(items)),
            list(_hosted_searches(items)),
            cut_off=response.get("status") not in ("completed", None),
        )

    def answer(self, answers: list[Answer]) -> list[Json]:
        outputs, remarks = [], []
        for answer in answers:
            parts = self.parts(answer.result)
            if answer.call.built_in:
                fields = {
                    "type": "tool_search_output",
                    "execution": "client",
                    "status": "completed",
                }
                output: Json = fields | {"tools": self._deferred(list(answer.loads))}
                if answer.result["content"]:
                    remarks.append(self.user(self.remark(answer)))
            else:
                plain = all(isinstance(part, str) for part in parts)
                value = text_of(parts) if plain else list(map(_part, parts))
                if answer.result.get("isError"):
                    value = f"Error: {value}"
                output = {"type": "function_call_output", "output": value}
                # Error texts name the search as a function, so a model may call it as one.
                if answer.loads and self.settings.way == "deferred":
                    remarks.append(self.loading(list(answer.loads)))
            outputs.append(output | {"call_id": answer.call.id})
        return [*outputs, *remarks]

    def loaded(self, history: list[Json]) -> Iterator[str]:
        for item in history:
            if item.get("type") in ("tool_search_output", "additional_tools"):
                yield from _names(item)
            elif item.get("type") == "function_call" and self.settings.way == "growing":
                yield item["name"]

    def _deferred(self, definitions: list[Json]) -> list[Json]:
        return [tool | {"defer_loading": True} for tool in self.tools(definitions)]

    def _namespaces(self, hidden: Mapping[str, list[Json]]) -> Iterator[Json]:
        """The model picks a namespace by its description alone, so that names what is in it."""
        groups = {
            f"{server}_{start // _PER_NAMESPACE + 1}": (server, own[start : start + _PER_NAMESPACE])
            for server, own in hidden.items()
            for start in range(0, len(own), _PER_NAMESPACE)
        }
        for label, name in fit_names(groups).items():
            server, group = groups[label]
            names = ", ".join(one["name"].removeprefix(f"{server}__") for one in group)
            about = {"name": name, "description": f"Tools of {server}: {names}."}
            yield {"type": "namespace", **about, "tools": self._deferred(group)}


def _as_input(item: Json) -> Json:
    item = without(item, *_ONLY_IN_OUTPUT)
    if item["type"] == "message":
        item["content"] = [without(part, *_ONLY_IN_OUTPUT) for part in item["content"]]
    return item


def _calls(items: list[Json]) -> Iterator[Call]:
    for item in items:
        if item["type"] == "function_call":
            yield Call(item["call_id"], item["name"], item.get("arguments"))
        elif item["type"] == "tool_search_call" and item.get("execution") == "client":
            yield Call(item["call_id"], FIND_TOOLS, item.get("arguments"), built_in=True)


def _hosted_searches(items: list[Json]) -> Iterator[HostedSearch]:
    query = ""
    for item in items:
        if item["type"] == "tool_search_call":
            query = compact_json(item.get("arguments"))
        elif item["type"] == "tool_search_output":
            yield HostedSearch(query, _names(item))


def _names(item: Json) -> list[str]:
    return [tool["name"] for tool in from_wire(listed(item, "tools")) if "name" in tool]


def _part(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    if part.mime_type == PDF:
        return {"type": "input_file", "filename": "result.pdf", "file_data": part.url}
    return {"type": "input_image", "image_url": part.url}
