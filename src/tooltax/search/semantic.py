"""Scores tools by what a query means."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from tooltax.search.documents import ToolDocument
from tooltax.search.encoder import Encoder, Floats, unit
from tooltax.search.encoder_files import EncoderUnavailable, locate
from tooltax.search.words import latin_share

Semantic = bool | Literal["cached", "lazy"]

_PULL = 0.6


class SemanticScorer:
    """Scores every tool by its headline, and the likeliest by their details too.

    The details hold most of the tokens, so they are encoded when first needed.
    """

    def __init__(self, encoder: Encoder, documents: Sequence[ToolDocument]) -> None:
        self._encoder = encoder
        self._headlines = encoder.encode_cached([document.headline for document in documents])
        tools, width = self._headlines.shape
        self._details = np.zeros((tools, 2, width), np.float32)
        self._unread = dict(enumerate(documents))
        self._pulled: dict[int, Floats] = {}
        self._shifts: tuple[list[int], Floats] = [], self._headlines[:0]

    def trust(self, query: str) -> float:
        """Weigh meaning for a query. To the default encoder, all non-Latin text is alike."""
        return min(2 * latin_share(query), 1) if self._encoder.latin_only else 1

    def scores(self, query: str, likeliest: Callable[[Floats], list[int]]) -> tuple[Floats, Floats]:
        """Return each tool's likeness to the query, and what learning adds to it.

        `likeliest` picks rows, given the likeness of the headlines.
        """
        vector = self._encoder.encode(query)
        # Not `@`: BLAS would wake its threads, which then spin, for a product this small.
        likeness = np.einsum("td,d->t", self._headlines, vector)
        rows = likeliest(likeness)
        views = self._views_of(rows)
        whole = np.einsum("td,d->t", unit(views.sum(axis=1)), vector)
        likeness[rows] = (whole + np.einsum("tvd,d->tv", views, vector).max(axis=1)) / 2
        rows, shifts = self._shifts
        learnt = np.zeros_like(likeness)
        learnt[rows] = np.einsum("td,d->t", shifts, vector)
        return likeness, learnt

    def learn(self, examples: Sequence[tuple[str, int]]) -> None:
        """Learn from one thread at a time. Readers need no lock: shifts are replaced whole."""
        rows = list(dict.fromkeys([*self._pulled, *(row for _, row in examples)]))
        wholes = unit(self._views_of(rows).sum(axis=1))
        self._pulled = dict(zip(rows, wholes, strict=True)) | self._pulled
        for query, row in examples:
            pull = _PULL * self.trust(query) * self._encoder.encode(query)
            self._pulled[row] = self._pulled[row] + pull
        if rows:
            self._shifts = rows, unit(np.array([self._pulled[row] for row in rows])) - wholes

    def read(self, rows: Iterable[int]) -> None:
        """Encode the details of these tools. No lock: two threads would write the same values."""
        if unread := {row: document for row in rows if (document := self._unread.get(row))}:
            texts = [text for document in unread.values() for text in document.details()]
            vectors = self._encoder.encode_cached(texts)
            self._details[list(unread)] = vectors.reshape(len(unread), 2, -1)
            for row in unread:
                self._unread.pop(row, None)

    def _views_of(self, rows: list[int]) -> Floats:
        self.read(rows)
        return np.concatenate([self._headlines[rows, None], self._details[rows]], axis=1)


def open_encoder(semantic: Semantic, encoder: str | Path | None, download: bool) -> Encoder:
    if not semantic:
        raise EncoderUnavailable
    computes = semantic != "cached"
    return Encoder(locate(encoder, download=download and computes), only_cached=not computes)


def keyword_notice(error: EncoderUnavailable) -> str | None:
    """Tell the user why meaning is not used. None if no encoder was wanted."""
    return f"Matching by keywords only: {error}." if error.args else None
