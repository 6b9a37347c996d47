"""Writing the data in a text more briefly, with every key and value kept."""

from itertools import chain

from tooltax.results.notation import write
from tooltax.results.parsing import Span, find_json
from tooltax.results.yaml_lists import find_yaml_lists

# In characters. A smaller saving is not worth a change, and may be none in tokens.
MIN_SAVING = 24


def compact(text: str) -> str:
    """Rewrite the data in the text where that is shorter, and keep all other text as it is."""
    return rewrite(text, find_data(text))


def rewrite(text: str, data: list[list[Span]]) -> str:
    """Compact a text whose data has been found."""
    parts: list[str] = []
    position = 0
    for span in chain.from_iterable(data):
        longest = span.end - span.start - MIN_SAVING
        if longest <= 0:
            continue
        try:
            written = write(span.value, closed=span.closed)
        except RecursionError:
            continue
        if len(written) <= longest:
            parts += text[position : span.start], written
            position = span.end
    return "".join([*parts, text[position:]])


def may_hold_data(text: str) -> bool:
    """Tell quickly whether `find_data` could find anything."""
    return "{" in text or "[" in text or ("- " in text and ": " in text)


def find_data(text: str) -> list[list[Span]]:
    """List what `find_json` yields, and the YAML lists in between."""
    data: list[list[Span]] = []
    position = 0
    for piece in find_json(text):
        data += ([span] for span in find_yaml_lists(text, position, piece[0].start))
        data.append(piece)
        position = piece[-1].end
    return data + [[span] for span in find_yaml_lists(text, position, len(text))]
