"""Turns text into the terms that keyword search matches."""

import re
import unicodedata
from functools import lru_cache

import snowballstemmer

from tooltax._util.text import name_words
from tooltax.search.lexicon import ABBREVIATIONS, STOP_WORDS

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: scripts whose words no space sets apart.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Indic vowel signs are not word characters to `re`.
_RUN = re.compile(rf"[{_UNSPACED}]+|[\u0900-\u0963\u0966-\u0dff]+|[^\W_{_UNSPACED}]+")
_STEMMERS = {"ARABIC": "arabic", "CYRILLIC": "russian", "DEVANAGARI": "hindi", "GREEK": "greek"}
_LONGEST_CACHED = 40
_STOP_WORDS = frozenset(STOP_WORDS.split())


def terms(text: str) -> list[str]:
    found: list[str] = []
    for piece in unicodedata.normalize("NFKC", text).split():
        # A URL or a Chinese sentence will not recur, and would swell the cache.
        recurs = len(piece) <= _LONGEST_CACHED and piece.isascii()
        found += _cached_terms_of(piece) if recurs else _terms_of(piece)
    return found


def latin_share(text: str) -> float:
    """Return the share of the words that are in the Latin script."""
    scripts = [_script(run) for run in _RUN.findall(text) if run[0].isalpha()]
    return scripts.count("LATIN") / len(scripts) if scripts else 1.0


def _terms_of(piece: str) -> tuple[str, ...]:
    return tuple(term for run in _RUN.findall(piece) for term in _terms_of_run(run))


_cached_terms_of = lru_cache(maxsize=2**14)(_terms_of)


def _terms_of_run(run: str) -> list[str]:
    if re.match(f"[{_UNSPACED}]", run):
        pairs = [run[start : start + 2] for start in range(len(run) - 1)]
        # A Han character is often a word by itself.
        return [*pairs, *(sign for sign in run if not pairs or _script(sign) == "CJK")]
    words = name_words(run) if run.isascii() else [run.casefold()]
    if len(words) > 1:
        words.append(run.lower())  # "GitHub" is also "github".
    full = " ".join(ABBREVIATIONS.get(word.removesuffix("s"), word) for word in words).split()
    # A stemmer holds state, so threads cannot share one.
    stemmer = snowballstemmer.stemmer(_STEMMERS.get(_script(run), "english"))
    return list(stemmer.stemWords([word for word in full if word not in _STOP_WORDS]))


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]
