"""Ranks a catalog's tools for a query: named ones first, then by keywords and meaning together."""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate, zip_longest
from pathlib import Path
from threading import Lock, Thread

import numpy as np
from numpy.typing import NDArray

from tooltax.catalog import Catalog
from tooltax.search.documents import ToolDocument, searchable
from tooltax.search.encoder import Floats
from tooltax.search.encoder_files import DownloadFailed, EncoderUnavailable
from tooltax.search.hit import CONFIDENT, Hit, confidence_of
from tooltax.search.keywords import KeywordScorer
from tooltax.search.names import NameMatcher
from tooltax.search.query import in_plain_words, steps_of
from tooltax.search.semantic import Semantic, SemanticScorer, keyword_notice, open_encoder

Mask = NDArray[np.bool_]

_QUERY_CHARACTERS = 4_000
# Keywords alone must reach the scores that they reach together with meaning.
_KEYWORDS_ALONE = 2.5
# A request of several steps has several chances to match a tool by accident.
_STEP_DISCOUNT = 0.15
_UNLEARNT_PLACE = 3
# With 32, tools whose first sentences say nothing were missed more often.
_READ_IN_FULL = 64
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 2.0, 600.0


class _Retry:
    """Holds what an index needs to add meaning later, once a failed download works."""

    def __init__(self, encoder: str | Path | None, documents: list[ToolDocument]) -> None:
        self.encoder = encoder
        self.documents = documents
        self.examples: list[tuple[str, int]] = []
        self._running = Lock()
        self._running.acquire()
        self._pause = _FIRST_RETRY_SECONDS
        self.postpone()

    def claim(self) -> bool:
        """Say whether an attempt is due. Only one caller is told so, until `postpone`."""
        return time.monotonic() >= self._due and self._running.acquire(blocking=False)

    def postpone(self) -> None:
        self._due = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, _LONGEST_RETRY_SECONDS)
        self._running.release()


class Index:
    """Finds the tools of a catalog that fit a request. Safe to share between threads.

    `semantic=False` ranks by names and keywords alone: it builds at once and loads no model.
    `semantic="cached"` is as quick, and uses meaning if the model and every vector are on disk;
    if `.semantic` then is false, build the full index in the background and swap it in.
    `semantic="lazy"` suits a few searches: it ranks as the default does, but encodes only a line
    of each tool at first, and the rest of a tool when a query comes near it.
    `encoder` is a Hugging Face name, a folder or "none" (default: `TOOLTAX_ENCODER`, else
    MiniLM). Where it cannot be had, the index ranks by keywords and `.notice` says why. With
    `semantic=True`, later searches retry a failed download in the background.
    """

    def __init__(
        self,
        catalog: Catalog,
        *,
        semantic: Semantic = True,
        encoder: str | Path | None = None,
        download: bool = True,
    ) -> None:
        self.catalog = catalog
        self.notice: str | None = None
        """Why meaning was wanted and is not used, as a sentence for the user."""
        self._tools = searchable(catalog)
        self._rows = {tool.key: row for row, tool in enumerate(self._tools)}
        several = len({tool.server for tool in self._tools}) > 1
        documents = [ToolDocument.of(tool, with_server=several) for tool in self._tools]
        self._keywords = KeywordScorer(documents)
        self._names = NameMatcher(self._tools, self._keywords.knows)
        self._learning = Lock()
        self._semantic: SemanticScorer | None = None
        self._retry: _Retry | None = None
        try:
            loaded = open_encoder(bool(documents) and semantic, encoder, download)
            self._semantic = SemanticScorer(loaded, documents)
        except EncoderUnavailable as error:
            self.notice = keyword_notice(error)
            if isinstance(error, DownloadFailed) and semantic is True:
                self._retry = _Retry(encoder, documents)
        if semantic != "lazy":
            self._read_all()

    @property
    def semantic(self) -> bool:
        """Say whether hits are ranked by meaning too, and not by keywords alone."""
        return self._semantic is not None

    def warm(self) -> None:
        """Do now what searches would otherwise do: load the model, and encode what is left."""
        self._read_all()
        self.search("warm up")

    def search(
        self,
        query: str,
        limit: int = 5,
        *,
        server: str | None = None,
        keys: Collection[str] | None = None,
    ) -> list[Hit]:
        """Return the best tools first, only of `server` and among `keys` where given.

        A blank query has no hits, and of a long one the two ends are read. An unknown server raises
        `TooltaxError`.
        """
        if (retry := self._retry) and retry.claim():
            Thread(target=self._download_again, args=[retry], daemon=True).start()
        allowed = self._allowed(server, keys)
        query = _shortened(query)
        if not query.strip() or limit < 1 or not allowed.any():
            return []
        scores, order = self._ranked(in_plain_words(query), allowed, limit)
        named = self._named(query, allowed, scores)
        rows = list(dict.fromkeys([*named, *order]))[:limit]
        # A hit that was moved up takes the score of the best one that it passed.
        falling = list(accumulate((float(scores[row]) for row in reversed(rows)), max))[::-1]
        hits = []
        for row, score in zip(rows, falling, strict=True):
            if row in named:
                confidence = 1.0 if named[row] else max(confidence_of(score), CONFIDENT)
            else:
                confidence = confidence_of(float(scores[row]))
            hits.append(Hit(self._tools[row], score, confidence, named.get(row, False)))
        return hits

    def learn(self, pairs: Iterable[tuple[str, str]]) -> list[str]:
        """Draw tools toward the queries that led to them: (query, key or unique bare name).

        Past use outlives tools, so a name that means no one tool is passed over, and returned.
        One pair costs about as much as one search. Nothing is written to disk.
        """
        examples, unknown = [], []
        for query, name in pairs:
            if len(matches := self.catalog.matching(name)) != 1:
                unknown.append(name)
            elif query.strip():
                examples.append((in_plain_words(_shortened(query)), self._rows[matches[0].key]))
        with self._learning, self._falling_back():
            self._keywords.learn(examples)
            if retry := self._retry:
                retry.examples += examples
            if meaning := self._semantic:
                meaning.learn(examples)
        return unknown

    def _download_again(self, retry: _Retry) -> None:
        # A process that is exiting refuses to start the encoder's threads.
        with suppress(RuntimeError):
            try:
                scorer = SemanticScorer(open_encoder(True, retry.encoder, True), retry.documents)
                scorer.read(self._rows.values())
                with self._learning:
                    scorer.learn(retry.examples)
                    self._semantic, self.notice, self._retry = scorer, None, None
            except DownloadFailed:
                retry.postpone()
            except EncoderUnavailable as error:
                self.notice, self._retry = keyword_notice(error), None

    def _read_all(self) -> None:
        with self._falling_back():
            if meaning := self._semantic:
                meaning.read(self._rows.values())

    def _allowed(self, server: str | None, keys: Collection[str] | None) -> Mask:
        allowed = np.ones(len(self._tools), bool)
        if server is not None:
            name = self.catalog.server(server).name
            allowed &= np.array([tool.server == name for tool in self._tools], bool)
        if keys is not None:
            wanted = set(keys)
            allowed &= np.array([key in wanted for key in self._rows], bool)
        return allowed

    def _named(self, query: str, allowed: Mask, scores: Floats) -> dict[int, bool]:
        """Map the named tools to whether they are named exactly. The names take turns."""
        mentions = [
            sorted(
                (match for match in mention if allowed[match.row]),
                key=lambda match: (match.distance, -scores[match.row]),
            )
            for mention in self._names.mentions(query)
        ]
        turns = [match for turn in zip_longest(*mentions) for match in turn if match]
        named: dict[int, bool] = {}
        for match in sorted(turns, key=lambda match: not match.exact):
            named.setdefault(match.row, match.exact)
        return named

    def _ranked(self, query: str, allowed: Mask, limit: int) -> tuple[Floats, list[int]]:
        """Score every tool, and order them: the best, each step's best, and then the rest."""
        unlearnt, scores = self._scores(query, allowed)
        best = _best(scores, limit)
        leaders = self._step_leaders(query, allowed)
        for row, score in leaders.items():
            scores[row] = max(scores[row], score - _STEP_DISCOUNT)
        order = list(dict.fromkeys([*best[:1], *leaders, *best]))
        # However much others are used, the tool that fits best as written stays in sight.
        ahead = order[: _UNLEARNT_PLACE - 1]
        return scores, list(dict.fromkeys([*ahead, *_best(unlearnt, 1), *order]))

    def _step_leaders(self, query: str, allowed: Mask) -> dict[int, float]:
        """Return the best tool of each step that has a confident one, the surest first."""
        leaders = []
        for step in steps_of(query):
            _, scores = self._scores(step, allowed)
            row = int(np.argmax(scores))
            if confidence_of(scores[row]) >= CONFIDENT:
                leaders.append((row, float(scores[row])))
        return dict(sorted(leaders, key=lambda leader: -leader[1]))

    def _scores(self, query: str, allowed: Mask) -> tuple[Floats, Floats]:
        """Score without and with learning. A tool that is no candidate gets minus infinity."""
        scores, learnt = self._keywords.scores(query), self._keywords.learnt_scores(query)
        meaning = self._semantic
        trust = meaning.trust(query) if meaning else 0
        boost = _KEYWORDS_ALONE - (_KEYWORDS_ALONE - 1) * trust
        scores, learnt = scores * boost, learnt * boost
        if not (meaning and trust):
            scores = np.where(allowed & (scores + learnt > 0), scores, -np.inf)
            return scores, scores + learnt
        by_words = np.where(allowed, scores, -np.inf)
        with self._falling_back():
            likeness, shift = meaning.scores(
                query, lambda headlines: _best(by_words + trust * headlines, _READ_IN_FULL)
            )
            scores = by_words + trust * likeness
            return scores, scores + learnt + trust * shift
        return self._scores(query, allowed)

    @contextmanager
    def _falling_back(self) -> Iterator[None]:
        """Go on by keywords alone if the encoder fails within this block."""
        try:
            yield
        except EncoderUnavailable as error:
            self._semantic, self.notice = None, keyword_notice(error)


def _best(scores: Floats, limit: int) -> list[int]:
    """Return the rows with the highest scores. Equal scores keep the order of the keys."""
    floor = np.partition(scores, -min(limit, len(scores)))[-min(limit, len(scores))]
    rows = np.flatnonzero((scores >= floor) & (scores > -np.inf))
    return list(map(int, rows[np.argsort(-scores[rows], kind="stable")[:limit]]))


def _shortened(query: str) -> str:
    """Keep the ends of a long query, where a request stands beside pasted text."""
    half = _QUERY_CHARACTERS // 2
    return query if len(query) <= _QUERY_CHARACTERS else f"{query[:half]}\n{query[-half:]}"
