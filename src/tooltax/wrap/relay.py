"""Decides what becomes of each line. A line that needs no change is passed on byte for byte.

Under a policy, a call or a page of tools is held until the server's whole, current list is known.
The relay then reads that list itself, in requests that the client never sees.
"""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from operator import is_
from typing import Any

from tooltax.connect import message_id
from tooltax.wrap import messages
from tooltax.wrap.listing import PageCollector, next_cursor, tools_in
from tooltax.wrap.messages import CALL, LIST, Json, id_of, params_of, parse, to_line
from tooltax.wrap.settings import WrapSettings
from tooltax.wrap.steps import PASSING_ON_ERRORS, Call, Steps

_CANCELLED = "notifications/cancelled"
_LIST_CHANGED = "notifications/tools/list_changed"
_UNREADABLE = "The policy cannot be applied to this line, so it was not sent."


@dataclass(slots=True)
class _Pending:
    """A request of the client's that the server has yet to answer."""

    request: Json
    changes: int
    call: Call | None = None
    siblings: list[Json] = field(default_factory=list)
    """The relay's own replies to the same batch, which go out with this one's."""


class Relay:
    """Takes lines from two threads, and gives lines to two functions that must not wait."""

    def __init__(
        self,
        settings: WrapSettings,
        to_client: Callable[[bytes], None],
        to_server: Callable[[bytes], None],
    ) -> None:
        self._to_client = to_client
        self._to_server = to_server
        self._steps = Steps(settings)
        self._needs_list = settings.policy is not None
        self._lock = threading.Lock()
        self._own_prefix = f"tooltax-{os.urandom(4).hex()}-"
        self._own_numbers = count(1)
        self._pending: dict[Any, _Pending] = {}
        self._questions: dict[Any, Call] = {}
        self._held_requests: list[bytes] = []
        self._held_replies: list[bytes] = []
        self._listing: PageCollector | None = None
        self._changes = 0
        self._known_at: int | None = None
        """The number of announced changes when the known list was asked for."""
        self.settled = threading.Event()
        """It is set while no line of the client's is held."""
        self.settled.set()
        self.write_log = self._steps.write_log

    def from_client(self, line: bytes) -> None:
        value = parse(line)
        with self._lock:
            batch = _messages(value)
            if self._held_requests and not (batch and all(map(self._may_overtake, batch))):
                self._held_requests.append(line)
            elif self._needs_list and (call := next(filter(self._awaits_list, batch), None)):
                self.settled.clear()
                self._held_requests.append(line)
                self._read_list(call)
            else:
                self._take_client_line(line, value)

    def from_server(self, line: bytes) -> None:
        value = parse(line)
        with self._lock:
            for message in _messages(value):
                if self._lacks_other_pages(message):
                    self._held_replies.append(line)
                    self._read_list(self._pending[message["id"]].request)
                    return
            self._take_server_line(line, value)

    def refuses_unread(self, start: bytes) -> bool:
        """Refuse a line of the client's that is too long to read, if there are guards."""
        if self._steps.guarded:
            self._refuse_line(message_id(start))
        return self._steps.guarded

    def _take_client_line(self, line: bytes, value: Json | list[Any] | None) -> None:
        # Servers differ in what they make of odd JSON, so a guarded one gets only what we wrote.
        strict = self._steps.guarded and messages.may_hold_call(line)
        if not strict or (value is not None and not any(map(messages.is_ambiguous, _items(value)))):
            with PASSING_ON_ERRORS:
                self._route(line, value, rewrite=strict)
                return
        if strict:
            self._refuse_line(id_of(value) if isinstance(value, dict) else message_id(line))
        else:
            self._to_server(line)

    def _refuse_line(self, request_id: Any) -> None:
        self._to_client(
            to_line(messages.error_reply(request_id, messages.PARSE_ERROR, _UNREADABLE))
        )

    def _route(self, line: bytes, value: Json | list[Any] | None, *, rewrite: bool) -> None:
        items = _items(value)
        replies: list[Json] = []
        sent: list[Any] = []
        for item in items:
            sent += self._from_client(item, replies) if isinstance(item, dict) else [item]
        if not rewrite and _same(sent, items):
            self._to_server(line)
        elif sent:
            self._to_server(to_line(sent if isinstance(value, list) else sent[0]))
        if not replies:
            return
        if carrier := next(filter(None, map(self._sent_as, _messages(sent))), None):
            carrier.siblings += replies
        else:
            self._to_client(to_line(replies if isinstance(value, list) else replies[0]))

    def _from_client(self, message: Json, replies: list[Json]) -> list[Json]:
        """Return what to send on of one message, and add the relay's own reply to `replies`."""
        method, request_id = message.get("method"), id_of(message)
        if method is None:
            if not self._is_own(request_id):
                return [message]
            if call := self._questions.pop(request_id, None):
                current = self._known_at == self._changes
                self._steps.take_answer(call, message, current=current)
                return self._dispatch(call, replies)
            return []
        self._steps.meet(message)
        if method == CALL:
            return self._dispatch(self._steps.begin(message), replies)
        if method == _CANCELLED:
            self._cancel(id_of(params_of(message), "requestId"))
        elif request_id is not None:
            call = self._steps.call_of_task(message)
            self._pending[request_id] = _Pending(message, self._changes, call)
        return [message]

    def _dispatch(self, call: Call, replies: list[Json]) -> list[Json]:
        """Do what a call's steps have decided: ask the user, answer it, or send it."""
        if call.question:
            self._questions[question_id := self._own_id()] = call
            self._to_client(to_line({"jsonrpc": "2.0", "id": question_id, **call.question}))
        elif call.result:
            if "id" in call.request:
                replies.append(messages.reply_to(call.request, call.result))
        else:
            if (request_id := id_of(call.request)) is not None:
                self._pending[request_id] = _Pending(call.request, self._changes, call)
            return [call.request]
        return []

    def _cancel(self, request_id: Any) -> None:
        if pending := self._pending.pop(request_id, None):
            if pending.call:
                self._steps.record(pending.call, "cancelled")
            if pending.siblings:
                self._to_client(to_line(pending.siblings))
        for question_id, call in list(self._questions.items()):
            if id_of(call.request) == request_id:
                del self._questions[question_id]
                self._steps.record(call, "cancelled")
                params = {"requestId": question_id}
                self._to_client(to_line({"jsonrpc": "2.0", "method": _CANCELLED, "params": params}))

    def _take_server_line(self, line: bytes, value: Json | list[Any] | None) -> None:
        items = _items(value)
        if isinstance(value, dict) and "method" not in value and self._is_own(value.get("id")):
            self._take_own_page(value)
            return
        passed: list[Any] = []
        for item in items:
            passed += self._from_server(item) if isinstance(item, dict) else [item]
        if not _same(passed, items):
            with PASSING_ON_ERRORS:
                lines = [passed] if isinstance(value, list) else passed
                line = b"".join(map(to_line, lines))
        self._to_client(line)

    def _from_server(self, message: Json) -> list[Json]:
        if "method" in message:
            self._changes += message["method"] == _LIST_CHANGED
            return [message]
        if not (pending := self._pending.pop(id_of(message), None)):
            return [message]
        with PASSING_ON_ERRORS:
            if pending.call:
                message = self._steps.finish(pending.call, message)
            elif pending.request["method"] == LIST and (tools := tools_in(message)) is not None:
                first = _is_first_page(pending.request)
                if first and next_cursor(message) is None:
                    self._known_at = pending.changes
                    self._steps.learn(tools)
                shown = self._steps.show(tools, first=first)
                if shown != tools:
                    message = message | {"result": message["result"] | {"tools": shown}}
        return [message, *pending.siblings]

    def _sent_as(self, message: Json) -> _Pending | None:
        return self._pending.get(id_of(message)) if "method" in message else None

    def _may_overtake(self, message: Json) -> bool:
        """Return whether a message goes ahead of held ones. The list may be waiting for it."""
        if message.get("method") == _CANCELLED:
            return id_of(params_of(message), "requestId") in self._pending
        return message.get("method") in (None, "ping")

    def _awaits_list(self, message: Json) -> bool:
        """Return whether a call needs a fresh list. Not every server announces a new tool."""
        return message.get("method") == CALL and (
            self._known_at != self._changes or self._steps.may_be_new(message)
        )

    def _lacks_other_pages(self, message: Json) -> bool:
        pending = self._pending.get(id_of(message)) if self._needs_list else None
        if not pending or pending.request["method"] != LIST or tools_in(message) is None:
            return False
        if _is_first_page(pending.request):
            return next_cursor(message) is not None
        return self._known_at != self._changes

    def _read_list(self, occasion: Json) -> None:
        if self._listing is None:
            self._listing = PageCollector(messages.envelope(occasion), self._changes)
            self._to_server(to_line(messages.request(self._own_id(), LIST, self._listing.envelope)))

    def _take_own_page(self, reply: Json) -> None:
        if not (listing := self._listing):
            return
        if (params := listing.add(reply)) is not None:
            self._to_server(to_line(messages.request(self._own_id(), LIST, params)))
            return
        self._listing = None
        self._known_at = None if listing.failed else listing.changes
        self._steps.learn(None if listing.failed else listing.definitions)
        replies, self._held_replies = self._held_replies, []
        requests, self._held_requests = self._held_requests, []
        for line in replies:
            self._take_server_line(line, parse(line))
        for line in requests:
            self._take_client_line(line, parse(line))
        self.settled.set()

    def _own_id(self) -> str:
        return f"{self._own_prefix}{next(self._own_numbers)}"

    def _is_own(self, request_id: Any) -> bool:
        return isinstance(request_id, str) and request_id.startswith(self._own_prefix)


def _items(value: Json | list[Any] | None) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _messages(value: Json | list[Any] | None) -> list[Json]:
    if isinstance(value, dict):
        return [value]
    return [item for item in value or () if isinstance(item, dict)]


def _same(new: list[Any], old: list[Any]) -> bool:
    return len(new) == len(old) and all(map(is_, new, old))


def _is_first_page(request: Json) -> bool:
    return params_of(request).get("cursor") is None
