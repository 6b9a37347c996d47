"""How well labelled requests find their tools."""

from collections.abc import Sequence

from tooltax._util.shell import quoted
from tooltax._util.text import one_line, plural
from tooltax.catalog import Catalog, Json
from tooltax.report.formats import markdown_table, markdown_text, to_csv, to_json
from tooltax.report.terminal import Screen
from tooltax.scoring import RANK_DEPTH, Estimate, RankedQuery, Recall

_RANKED_BY = {
    "hybrid": "names, keywords and meaning",
    "keyword": "plain BM25",
    "no-encoder": "names and keywords, with no encoder",
}
_ROWS_SHOWN = 8
_RIVALS_KEPT = 5


def render(recall: Recall, catalog: Catalog, form: str, sources: str) -> str | Screen:
    """`sources` are the user's arguments, for the command that is suggested."""
    if form == "json":
        return to_json(_data(recall, catalog))
    if form == "csv":
        header = ("line", "query", "expected", "rank", "outranked_by")
        misses = (_miss(outcome).values() for outcome in recall.misses)
        rows = ([" ".join(v) if isinstance(v, list) else v for v in miss] for miss in misses)
        return to_csv(header, rows)
    report = _Report(recall, catalog)
    return report.markdown() if form == "markdown" else report.screen(sources)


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


class _Report:
    """The parts that the terminal and Markdown share."""

    def __init__(self, recall: Recall, catalog: Catalog) -> None:
        self._recall = recall
        one_server = len(catalog.servers) == 1
        self._labels = {tool.key: tool.name if one_server else tool.key for tool in catalog}
        self._title = (
            f"{plural(recall.queries, 'request')} on {plural(len(catalog), 'tool')}, "
            f"ranked by {_RANKED_BY[recall.ranker]}."
        )
        if recall.unscored:
            self._title += f" Left out: {plural(recall.unscored, 'request')} with no tool."

    def screen(self, sources: str) -> Screen:
        recall, screen = self._recall, Screen()
        screen.line(self._title, "bold")
        screen.line()
        screen.table(("", "", "95% interval"), self._figures(), "lrl", indent=2)
        if recall.misses:
            screen.line()
            screen.line(_heading("Misses, worst first", recall.misses), "bold")
        for line, query, expected, place, first in self._misses():
            screen.line(one_line(f"line {line}: {query}", 78), indent=2)
            screen.line(f"{expected} is {place}", "dim", indent=4, hanging=2)
            screen.line(f"{first} is first", "dim", indent=4)
        if recall.confusions:
            screen.line()
            screen.line(_heading("Most often confused", recall.confusions), "bold")
            screen.table(("expected", "came first", "times"), self._confusions(), "llr", indent=2)
        for heading, names in self._lists():
            screen.line()
            screen.line(heading, "bold")
            screen.line(names, indent=2)
        screen.line()
        if recall.misses:
            screen.line("--format json lists every miss.", "dim")
            advice = (
                "Next, say in each missed tool's first sentence what its request says. Try one:"
            )
            screen.line(advice, "bold")
            query = quoted(one_line(recall.misses[0].labelled.query, 200).lstrip("- "))
            screen.command(f"tooltax search {query} {sources}", "tooltax search QUERY SOURCE...")
        else:
            screen.line("To keep it so in CI: add --min-hit-at-5 90%", "dim")
        return screen

    def markdown(self) -> str:
        recall = self._recall
        parts = [self._title, markdown_table(("", "", "95% interval"), self._figures(), "lrl")]
        if recall.misses:
            header = ("Line", "Request", "Expected", "Place", "Came first")
            parts.append(f"### {_heading('Misses, worst first', recall.misses)}")
            parts.append(markdown_table(header, self._misses(), "rllll"))
        if recall.confusions:
            parts.append(f"### {_heading('Most often confused', recall.confusions)}")
            parts.append(
                markdown_table(("Expected", "Came first", "Times"), self._confusions(), "llr")
            )
        for heading, names in self._lists():
            parts += [f"### {heading}", markdown_text(names)]
        return "\n\n".join(parts)

    def _figures(self) -> list[tuple[str, str, str]]:
        recall = self._recall
        rows = [
            _figure("hit@1", recall.hit_at_1, ".1%"),
            _figure("hit@5", recall.hit_at_5, ".1%"),
            _figure("MRR", recall.mrr, ".3f"),
        ]
        if recall.steps_at_5:
            rows.append(_figure("steps@5", recall.steps_at_5, ".1%"))
        return rows

    def _misses(self) -> list[tuple[str, ...]]:
        return [
            (
                str(miss.labelled.line),
                one_line(miss.labelled.query, 200),
                self._label(
                    miss.ranking[miss.rank - 1] if miss.rank else miss.labelled.expected[0]
                ),
                f"number {miss.rank}" if miss.rank else f"not in the top {RANK_DEPTH}",
                self._label(miss.ranking[0]) if miss.ranking else "nothing",
            )
            for miss in self._recall.misses[:_ROWS_SHOWN]
        ]

    def _confusions(self) -> list[tuple[str, str, str]]:
        return [
            (self._label(expected), self._label(picked), str(times))
            for expected, picked, times in self._recall.confusions[:_ROWS_SHOWN]
        ]

    def _lists(self) -> list[tuple[str, str]]:
        lists = {
            "Expected, but never first": self._recall.never_win,
            "Covered by no request": self._recall.uncovered,
        }
        return [
            (_heading(title, keys), ", ".join(map(self._label, keys[:_ROWS_SHOWN])))
            for title, keys in lists.items()
            if keys
        ]

    def _label(self, key: str) -> str:
        return one_line(self._labels[key])


def _heading(title: str, items: Sequence[object]) -> str:
    shown = f", {_ROWS_SHOWN} shown" if len(items) > _ROWS_SHOWN else ""
    return f"{title} ({len(items):,}{shown})"


def _figure(name: str, estimate: Estimate, spec: str) -> tuple[str, str, str]:
    return name, f"{estimate.value:{spec}}", f"{estimate.low:{spec}} to {estimate.high:{spec}}"
