"""Finding lists of flat records in YAML, the form in which some servers print a query's rows."""

import re
from collections.abc import Iterator

from tooltax.results.parsing import Span, Value, as_object

# A scalar on one line. Anchors, tags, comments, escapes and nested values do not match.
_SCALAR = r"""(?:'(?:[^'\n]|'')*+'|[\w/(+-](?:[^\s:]|:(?=\S)| (?=[^\s#]))*+)"""
_FIELD = re.compile(rf"(\w++): ({_SCALAR})")
_RECORD = re.compile(
    rf"^( *+)- \w++: {_SCALAR}(?:\n\1  \w++: {_SCALAR})++$(?!\n++\1 )", re.MULTILINE
)
_LITERAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null")
_MIN_RECORDS = 5


def find_yaml_lists(text: str, start: int, end: int) -> Iterator[Span]:
    """Yield each run of records that follow one another in `text[start:end]`."""
    if text.find("- ", start, end) < 0:
        return
    run: list[re.Match[str]] = []
    for record in _RECORD.finditer(text, start, end):
        if run and (record.start() != run[-1].end() + 1 or record[1] != run[-1][1]):
            yield from _as_span(run)
            run = []
        if record.end() < end or end == len(text):
            run.append(record)
    yield from _as_span(run)


def _as_span(run: list[re.Match[str]]) -> Iterator[Span]:
    if len(run) >= _MIN_RECORDS:
        rows = [
            as_object([(key, _scalar(written)) for key, written in _FIELD.findall(record[0])])
            for record in run
        ]
        yield Span(run[0].end(1), run[-1].end(), rows)


def _scalar(written: str) -> Value:
    if written[0] == "'":
        return written[1:-1].replace("''", "'")
    return written.encode() if _LITERAL.fullmatch(written) else written
