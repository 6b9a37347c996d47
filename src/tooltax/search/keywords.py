"""Scores tools by the words that they share with a query."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tooltax.catalog import Catalog
from tooltax.search.documents import ToolDocument, searchable
from tooltax.search.encoder import Floats
from tooltax.search.lexicon import SYNONYMS
from tooltax.search.words import terms

_SATURATION = 1.0
_LENGTH_PENALTY = 0.75
_FULL_SIZE = 200

_FIELDS = {
    "server": 2,
    "name": 3,
    "description": 1,
    "parameter_names": 0.7,
    "parameter_descriptions": 0.3,
    "choices": 1,
}
# These bring keyword scores to the scale of a cosine.
_BM25_WEIGHT = 0.057
_NAME_FIT_WEIGHT = 0.2
_LEARNT_WEIGHT = 0.3
_SYNONYM_SHARE = 0.6
_NONE = np.array([], np.intp)

_WORD = re.compile(r"\w+")


class Bm25:
    """BM25F: BM25 over several fields, each with its own weight and typical length."""

    def __init__(self, documents: Sequence[Sequence[list[str]]], weights: Sequence[float]) -> None:
        """Index documents that each have a list of terms for each weight."""
        self._size = len(documents)
        self._ids: dict[str, int] = {}
        cells, amounts = [], []
        for field, weight in enumerate(weights):
            texts = [document[field] for document in documents]
            lengths = np.array([len(text) for text in texts], np.int64)
            ids = [self._ids.setdefault(term, len(self._ids)) for text in texts for term in text]
            rows = np.repeat(np.arange(self._size), lengths)
            cells.append(np.array(ids, np.int64) * self._size + rows)
            typical = len(ids) / np.count_nonzero(lengths) if ids else 1
            amounts.append(weight / (1 + _LENGTH_PENALTY * (lengths[rows] / typical - 1)))
        # One posting for each term and document, sorted by term.
        postings, places = np.unique(np.concatenate(cells), return_inverse=True)
        frequency = np.bincount(places, np.concatenate(amounts))
        term_of, self._rows = np.divmod(postings, max(self._size, 1))
        holders = np.bincount(term_of)
        self._starts = np.concatenate([[0], np.cumsum(holders)])
        rarity = _rarity(holders, self._size)
        # No word is rare among five tools. Scaled up, a score means the same in any catalog.
        rarity *= max(_rarity(1, _FULL_SIZE) / _rarity(1, max(self._size, 1)), 1)
        self._gains = (rarity[term_of] * frequency / (frequency + _SATURATION)).astype(np.float32)

    def __contains__(self, term: str) -> bool:
        return term in self._ids

    def scores(self, term: str) -> Floats:
        """Return what one term of a query adds to each document."""
        scores = np.zeros(self._size, np.float32)
        if (index := self._ids.get(term)) is not None:
            span = slice(self._starts[index], self._starts[index + 1])
            scores[self._rows[span]] = self._gains[span]
        return scores


def _rarity(holders: Any, size: int) -> Any:
    return np.log1p((size - holders + 0.5) / (holders + 0.5))


class KeywordScorer:
    def __init__(self, documents: Sequence[ToolDocument]) -> None:
        self._size = len(documents)
        fields = [[terms(getattr(doc, field)) for field in _FIELDS] for doc in documents]
        self._bm25 = Bm25(fields, list(_FIELDS.values()))
        names = [set(terms(doc.name)) for doc in documents]
        self._name_lengths = np.array([max(len(name), 1) for name in names], np.float32)
        self._named = _holders(names)
        self._served = _holders(terms(doc.server) for doc in documents)
        self._synonyms: dict[str, set[str]] = defaultdict(set)
        for group in map(terms, SYNONYMS):
            for term in group:
                self._synonyms[term].update(set(group) - {term})
        self._learnt: dict[str, tuple[int, ...]] = {}

    def knows(self, text: str) -> bool:
        return all(term in self._bm25 for term in terms(text))

    def scores(self, query: str) -> Floats:
        wanted = _distinct_terms(query)
        bm25, in_name, in_key = np.zeros((3, self._size), np.float32)
        for term in wanted:
            gain, named = np.zeros((2, self._size), np.float32)
            # A word counts once, by its best match.
            matches = [(other, _SYNONYM_SHARE) for other in self._synonyms.get(term, ())]
            for match, share in [*matches, (term, 1)]:
                np.maximum(gain, share * self._bm25.scores(match), out=gain)
                named[self._named.get(match, _NONE)] = share
            bm25 += gain
            in_name += named
            named[self._served.get(term, _NONE)] = 1
            in_key += named
        # High when a short query and a name say the same and no more, which sets `create_issue`
        # apart from `create_issue_link`.
        fit = np.minimum(in_name / self._name_lengths, 1) * in_key / max(len(wanted), 1)
        # A long query shares words with every tool by chance.
        damping = (len(wanted) + 1) ** 0.25
        return np.asarray(_BM25_WEIGHT / damping * bm25 + _NAME_FIT_WEIGHT * fit**2, np.float32)

    def learnt_scores(self, query: str) -> Floats:
        """Score highly a tool whose past queries hold this one's words, rare ones most."""
        shared, total = np.zeros(self._size, np.float32), 1e-9
        for term in _distinct_terms(query):
            rows = self._learnt.get(term, ())
            rarity = max(len(rows), 1) ** -0.5
            shared[list(rows)] += rarity
            total += rarity
        return _LEARNT_WEIGHT * (shared / total) ** 2

    def learn(self, examples: Iterable[tuple[str, int]]) -> None:
        """Learn from one thread at a time. Readers need no lock: nothing changes in place."""
        for query, row in examples:
            for term in _distinct_terms(query):
                if row not in (rows := self._learnt.get(term, ())):
                    self._learnt[term] = (*rows, row)


def _distinct_terms(query: str) -> list[str]:
    return list(dict.fromkeys(terms(query)))


def _holders(texts: Iterable[Iterable[str]]) -> dict[str, NDArray[np.intp]]:
    rows: dict[str, list[int]] = defaultdict(list)
    for row, text in enumerate(texts):
        for term in text:
            rows[term].append(row)
    return {term: np.array(own, np.intp) for term, own in rows.items()}


class PlainBm25:
    """The yardstick, much like clients' own search: BM25 with no stems, weights or synonyms."""

    def __init__(self, catalog: Catalog) -> None:
        self._tools = searchable(catalog)
        texts = [
            f"{doc.name} {doc.description} {doc.parameter_names} {doc.parameter_descriptions}"
            for doc in map(ToolDocument.of, self._tools)
        ]
        self._bm25 = Bm25([[_words(text)] for text in texts], [1])

    def rank(self, query: str, limit: int) -> list[str]:
        """Return the keys of the tools that share a word with the query, best first."""
        scores = sum(map(self._bm25.scores, _words(query)), np.zeros(len(self._tools)))
        best = np.argsort(-scores, kind="stable")[:limit]
        return [self._tools[row].key for row in best if scores[row] > 0]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold().replace("_", " "))
