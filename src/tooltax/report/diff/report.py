"""The figures and wording that all forms of a diff share."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tooltax._util.text import one_line, plural
from tooltax.diff import Change, Diff, Sizes
from tooltax.report.formats import dollars, percent


@dataclass(frozen=True)
class DiffReport:
    diff: Diff

    @property
    def method(self) -> str:
        money = "tokens and uncached cost per task" if self.diff.cost else "tokens"
        return f"In brackets: {money}. Counted for {self.diff.model}: {self.diff.method}."

    @property
    def server_align(self) -> str:
        return "l" + "r" * (len(self.server_header()) - 1)

    def headlines(self) -> list[str]:
        diff, (old, new) = self.diff, self.diff.tokens
        if not diff.changes:
            return [f"No change: {plural(diff.tools.new, 'tool')}, {plural(new, 'token')}."]
        share = f", {_signed(percent((new - old) / old))}" if old and old != new else ""
        kinds = Counter(change.kind for change in diff.changes if change.tool)
        tally = ", ".join(f"{count:,} {kind}" for kind, count in sorted(kinds.items()))
        breaking = f"{len(diff.breaking):,}" if diff.breaking else "none"
        lines = [
            f"{old:,} → {new:,} tokens in every request ({new - old:+,}{share})",
            f"{_arrow(diff.tools)} tools: {tally or 'the same'}; {breaking} breaking.",
        ]
        if diff.cost and old != new:
            before, after = diff.cost
            lines.append(
                f"Per task of {plural(diff.calls, 'call')}: "
                f"{dollars(before.uncached)} → {dollars(after.uncached)} uncached, "
                f"{dollars(before.cached)} → {dollars(after.cached)} cached."
            )
        return lines

    def sections(self) -> Iterator[tuple[str, list[Change]]]:
        groups: dict[str, list[Change]] = {title: [] for title in ("Breaking", "Added", "Changed")}
        for change in self.diff.changes:
            if change.kind != "reordered":
                groups["Breaking" if change.breaking else change.kind.title()].append(change)
        for title, changes in groups.items():
            if changes:
                yield title, sorted(changes, key=_importance)

    def reordered(self) -> str:
        moved = [self.name(each) for each in self.diff.changes if each.kind == "reordered"]
        if not moved:
            return ""
        names = ", ".join(moved[:3]) + (", …" if len(moved) > 3 else "")
        return f"Reordered ({len(moved):,}): {names}. A new order makes prompt caches start again."

    def server_header(self) -> list[str]:
        return ["Server", "Tools", "Tokens", "Change", *["Uncached"] * bool(self.diff.cost)]

    def server_rows(self) -> list[list[str]]:
        """The servers that changed, most first. One server would only repeat the headline."""
        touched = {change.server for change in self.diff.changes}
        servers = [server for server in self.diff.servers if server.name in touched]
        return [
            [
                one_line(each.name, 80),
                _arrow(each.tools),
                _arrow(each.tokens),
                *self._growth(each.tokens),
            ]
            for each in sorted(servers, key=lambda server: -abs(server.tokens.growth))
            if len(self.diff.servers) > 1
        ]

    def name(self, change: Change) -> str:
        if not change.tool:
            return one_line(change.server, 80)
        several = len(self.diff.servers) > 1
        return one_line(f"{change.server}__{change.tool}" if several else change.tool, 80)

    def bracket(self, change: Change) -> str:
        if not change.growth:
            return ""
        return f"({', '.join(self._growth(Sizes(change.old_tokens, change.new_tokens)))})"

    def _growth(self, tokens: Sizes) -> list[str]:
        money = self.diff.uncached(tokens)
        return [f"{tokens.growth:+,}", *([_signed(dollars(money[1] - money[0]))] if money else [])]


def _importance(change: Change) -> tuple[bool, bool, bool, int]:
    """A removal needs no explaining, so what does comes first."""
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
