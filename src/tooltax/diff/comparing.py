"""Works out what changed between two catalogs, what it costs, and which gates it fails."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from tooltax._util.text import first_sentence, one_line, plural
from tooltax.catalog import Catalog, Json, Server, Tool
from tooltax.cost import Meter, TaskCost, TokenCounter
from tooltax.diff.changes import Change, Difference, text_difference
from tooltax.diff.definitions import tool_differences
from tooltax.diff.losses import Loss, Prose, instruction_losses, tool_losses
from tooltax.diff.pairing import Pair, paired_servers, paired_tools
from tooltax.diff.snapshots import is_stored, portable, stored_definition
from tooltax.errors import TooltaxError

if TYPE_CHECKING:
    from tooltax.diff.recall import RecallChange

_LIMIT = re.compile(
    r"\+?(?:(?P<percent>\d{1,9}(?:\.\d{1,9})?) ?%|(?P<tokens>\d{1,12}|\d{1,3}(?:,\d{3}){1,3}))"
)


class Sizes(NamedTuple):
    old: int
    new: int

    @property
    def growth(self) -> int:
        return self.new - self.old


@dataclass(frozen=True)
class GrowthLimit:
    amount: Fraction
    relative: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := _LIMIT.fullmatch(text.strip())):
            raise TooltaxError(
                f"--max-growth takes a percentage, such as 10%, or a number of tokens, such as "
                f"500, not {text[:40]!r}."
            )
        return cls(Fraction(match["percent"] or match["tokens"].replace(",", "")), "%" in text)

    def allowance(self, tokens: Sizes) -> int:
        return int(tokens.old * self.amount / 100 if self.relative else self.amount)


@dataclass(frozen=True)
class ServerSizes:
    name: str
    tools: Sizes
    tokens: Sizes


@dataclass(frozen=True)
class Diff:
    model: str
    method: str
    tokens: Sizes
    """What all tools add to a request, with the provider's hidden prompt."""
    servers: tuple[ServerSizes, ...]
    changes: tuple[Change, ...]
    calls: int
    cost: tuple[TaskCost, TaskCost] | None
    """Of one task, before and after. None for a model without a known price."""
    defers: bool = False
    """Whether a side marks tools as deferred, so that not every request carries them."""
    warnings: tuple[Loss, ...] = ()
    """Information that the model no longer gets, and tools that a search no longer finds."""
    recall: "RecallChange | None" = None

    @property
    def tools(self) -> Sizes:
        return _sum([server.tools for server in self.servers])

    @property
    def breaking(self) -> list[Change]:
        return [change for change in self.changes if change.breaking]

    def uncached(self, tokens: Sizes) -> list[float] | None:
        """Price a part on each side, at the rate at which that side's whole is billed."""
        if self.cost is None:
            return None
        sides = zip(tokens, self.tokens, self.cost, strict=True)
        return [part and cost.uncached * part / whole for part, whole, cost in sides]

    def failed_gates(
        self,
        max_growth: GrowthLimit | None = None,
        *,
        on_breaking: bool = False,
        on_warning: bool = False,
    ) -> list[str]:
        """Say why `--max-growth` and `--fail-on` fail."""
        reasons = []
        if max_growth and self.tokens.growth > (allowed := max_growth.allowance(self.tokens)):
            reasons.append(
                f"the tools grew by {plural(self.tokens.growth, 'token')} from "
                f"{self.tokens.old:,}, and --max-growth allows {allowed:,}"
            )
        if on_breaking and self.breaking:
            reasons.append(f"breaking changes in {plural(len(self.breaking), 'tool')}")
        if on_warning and self.warnings:
            reasons.append(f"{plural(len(self.warnings), 'warning')} of lost information")
        return reasons


def compare(old: Catalog, new: Catalog, meter: Meter, queries: Path | None = None) -> Diff:
    """Compare two whole catalogs. A tool that is missing from `new` counts as removed."""
    old, new = portable(old), portable(new)
    # A snapshot has lost the raw form, so against one the other side is counted without it too.
    stored = is_stored(old) or is_stored(new)
    servers = [
        (before, after, paired_tools(before, after)) for before, after in paired_servers(old, new)
    ]
    every_pair = [pair for _, _, pairs in servers for pair in pairs]
    counts = _counts(every_pair, meter.counter, stored)
    sizes, changes, losses = [], [], list[Loss]()
    for before, after, pairs in servers:
        own = [next(counts) for _ in pairs]
        sizes.append(ServerSizes(after.name, Sizes(len(before.tools), len(after.tools)), _sum(own)))
        if before.instructions != after.instructions:
            edit = text_difference("instructions", before.instructions, after.instructions)
            changes.append(Change("changed", after.name, "", (edit,)))
        for pair, tokens in zip(pairs, own, strict=True):
            changes += _changes(after.name, pair, tokens)
        losses += _losses(before, after, pairs)
    recall = None
    if queries:
        from tooltax.diff.recall import compare_recall  # It loads the search index.

        recall = compare_recall(old, new, every_pair, queries)
        losses += (
            Loss(
                tool.server, tool.name, f'is no longer in the top five for "{one_line(query, 80)}"'
            )
            for query, tool in recall.lost
        )
    overhead = Sizes(*(meter.counter.overhead if side.tools else 0 for side in (old, new)))
    total = _sum([overhead, *(server.tokens for server in sizes)])
    old_cost, new_cost = map(meter.cost, total)
    return Diff(
        model=meter.model.id,
        method=meter.counter.method,
        tokens=total,
        servers=tuple(sizes),
        changes=tuple(changes),
        calls=meter.task.calls,
        cost=(old_cost, new_cost) if old_cost and new_cost else None,
        defers=bool(old.deferred or new.deferred),
        warnings=tuple(losses),
        recall=recall,
    )


def _losses(old: Server, new: Server, pairs: list[Pair]) -> Iterator[Loss]:
    yield from instruction_losses(old, new)
    instructions = Prose(new.instructions)
    for pair in pairs:
        if pair.old and pair.new and not pair.alike:
            yield from tool_losses(pair.old, pair.new, instructions)


def _counts(pairs: list[Pair], counter: TokenCounter, stored: bool) -> Iterator[Sizes]:
    def form(tool: Tool) -> Json:
        return stored_definition(tool) if stored else tool.definition

    # What means the same is counted once, so that it cannot seem to grow.
    sides = [(pair.new if pair.alike else pair.old, pair.new) for pair in pairs]
    tools = {id(tool): tool for side in sides for tool in side if tool}
    counts = dict(zip(tools, counter.tools(map(form, tools.values())), strict=True))
    return (Sizes(*(counts[id(tool)].total if tool else 0 for tool in side)) for side in sides)


def _changes(server: str, pair: Pair, tokens: Sizes) -> Iterator[Change]:
    old, new = pair.old, pair.new
    if old and new:
        if old.name != new.name:
            yield Change("renamed", server, old.name, tool_differences(old, new), *tokens, new.name)
        elif not pair.alike:
            yield Change("changed", server, old.name, tool_differences(old, new), *tokens)
        if pair.moved:
            yield Change("reordered", server, old.name, (Difference("moved in the list"),))
    elif old:
        yield Change("removed", server, old.name, (Difference("was removed", True),), *tokens)
    elif new:
        summary = one_line(first_sentence(new.description), 200) or "has no description"
        yield Change("added", server, new.name, (Difference(summary),), *tokens)


def _sum(sizes: Sequence[Sizes]) -> Sizes:
    return Sizes(sum(size.old for size in sizes), sum(size.new for size in sizes))
