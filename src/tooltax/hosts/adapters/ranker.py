"""An index for frameworks that hand over their tools anew with each search."""

import logging
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from threading import Lock
from typing import Generic, TypeVar

from tooltax.catalog import Catalog, Json, Tool
from tooltax.search import Hit, Index

T = TypeVar("T")

_SERVER = "tools"
_MOST_ABSENT = 2_000

_logger = logging.getLogger(__name__)


class Ranker(Generic[T]):
    """Ranks a framework's tools. It indexes them again only when one is new or has changed."""

    def __init__(
        self,
        describe: Callable[[T], tuple[str, str | None, Json]],
        examples: Sequence[tuple[str, str]] = (),
    ) -> None:
        """`describe` gives a tool's name, description and schema. `examples` are for `learn`."""
        self._describe = describe
        self._examples = examples
        self._known: dict[str, Tool] = {}
        self._index: Index | None = None
        self._building = Lock()

    def rank(self, queries: Iterable[str], tools: Sequence[T], limit: int) -> list[tuple[T, float]]:
        """Return tools and their confidence, taking the queries in turn. This may block."""
        theirs = {self._as_tool(tool): tool for tool in tools}
        index = self._index_with(list(theirs))
        keys = {tool.key for tool in theirs}
        rankings = [index.search(query, limit, keys=keys) for query in queries]
        best: dict[Tool, float] = {}
        for hit in (hit for turn in zip_longest(*rankings) for hit in turn if hit):
            best.setdefault(hit.tool, hit.confidence)
        return [(theirs[tool], confidence) for tool, confidence in best.items()][:limit]

    def hits(self, query: str, tools: Sequence[T], limit: int) -> list[Hit]:
        """Return the hits of one query, whose tools have the names of `tools`. This may block."""
        ours = list(map(self._as_tool, tools))
        return self._index_with(ours).search(query, limit, keys={tool.key for tool in ours})

    def _as_tool(self, tool: T) -> Tool:
        name, description, schema = self._describe(tool)
        return Tool(_SERVER, {"name": name, "description": description, "inputSchema": schema})

    def _index_with(self, tools: list[Tool]) -> Index:
        given = {tool.key: tool for tool in tools}
        with self._building:
            if self._index is None or any(self._known.get(key) != given[key] for key in given):
                absent = [tool for key, tool in self._known.items() if key not in given]
                known = {tool.key: tool for tool in absent[-_MOST_ABSENT:]} | given
                self._index, self._known = Index(Catalog.of(known.values())), known
                self._index.learn(self._examples)
                if self._index.notice:
                    _logger.warning("%s", self._index.notice)
            return self._index
