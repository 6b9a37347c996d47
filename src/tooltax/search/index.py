"""The index: names first, then keywords and meaning together."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, zip_longest
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from tooltax.catalog import Catalog
from tooltax.search.documents import Document, searchable
from tooltax.search.encoder import Floats
from tooltax.search.hit import CONFIDENT, Hit, confidence_of
from tooltax.search.keywords import Keywords
from tooltax.search.meaning import Meaning, Semantic, keyword_notice, open_encoder
from tooltax.search.model import EncoderUnavailable
from tooltax.search.names import Names
from tooltax.search.query import in_plain_words
from tooltax.search.steps import steps_of

Mask = NDArray[np.bool_]

_QUERY_CHARACTERS = 4_000
# Keywords alone must reach the scores that they reach together with meaning.
_KEYWORDS_ALONE = 2.5
# A request of several steps has several chances to match a tool by accident.
_STEP_DISCOUNT = 0.15
_UNLEARNT_PLACE = 3
# With 32, tools whose first sentences say nothing were missed more often.
_READ_IN_FULL = 64


class Index:
    """Finds the tools of a catalog that fit a request. Safe to share between threads.

    `semantic=False` ranks by names and keywords alone: it builds at once and loads no model.
    `semantic="cached"` is as quick, and uses meaning if the model and every vector are on disk;
    if `.semantic` then is false, build the full index in the background and swap it in.
    `semantic="lazy"` suits a few searches: it ranks as the default does, but encodes only a line
    of each tool at first, and the rest of a tool when a query comes near it.
    `encoder` is a Hugging Face name, a folder or "none" (default: `TOOLTAX_ENCODER`, else
    MiniLM). Where it cannot be had, the index ranks by keywords and `.notice` says why.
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
        documents = [Document.of(tool, with_server=several) for tool in self._tools]
        self._keywords = Keywords(documents)
        self._names = Names(self._tools, self._keywords.knows)
        self._learning = Lock()
        self._meaning: Meaning | None = None
        with self._or_keywords():
            loaded = open_encoder(bool(documents) and semantic, encoder, download)
            self._meaning = Meaning(loaded, documents)
        if semantic != "lazy":
            self._read_all()

    @property
    def semantic(self) -> bool:
        """Whether hits are ranked by meaning too, and not by keywords alone."""
        return self._meaning is not None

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
        """The best tools first, only of `server` and among `keys` where given.

        A blank query has no hits, and of a long one the two ends are read. An unknown server
        raises `TooltaxError`.
        """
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
        with self._learning, self._or_keywords():
            self._keywords.learn(examples)
            if meaning := self._meaning:
                meaning.learn(examples)
        return unknown

    def _read_all(self) -> None:
        with self._or_keywords():
            if meaning := self._meaning:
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
        """Whether each named tool is named exactly. Each name gets a tool before any gets two."""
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
        """Every tool's score, and the rows in order: the best, each step's best, the rest."""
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
        """The tool of each step that has a confident one, the surest first."""
        leaders = []
        for step in steps_of(query):
            _, scores = self._scores(step, allowed)
            row = int(np.argmax(scores))
            if confidence_of(scores[row]) >= CONFIDENT:
                leaders.append((row, float(scores[row])))
        return dict(sorted(leaders, key=lambda leader: -leader[1]))

    def _scores(self, query: str, allowed: Mask) -> tuple[Floats, Floats]:
        """Without and with what was learnt. A tool that is no candidate scores minus infinity."""
        scores, learnt = self._keywords.scores(query), self._keywords.learnt_scores(query)
        meaning = self._meaning
        trust = meaning.trust(query) if meaning else 0
        boost = _KEYWORDS_ALONE - (_KEYWORDS_ALONE - 1) * trust
        scores, learnt = scores * boost, learnt * boost
        if not (meaning and trust):
            scores = np.where(allowed & (scores + learnt > 0), scores, -np.inf)
            return scores, scores + learnt
        by_words = np.where(allowed, scores, -np.inf)
        with self._or_keywords():
            likeness, shift = meaning.scores(
                query, lambda headlines: _best(by_words + trust * headlines, _READ_IN_FULL)
            )
            scores = by_words + trust * likeness
            return scores, scores + learnt + trust * shift
        return self._scores(query, allowed)

    @contextmanager
    def _or_keywords(self) -> Iterator[None]:
        """If the encoder fails within, the index goes on without it."""
        try:
            yield
        except EncoderUnavailable as error:
            self._meaning, self.notice = None, keyword_notice(error)


def _best(scores: Floats, limit: int) -> list[int]:
    """Equal scores keep the order of the keys."""
    floor = np.partition(scores, -min(limit, len(scores)))[-min(limit, len(scores))]
    rows = np.flatnonzero((scores >= floor) & (scores > -np.inf))
    return list(map(int, rows[np.argsort(-scores[rows], kind="stable")[:limit]]))


def _shortened(query: str) -> str:
    """A request stands before or after the text that was pasted with it."""
    half = _QUERY_CHARACTERS // 2
    return query if len(query) <= _QUERY_CHARACTERS else f"{query[:half]}\n{query[-half:]}"
