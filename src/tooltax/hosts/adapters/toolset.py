"""An agent's tools under a policy: which may be shown, searched for and called."""

import re
from collections.abc import Collection
from functools import cached_property, lru_cache

from tooltax.catalog import Catalog, Json, Tool
from tooltax.cost import characters
from tooltax.errors import TooltaxError
from tooltax.hosts.adapters.ranker import Ranker
from tooltax.hosts.prefetch import LIKELIEST, are_few, names_that_fit, worth_loading, worth_naming
from tooltax.policy import Policy
from tooltax.providers import Api
from tooltax.results import READ_RESULT
from tooltax.search import CONFIDENT, Hit, ToolLanguage
from tooltax.surface import (
    FIND_TOOLS,
    Invocation,
    NativeCall,
    Refusal,
    Surface,
    Target,
    unchecked_text,
    without_code,
)

SERVER = "functions"
SEARCH_TOOL: Json = {
    "name": FIND_TOOLS,
    "description": "Load a tool that you need and cannot see, so that you can call it.",
    "inputSchema": {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "The task, or exact tool names"}},
        "required": ["query"],
    },
}

_NAMED = 20
_MESSAGES_REMEMBERED = 2_000
_LOADED = re.compile(r"Now callable: (.+)\.$", re.MULTILINE)
# The framework writes the definitions itself, so it does not matter which API this names.
_TARGET = Target(Api.OPENAI_CHAT, write_option='access="read-write"')


class Toolset:
    """One list of tools, in MCP's form, by the framework's own names. It holds no conversation.

    The `pinned` tools are never hidden, since the framework has its own plans for them.
    """

    def __init__(
        self, definitions: list[Json], pinned: Collection[str], policy: Policy, ranker: Ranker[Tool]
    ) -> None:
        self.tools = {definition["name"]: Tool(SERVER, definition) for definition in definitions}
        for own in (FIND_TOOLS, *([READ_RESULT["name"]] if policy.clips_results else [])):
            if own in self.tools:
                raise TooltaxError(f"tooltax adds a tool named {own}. Rename the agent's own.")
        self.surface = Surface(Catalog.of(self.tools.values()), policy, _TARGET)
        self._ranker = ranker
        reachable = self.surface.reachable
        self._allowed = {name: tool for name, tool in self.tools.items() if reachable.get(tool.key)}
        self._sizes = {name: characters([self.tools[name].definition]) for name in self._allowed}
        self.whole_list = sum(self._sizes.values())
        """The characters of all the definitions."""
        lists_all = policy.mode == "static" or are_few(len(self._sizes), self.whole_list)
        eager = {*pinned, *self._matching(policy.eager)}
        self.eager = [name for name in self._allowed if lists_all or name in eager]
        """The tools that every request shows."""
        self.hidden = dict.fromkeys(sorted(self._allowed.keys() - self.eager))
        """The other tools that may be called, as an ordered set."""
        self._likeliest = lru_cache(_MESSAGES_REMEMBERED)(self._rank)

    def prefetch(self, message: str) -> list[str]:
        """Return the tools that a user's message seems to need, best first."""
        hits = self._likeliest(message)
        chosen = worth_loading(message, hits, lambda tool: self._sizes[tool.name], self.whole_list)
        return [tool.name for tool in chosen]

    def search_description(self, first_message: str) -> str:
        """Describe the search tool, with the names of the hidden tools.

        If they would take much of what hiding saves, only those near the first message are named.
        The text must not change within a conversation, since the cached prefix begins with it.
        """
        policy = self.surface.policy
        chosen = self._matching((*policy.named, *policy.listed))
        names = [name for name in self.hidden if not chosen or name in chosen]
        if not chosen and names_that_fit(names, self.whole_list) < len(names):
            likeliest = worth_naming(first_message, self._likeliest(first_message))
            names = [tool.name for tool in likeliest if tool.name in self.hidden]
            del names[names_that_fit(names, self.whole_list) :]
        text = f"{SEARCH_TOOL['description']} There are {len(self.hidden)}"
        lead = ":" if len(names) == len(self.hidden) else ", among them:"
        return f"{text}{lead} {', '.join(names)}." if names else f"{text}."

    def search(self, query: object, count: int) -> str:
        """Answer `find_tools` by loading `count` tools. The reply is the record of that."""
        if not isinstance(query, str) or not query.strip():
            return f"{FIND_TOOLS} needs `query`: the task in a few words, or exact tool names."
        # To a list of names, the answer is those tools alone.
        asked = [word for word in re.split(r"[\s,;]+", query.strip()) if word]
        if asked and all(word in self._allowed for word in asked):
            return f"Now callable: {', '.join(asked)}."
        hits, language = self._rank(query), self._language
        advice = language.advice(query, hits[0].confidence if hits else 0)
        if not hits:
            return advice or f"No tool matches. Try other words, in {language.name}."
        names = [hit.tool.name for hit in hits]
        lines = [f"Now callable: {', '.join(names[:count])}."]
        if advice:
            lines.append(advice)
        elif hits[0].confidence < CONFIDENT:
            lines.append("None of them fits well. Other words may find a better one.")
        if others := names[count:_NAMED]:
            lines.append(f"Next best, to load by name: {', '.join(others)}.")
        return "\n".join(lines)

    def authorize(self, name: str, arguments: Json, *, seen: bool) -> NativeCall:
        """Return the call to make, or raise `Refusal`. `seen`: the model had the definition."""
        tool = self.tools[name]
        if (exposed := self.surface.lookup.get(tool)) is None:
            raise Refusal("denied", f"No tool named {name!r} is available.", tool)
        arguments, checked = without_code(tool.definition, arguments, shortened=not seen)
        call = self.surface.authorize(Invocation(exposed, arguments), server_validates=True)
        if seen or checked or call.decision.read_only or not exposed.prose:
            return call
        if exposed.stays_whole:  # It could not tell the code from an argument of its own.
            message = "This call was not made. Read the tool's definition, and call it again."
            raise Refusal("unchecked", message, tool)
        raise Refusal("unchecked", unchecked_text(tool.definition), tool)

    def may_ask(self, name: str) -> bool:
        """Tell whether the policy may want the user to confirm a call to this tool."""
        tool = self.tools[name]
        guard = self.surface.lookup.views[SERVER].guard
        return guard.reads_arguments(tool) or guard.decide(tool, {}).verdict == "confirm"

    @cached_property
    def _language(self) -> ToolLanguage:
        return ToolLanguage(self._allowed.values())

    def _rank(self, query: str) -> list[Hit]:
        return self._ranker.hits(query, list(self._allowed.values()), LIKELIEST)

    def _matching(self, entries: Collection[str]) -> set[str]:
        lookup = self.surface.lookup
        return {exposed.tool.name for entry in entries for exposed in lookup.matching(entry)}


def loaded_by(result: str) -> list[str]:
    """Return the tools that a result made callable, if it is the reply to a search."""
    found = _LOADED.match(result)
    return found[1].split(", ") if found else []
