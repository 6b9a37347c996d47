"""One conversation: its messages, the tools that it has loaded, and what happened in it."""

import logging
import time
from collections.abc import Callable, Coroutine, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from tooltax._util.text import one_line
from tooltax.catalog import Json, Tool, ToolCall
from tooltax.errors import TooltaxError
from tooltax.hosts.executor import CallExecutor, Confirm
from tooltax.hosts.initial_tools import InitialTools
from tooltax.hosts.loaded_tools import ShownInRequest, Signatures
from tooltax.hosts.prefetch import LIKELIEST, names_that_fit, worth_loading, worth_naming
from tooltax.hosts.prompt_cache import CacheWatch
from tooltax.hosts.provider_tools import ProviderTools
from tooltax.hosts.token_report import Tax, tax_of
from tooltax.providers import Api, Prompt, ProviderSearch, Usage, as_json, read_usage
from tooltax.runtime import SearchEvent
from tooltax.surface import FIND_TOOLS, Search

T = TypeVar("T")

_FOR_SMALL_MODEL = 5
_MANY_LOADED, _WHEN_MANY_LOADED = 20, 2
_PREFETCH_HEADING = "(From the application, not the user: these tools may fit the request.)"
_INTERRUPTED = (
    "The conversation was interrupted before this call's result was stored, so it may or may not "
    "have run. If it changes anything, check that before you call it again."
)

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class PrefetchEvent:
    query: str
    keys: tuple[str, ...]
    """The keys of the native tools that it made callable, best first."""
    seconds: float


Event = PrefetchEvent | SearchEvent | ToolCall


class RunOnLoop(Protocol):
    def __call__(self, work: Coroutine[Any, Any, T]) -> T: ...


class _Conversation:
    def __init__(
        self,
        tools: ProviderTools,
        initial: InitialTools,
        messages: Iterable[Json],
        confirm: Confirm | None,
    ) -> None:
        self._tools = tools
        self._initial = initial
        self._settings = initial.settings
        self._strategy = initial.settings.strategy
        self._dialect = initial.settings.new_dialect()
        self._confirm = confirm
        self.id: Hashable = object()
        """The `conversation` of this conversation's events."""
        self.messages: list[Json] = as_json(list(messages))
        """Plain JSON in the API's own form. Store it, and give it to `conversation` to go on."""
        stored = self._dialect.parse(self.messages)
        ends_in_reply = not self.messages or self.messages[-1].get("role") == "assistant"
        self.pending = bool(stored.unanswered) or not ends_in_reply
        """Whether the model is to be called: a question or a result has not been answered."""
        self.text = ""
        """The text of the latest response."""
        self.cut_off = False
        """Whether the latest response was stopped short, as by `max_tokens`."""
        self.events: list[Event] = []
        """Prefetches, searches and calls, in the model's order."""
        self.usage: list[Usage | None] = []
        """What each response reported."""
        self._only: dict[str, str] | None = None
        self._loaded = self._strategy.loaded_tools(tools, initial.keys, stored)
        self._shown: list[ShownInRequest] = []
        self._watch = CacheWatch()
        self._unnoted = list(_texts_in(self.messages)) if self._strategy.searches else []
        self._check_stored(stored)

    def request(self, *, only: Iterable[str] | None = None, **params: Any) -> dict[str, Any]:
        """Return the arguments for the SDK's `create` or `stream`: model, tools and messages.

        `params` are passed on. `system` goes where the API wants it, and `tools`, such as a
        provider's web search, follow the host's. `only` names the tools that this turn may call.
        """
        dialect, own_tools = self._dialect, list(params.pop("tools", ()))
        dialect.answer_open_calls(self.messages, _INTERRUPTED)
        request: Json = {"model": self._settings.profile.id}
        request[dialect.api.spec.history_field] = list(self.messages)
        if tools := [*self._initial.tools, *own_tools, *dialect.tools(self._loaded.extra_tools())]:
            request["tools"] = tools
        self._only = None
        if only is not None:
            allowed = map(self._tools.resolve, [only] if isinstance(only, str) else only)
            self._only = {tool.key: self._tools.name(tool) for tool in allowed}
            names = list(self._only.values())
            # OpenAI refuses a choice that names a tool which `tools` does not declare.
            declared = names and _declared_names(request).issuperset(names)
            if declared and (choice := dialect.allowed_tools(names)):
                request["tool_choice"] = choice
        request |= params
        if isinstance(params.get("tool_choice"), dict):
            request = self._with_chosen_tools(request, has_own_tools=bool(own_tools))
        self._watch.sending(request, self.messages)
        return dialect.finish(request)

    @property
    def tax(self) -> Tax:
        """What tools have cost so far. The first use loads a tokenizer."""
        requests = list(zip(self._shown, self.usage, strict=True))
        calls = [event for event in self.events if isinstance(event, ToolCall)]
        return tax_of(self._tools, self._initial, requests, calls)

    async def _ask(self, content: str | list[Json]) -> list[Json]:
        tools, surface, started = self._tools, self._tools.toolbox.surface, time.perf_counter()
        text = content if isinstance(content, str) else _text_of(content)
        found, named = await self._prefetch(text)
        written = found if self._settings.prefetch == "signatures" else []
        if self._settings.way == "growing":  # A small model has no room for whole definitions.
            reply = surface.replies.text(Search("", limit=len(found)), found) if found else ""
        else:
            reply = surface.replies.unasked(written, named)
        note = reply and f"{_PREFETCH_HEADING}\n\n{reply}"
        added = [self._dialect.user(content, note)]
        if note:
            self._unnoted.append(note)
            names = (tuple(map(tools.name, group)) for group in (written, named))
            self._loaded.signatures.append(Signatures(added[0], note, *names))
        if found and not written:
            added.append(self._dialect.tool_addition(list(map(tools.definition, found))))
        if self._settings.prefetch != "off":
            keys = surface.native_keys(found)
            self.events.append(PrefetchEvent(text, keys, time.perf_counter() - started))
        self._dialect.add_turn(self.messages, added)
        self.pending = True
        return added

    async def _prefetch(self, text: str) -> tuple[list[Tool], list[Tool]]:
        """Return the tools to hand over unasked, and those to name. The model has none of them."""
        if self._settings.prefetch == "off":
            return [], []
        tools, surface = self._tools, self._tools.toolbox.surface
        hits = await tools.toolbox.search(text, LIKELIEST)
        known = self._callable_names(self._dialect.parse(self.messages))
        known.update(self._loaded.prefetched(self.messages))

        def is_new(tool: Tool) -> bool:
            usable = self._settings.prefetch == "signatures" or self._loadable(tool)
            return usable and tools.name(tool) not in known and tool.key not in surface.listed

        best = worth_loading(text, hits, tools.size, tools.whole_list)
        if self._settings.way == "growing":
            return list(filter(is_new, best[:_FOR_SMALL_MODEL])), []
        # What is handed over stays in every later request, so a long conversation gets less.
        if len(known - self._initial.eager_names) >= _MANY_LOADED:
            del best[_WHEN_MANY_LOADED:]
        found = list(filter(is_new, best))
        known.update(self._loaded.named(self.messages), map(tools.name, found))
        named = [t for t in worth_naming(text, hits) if is_new(t) and t.key not in surface.named]
        return found, named[: names_that_fit(list(map(tools.name, named)), tools.whole_list)]

    async def _receive(self, response: Any) -> list[Json]:
        dialect, body = self._dialect, as_json(response)
        if not isinstance(body, dict) or not isinstance(body.get(dialect.reply_field), list):
            raise TooltaxError(
                f"This is not a whole response of {dialect.api.label}: it has no "
                f"`{dialect.reply_field}`. Of a stream, hand over the final message. "
                "For another API, set `api`."
            )
        reply, prompt = dialect.read(body), dialect.parse(self.messages)
        shown = self._loaded.shown(self.messages, prompt)
        loadable = self._loadable if self._strategy.search_loads else None
        loaded = self._callable_names(prompt)
        loaded.update(name for search in reply.hosted_searches for name in search.names)
        self._note_replies()
        answers, events = await CallExecutor(
            self._tools,
            dialect,
            reply,
            self.id,
            self._confirm,
            loadable,
            loaded,
            self._initial.brief_prose,
            self._only,
        ).run()
        answers = dialect.within_limits(answers, self.messages)
        results = dialect.answer(answers, reply) if answers else []
        # Nothing has changed until here, so a cancelled turn leaves a valid history.
        usage = read_usage(body, dialect.api)
        ask_again = not (reply.text or reply.calls or reply.cut_off) and self._heed_silence(usage)
        if not ask_again:
            dialect.add_reply(self.messages, body, reply)
            self.messages += results
        self.events += [*map(self._search_event, reply.hosted_searches), *events]
        self.text, self.cut_off = reply.text, reply.cut_off
        self.pending = bool(results) or reply.paused or ask_again
        for answer in answers:
            self._loaded.add(definition["name"] for definition in answer.loads)
            if answer.call.name == FIND_TOOLS and not self._strategy.search_loads:
                self._loaded.signatures.append(Signatures(results[0], answer.text))
        self._shown.append(shown)
        self.usage.append(usage)
        if warning := self._watch.received(usage):
            _logger.warning("%s", warning)
        return results

    def _note_replies(self) -> None:
        """Tell the toolbox of the search replies that it did not write for this conversation."""
        toolbox = self._tools.toolbox
        while self._unnoted:
            toolbox.seen[self.id].note_reply(toolbox.surface, self._unnoted.pop())

    def _callable_names(self, prompt: Prompt) -> set[str]:
        return {*self._initial.eager_names, *self._loaded.names(prompt)}

    def _loadable(self, tool: Tool) -> bool:
        """Tell whether a tool can be loaded. One that is newer than `tools` may not be."""
        return not self._strategy.declares_hidden or self._tools.name(tool) in self._initial.keys

    def _check_stored(self, stored: Prompt) -> None:
        gone = sorted(set(stored.loaded_names) - self._initial.keys.keys())
        if gone and self._dialect.declares_deferred:
            raise TooltaxError(
                f"The messages load tools that this host lacks: {one_line(', '.join(gone), 300)}. "
                "Give it the surface that they were written with, as `saved`."
            )

    def _with_chosen_tools(self, request: Json, *, has_own_tools: bool) -> Json:
        """Declare the hidden tools that `tool_choice` names, for this request alone."""

        def shown_name(name: str) -> str:
            nonlocal request
            if name in _declared_names(request):
                return name
            try:
                tool = self._tools.resolve(name)
            except TooltaxError:
                if has_own_tools:  # It may be inside one of those, such as a namespace.
                    return name
                raise
            if self._tools.name(tool) not in _declared_names(request):
                request = self._dialect.declare(request, self._tools.definition(tool))
            return self._tools.name(tool)

        choice = _renamed(request["tool_choice"], shown_name)
        return request | {"tool_choice": choice}

    def _heed_silence(self, usage: Usage | None) -> bool:
        """Return whether to ask again after a response that holds nothing.

        A small model calls a prefetched tool by its own name, and Ollama drops a call to a tool
        that `tools` lacks. That counts as a search for those tools.
        """
        if self._loaded.add(self._loaded.prefetched(self.messages)):
            return True
        if self._settings.api == Api.OPENAI_CHAT and usage and usage.output > 1:
            _logger.warning(
                "The model wrote %d tokens, and the response holds no text and no call. Ollama "
                "answers so when the model calls a tool that the request does not list.",
                usage.output,
            )
        return False

    def _search_event(self, search: ProviderSearch) -> SearchEvent:
        found = filter(None, map(self._tools.get, search.names))
        return SearchEvent(search.query, self._tools.toolbox.surface.native_keys(found), 0, self.id)


class AsyncConversation(_Conversation):
    """A conversation of an `AsyncHost`. Many can run at once; use each from one task."""

    async def ask(self, content: str | list[Json]) -> list[Json]:
        """Add the user's message, with the tools that it seems to need. Return what was added."""
        return await self._ask(content)

    async def receive(self, response: Any) -> list[Json]:
        """Take an SDK's response or its JSON, make its calls, and add it and their results.

        Returns the results. Whatever goes wrong with a call is a result that the model can act on.
        """
        return await self._receive(response)


class Conversation(_Conversation):
    """A conversation of a `Host`. Many can run at once; use each from one thread."""

    def __init__(
        self,
        tools: ProviderTools,
        initial: InitialTools,
        messages: Iterable[Json],
        confirm: Confirm | None,
        run: RunOnLoop,
    ) -> None:
        super().__init__(tools, initial, messages, confirm)
        self._run = run

    def ask(self, content: str | list[Json]) -> list[Json]:
        """See `AsyncConversation.ask`."""
        return self._run(self._ask(content))

    def request(self, *, only: Iterable[str] | None = None, **params: Any) -> dict[str, Any]:
        """See `AsyncConversation.request`."""

        async def on_the_loop() -> dict[str, Any]:  # The toolbox belongs to the host's thread.
            return _Conversation.request(self, only=only, **params)

        return self._run(on_the_loop())

    def receive(self, response: Any) -> list[Json]:
        """See `AsyncConversation.receive`."""
        return self._run(self._receive(response))


def _text_of(content: list[Json]) -> str:
    return "\n".join(part["text"] for part in content if isinstance(part.get("text"), str))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _declared_names(request: Json) -> set[str]:
    """Return the names of the entries of `tools` that the model sees whole."""
    tools = (tool for tool in request.get("tools", ()) if tool.get("type") != "namespace")
    shown = (tool.get("function", tool) for tool in tools if not tool.get("defer_loading"))
    return {tool["name"] for tool in shown if "name" in tool}


def _renamed(choice: Any, rename: Callable[[str], str]) -> Any:
    """Rename each function that a `tool_choice` of any API names."""
    if isinstance(choice, list):
        return [_renamed(entry, rename) for entry in choice]
    if not isinstance(choice, dict) or choice.get("type") in ("mcp", "custom"):
        return choice
    return {
        key: rename(value) if key == "name" else _renamed(value, rename)
        for key, value in choice.items()
    }
