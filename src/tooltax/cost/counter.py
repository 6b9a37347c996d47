"""The tokens that tool definitions add to a request."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from tooltax._util.cache import Cache
from tooltax._util.text import compact_json
from tooltax.cost.layouts import style_of
from tooltax.cost.tokenizers import tokenizer_named
from tooltax.providers import Api, model_profile, to_wire
from tooltax.schema import Json


@dataclass(frozen=True)
class ToolTokens:
    """The tokens of one or more definitions. `schema` includes the punctuation around the rest."""

    name: int = 0
    description: int = 0
    schema: int = 0

    @property
    def total(self) -> int:
        return self.name + self.description + self.schema

    def __add__(self, other: "ToolTokens") -> "ToolTokens":
        return ToolTokens(
            self.name + other.name, self.description + other.description, self.schema + other.schema
        )


class TokenCounter:
    """Counts definitions in MCP's form as `model`'s provider bills them, offline.

    Counts are cached on disk, so that a repeat loads no tokenizer. Each call with something new
    opens that cache: pass many definitions or texts at once.
    """

    def __init__(self, model: str | None = None, api: Api | None = None) -> None:
        self.profile = model_profile(model)
        self.api = api or self.profile.api
        self.style = style_of(self.profile, self.api)
        self.tokenizer = tokenizer_named(self.profile.tokenizer)
        self.overhead = self.profile.hidden_prompt + self.style.tools
        """What a request pays once for having any tools, such as Claude's hidden prompt."""
        self._salt = f"{self.tokenizer.label} {self.tokenizer.stamp}"
        self._known: dict[str, bytes] = {}

    @property
    def is_estimate(self) -> bool:
        return self.tokenizer.is_estimate or not self.profile.known

    @property
    def method(self) -> str:
        """How the tokens are counted, in words that follow "Method:"."""
        how = f"{self.tokenizer.label}, tools as {self.style.form}"
        if not self.profile.known:
            return f"estimate for an unknown model: {how}"
        return f"estimate: {how}" if self.is_estimate else how

    def tools(self, definitions: Iterable[Json]) -> list[ToolTokens]:
        """Count each definition's own tokens, without the overhead."""
        counts = self._count(map(self.style.render, definitions))
        frame = self.style.each_tool
        return [ToolTokens(name, text, frame + whole - name - text) for whole, name, text in counts]

    def total(self, definitions: Iterable[Json]) -> int:
        """Count what these definitions add to one request, with the overhead if there are any."""
        counts = self.tools(definitions)
        return self.overhead + sum(count.total for count in counts) if counts else 0

    def texts(self, texts: Iterable[str]) -> list[int]:
        """Count plain texts, such as a server's instructions or a tool's result."""
        return [count for (count,) in self._count([(text,) for text in texts])]

    def text(self, text: str) -> int:
        return self.texts([text])[0]

    def _count(self, groups: Iterable[tuple[str, ...]]) -> list[list[int]]:
        keyed = [(self._key(group), group) for group in groups]
        if missing := {key: group for key, group in keyed if key not in self._known}:
            cache = Cache("tokens")
            self._known |= cache.get_many(missing)
            fresh = {
                key: b" ".join(b"%d" % self.tokenizer.count(text) for text in group)
                for key, group in missing.items()
                if key not in self._known
            }
            cache.put_many(fresh)
            self._known |= fresh
        return [list(map(int, self._known[key].split())) for key, _ in keyed]

    def _key(self, group: tuple[str, ...]) -> str:
        joined = "".join([self._salt, repr(list(map(len, group))), *group])
        return hashlib.sha256(joined.encode(errors="surrogatepass")).hexdigest()[:32]


def characters(definitions: Iterable[Json]) -> int:
    """Measure the list as compact JSON of `name`, `description` and `input_schema`."""
    shown = [to_wire(definition, Api.ANTHROPIC) for definition in definitions]
    return len(compact_json(shown)) if shown else 0
