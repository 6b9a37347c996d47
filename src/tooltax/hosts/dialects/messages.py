"""Anthropic's Messages API."""

from collections.abc import Iterator, Mapping

from tooltax.catalog import Json
from tooltax.hosts.content import PDF, Part
from tooltax.hosts.dialects.base import (
    Answer,
    Call,
    Dialect,
    HostedSearch,
    Reply,
    without,
    without_last_thoughts,
)
from tooltax.schema import listed

_TOOL_ADDITION_BETA = "mid-conversation-tool-changes-2026-07-01"
_BETA_HEADER = "anthropic-beta"
_HOSTED_SEARCH = {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "refusal")


class Messages(Dialect):
    reply_field = "content"

    def tools(self, shown: list[Json]) -> list[Json]:
        return self._with_breakpoint(super().tools(shown))

    def deferring(
        self, search: Json, shown: list[Json], hidden: Mapping[str, list[Json]]
    ) -> list[Json]:
        wire = super().tools
        first = [_HOSTED_SEARCH] if self.settings.way == "provider" else wire([search])
        deferred = [tool | {"defer_loading": True} for own in hidden.values() for tool in wire(own)]
        return [*self._with_breakpoint([*first, *wire(shown)]), *deferred]

    def loading(self, definitions: list[Json]) -> Json:
        references = ({"type": "tool_reference", "name": one["name"]} for one in definitions)
        blocks = [{"type": "tool_addition", "tool": reference} for reference in references]
        return {"role": "system", "content": blocks}

    def answers_with_definitions(self, search: Call) -> bool:
        return self.settings.way == "deferred"

    def add(self, history: list[Json], messages: list[Json]) -> None:
        """A system message must be last or stand before a reply, so one without a reply moves."""
        unanswered: list[Json] = []
        while history and history[-1].get("role") == "system":
            unanswered.insert(0, history.pop())
        history += [messages[0], *unanswered, *messages[1:]]

    def finish(self, request: Json) -> Json:
        if (self.settings.way, self.settings.prefetch) != ("deferred", "native"):
            return request
        if "betas" in request:
            return request | {"betas": [*request["betas"], _TOOL_ADDITION_BETA]}
        headers = {key.lower(): value for key, value in request.get("extra_headers", {}).items()}
        betas = ",".join(filter(None, [headers.get(_BETA_HEADER), _TOOL_ADDITION_BETA]))
        return request | {"extra_headers": headers | {_BETA_HEADER: betas}}

    def read(self, response: Json) -> Reply:
        if response.get("stop_reason") == "schema_enforcement_failed":
            # Anthropic says to discard such a response, and to make none of its calls.
            return Reply([], "", [], cut_off=True)
        blocks = [
            without(block, "parsed_output")
            for block in response["content"]
            if block["type"] != "text" or block["text"].strip()
        ]
        blocks = without_last_thoughts(blocks)
        uses = [block for block in blocks if block["type"] == "tool_use"]
        # https://platform.claude.com/docs/en/build-with-claude/preserved-thinking/change-tools-or-instructions
        hosted = {block["id"] for block in blocks if block["type"] == "server_tool_use"}
        waiting = bool(hosted - {block.get("tool_use_id") for block in blocks})
        return Reply(
            [{"role": "assistant", "content": blocks}] if blocks else [],
            "".join(block["text"] for block in response["content"] if block["type"] == "text"),
            [Call(use["id"], use["name"], use.get("input"), results_only=waiting) for use in uses],
            list(_hosted_searches(blocks)),
            cut_off=response.get("stop_reason") in _CUT_OFF,
            paused=response.get("stop_reason") == "pause_turn",
        )

    def answer(self, answers: list[Answer]) -> list[Json]:
        results, remarks = [], []
        for answer in answers:
            block: Json = {"type": "tool_result", "tool_use_id": answer.call.id}
            if answer.loads and self.answers_with_definitions(answer.call):
                # References cannot share a result with text, which follows all the results.
                block["content"] = [
                    {"type": "tool_reference", "tool_name": one["name"]} for one in answer.loads
                ]
                if answer.result["content"] and not answer.call.results_only:
                    remarks.append(_block(self.remark(answer)))
            else:
                block["content"] = list(map(_block, self.parts(answer.result)))
            results.append(block | {"is_error": True} if answer.result.get("isError") else block)
        return [{"role": "user", "content": [*results, *remarks]}]

    def loaded(self, history: list[Json]) -> Iterator[str]:
        for block in (block for message in history for block in listed(message, "content")):
            match block:
                case {"type": "tool_addition", "tool": {"name": name}}:
                    yield name
                case {"type": "tool_use", "name": name} if self.settings.way == "growing":
                    yield name
                case {"type": "tool_result" | "tool_search_tool_result"}:
                    yield from _references(block)

    def _with_breakpoint(self, tools: list[Json]) -> list[Json]:
        mark = {"type": "ephemeral"} | ({"ttl": "1h"} if self.settings.cache_ttl == "1h" else {})
        return [*tools[:-1], *(last | {"cache_control": mark} for last in tools[-1:])]


def _block(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    source = {"type": "base64", "media_type": part.mime_type, "data": part.data}
    return {"type": "document" if part.mime_type == PDF else "image", "source": source}


def _references(result: Json) -> list[str]:
    content = result.get("content")
    hosted = isinstance(content, dict)
    blocks = listed(result["content"], "tool_references") if hosted else listed(result, "content")
    return [block["tool_name"] for block in blocks if block.get("type") == "tool_reference"]


def _hosted_searches(blocks: list[Json]) -> Iterator[HostedSearch]:
    inputs = {one["id"]: one.get("input", {}) for one in blocks if one["type"] == "server_tool_use"}
    for block in blocks:
        if block["type"] == "tool_search_tool_result":
            asked = inputs.get(block["tool_use_id"], {})
            yield HostedSearch(str(asked.get("query", "")), _references(block))
