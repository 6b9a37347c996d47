"""What the objects for the frameworks share: the options, and the steps around a call."""

import logging
import os
import re
import weakref
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from threading import Lock
from typing import Any, TypedDict

from tooltax.catalog import Json, Tool
from tooltax.errors import TooltaxError
from tooltax.hosts.adapters.loading import ConversationStep, Loading, Sight, View, view_of
from tooltax.hosts.adapters.ranker import Ranker
from tooltax.hosts.adapters.toolset import SEARCH_TOOL, SERVER, Toolset
from tooltax.hosts.backends import policy_with
from tooltax.policy import Access, Policy
from tooltax.results import READ_RESULT, ResultsSetting, read_result, shape_result
from tooltax.sessions import UsageLog
from tooltax.surface import NativeCall, Refusal

_TOOLSETS_KEPT = 16

_logger = logging.getLogger(__name__)


class Options(TypedDict, total=False):
    """The keyword arguments of each framework's object. docs/frameworks.md describes them."""

    policy: Policy | str | os.PathLike[str] | None
    access: Access | None
    eager: Iterable[str]
    prefetch: bool
    results: ResultsSetting | None
    log_usage: bool


class Core:
    """Knows no framework and no conversation. Safe to share between threads; its methods block."""

    def __init__(
        self,
        *,
        policy: Policy | str | os.PathLike[str] | None = None,
        access: Access | None = None,
        eager: Iterable[str] = (),
        prefetch: bool = True,
        results: ResultsSetting | None = None,
        log_usage: bool = True,
    ) -> None:
        self.policy = policy_with(policy or Policy(access="read-write"), access, eager, results)
        _refuse_transforms(self.policy)
        if self.policy.mode == "brief":
            raise TooltaxError('Inside a framework, the mode must be "progressive" or "static".')
        self.own_tools = [SEARCH_TOOL, *([READ_RESULT] if self.policy.clips_results else [])]
        """The tools to add to the agent."""
        self._prefetch = prefetch
        examples = [
            (query, key.removeprefix(f"{SERVER}__"))
            for key, override in self.policy.tools.items()
            for query in override.examples
        ]
        self._ranker = Ranker[Tool](lambda t: (t.name, t.description, t.input_schema), examples)
        self._toolsets: deque[tuple[object, Toolset]] = deque(maxlen=_TOOLSETS_KEPT)
        self._warned: set[str] = set()
        self._lock = Lock()
        self._log = UsageLog() if log_usage else None
        if self._log:
            weakref.finalize(self, self._log.close)

    def toolset(self, definitions: list[Json], pinned: Collection[str] = ()) -> Toolset:
        """Return the toolset of these definitions. Frameworks list them anew for each request."""
        with self._lock:
            for source, toolset in self._toolsets:
                if source == (definitions, pinned):
                    return toolset
            toolset = Toolset(definitions, pinned, self.policy, self._ranker)
            self._toolsets.appendleft(((definitions, pinned), toolset))
        for notice in toolset.surface.notices:
            self._warn(notice)
        return toolset

    def view(
        self,
        toolset: Toolset,
        steps: Sequence[ConversationStep],
        loading: Loading,
        tool_choice: object = None,
    ) -> View:
        """Return what the next request of a conversation shows."""
        if loading == "upfront":
            self._warn(
                "This model refuses a conversation whose tools change, and this framework cannot "
                "add tools for it in another way. So every tool is listed."
            )
        # Each framework and provider has its own forms, and all of them spell out the name.
        chosen = re.findall(r"[\w.-]+", str(tool_choice or ""))
        return view_of(toolset, steps, loading, prefetch=self._prefetch, chosen=chosen)

    def answer(self, view: View, name: str, arguments: Json) -> str:
        """Answer a call to one of `own_tools`."""
        if name == SEARCH_TOOL["name"]:
            return view.search(arguments.get("query"))
        result = read_result(arguments, self.policy.results)
        return "\n\n".join(block["text"] for block in result["content"])

    def authorize(self, toolset: Toolset, name: str, arguments: Json, sight: Sight) -> NativeCall:
        """Return the call to make, or log its `Refusal` and raise that."""
        try:
            return toolset.authorize(name, arguments, seen=sight != "unseen")
        except Refusal as refusal:
            self.record(toolset.tools[name], refusal.outcome, sight)
            raise

    def shape(
        self,
        toolset: Toolset,
        call: NativeCall,
        sight: Sight,
        content: str | list[Any],
        *,
        is_error: bool = False,
        raw: bool = False,
    ) -> Any:
        """Log a call, and return its text or its blocks as the model is to get them.

        Content that gains nothing is returned itself. `raw` is for a result that a program reads.
        """
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        result = {"content": blocks, "isError": is_error}
        setting = "raw" if raw else toolset.surface.mode.results_setting(call.tool)
        shaped = shape_result(result, setting, tool=call.tool.definition, arguments=call.arguments)
        outcome = "error" if is_error else "ok"
        self.record(call.tool, outcome, sight, shaped.tokens_after, shaped.tokens_before)
        if shaped.result is result:
            return content
        blocks = shaped.result["content"]
        return blocks[0]["text"] if isinstance(content, str) else blocks

    def record(self, tool: Tool, outcome: str, sight: Sight, shown: int = 0, raw: int = 0) -> None:
        if self._log:
            with self._lock:
                self._log.write(tool.key, outcome, sight == "searched", shown, raw)

    def _warn(self, notice: str) -> None:
        if notice not in self._warned:
            self._warned.add(notice)
            _logger.warning("%s", notice)


def definition(name: str, description: str | None, schema: Json, hints: Json | None) -> Json:
    """Write a framework's tool in MCP's form. `hints` are MCP's annotations, in either case."""
    annotations = {_camel(key): value for key, value in (hints or {}).items() if value is not None}
    shown = {"name": name, "description": description or "", "inputSchema": schema}
    return shown | {"annotations": annotations}


@lru_cache
def _camel(key: str) -> str:
    return re.sub(r"_(\w)", lambda match: match[1].upper(), key)


def _refuse_transforms(policy: Policy) -> None:
    tables = [f"[merge.{key}]" for key in policy.merge] + [f"[split.{key}]" for key in policy.split]
    for key, override in policy.tools.items():
        if replace(override, examples=(), results=None) != type(override)():
            tables.append(f"[tools.{key}]")
    if tables:
        raise TooltaxError(
            f"The policy changes a tool in {tables[0]}, but a framework calls its tools as they "
            "are. Under [tools], only `results` and `examples` apply. Change the tool itself."
        )
