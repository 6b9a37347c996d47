"""The pipeline's steps for a relay: authorize, confirm, shape the result, record. None waits."""

import sys
from collections import deque
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from tooltax import clients, results, surface
from tooltax._util.text import compact_json
from tooltax.sessions import UsageLog, used_tools
from tooltax.wrap.consent import Rounds
from tooltax.wrap.listing import name_in, slimmed
from tooltax.wrap.messages import Json, id_of, introduction, is_modern, object_at, params_of
from tooltax.wrap.settings import WrapSettings

if TYPE_CHECKING:
    from collections.abc import Callable

    from tooltax.catalog import Outcome
    from tooltax.surface import NativeCall
    from tooltax.wrap.brief import BriefTools
    from tooltax.wrap.tools import Tools

_MOST_TASKS = 1_000
_NO_LIST = "The policy cannot be applied without the server's tool list, so this call was not made."


@dataclass(slots=True)
class Call:
    """A call on its way. With a `question` it waits for the user; with a `result` it is over."""

    request: Json
    name: str
    native: "NativeCall | None" = None
    checked: bool = True
    """Whether the model had the tool's whole definition."""
    question: Json | None = None
    result: Json | None = None


class _PassingOnErrors(AbstractContextManager[object]):
    """Keeps an error of our own from failing a call. Its message could quote a secret."""

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        if kind:
            warn(f"A message could not be processed: {kind.__name__}.")
        return True


PASSING_ON_ERRORS = _PassingOnErrors()


class Steps:
    """Keeps what is known of the client and of the tools, and applies it to lists and calls."""

    def __init__(self, settings: WrapSettings) -> None:
        self._settings = settings
        self._profile = clients.client_profile(settings.client) if settings.client else None
        self.guarded = bool(settings.policy and settings.policy.has_guards)
        self._client: Json = {}
        self._display = self._find_display()
        self._tools: Tools | None = None
        self._names: set[str] = set()
        self._notices: set[str] = set()
        self._rounds = Rounds()
        self._tasks: dict[Any, Call] = {}
        self._log = UsageLog(client=self._profile.id if self._profile else "", server=settings.name)
        self._unwritten: deque[Callable[[], None]] = deque()
        self._list_tokens = (0, 0)
        self._brief: BriefTools | None = None
        if settings.policy and settings.policy.mode == "brief":
            from tooltax.wrap import brief

            self._brief = brief.BriefTools(used_tools(settings.name))
        # What the first list and the first call need is loaded while the server is starting.
        self._tokens_in({})
        if settings.policy:
            import_module("tooltax.wrap.tools")

    def meet(self, request: Json) -> None:
        if (client := introduction(request)) and client != self._client:
            self._client = client
            self._display = self._find_display()

    def learn(self, definitions: list[Any] | None) -> None:
        """Take the server's whole list, or None if it cannot be had."""
        if self.guarded:  # Otherwise an outdated list serves better than none.
            self._tools = None
        if definitions is None or not (policy := self._settings.policy):
            return
        with PASSING_ON_ERRORS:
            from tooltax.wrap.tools import Tools

            name, display = self._settings.name, self._display
            pages = surface.shows_pages(object_at(self._client, "capabilities"))
            self._tools = Tools(name, definitions, policy, display, self._brief, shows_pages=pages)
            for notice in self._tools.notices:
                if notice not in self._notices:
                    self._notices.add(notice)
                    warn(notice)

    def may_be_new(self, request: Json) -> bool:
        return not (self._tools and self._tools.knows(name_in(params_of(request))))

    def show(self, page: list[Any], *, first: bool) -> list[Any]:
        """Return a page as the client gets it. Some read only the first, so it has our tools."""
        self._names.update(map(name_in, page))
        if tools := self._tools:
            shown = [*filter(None, map(tools.shown, page)), *(tools.added if first else ())]
        else:
            shown = list(map(slimmed, page))
        self._unwritten.append(partial(self._record_page, page, shown, first))
        return shown

    def begin(self, request: Json) -> Call:
        """Take a call through the steps that come before sending it."""
        call = Call(request, name_in(params_of(request)))
        if self._tools:
            with PASSING_ON_ERRORS:
                try:
                    self._authorize(call, self._tools)
                except surface.Refusal as refusal:
                    self._refuse(call, refusal.outcome, str(refusal))
                return call
        if self.guarded:
            self._refuse(call, "unavailable", _NO_LIST)
        return call

    def _authorize(self, call: Call, tools: "Tools") -> None:
        params = given = params_of(call.request)
        arguments = params.get("arguments")
        if answer := tools.answer(call.name, arguments):
            self._answer(call, call.name, answer)
            return
        own = arguments
        if self._brief and (isinstance(own, dict) or self._brief.shortens(call.name)):
            own, call.checked = self._brief.take_code(call.name, surface.as_object(own))
        if not (native := tools.authorize(call.name, own)):
            return
        call.native = native
        if self._brief and not (call.checked or native.decision.read_only):
            self._answer(
                call, "unchecked", surface.unchecked_result(self._brief.definition(call.name))
            )
            return
        if native.decision.verdict == "confirm":
            params = self._confirm(call, native)
        if native.arguments is not arguments and (native.arguments or arguments):
            params = params | {"arguments": native.arguments}
        if params is not given:
            call.request = call.request | {"params": params}

    def _confirm(self, call: Call, native: "NativeCall") -> Json:
        """Put the question or take its answer, and return the parameters for the server."""
        if not surface.shows_forms(object_at(self._client, "capabilities")):
            self._refuse(call, "unconfirmed", surface.why_unconfirmed(native.decision, asked=False))
        elif not is_modern(call.request):
            question = surface.confirmation_question(native.tool, native.arguments)
            call.question = {"method": surface.ELICIT, "params": question}
        elif not (answer := self._rounds.answer(native, call.request)):
            call.result = self._rounds.ask(native, call.request)
        elif answer[0]:
            return answer[1]
        else:
            self._refuse(call, "unconfirmed", surface.why_unconfirmed(native.decision, asked=True))
        return params_of(call.request)

    def take_answer(self, call: Call, reply: Json, *, current: bool) -> None:
        """Take a legacy client's reply to the question. The list may have changed meanwhile."""
        assert call.native
        call.question = None
        if not surface.is_confirmed(object_at(reply, "result")):
            why = surface.why_unconfirmed(call.native.decision, asked="result" in reply)
            self._refuse(call, "unconfirmed", why)
        elif not (current and self._tools and self._tools.lists(call.native.tool)):
            self._refuse(call, "unavailable", surface.TOOL_CHANGED)

    def call_of_task(self, request: Json) -> Call | None:
        """Return the call whose result this request fetches, if it ran as a task."""
        if request["method"] != "tasks/result":
            return None
        return self._tasks.pop(id_of(params_of(request), "taskId"), None)

    def finish(self, call: Call, reply: Json) -> Json:
        """Return the server's reply as the client gets it."""
        result, native = object_at(reply, "result"), call.native
        if "task" in result and "task" in params_of(call.request):
            self._tasks[id_of(object_at(result, "task"), "taskId")] = call
            if len(self._tasks) > _MOST_TASKS:
                del self._tasks[next(iter(self._tasks))]
            return reply
        if result.get("resultType") == "input_required":
            if native and native.decision.verdict == "confirm":
                self._rounds.expect_repeat(native, result)
            return reply
        outcome: Outcome = "error" if "error" in reply or result.get("isError") else "ok"
        if not (native and self._tools and result.get("resultType", "complete") == "complete"):
            self._unwritten.append(partial(self._record_raw, call, outcome, result))
            return reply
        shaped = self._tools.shape(native, result)
        tokens, shown = shaped.tokens_after, reply
        if shaped.result is not result:
            shown = reply | {"result": shaped.result}
        if self._brief:
            plain = shown
            shown = self._brief.annotate(call.name, plain, self._display, checked=call.checked)
            tokens += _tokens_of([self._brief.definition(call.name)]) if shown is not plain else 0
        self.record(call, outcome, tokens, shaped.tokens_before)
        return shown

    def record(self, call: Call, outcome: "Outcome", tokens: int = 0, raw_tokens: int = 0) -> None:
        # The name of no known tool is the model's own text, which the log must not hold.
        if call.name in self._names or (self._tools and self._tools.knows(call.name)):
            key = f"{self._settings.name}__{call.name}"
            self._unwritten.append(
                partial(self._log.write, key, outcome, False, tokens, raw_tokens)
            )

    def write_log(self) -> None:
        """Write what has been recorded. An error costs only that record."""
        while self._unwritten:
            with suppress(Exception):
                self._unwritten.popleft()()

    def _answer(self, call: Call, cause: str, result: Json) -> None:
        call.result = result
        self._unwritten.append(lambda: self._log.write_overhead(cause, self._tokens_in(result)))

    def _refuse(self, call: Call, outcome: "Outcome", why: str) -> None:
        call.result = {"content": [{"type": "text", "text": why}], "isError": True}
        self.record(call, outcome)

    def _find_display(self) -> "results.Display":
        if self._profile or self._settings.policy:
            return clients.display_of(self._client.get("clientInfo"), self._profile)
        return results.UNKNOWN_CLIENT

    def _tokens_in(self, result: Json) -> int:
        return results.shape_result(result, "raw", display=self._display).tokens_after

    def _record_raw(self, call: Call, outcome: "Outcome", result: Json) -> None:
        tokens = self._tokens_in(result)
        self.record(call, outcome, tokens, tokens)

    def _record_page(self, page: list[Any], shown: list[Any], first: bool) -> None:
        tokens, raw_tokens = (0, 0) if first else self._list_tokens
        self._list_tokens = tokens + _tokens_of(shown), raw_tokens + _tokens_of(page)
        self._log.write_definitions(*self._list_tokens)


def _tokens_of(definitions: list[Any]) -> int:
    """Estimate the parts of definitions that every client sends to its model."""
    fields = ("name", "description", "inputSchema")
    parts = [{field: tool.get(field) for field in fields} for tool in definitions if name_in(tool)]
    return results.estimate_tokens(compact_json(parts)) if parts else 0


def warn(message: str) -> None:
    with suppress(OSError, ValueError):
        print(f"tooltax: {message}", file=sys.stderr)
