"""Parts a log of requests into sessions, and finds how each request differs from the one before.

A request belongs to the conversation whose history it extends. Failing that, it belongs to the one
whose history it rewrites, and otherwise it starts a new one. Each step is a look-up by hash, so the
time does not grow with the number of conversations.
"""

import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field
from functools import cache
from itertools import accumulate, zip_longest
from pathlib import Path

from tooltax.providers import Usage
from tooltax.sessions.definitions import measure
from tooltax.sessions.model import Cause, Definition, Reading, Request, Session
from tooltax.sessions.traces.counting import Head, PartCounter, Parts
from tooltax.sessions.traces.exchange import Exchange

# How Claude Code, Codex and Gemini CLI introduce the summary that replaces a history.
_SUMMARY_STARTS = (
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "<state_snapshot>",
)
_CANDIDATES = 4


@dataclass(eq=False)
class _Conversation:
    session: Session
    head: Head
    opening: tuple[int, int]
    """The number of messages in its first request, and of the model's among them."""
    hashes: list[int] = field(default_factory=list)
    """The messages of its latest request."""
    tip: int = 0
    """The hash of all of those."""
    history_tokens: int = 0
    call_hashes: list[int] = field(default_factory=list)
    call_names: dict[str, str] = field(default_factory=dict)
    tool_lists: dict[tuple[str, int], int] = field(default_factory=dict)


def read_sessions(path: Path, exchanges: Iterable[Exchange | None]) -> Reading:
    """Return the sessions in a file's exchanges. None stands for a record that was not read."""
    reading = Reading()
    log = _Log(reading)
    for exchange in exchanges:
        if exchange is None:
            reading.skipped += 1
        else:
            log.add(exchange)
    for number, session in enumerate(reading.sessions, 1):
        # Logs in different folders may have the same name.
        session.id = f"{path.stem}-{number}-{zlib.crc32(session.requests[-1].id.encode()):08x}"
    return reading


class _Log:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._counter = cache(PartCounter)
        self._measured: dict[tuple[str, int], list[Definition]] = {}
        self._served: dict[str, str] = {}
        """The model that has answered to each name, which may be an alias."""
        self._repeats = Counter[str]()
        self._by_tip: dict[int, dict[Head, list[_Conversation]]] = {}
        self._branches: set[int] = set()
        """The tips that a rewrite left behind. A request that extends one shows a fork."""
        self._by_message: dict[int, _Conversation] = {}
        self._by_thread: dict[str, _Conversation] = {}
        self._by_head: dict[Head, _Conversation] = {}

    def add(self, exchange: Exchange) -> None:
        model = exchange.model or exchange.response.model
        parts = Parts(exchange.prompt, model)
        tips = list(accumulate(parts.hashes, lambda tip, key: hash((tip, key))))
        conversation = self._find(exchange, parts, tips) or self._start(exchange, parts)
        counter = self._counter(model, exchange.api)
        if exchange.response.model:
            self._served[model] = exchange.response.model
        request = Request(
            exchange.id or self._id_from_content(exchange),
            exchange.time,
            self._served.get(model, model),
            _if_plausible(exchange.response.usage),
            calls=[name for _, name in exchange.response.calls],
            prefix=counter.prefix(parts),
            tool_list=self._tool_list(conversation, parts),
        )
        _advance(conversation, request, parts, counter, self._reading, bool(exchange.thread))
        conversation.call_names.update(exchange.response.calls)
        self._index(conversation, exchange, parts, tips[-1] if tips else 0)

    def _id_from_content(self, exchange: Exchange) -> str:
        """A body that one log holds twice was sent twice."""
        digest = exchange.digest()
        self._repeats[digest] += 1
        return f"{digest} {self._repeats[digest]}"

    def _find(self, exchange: Exchange, parts: Parts, tips: list[int]) -> _Conversation | None:
        if exchange.thread:
            # Without responses in the log, the id of the previous one leads nowhere.
            is_blind = not exchange.response.id and exchange.thread.startswith("resp")
            latest = self._by_head.get(parts.head) if is_blind else None
            return self._by_thread.get(exchange.thread, latest)
        # Two first requests may be the same, whereas a later one is only ever repeated.
        for tip in reversed(tips if parts.replies else tips[:-1]):
            if by_head := self._by_tip.get(tip):
                return (by_head.get(parts.head) or next(reversed(by_head.values())))[0]
            if tip in self._branches:
                return None
        return self._rewritten(parts)

    def _rewritten(self, parts: Parts) -> _Conversation | None:
        owners = dict.fromkeys(filter(None, map(self._by_message.get, reversed(parts.hashes))))
        own = set(parts.hashes)
        shared = {owner: len(own & set(owner.hashes)) for owner in list(owners)[:_CANDIDATES]}
        if parts.replies and shared:
            best = max(shared, key=lambda owner: (shared[owner], owner.head == parts.head))
            if _is_rewrite(parts, best):
                return best
        if not (latest := self._by_head.get(parts.head)):
            return None
        # A second request shares nothing with the first, if the opening message has changed.
        is_second = parts.replies == len(latest.session.requests) == 1 and not latest.opening[1]
        return latest if is_second or _has_summary(parts, set(latest.hashes)) else None

    def _start(self, exchange: Exchange, parts: Parts) -> _Conversation:
        self._reading.sessions.append(session := Session("", exchange.client))
        session.ids_from_content = not exchange.id
        return _Conversation(session, parts.head, (len(parts.hashes), parts.replies))

    def _tool_list(self, conversation: _Conversation, parts: Parts) -> int:
        key = parts.head.model, parts.head.tools
        if key not in self._measured:
            self._measured[key] = measure(parts.tools, parts.head.model)
        if key not in conversation.tool_lists:
            conversation.tool_lists[key] = len(conversation.tool_lists)
            conversation.session.tool_lists.append(self._measured[key])
        return conversation.tool_lists[key]

    def _index(
        self, conversation: _Conversation, exchange: Exchange, parts: Parts, tip: int
    ) -> None:
        by_head = self._by_tip.get(conversation.tip, {})
        if conversation in (waiting := by_head.get(conversation.head, [])):
            waiting.remove(conversation)
            if not waiting:
                del by_head[conversation.head]
        if conversation.session.requests[-1].restart:
            self._branches.add(conversation.tip)
        conversation.head, conversation.hashes, conversation.tip = parts.head, parts.hashes, tip
        self._by_tip.setdefault(tip, {}).setdefault(parts.head, []).append(conversation)
        self._by_message.update(dict.fromkeys(parts.hashes, conversation))
        self._by_thread.update(dict.fromkeys([exchange.thread, exchange.response.id], conversation))
        self._by_head[parts.head] = conversation


def _advance(
    conversation: _Conversation,
    request: Request,
    parts: Parts,
    counter: PartCounter,
    reading: Reading,
    is_stored: bool,
) -> None:
    """Fill in what the request adds to the conversation, or how it changes it, and appends it."""
    requests = conversation.session.requests
    before = [] if is_stored else conversation.hashes
    request.restart = parts.hashes[: len(before)] != before
    request.change = _first_difference(conversation.head, parts, request.restart, set(before))
    old_messages, old_calls = Counter[int](), Counter[int]()
    start = len(before)
    if request.restart:
        old_messages, old_calls = Counter(before), Counter(conversation.call_hashes)
        start = conversation.history_tokens = 0
        conversation.call_hashes = []
    calls, answered = [], set()
    for message, key in zip(parts.messages[start:], parts.hashes[start:], strict=True):
        conversation.history_tokens += counter.message(message, key).tokens
        for call in message.calls:
            conversation.call_hashes.append(hash((call.id, call.name)))
            if _take(old_calls, conversation.call_hashes[-1]):
                answered.add(call.id)
            else:
                answered.discard(call.id)  # Gemini's calls may have no id.
                calls.append(call.name)
        items = counter.items(message, key, conversation.call_names)
        is_old = _take(old_messages, key)
        # A result that the client has shortened is not a second result.
        for item, result in zip_longest(items, message.results):
            item.kept = is_old or (result is not None and result.call_id in answered)
            if result:
                reading.sample(item.tool, "".join(result.texts))
        request.items += items
    if requests:
        # Without the responses, a call shows only in the next request.
        requests[-1].calls = max(requests[-1].calls, calls, key=len)
    else:
        request.calls[:0] = calls
    request.tokens = request.prefix + conversation.history_tokens
    requests.append(request)


def _if_plausible(usage: Usage | None) -> Usage | None:
    """Leave out usage that cannot be a bill, such as the zeros that some local servers report."""
    is_plausible = usage and usage.input and all(0 <= count < 2**40 for count in astuple(usage))
    return usage if is_plausible else None


def _take(remaining: Counter[int], key: int) -> bool:
    """Use up one occurrence of a key, and tell whether there was one."""
    remaining[key] -= 1
    return remaining[key] >= 0


def _first_difference(
    before: Head, parts: Parts, is_rewritten: bool, known: set[int]
) -> Cause | None:
    if is_rewritten and _has_summary(parts, known):
        return "compaction"
    if before.model != parts.head.model:
        return "model"
    if before.tools != parts.head.tools:
        return "tools"
    if before.system != parts.head.system:
        return "system"
    return "history" if is_rewritten else None


def _has_summary(parts: Parts, known: set[int]) -> bool:
    """Tell whether a message that is not among the known ones is a summary of a history."""
    pairs = zip(parts.messages, parts.hashes, strict=True)
    texts = (text for message, key in pairs if key not in known for text in message.texts)
    return any(text.lstrip().startswith(_SUMMARY_STARTS) for text in texts)


def _is_rewrite(parts: Parts, conversation: _Conversation) -> bool:
    """Tell whether a request has more in common with a conversation than a word such as "Yes"."""
    before = conversation.hashes
    is_as_long = (len(parts.hashes), parts.replies) == conversation.opening
    if not before or (is_as_long and parts.hashes[:-1] == before[: len(parts.hashes) - 1]):
        return False  # They only open with the same examples.
    shared = set(before) & set(parts.hashes)
    if before[-1] in shared or 2 * len(shared) >= min(len(before), len(parts.hashes)):
        return True
    pairs = zip(parts.messages, parts.hashes, strict=True)
    return any(message.calls and key in shared for message, key in pairs)
