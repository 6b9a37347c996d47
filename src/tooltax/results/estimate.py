"""Estimating tokens without a tokenizer, from where one kind of character meets another."""

import math
import re
import string
from collections.abc import Callable

MAX_CHARACTERS_PER_TOKEN = 8


def _classes(members: dict[str, str], other: str) -> bytes:
    """Make a table for `bytes.translate`, in which every byte beyond ASCII stands for itself."""
    table = bytearray(other.encode() * 128 + bytes(range(128, 256)))
    for label, characters in members.items():
        for code in characters.encode():
            table[code] = ord(label)
    return bytes(table)


_KINDS = _classes(
    {
        "a": string.ascii_lowercase,
        "A": string.ascii_uppercase,
        "0": string.digits,
        " ": " ",
        "\n": "\n\r\t",
    },
    other=".",
)
_CONSONANTS = _classes({"c": "bcdfghjklmnpqrstvwxzBCDFGHJKLMNPQRSTVWXZ"}, other=".")

# Fitted to o200k by least squares, on real results and on random strings.
_KIND_TOKENS = {
    b".": 0.4,
    b"\n": 0.72,
    b" a": 1.02,
    b" A": 1.59,
    b".a": 0.72,
    b".A": 1.17,
    b"aA": 0.91,
    b"0a": 1.97,
    b"A0": 1.84,
    b".0": 1.45,
    b" 0": 1.99,
    b"\n0": 1.49,
    b"000": 0.97,
    b" .": 0.99,
    b"\na": 1.31,
    b"AAAA": 0.26,
    b"a" * 24: 6.0,
    b"........": 2.0,
}
# Runs of consonants tell hashes and base64 from words.
_CONSONANT_TOKENS = {b"ccc": 1.04, b"ccccc": 3.38}
# By the first byte of a character in UTF-8.
_SCRIPT_TOKENS = {
    bytes(range(0xC2, 0xCC)): 1.0,  # Accented Latin letters and signs.
    b"\xcc\xcd": 2.0,  # Combining marks.
    b"\xd0\xd1": 0.33,  # Cyrillic.
    b"\xce\xcf" + bytes(range(0xD2, 0xE1)): 0.45,  # Greek, Hebrew, Arabic, Indic scripts, Thai.
    b"\xe1\xe2\xee\xef": 1.4,  # Symbols and rare scripts.
    bytes(range(0xE3, 0xEE)): 0.85,  # Chinese, Japanese and Korean.
    bytes(range(0xF0, 0xF5)): 2.3,  # Emoji.
}
_IDEOGRAPHS = re.compile("[\\u3400-\\u9fff]+")
_RARE_IDEOGRAPH_TOKENS = 1.2
# Only these have tokens for long runs of themselves.
_REPEATS = re.compile(rb"([-\s=*#._/A-Za-z])\1\1\1\1\1\1\1++")
_REPEATS_PER_TOKEN = 12
_ASCII = bytes(range(128))
_SAMPLES, _SAMPLE_LENGTH = 256, 1024


def estimate_tokens(text: str) -> int:
    """Estimate the text's tokens in o200k. A long one is judged by evenly spread samples."""
    if len(text) > _SAMPLES * _SAMPLE_LENGTH:
        step = len(text) // _SAMPLES
        sample = "".join(text[n * step : n * step + _SAMPLE_LENGTH] for n in range(_SAMPLES))
        return estimate_tokens(sample) * len(text) // len(sample)
    encoded = text.encode(errors="replace")
    data = _REPEATS.sub(rb"\1\1", encoded)
    tokens = (len(encoded) - len(data)) / _REPEATS_PER_TOKEN
    kinds, consonants = data.translate(_KINDS), data.translate(_CONSONANTS)
    tokens += sum(kinds.count(run) * weight for run, weight in _KIND_TOKENS.items())
    tokens += sum(consonants.count(run) * weight for run, weight in _CONSONANT_TOKENS.items())
    if not text.isascii():
        rest = data.translate(None, _ASCII)
        for first_bytes, weight in _SCRIPT_TOKENS.items():
            tokens += (len(rest) - len(rest.translate(None, first_bytes))) * weight
        ideographs = "".join(_IDEOGRAPHS.findall(text))
        # GB 2312 holds the common ones, in two bytes each.
        common = len(ideographs.encode("gb2312", "ignore")) // 2
        tokens += (len(ideographs) - common) * _RARE_IDEOGRAPH_TOKENS
    return math.ceil(max(tokens, len(text) / MAX_CHARACTERS_PER_TOKEN))


def fitting_length(text: str, tokens: int, start: int = 0) -> int:
    """Find how many characters from `start` make about that many tokens, and no more."""
    window = text[start : start + tokens * MAX_CHARACTERS_PER_TOKEN]
    return largest(lambda length: estimate_tokens(window[:length]) <= tokens, 0, len(window))


def largest(fits: Callable[[int], bool], low: int, high: int) -> int:
    """Find, to within 3%, the largest number up to `high` that fits, given that `low` does.

    The search goes upwards, so that the work depends on the answer and not on `high`.
    """
    while low < high and fits(step := min(low * 4 + 4, high)):
        low = step
    high = min(low * 4 + 4, high)
    while high - low > 1 + low // 32:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return low
