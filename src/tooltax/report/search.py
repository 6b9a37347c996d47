"""The hits of one search."""

from collections.abc import Sequence
from typing import Any

from tooltax._util.text import first_sentence, one_line
from tooltax.report.formats import to_csv, to_json
from tooltax.report.terminal import Screen
from tooltax.search import CONFIDENT, Hit, Index, latin_share

_COLUMNS = ("key", "server", "name", "score", "confidence", "exact", "description")
_SUMMARY_CHARACTERS = 140


def render(query: str, hits: Sequence[Hit], index: Index, form: str, sources: str) -> str | Screen:
    """`sources` are the user's arguments, for the command that is suggested."""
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
    return _screen(query, hits, sources)


def _fields(hit: Hit) -> tuple[Any, ...]:
    tool = hit.tool
    return tool.key, tool.server, tool.name, hit.score, hit.confidence, hit.exact, tool.description


def _screen(query: str, hits: Sequence[Hit], sources: str) -> Screen:
    screen = Screen()
    if not hits:
        screen.line("No tool matches. Try other words for what the tool does.")
        if latin_share(query) < 1:
            screen.line("To search across languages, give --encoder a multilingual model.", "dim")
        return screen
    if all(hit.confidence < CONFIDENT for hit in hits):
        screen.line("Nothing fits well. These come nearest:", "yellow")
        screen.line()
    for place, hit in enumerate(hits, start=1):
        fit = "exact name" if hit.exact else f"confidence {hit.confidence:.2f}"
        screen.line(f"{place}. {one_line(hit.tool.key)}  ({fit})", "bold", hanging=3)
        summary = one_line(first_sentence(hit.tool.description), _SUMMARY_CHARACTERS)
        screen.line(summary or "(no description)", indent=3)
    screen.line()
    screen.line("Next, score a file of labelled requests:", "bold")
    recall = "tooltax recall --queries FILE"
    screen.command(f"{recall} {sources}", f"{recall} SOURCE...")
    return screen
