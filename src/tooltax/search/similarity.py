"""Finds the tools that are like each other."""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tooltax.catalog import Catalog, Tool
from tooltax.search.documents import ToolDocument, searchable
from tooltax.search.encoder import Floats, unit
from tooltax.search.encoder_files import EncoderUnavailable
from tooltax.search.semantic import Semantic, keyword_notice, open_encoder
from tooltax.search.words import terms

PAIRING_WINDOW = 10_000

_INDISTINCT = 0.95
_PAIRS_PER_TOOL = 10
_BLOCK_CELLS = 2**21
_HASH_BITS = 512


class SimilarPair(NamedTuple):
    first: Tool
    second: Tool
    similarity: float


class ToolSpace:
    """The tools as the index sees them. With cached vectors, no model is loaded.

    `semantic`, `.semantic` and `.notice` are those of `Index`. Without an encoder the vectors
    are made of keywords. `.vectors` has one unit row for each of `.tools`, which is sorted by key.
    """

    def __init__(self, catalog: Catalog, *, semantic: Semantic = True) -> None:
        self.tools = searchable(catalog)
        self._rows = {tool.key: row for row, tool in enumerate(self.tools)}
        # No view names the server: the same tool on two servers is the same.
        documents = [ToolDocument.of(tool) for tool in self.tools]
        self.notice: str | None = None
        try:
            encoder = open_encoder(bool(documents) and semantic, encoder=None, download=True)
            texts = [
                text for document in documents for text in (document.headline, *document.details())
            ]
            vectors = encoder.encode_cached(texts)
            vectors = vectors.reshape(len(documents), -1, vectors.shape[1])
            self.vectors, self.semantic = unit(vectors.mean(axis=1)), True
        except EncoderUnavailable as error:
            self.vectors, self.semantic = _keyword_vectors(documents), False
            self.notice = keyword_notice(error)

    def neighbours(self, tool: Tool, limit: int = 5) -> list[Tool]:
        """Return the other tools most like this one, nearest first."""
        own = self._rows[tool.key]
        order = np.argsort(-(self.vectors @ self.vectors[own]), kind="stable")[: limit + 1]
        return [self.tools[row] for row in order if row != own][:limit]

    def similar_pairs(self, threshold: float = _INDISTINCT) -> list[SimilarPair]:
        """Return the pairs with at least this cosine, closest first.

        By default, these are the pairs that are hard to tell apart.

        A tool is paired with at most ten later ones, so a thousand copies stay a short list. Only
        the next `PAIRING_WINDOW` tools are looked at, so that time grows linearly.
        """
        pairs: list[SimilarPair] = []
        step = max(_BLOCK_CELLS // max(min(len(self.tools), PAIRING_WINDOW), 1), 1)
        for start in range(0, len(self.tools), step):
            window = self.vectors[start : start + step + PAIRING_WINDOW]
            block = window[:step] @ window.T
            for offset, cosines in enumerate(block):
                after = offset + 1
                later = np.flatnonzero(cosines[after:][:PAIRING_WINDOW] >= threshold) + after
                closest = later[np.argsort(-cosines[later], kind="stable")[:_PAIRS_PER_TOOL]]
                pairs += (
                    SimilarPair(
                        self.tools[start + offset],
                        self.tools[start + other],
                        min(float(cosines[other]), 1.0),
                    )
                    for other in closest
                )
        return sorted(pairs, key=lambda pair: -pair.similarity)


def _keyword_vectors(documents: Sequence[ToolDocument]) -> Floats:
    """Make TF-IDF vectors of a fixed width, with each term as its hash's bits."""
    # The parameters that `create_label` and `update_label` share would drown their verbs.
    bags = [Counter(terms(f"{document.headline} {document.summary}")) for document in documents]
    holders = Counter(term for bag in bags for term in bag)
    vectors = np.zeros((len(bags), _HASH_BITS), np.float32)
    for vector, bag in zip(vectors, bags, strict=True):
        weights = [
            times**0.5 * (1 + math.log(len(bags) / holders[term])) for term, times in bag.items()
        ]
        hashes = b"".join(hashlib.blake2b(term.encode()).digest() for term in bag)
        bits = np.unpackbits(np.frombuffer(hashes, np.uint8)).reshape(len(bag), _HASH_BITS)
        vector += np.array(weights) @ (bits - 0.5)
    return unit(vectors)
