"""The search index of a toolbox, built off the event loop and kept in step with its tools."""

import asyncio
import logging
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tooltax.catalog import Catalog
from tooltax.surface import Surface

if TYPE_CHECKING:
    from tooltax.search import Index

_SECONDS_FOR_MEANING = 3.0

_logger = logging.getLogger(__name__)


@dataclass
class _Build:
    source: Catalog
    started: float
    full: "asyncio.Task[Index]"
    keywords: "asyncio.Task[Index] | None" = None


class IndexBuilder:
    """Builds the index in a thread, and again whenever the tools change."""

    def __init__(self) -> None:
        self._build: _Build | None = None
        self._examples: dict[tuple[str, str], None] = {}
        self._notice: str | None = None

    def learn(self, pairs: Iterable[tuple[str, str]]) -> None:
        new = [pair for pair in pairs if pair not in self._examples]
        self._examples.update(dict.fromkeys(new))
        if new and self._build:
            self._build.full.add_done_callback(lambda built: _teach(built, new))

    async def index(self, surface: Surface, *, wait: bool = False) -> "Index":
        """Return the index, or one of keywords alone if it takes more than a few seconds."""
        build = self.start(surface)
        seconds_left = build.started + _SECONDS_FOR_MEANING - time.monotonic()
        if not build.full.done() and (wait or seconds_left > 0):
            await asyncio.wait([build.full], timeout=None if wait else seconds_left)
        if build.full.done():
            build.keywords = None
            return build.full.result()
        if build.keywords is None:
            examples = [*surface.lookup.examples(), *self._examples]
            keywords = asyncio.to_thread(self._make, surface.searchable, examples, semantic=False)
            build.keywords = asyncio.create_task(keywords)
        return await asyncio.shield(build.keywords)

    def close(self) -> None:
        if self._build:
            self._build.full.cancel()

    def start(self, surface: Surface) -> _Build:
        """Start to build the index, unless that of these tools has been started."""
        old = self._build
        if old and (old.source is surface.catalog or _same_tools(old.source, surface.catalog)):
            old.source = surface.catalog
            return old
        examples = [*surface.lookup.examples(), *self._examples]
        full = self._make_after(old.full if old else None, surface.searchable, examples)
        self._build = _Build(surface.catalog, time.monotonic(), asyncio.create_task(full))
        return self._build

    async def _make_after(
        self, earlier: "asyncio.Task[Index] | None", tools: Catalog, examples: list[tuple[str, str]]
    ) -> "Index":
        """Build after the earlier build, which leaves its vectors in the cache for this one."""
        if earlier:
            await asyncio.wait([earlier])
            del earlier  # Or two encoders would be held in memory.
        return await asyncio.to_thread(self._make, tools, examples, semantic=True)

    def _make(self, tools: Catalog, examples: list[tuple[str, str]], *, semantic: bool) -> "Index":
        from tooltax.search import Index

        index = Index(tools, semantic=semantic)
        index.learn(examples)
        index.warm()
        _give_memory_back()
        if index.notice and index.notice != self._notice:
            self._notice = index.notice
            _logger.warning("%s", index.notice)
        return index


def _give_memory_back() -> None:
    """Have glibc release the tens of megabytes that the encoding threads have freed."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # Other C libraries have no such function.
            ctypes.CDLL(None).malloc_trim(0)


def _teach(built: "asyncio.Task[Index]", pairs: list[tuple[str, str]]) -> None:
    if not built.cancelled():
        built.get_loop().run_in_executor(None, built.result().learn, pairs)


def _same_tools(old: Catalog, new: Catalog) -> bool:
    """Compare by identity: a server that only goes down or comes up keeps its tuple of tools."""
    return all(a.tools is b.tools for a, b in zip(old.servers, new.servers, strict=True))
