"""Running a JMESPath expression on the data in a text, with numbers kept as they were written."""

import json
from itertools import count
from typing import Any

import jmespath

from tooltax._util.text import one_line
from tooltax.errors import TooltaxError
from tooltax.results.compaction import find_data
from tooltax.results.notation import write
from tooltax.results.parsing import Pairs, Value, as_one_value

_WORDS = {
    b"true": True,
    b"True": True,
    b"false": False,
    b"False": False,
    b"null": None,
    b"None": None,
}


def select(text: str, expression: str) -> tuple[str, str]:
    """Return what the expression selects as JSON, and a note if that needs one."""
    data = find_data(text)
    # Brackets in prose, such as a footnote's, are not what the caller means.
    longest = max((piece[-1].end - piece[0].start for piece in data), default=0)
    data = [piece for piece in data if piece[-1].end - piece[0].start >= min(longest, 8)]
    if not data:
        raise TooltaxError("This result holds no JSON to select from. Use find or offset.")
    values = [as_one_value(piece) for piece in data]
    numbers = _Numbers(most_values=8 * len(text) + 1000)
    try:
        root = numbers.to_python(values if len(values) > 1 else values[0])
        selected = jmespath.search(expression, root)
        written = write(numbers.as_written(selected), tables=False)
    except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise TooltaxError(f"select failed: {one_line(str(error), 300)}") from error
    notes = []
    if selected is None:
        notes.append(f"Nothing, or null, is there. The data is {_outline(root)}.")
    if not all(piece[0].closed for piece in data):
        notes.append("The data was already cut off when it arrived, so items may be missing.")
    return written, " ".join(notes)


def _outline(root: Any) -> str:
    if isinstance(root, dict):
        return f"an object with the keys {one_line(', '.join(root), 300)}"
    return f"a list of {len(root):,} items"


class _Numbers:
    """Turns literals into the numbers that JMESPath compares, and back into the same digits."""

    def __init__(self, most_values: int) -> None:
        self._written: dict[int, tuple[float, bytes]] = {}
        self._values = count()
        self._most_values = most_values

    def to_python(self, value: Value) -> Any:
        if isinstance(value, list):
            return [self.to_python(member) for member in value]
        if isinstance(value, dict | Pairs):
            return {key: self.to_python(member) for key, member in dict(value).items()}
        if not isinstance(value, bytes):
            return value
        if value in _WORDS:
            return _WORDS[value]
        try:
            if value.removeprefix(b"-").isdigit():
                return int(value)
            number = float(value)
        except ValueError:
            return value.decode()
        # The entry keeps the number alive, so that no other takes its id.
        self._written[id(number)] = number, value
        return number

    def as_written(self, value: Any) -> Value:
        if next(self._values) > self._most_values:
            raise ValueError("it gives far more than the result holds.")
        if isinstance(value, list):
            return [self.as_written(member) for member in value]
        if isinstance(value, dict):
            return {key: self.as_written(member) for key, member in value.items()}
        if id(value) in self._written:
            return self._written[id(value)][1]
        return value if isinstance(value, str) else json.dumps(value).encode()
