"""A diff for a terminal, for a pull request comment and as JSON."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tooltax._util.text import first_few, one_line, plural
from tooltax.catalog import Json
from tooltax.diff import Change, Diff, Difference, Loss, Sizes
from tooltax.report.document import (
    Command,
    Document,
    Fold,
    Gap,
    Item,
    Items,
    Line,
    Part,
    Style,
    Styled,
    Table,
    Text,
)
from tooltax.report.formats import dollars, percent, to_json
from tooltax.report.markdown import item_markdown, to_markdown

if TYPE_CHECKING:
    from tooltax.diff import RecallChange

_STYLES: dict[str, Style] = {"Breaking": "red", "Added": "green", "Changed": "yellow"}
_SCREEN_ROWS = {"Breaking": 14, "Added": 5, "Changed": 6}
_SCREEN_SERVERS = 8
_SCREEN_WARNINGS = 5
_COMMENT_WARNINGS = 20
_REMOVED_NAMED = 30
_SUMMARY_CHARACTERS = 135
# GitHub refuses a comment of over 65,536 characters; the rest is left for what CI adds.
_COMMENT_BYTES = 60_000
_COMMENT_SERVERS = 40
_COMMENT_DIFFERENCES = 12
_COMMENT_CHARACTERS = 300


def render_diff(diff: Diff, form: str, *, everything: bool = False) -> str | Document:
    """Render a diff for a `--format`. Text stays a document, to be laid out for its stream."""
    if form == "json":
        return to_json(_data(diff))
    if form == "markdown":
        return to_markdown(_comment_document(diff))
    return screen_document(diff, everything=everything)


def screen_document(diff: Diff, *, everything: bool = False, in_full: str = "") -> Document:
    """Fit a diff on about two screens. `in_full` is a command that shows everything."""
    if not diff.changes:
        return Document(_headline(diff), list(_recall(diff)))
    parts = list(_opening(diff, None if everything else _SCREEN_SERVERS))
    parts += [*_recall(diff), *_warnings(diff, None if everything else _SCREEN_WARNINGS)]
    for section, changes in _sections(diff):
        items = [_full_item(diff, change) for change in changes] if everything else []
        body = [Items(items, 2)] if items else _summary(diff, changes, _SCREEN_ROWS[section])
        parts += [Gap(), Text(f"{section} ({len(changes):,})", _STYLES[section]), *body]
    parts += _closing(diff)
    if in_full:
        parts.append(Text("Next, see every change in full:"))
        parts.append(Command(in_full, "tooltax diff --all OLD NEW"))
    elif not everything:
        parts.append(Text("Next: add --all, to see every change in full."))
    return Document(_headline(diff), parts, dense=True)


def _comment_document(diff: Diff) -> Document:
    """List as many changes as fit a pull request comment, the breaking ones first."""
    parts, closing = list(_opening(diff, _COMMENT_SERVERS)), list(_closing(diff))
    parts += [*_recall(diff), *_warnings(diff, _COMMENT_WARNINGS)]
    room = _COMMENT_BYTES - len(to_markdown(Document("", parts + closing)).encode())
    for section, changes in _sections(diff):
        items = []
        for change in changes:
            item = _comment_item(diff, change)
            if (size := len(item_markdown(item).encode()) + 1) > room:
                break
            items.append(item)
            room -= size
        body: list[Part] = [Items(items)]
        if left_out := len(changes) - len(items):
            body.append(Text(f"… and {left_out:,} more: run `tooltax diff --all`"))
        title = f"{section} ({len(changes):,})"
        parts.append(Fold(title, body, in_text=True, open=section == "Breaking"))
    return Document(_headline(diff), parts + closing)


def _headline(diff: Diff) -> str:
    old, new = diff.tokens
    if not diff.changes:
        return f"No change: {plural(diff.tools.new, 'tool')}, {plural(new, 'token')}."
    share = f", {_signed(percent((new - old) / old))}" if old and old != new else ""
    when = "when all are loaded" if diff.defers else "in every request"
    lost = ", but information is lost" if diff.warnings and new < old else ""
    return f"{old:,} → {new:,} tokens {when} ({new - old:+,}{share}){lost}"


def _opening(diff: Diff, most_servers: int | None) -> Iterator[Part]:
    """Count the changes, price them, and rank the servers that changed."""
    if not diff.changes:
        return
    kinds = Counter(change.kind for change in diff.changes if change.tool)
    tally = ", ".join(f"{count:,} {kind}" for kind, count in sorted(kinds.items()))
    breaking = f"{len(diff.breaking):,}" if diff.breaking else "none"
    yield Text(f"{_arrow(diff.tools)} tools: {tally or 'the same'}; {breaking} breaking.")
    if diff.cost and diff.tokens.growth:
        before, after = diff.cost
        yield Text(
            f"Per task of {plural(diff.calls, 'call')}: "
            f"{dollars(before.uncached)} → {dollars(after.uncached)} uncached, "
            f"{dollars(before.cached)} → {dollars(after.cached)} cached."
        )
    if len(diff.servers) == 1:  # Its row would only repeat the headline.
        return
    touched = {change.server for change in diff.changes}
    servers = [server for server in diff.servers if server.name in touched]
    servers.sort(key=lambda server: -abs(server.tokens.growth))
    rows = [
        [one_line(s.name, 80), _arrow(s.tools), _arrow(s.tokens), *_growth(diff, s.tokens)]
        for s in servers[:most_servers]
    ]
    header = ["Server", "Tools", "Tokens", "Change", *(["Uncached"] if diff.cost else [])]
    yield from (Gap(), Table(header, rows, "l".ljust(len(header), "r"), 0))
    yield from _more(len(servers) - len(rows), "server")


def _recall(diff: Diff) -> Iterator[Part]:
    if diff.recall:
        old, new = diff.recall.old, diff.recall.new
        first = f"{percent(old.hit_at_1.value)} → {percent(new.hit_at_1.value)}"
        five = f"{percent(old.hit_at_5.value)} → {percent(new.hit_at_5.value)}"
        yield Text(
            f"Search, on {plural(new.queries, 'request')}: the right tool is first for {first}, "
            f"and in the top five for {five}.",
            hanging=2,
        )
        if diff.recall.notice:
            yield Text(diff.recall.notice, "dim", indent=2)


def _warnings(diff: Diff, limit: int | None) -> Iterator[Part]:
    if diff.warnings:
        shown = diff.warnings[:limit]
        yield from (Gap(), Text(f"Warnings ({len(diff.warnings):,})", "yellow"))
        for loss in shown:
            yield Text(f"{_name(diff, loss)} {loss.message}", indent=2, hanging=4)
        yield from _more(len(diff.warnings) - len(shown), "warning")


def _sections(diff: Diff) -> Iterator[tuple[str, list[Change]]]:
    groups: dict[str, list[Change]] = {title: [] for title in _STYLES}
    for change in diff.changes:
        if change.kind != "reordered":
            groups["Breaking" if change.breaking else change.kind.title()].append(change)
    for title, changes in groups.items():
        if changes:
            yield title, sorted(changes, key=_importance)


def _closing(diff: Diff) -> Iterator[Part]:
    if moved := [_name(diff, change) for change in diff.changes if change.kind == "reordered"]:
        cost = "A new order makes prompt caches start again."
        yield from (Gap(), Text(f"Reordered ({len(moved):,}): {first_few(moved, 3)}. {cost}"))
    figures = "tokens and uncached cost per task" if diff.cost else "tokens"
    yield Gap()
    yield Text(f"In brackets: {figures}. Counted for {diff.model}: {diff.method}.", "dim")


def _summary(diff: Diff, changes: list[Change], rows: int) -> list[Part]:
    """Give a line to each of the first few changes, and one to all removals."""
    removed = [change for change in changes if change.kind == "removed"]
    others = [change for change in changes if change.kind != "removed"]
    lines = []
    for change in others[:rows]:
        line = _label(diff, change)
        if change.kind != "added":
            telling = [str(d) for d in change.differences if d.breaking == change.breaking]
            line = one_line(f"{line}: {'; '.join(telling)}", _SUMMARY_CHARACTERS)
        lines.append(line)
    if removed:
        lines.append(f"Removed: {', '.join(_name(diff, c) for c in removed[:_REMOVED_NAMED])}")
    left_out = len(others[rows:]) + len(removed[_REMOVED_NAMED:])
    return [*(Text(line, indent=2, hanging=4) for line in lines), *_more(left_out, "tool")]


def _full_item(diff: Diff, change: Change) -> Item:
    details = [
        [Styled(f"{'!' if difference.breaking else '-'} {one_line(str(difference))}")]
        for difference in change.differences
    ]
    return Item(Styled(_label(diff, change), "bold"), details=details)


def _comment_item(diff: Diff, change: Change) -> Item:
    details = [_comment_line(shown) for shown in change.differences[:_COMMENT_DIFFERENCES]]
    if more := len(change.differences) - len(details):
        details.append([Styled(f"… and {more:,} more")])
    return Item(Styled(_name(diff, change)), _bracket(diff, change), details)


def _comment_line(difference: Difference) -> Line:
    lead = one_line(difference.text, _COMMENT_CHARACTERS) + (":" if difference.edits else "")
    line = [Styled(f"⚠️ {lead}" if difference.breaking else lead)]
    for kind, text in difference.edits[:_COMMENT_DIFFERENCES]:
        line.append(Styled(one_line(text, _COMMENT_CHARACTERS), "" if kind == "same" else kind))
    return [*line, Styled("…")] if len(difference.edits) > _COMMENT_DIFFERENCES else line


def _more(count: int, noun: str) -> Iterator[Part]:
    if count:
        yield Text(f"… and {plural(count, f'more {noun}')}", "dim", indent=2)


def _label(diff: Diff, change: Change) -> str:
    return f"{_name(diff, change)} {_bracket(diff, change)}".rstrip()


def _name(diff: Diff, change: Change | Loss) -> str:
    qualified = f"{change.server}__{change.tool}" if len(diff.servers) > 1 else change.tool
    return one_line(qualified if change.tool else change.server, 80)


def _bracket(diff: Diff, change: Change) -> str:
    tokens = Sizes(change.old_tokens, change.new_tokens)
    return f"({', '.join(_growth(diff, tokens))})" if change.growth else ""


def _growth(diff: Diff, tokens: Sizes) -> list[str]:
    money = diff.uncached(tokens)
    return [f"{tokens.growth:+,}", *([_signed(dollars(money[1] - money[0]))] if money else [])]


def _importance(change: Change) -> tuple[bool, bool, bool, int]:
    """Put what needs explaining first, which a removal does not."""
    return (
        bool(change.tool),
        change.kind != "renamed",
        change.kind == "removed",
        -abs(change.growth),
    )


def _arrow(sizes: Sizes) -> str:
    return f"{sizes.old:,} → {sizes.new:,}" if sizes.growth else f"{sizes.new:,}"


def _signed(figure: str) -> str:
    return figure if figure.startswith(("-", "<")) else f"+{figure}"


def _data(diff: Diff) -> Json:
    def figures(tokens: Sizes) -> Json:
        money = diff.uncached(tokens)
        return {
            "tokens": tokens._asdict(),
            "uncached": money and {"old": money[0], "new": money[1]},
        }

    cost = diff.cost and {
        "calls": diff.calls,
        "uncached": {"old": diff.cost[0].uncached, "new": diff.cost[1].uncached},
        "cached": {"old": diff.cost[0].cached, "new": diff.cost[1].cached},
    }
    return {
        "model": diff.model,
        "method": diff.method,
        "tools": diff.tools._asdict(),
        "tokens": diff.tokens._asdict(),
        "cost": cost,
        "servers": [
            {"name": server.name, "tools": server.tools._asdict(), **figures(server.tokens)}
            for server in diff.servers
        ],
        "warnings": [loss._asdict() for loss in diff.warnings],
        **({"recall": _recall_data(diff.recall)} if diff.recall else {}),
        "changes": [
            {
                "kind": change.kind,
                "server": change.server,
                "tool": change.tool,
                **({"new_name": change.new_name} if change.new_name else {}),
                "breaking": change.breaking,
                "detail": change.detail,
                **figures(Sizes(change.old_tokens, change.new_tokens)),
                "differences": [
                    {"breaking": difference.breaking, "detail": str(difference)}
                    for difference in change.differences
                ],
            }
            for change in diff.changes
        ],
    }


def _recall_data(recall: "RecallChange") -> Json:
    return {"queries": recall.new.queries} | {
        score: {"old": getattr(recall.old, score).value, "new": getattr(recall.new, score).value}
        for score in ("hit_at_1", "hit_at_5", "mrr")
    }
