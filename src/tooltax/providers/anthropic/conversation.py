"""A conversation in the Messages API."""

import logging
from collections.abc import Iterator, Mapping

from tooltax.catalog import Json, ToolCall
from tooltax.providers.api import Api
from tooltax.providers.dialect import (
    PDF,
    THOUGHTS,
    Answer,
    ApiDialect,
    Media,
    ModelReply,
    Part,
    without,
    without_last_thoughts,
)
from tooltax.providers.profile import ModelProfile
from tooltax.providers.prompt import blocks
from tooltax.providers.wire import wire_tools

_TOOL_ADDITION_BETA = "mid-conversation-tool-changes-2026-07-01"
_BETA_HEADER = "anthropic-beta"
_HOSTED_SEARCH = {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "refusal")
# A request may have 32 MB. The rest is left for its text.
_MAX_FILE_CHARACTERS = 28_000_000
# The SDK has no such arguments, and API version 2026-10-21 refuses them on every model.
_SAMPLING = ("temperature", "top_p", "top_k")

_logger = logging.getLogger(__name__)


class MessagesDialect(ApiDialect):
    api = Api.ANTHROPIC
    reply_field = "content"
    can_defer = declares_deferred = True
    # https://platform.claude.com/docs/en/agents-and-tools/tool-use/tool-search-tool
    max_deferred = 10_000
    # The limit is 8,000 pixels until a request holds more than 20 images. Then this one holds
    # for all of them, and the earlier ones cannot be changed without losing the cache.
    max_image_pixels = 2_000

    _warned_of_sampling = False

    @property
    def can_add_tools(self) -> bool:
        # Any other model refuses the request. A cloud platform's id may lack the beta.
        profile = self.profile
        return profile.takes_tool_addition and profile.known and profile.id == profile.name

    def tools(self, shown: list[Json]) -> list[Json]:
        return self._with_breakpoint(super().tools(shown))

    def deferred_tools(
        self, search: Json | None, shown: list[Json], hidden: Mapping[str, list[Json]]
    ) -> list[Json]:
        first = wire_tools([search], self.api) if search else [_HOSTED_SEARCH]
        deferred = wire_tools([tool for tools in hidden.values() for tool in tools], self.api)
        return [
            *self._with_breakpoint([*first, *wire_tools(shown, self.api)]),
            *(tool | {"defer_loading": True} for tool in deferred),
        ]

    def tool_addition(self, definitions: list[Json]) -> Json:
        references = ({"type": "tool_reference", "name": tool["name"]} for tool in definitions)
        content = [{"type": "tool_addition", "tool": reference} for reference in references]
        return {"role": "system", "content": content}

    def shows_loaded(self, search: ToolCall, reply: ModelReply) -> bool:
        return self.defers

    def declare(self, request: Json, definition: Json) -> Json:
        name = definition["name"]
        if name in self.parse(request["messages"]).loaded_names:
            return request
        others = [tool for tool in request.get("tools", ()) if tool.get("name") != name]
        return super().declare(request | {"tools": others}, definition)

    def finish(self, request: Json) -> Json:
        if sampling := [name for name in _SAMPLING if name in request]:
            if not self._warned_of_sampling:
                _logger.warning("Anthropic's API refuses %s, so it was left out.", sampling[0])
            self._warned_of_sampling = True
            request = {name: value for name, value in request.items() if name not in sampling}
        if not self.adds_tools:
            return request
        if "betas" in request:
            return request | {"betas": [*request["betas"], _TOOL_ADDITION_BETA]}
        headers = {key.lower(): value for key, value in request.get("extra_headers", {}).items()}
        betas = ",".join(filter(None, [headers.get(_BETA_HEADER), _TOOL_ADDITION_BETA]))
        return request | {"extra_headers": headers | {_BETA_HEADER: betas}}

    def add_turn(self, history: list[Json], messages: list[Json]) -> None:
        # A system message must be last or stand before a reply, so one without a reply moves.
        unanswered: list[Json] = []
        while history and history[-1].get("role") == "system":
            unanswered.insert(0, history.pop())
        history += [messages[0], *unanswered, *messages[1:]]

    def read(self, response: Json) -> ModelReply:
        if response.get("stop_reason") == "schema_enforcement_failed":
            # Anthropic says to discard such a response, and to make none of its calls.
            return ModelReply(cut_off=True)
        reply = self._reply([{"role": "assistant", "content": response["content"]}])
        kept = without_last_thoughts(list(_without_blank_text(response["content"])))
        reply.messages = [{"role": "assistant", "content": kept}] if kept else []
        reply.cut_off = response.get("stop_reason") in _CUT_OFF
        reply.paused = response.get("stop_reason") == "pause_turn"
        # Anthropic takes nothing but results while one of its own tools is still to run.
        hosted = {block["id"] for block in kept if block["type"] == "server_tool_use"}
        reply.results_only = bool(hosted - {block.get("tool_use_id") for block in kept})
        return reply

    def within_limits(self, answers: list[Answer], history: list[Json]) -> list[Answer]:
        if not any(isinstance(part, Media) for answer in answers for part in answer.parts):
            return answers
        sources = list(_file_sources(history))
        room = _MAX_FILE_CHARACTERS - sum(len(source.get("data", "")) for source in sources)
        places = _most_images(self.profile) - len(sources)

        def fitted(part: Part) -> Part:
            nonlocal room, places
            if isinstance(part, Media):
                if len(part.data) > room or places < 1:
                    return f"(This conversation has no room left for a file of {part.mime_type}.)"
                room, places = room - len(part.data), places - 1
            return part

        return [answer._replace(parts=list(map(fitted, answer.parts))) for answer in answers]

    def answer(self, answers: list[Answer], reply: ModelReply) -> list[Json]:
        results, remarks = [], []
        for answer in answers:
            result: Json = {"type": "tool_result", "tool_use_id": answer.call.id}
            if answer.loads and self.defers:
                # References cannot share a result with text, which follows all the results.
                result["content"] = [
                    {"type": "tool_reference", "tool_name": tool["name"]} for tool in answer.loads
                ]
                if answer.parts and not reply.results_only:
                    remarks.append(_block(answer.remark))
            else:
                result["content"] = list(map(_block, answer.parts))
            results.append(result | {"is_error": True} if answer.is_error else result)
        return [{"role": "user", "content": [*results, *remarks]}]

    def _insert(self, history: list[Json], position: int, results: list[Json]) -> None:
        # All the results of a turn must open one message.
        if position < len(history) and history[position].get("role") == "user":
            following = history[position]
            following["content"] = [*results[0]["content"], *blocks(following.get("content"))]
        else:
            super()._insert(history, position, results)

    def _with_breakpoint(self, tools: list[Json]) -> list[Json]:
        mark = {"type": "ephemeral"} | ({"ttl": "1h"} if self.cache_ttl == "1h" else {})
        return [*tools[:-1], *(last | {"cache_control": mark} for last in tools[-1:])]


def _without_blank_text(content: list[Json]) -> Iterator[Json]:
    """Drop blank text, which Anthropic refuses, and thinking that this joins to other thinking.

    Joined thinking counts as modified, and is refused too. Leaving out the later run is accepted.
    """
    after_thinking = after_blank = False
    for block in content:
        thinks = block["type"] in THOUGHTS
        if block["type"] == "text" and not block["text"].strip():
            after_blank = True
        elif not (thinks and after_thinking and after_blank):
            after_thinking, after_blank = thinks, False
            yield without(block, "parsed_output")


def _most_images(profile: ModelProfile) -> int:
    """Return how many images a request may hold. A PDF takes at least one of these places.

    It is 100 for a context window of 200,000 tokens, and 600 for the larger one of later models:
    https://platform.claude.com/docs/en/build-with-claude/vision
    """
    is_later = profile.layout != "claude-3" or profile.name.endswith("-4-6")
    return 600 if profile.known and is_later else 100


def _file_sources(content: object) -> Iterator[Json]:
    match content:
        case list():
            for item in content:
                yield from _file_sources(item)
        case {"type": "image" | "document", "source": dict(source)}:
            yield source
        case {"content": inner}:
            yield from _file_sources(inner)


def _block(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    source = {"type": "base64", "media_type": part.mime_type, "data": part.data}
    return {"type": "document" if part.mime_type == PDF else "image", "source": source}
