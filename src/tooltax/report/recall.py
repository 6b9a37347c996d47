"""Shows how well labelled requests find their tools."""

from collections.abc import Callable, Iterator, Sequence

from tooltax._util.shell import quoted
from tooltax._util.text import one_line, plural
from tooltax.catalog import Catalog, Json
from tooltax.report.document import (
    Command,
    Document,
    Gap,
    Heading,
    Part,
    Table,
    Text,
)
from tooltax.report.formats import to_csv, to_json
from tooltax.report.markdown import to_markdown
from tooltax.scoring import RANK_DEPTH, Estimate, RankedQuery, Recall

_RANKED_BY = {
    "hybrid": "names, keywords and meaning",
    "keyword": "plain BM25",
    "no-encoder": "names and keywords, with no encoder",
}
_ROWS_SHOWN = 8
_RIVALS_KEPT = 5


def render(recall: Recall, catalog: Catalog, form: str, sources: str) -> str | Document:
    """Render the scores. `sources` are the user's arguments, for the suggested command."""
    if form == "json":
        return to_json(_data(recall, catalog))
    if form == "csv":
        header = ("line", "query", "expected", "rank", "outranked_by")
        misses = (_miss(outcome).values() for outcome in recall.misses)
        rows = (
            [" ".join(cell) if isinstance(cell, list) else cell for cell in miss] for miss in misses
        )
        return to_csv(header, rows)
    parts = list(_parts(recall, catalog, wide=form == "markdown"))
    if form == "markdown":
        return to_markdown(Document("", parts))
    return Document("", [*parts, Gap(), *_next_steps(recall, sources)])


def _data(recall: Recall, catalog: Catalog) -> Json:
    return {
        "ranker": recall.ranker,
        "tools": len(catalog),
        "queries": recall.queries,
        "unscored": recall.unscored,
        "hit_at_1": recall.hit_at_1._asdict(),
        "hit_at_5": recall.hit_at_5._asdict(),
        "mrr": recall.mrr._asdict(),
        "steps_at_5": recall.steps_at_5._asdict() if recall.steps_at_5 else None,
        "misses": [_miss(outcome) for outcome in recall.misses],
        "confusions": [confusion._asdict() for confusion in recall.confusions],
        "never_win": recall.never_win,
        "uncovered": recall.uncovered,
    }


def _miss(outcome: RankedQuery) -> Json:
    ahead = outcome.ranking[: outcome.rank - 1] if outcome.rank else outcome.ranking
    return {
        "line": outcome.labelled.line,
        "query": outcome.labelled.query,
        "expected": list(outcome.labelled.expected),
        "rank": outcome.rank,
        "outranked_by": list(ahead[:_RIVALS_KEPT]),
    }


def _parts(recall: Recall, catalog: Catalog, *, wide: bool) -> Iterator[Part]:
    names = {tool.key: tool.name if len(catalog.servers) == 1 else tool.key for tool in catalog}

    def label(key: str) -> str:
        return one_line(names[key])

    found = round(recall.hit_at_5.value * recall.queries)
    answer = (
        f"The right tool is in the top five for {found:,} of {plural(recall.queries, 'request')}."
    )
    title = f"{plural(len(catalog), 'tool')}, ranked by {_RANKED_BY[recall.ranker]}."
    if recall.unscored:
        title += f" Left out: {plural(recall.unscored, 'request')} with no tool."
    yield from (Text(answer, "bold"), Text(title), Gap())
    figures = [
        _figure("hit@1", recall.hit_at_1, ".1%"),
        _figure("hit@5", recall.hit_at_5, ".1%"),
        _figure("MRR", recall.mrr, ".3f"),
    ]
    if recall.steps_at_5:
        figures.append(_figure("steps@5", recall.steps_at_5, ".1%"))
    yield Table(("", "", "95% interval"), figures, "lrl")
    if recall.misses:
        yield _heading("Misses, worst first", recall.misses)
        yield from _misses(recall.misses[:_ROWS_SHOWN], label, wide)
    if recall.confusions:
        yield _heading("Most often confused", recall.confusions)
        rows = [
            (label(expected), label(picked), str(times))
            for expected, picked, times in recall.confusions[:_ROWS_SHOWN]
        ]
        yield Table(("expected", "came first", "times"), rows, "llr")
    lists = {
        "Expected, but never first": recall.never_win,
        "Covered by no request": recall.uncovered,
    }
    for heading, keys in lists.items():
        if keys:
            yield _heading(heading, keys)
            yield Text(", ".join(map(label, keys[:_ROWS_SHOWN])), indent=2)


def _misses(
    misses: Sequence[RankedQuery], label: Callable[[str], str], wide: bool
) -> Iterator[Part]:
    rows = [
        (
            str(miss.labelled.line),
            one_line(miss.labelled.query, 200),
            label(miss.ranking[miss.rank - 1] if miss.rank else miss.labelled.expected[0]),
            f"number {miss.rank}" if miss.rank else f"not in the top {RANK_DEPTH}",
            label(miss.ranking[0]) if miss.ranking else "nothing",
        )
        for miss in misses
    ]
    if wide:
        yield Table(("Line", "Request", "Expected", "Place", "Came first"), rows, "rllll")
        return
    for line, query, expected, place, first in rows:
        yield Text(one_line(f"line {line}: {query}", 78), indent=2)
        yield Text(f"{expected} is {place}", "dim", indent=4, hanging=2)
        yield Text(f"{first} is first", "dim", indent=4)


def _next_steps(recall: Recall, sources: str) -> Iterator[Part]:
    if not recall.misses:
        yield Text("In CI, --min-hit-at-5 keeps it so.", "dim")
        return
    yield Text("--format json lists every miss.", "dim")
    yield Text(
        "Next, say in each missed tool's first sentence what its request says. Try one:", "bold"
    )
    query = quoted(one_line(recall.misses[0].labelled.query, 200).lstrip("- "))
    yield Command(f"tooltax search {query} {sources}", "tooltax search QUERY SOURCE...")


def _heading(title: str, items: Sequence[object]) -> Heading:
    shown = f", {_ROWS_SHOWN} shown" if len(items) > _ROWS_SHOWN else ""
    return Heading(f"{title} ({len(items):,}{shown})")


def _figure(name: str, estimate: Estimate, spec: str) -> tuple[str, str, str]:
    return name, f"{estimate.value:{spec}}", f"{estimate.low:{spec}} to {estimate.high:{spec}}"
