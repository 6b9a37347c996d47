"""Shows the hits of one search."""

from collections.abc import Iterator, Sequence
from typing import Any

from tooltax._util.text import first_sentence, one_line
from tooltax.report.document import (
    Command,
    Document,
    Gap,
    Heading,
    Part,
    Text,
)
from tooltax.report.formats import to_csv, to_json
from tooltax.search import CONFIDENT, Hit, Index, latin_share

_COLUMNS = ("key", "server", "name", "score", "confidence", "exact", "description")
_SUMMARY_CHARACTERS = 140


def render(
    query: str, hits: Sequence[Hit], index: Index, form: str, sources: str
) -> str | Document:
    """Render the hits. `sources` are the user's arguments, for the suggested command."""
    if form == "csv":
        return to_csv(_COLUMNS, map(_fields, hits))
    if form == "json":
        return to_json(
            {
                "query": query,
                "ranker": "hybrid" if index.semantic else "no-encoder",
                "hits": [dict(zip(_COLUMNS, _fields(hit), strict=True)) for hit in hits],
            }
        )
    return Document("", list(_parts(query, hits, sources)))


def _fields(hit: Hit) -> tuple[Any, ...]:
    tool = hit.tool
    return tool.key, tool.server, tool.name, hit.score, hit.confidence, hit.exact, tool.description


def _parts(query: str, hits: Sequence[Hit], sources: str) -> Iterator[Part]:
    if not hits:
        yield Text("No tool matches. Try other words for what the tool does.")
        if latin_share(query) < 1:
            yield Text("To search across languages, give --encoder a multilingual model.", "dim")
        return
    if all(hit.confidence < CONFIDENT for hit in hits):
        yield from (Text("Nothing fits well. These come nearest:", "yellow"), Gap())
    for place, hit in enumerate(hits, start=1):
        fit = "exact name" if hit.exact else f"confidence {hit.confidence:.2f}"
        yield Text(f"{place}. {one_line(hit.tool.key)}  ({fit})", "bold", hanging=3)
        summary = one_line(first_sentence(hit.tool.description), _SUMMARY_CHARACTERS)
        yield Text(summary or "(no description)", indent=3)
    yield Heading("Next, score a file of labelled requests:")
    recall = "tooltax recall --queries FILE"
    yield Command(f"{recall} {sources}", f"{recall} SOURCE...")
