"""Known findings, accepted per rule, server and tool."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from tooltax._util.reading import read_stored
from tooltax._util.text import first_few, one_line, plural
from tooltax._util.writing import write_atomically
from tooltax.audit.findings import Finding, Review
from tooltax.errors import TooltaxError

FORMAT = 1


@dataclass(frozen=True)
class Baseline:
    accepted: dict[tuple[str, str], frozenset[str]]
    """The accepted tools, by rule and server."""

    @classmethod
    def of(cls, findings: Iterable[Finding]) -> Self:
        return cls._gather((found.rule, found.server, found.tools) for found in findings)

    @classmethod
    def load(cls, path: Path) -> Self:
        entries = (read_stored(path, FORMAT) or {}).get("accepted")
        if not isinstance(entries, list) or not all(map(_is_entry, entries)):
            raise TooltaxError(
                f"{path}: is not a baseline, whose `accepted` lists objects with a `rule`, "
                "a `server` and `tools`. Write one with `tooltax audit --write-baseline FILE`."
            )
        return cls._gather((entry["rule"], entry["server"], entry["tools"]) for entry in entries)

    def save(self, path: Path) -> None:
        """Write the file in sorted order, so that the same findings give the same bytes."""
        entries = [
            {"rule": rule, "server": server, "tools": sorted(tools)}
            for (rule, server), tools in sorted(self.accepted.items())
        ]
        text = json.dumps({"format": FORMAT, "accepted": entries}, indent=2, ensure_ascii=False)
        write_atomically(path, text + "\n")

    def apply(self, review: Review) -> Review:
        """Hide the known findings. One that has spread to new tools stays, for those alone."""
        kept = tuple(filter(None, map(self._unknown_part, review.findings)))
        hidden = len(review.findings) - len(kept)
        notes = (f"The baseline hides {plural(hidden, 'known finding')}.",) if hidden else ()
        return replace(review, findings=kept, notes=review.notes + notes)

    def _unknown_part(self, finding: Finding) -> Finding | None:
        known = self.accepted.get((finding.rule, finding.server))
        if known is None:
            return finding
        new = replace(finding, places=tuple(p for p in finding.places if p.tool not in known))
        if not new.places:
            return None
        names = first_few([one_line(name, 64) for name in new.tools], 2)
        return replace(new, message=f"{finding.message} New since the baseline: {names}.")

    @classmethod
    def _gather(cls, entries: Iterable[tuple[str, str, Iterable[str]]]) -> Self:
        accepted: dict[tuple[str, str], frozenset[str]] = {}
        for rule, server, tools in entries:
            accepted[rule, server] = accepted.get((rule, server), frozenset()).union(tools)
        return cls(accepted)


def _is_entry(entry: Any) -> bool:
    if not isinstance(entry, dict) or not isinstance(entry.get("tools"), list):
        return False
    texts = (entry.get("rule"), entry.get("server"), *entry["tools"])
    return all(isinstance(text, str) for text in texts)
