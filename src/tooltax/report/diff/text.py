"""A diff for a terminal: about two screens, unless all is asked for."""

from tooltax._util.text import one_line, plural
from tooltax.diff import Change
from tooltax.report.diff.report import DiffReport
from tooltax.report.terminal import Screen, Style

_SCREEN_SERVERS = 8
_REMOVED_NAMED = 30
_SUMMARY_CHARACTERS = 135
_ROWS = {"Breaking": 14, "Added": 5, "Changed": 6}
_STYLES: dict[str, Style] = {"Breaking": "red", "Added": "green", "Changed": "yellow"}


def diff_screen(report: DiffReport, *, everything: bool = False, command: str = "") -> Screen:
    """`command` shows everything, for a caller that has no --all of its own."""
    screen = Screen()
    first, *rest = report.headlines()
    screen.line(first, "bold")
    for line in rest:
        screen.line(line)
    if not report.diff.changes:
        return screen
    servers = report.server_rows()
    shown = servers if everything else servers[:_SCREEN_SERVERS]
    if shown:
        screen.line()
        screen.table(report.server_header(), shown, report.server_align)
        _note_more(screen, len(servers) - len(shown), "server")
    for title, changes in report.sections():
        screen.line()
        screen.line(f"{title} ({len(changes):,})", _STYLES[title])
        if everything:
            _add_in_full(report, screen, changes)
        else:
            _add_summary(report, screen, changes, _ROWS[title])
    if moved := report.reordered():
        screen.line()
        screen.line(moved)
    screen.line()
    screen.line(report.method, "dim")
    if command:
        screen.line("Next, see every change in full:")
        screen.command(command, "tooltax diff --all OLD NEW")
    elif not everything:
        screen.line("Next: add --all, to see every change in full.")
    return screen


def _add_in_full(report: DiffReport, screen: Screen, changes: list[Change]) -> None:
    for change in changes:
        screen.line(_label(report, change), "bold", indent=2, hanging=4)
        for difference in change.differences:
            mark = "!" if difference.breaking else "-"
            screen.line(f"{mark} {one_line(str(difference))}", indent=4, hanging=2)


def _add_summary(report: DiffReport, screen: Screen, changes: list[Change], rows: int) -> None:
    removed = [change for change in changes if change.kind == "removed"]
    others = [change for change in changes if change.kind != "removed"]
    for change in others[:rows]:
        text = _label(report, change)
        if change.kind != "added":
            telling = [each for each in change.differences if each.breaking == change.breaking]
            text = one_line(f"{text}: {'; '.join(map(str, telling))}", _SUMMARY_CHARACTERS)
        screen.line(text, indent=2, hanging=4)
    if removed:
        names = ", ".join(map(report.name, removed[:_REMOVED_NAMED]))
        screen.line(f"Removed: {names}", indent=2, hanging=4)
    _note_more(screen, len(others[rows:]) + len(removed[_REMOVED_NAMED:]), "tool")


def _label(report: DiffReport, change: Change) -> str:
    return f"{report.name(change)} {report.bracket(change)}".rstrip()


def _note_more(screen: Screen, count: int, noun: str) -> None:
    if count:
        screen.line(f"… and {plural(count, f'more {noun}')}", "dim", indent=2)
