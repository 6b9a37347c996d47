"""Claude's token count where ctok cannot be installed: a linear model of each run of characters.

`python -m benchmarks.calibrate` fits the weights to ctok's counts.
"""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from tooltax.cost.word_cache import Memo

WEIGHTS = Path(__file__).with_name("estimate.json")

_LATIN = r"A-Za-z\u00c0-\u024f\u1e00-\u1eff"
RUNS = re.compile(
    rf"[{_LATIN}]+| ?[0-9]+|[^\x00-\x7f{_LATIN}]+| ?[!-/:-@\[-`{{-~]+|[\x00-\x20\x7f]+"
)
_SCRIPTS = frozenset(
    {
        *("LATIN", "CYRILLIC", "GREEK", "ARABIC", "HEBREW", "DEVANAGARI", "BENGALI", "TAMIL"),
        *("THAI", "GEORGIAN", "ARMENIAN", "CJK", "HIRAGANA", "KATAKANA", "HANGUL"),
        *("KHMER", "MYANMAR", "TELUGU", "KANNADA", "MALAYALAM", "FULLWIDTH", "IDEOGRAPHIC"),
    }
)


def estimator(family: str, o200k: Callable[[str], int]) -> Callable[[str], int]:
    # Family 4.8 has the vocabulary of 4.7.
    weights = json.loads(WEIGHTS.read_bytes())["3.0" if family == "3.0" else "4.7"]

    def cost(run: str) -> float:
        return sum(weights.get(name, 0.0) * amount for name, amount in features(run, o200k).items())

    costs = Memo(cost)
    return lambda text: round(sum(map(costs.__getitem__, RUNS.findall(text))))


def features(run: str, o200k: Callable[[str], int]) -> dict[str, int]:
    """Describe a run of characters. The way that o200k splits it says how rare it is."""
    if not run.isascii():
        scripts = Counter(_script(character) for character in run if not character.isascii())
        main = scripts.most_common(1)[0][0]
        found = {f"{script} characters": amount for script, amount in scripts.items()}
        runs = {f"{main} runs": 1} if main in _SCRIPTS else {}
        return found | runs | {f"{main} o200k": o200k(f" {run}")}
    if run.isalpha():
        case = "lower" if run.islower() else "upper" if run.isupper() else "title"
        case = "mixed" if case == "title" and not run.istitle() else case
        return {
            f"{case} words": 1,
            f"{case} letters": len(run),
            f"{case} letters past 6": max(len(run) - 6, 0),
            f"{case} further o200k": o200k(f" {run}") - 1,
            f"{case} further o200k, unspaced": o200k(run) - 1,
        }
    if run[-1].isdigit():
        return {"digit groups": o200k(run.lstrip()), "spaced numbers": run.startswith(" ")}
    if run[-1] > " ":
        return {"marks": len(run.lstrip()), "mark runs": 1, "marks o200k": o200k(run)}
    return {"spaces": 1} if run == " " else {"white space o200k": o200k(run)}


def _script(character: str) -> str:
    script = unicodedata.name(character, "").partition(" ")[0]
    return script if script in _SCRIPTS else f"other {len(character.encode(errors='replace'))}-byte"
