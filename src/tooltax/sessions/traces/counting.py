"""Counts the parts of logged requests. What many requests repeat is counted once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tooltax._util.text import compact_json
from tooltax.cost import PromptCounter, TokenCounter
from tooltax.providers import Api, Message, Prompt
from tooltax.sessions.model import ContextItem

# Claude Code starts its system prompt with this. It changes with each request, yet the cache holds.
_BILLING_HEADER = "x-anthropic-billing-header:"


class Head(NamedTuple):
    """What comes before the history, in the order in which a cache looks at it."""

    model: str
    tools: int
    system: int


class Parts:
    """A request's prefix and history, with a hash of each that leaves out `cache_control`."""

    def __init__(self, prompt: Prompt, model: str) -> None:
        messages = prompt.messages
        start = next((n for n, m in enumerate(messages) if m.role != "system"), len(messages))
        system = [_without_billing_header(message) for message in messages[:start]]
        self.prefix = replace(prompt, messages=system)
        self.tools = [*prompt.tools, *(tool for m in system for tool in m.definitions)]
        texts = tuple(text for message in system for text in message.texts)
        self.head = Head(model, hash(compact_json(self.tools)), hash(texts))
        self.messages = messages[start:]
        self.hashes = list(map(_hash, self.messages))

    @cached_property
    def replies(self) -> int:
        return sum(message.role == "assistant" for message in self.messages)


@dataclass(frozen=True)
class Counted:
    tokens: int
    text_size: int
    results: list[tuple[int, int]]
    """The bytes and tokens of each."""


class PartCounter:
    """Counts for one model."""

    def __init__(self, model: str, api: Api | None) -> None:
        self._counter = TokenCounter(model or (api.spec.default_model if api else None), api)
        self._prompts = PromptCounter(self._counter)
        self._prefixes: dict[Head, int] = {}
        self._messages: dict[int, Counted] = {}

    def prefix(self, parts: Parts) -> int:
        if parts.head not in self._prefixes:
            self._prefixes[parts.head] = self._prompts.total(parts.prefix)
        return self._prefixes[parts.head]

    def message(self, message: Message, key: int) -> Counted:
        if key not in self._messages:
            self._messages[key] = self._count(message)
        return self._messages[key]

    def items(self, message: Message, key: int, names: dict[str, str]) -> list[ContextItem]:
        """Return what a message brings in. `names` has the tools of calls that it may answer."""
        counted = self.message(message, key)
        items = [
            ContextItem(result.name or names.get(result.call_id) or "unknown tool", size, tokens)
            for result, (size, tokens) in zip(message.results, counted.results, strict=True)
        ]
        if message.role != "assistant" and (counted.text_size or not items):
            rest = counted.tokens - sum(item.tokens for item in items)
            items.append(ContextItem(size=counted.text_size, tokens=rest))
        return items

    def _count(self, message: Message) -> Counted:
        count = self._counter.tokenizer.count
        loaded = sum(tool.total for tool in self._counter.tools(message.definitions))
        own = [sum(map(count, filter(None, result.texts))) for result in message.results]
        frames = replace(message, results=[replace(result, texts=[]) for result in message.results])
        tokens = self._prompts.message(frames) + sum(own) + loaded
        if own:
            own[-1] += loaded  # The definitions that a search loads are its result.
        sizes = [_size(result.texts) for result in message.results]
        return Counted(tokens, _size(message.texts), list(zip(sizes, own, strict=True)))


def _without_billing_header(message: Message) -> Message:
    return replace(message, texts=[t for t in message.texts if not t.startswith(_BILLING_HEADER)])


def _hash(message: Message) -> int:
    calls = [(call.id, call.name, repr(call.arguments)) for call in message.calls]
    results = [(result.call_id, *result.texts) for result in message.results]
    return hash((message.role, *message.texts, *calls, *results, *message.loaded_names))


def _size(texts: list[str]) -> int:
    return sum(len(text.encode(errors="replace")) for text in texts)
