"""Counting each distinct piece of a text once.

Claude's tokenizer, as ctok reconstructs it, marks both ends of a word, and no token spans such a
mark. A text therefore costs what its words cost plus what the gaps between them cost, exactly.
Tool definitions repeat a few thousand words and gaps, so this is several times as fast.
"""

import re
from collections.abc import Callable

# A word is cut out only between plain ASCII neighbours. Any other character may join it, combine
# with it or vanish, and an apostrophe before it may make it the tail of a contraction.
_WORD = re.compile(r"(?<![^\t\n -&(-@\[-`{-~])([A-Za-z]++)(?![^\t\n -~])")
_STAND_IN = "a"
_LONGEST_PIECE = 20_000
_REMEMBERED = 200_000


class Memo(dict[str, float]):
    """Remembers a function of short texts, to look it up at the speed of a dict."""

    def __init__(self, compute: Callable[[str], float]) -> None:
        self._compute = compute

    def __missing__(self, piece: str) -> float:
        if len(piece) > _LONGEST_PIECE:
            # Normalising Unicode can take quadratic time. Each cut may add a token or two.
            starts = range(0, len(piece), _LONGEST_PIECE)
            return sum(self[piece[start : start + _LONGEST_PIECE]] for start in starts)
        if len(self) >= _REMEMBERED:
            self.clear()
        value = self[piece] = self._compute(piece)
        return value


def by_pieces(count: Callable[[str], float]) -> Callable[[str], int]:
    """Return a faster `count`, given that it is additive at the ends of words."""
    whole = Memo(count)
    stand_in = count(_STAND_IN)
    gaps = Memo(lambda gap: count(_STAND_IN + gap + _STAND_IN) - 2 * stand_in)

    def counted(text: str) -> int:
        parts = _WORD.split(text)
        if len(parts) == 1:
            return round(whole[text])
        ends = whole[parts[0] + _STAND_IN] + whole[_STAND_IN + parts[-1]] - 2 * stand_in
        words = sum(map(whole.__getitem__, parts[1::2]))
        return round(ends + words + sum(map(gaps.__getitem__, parts[2:-1:2])))

    return counted
