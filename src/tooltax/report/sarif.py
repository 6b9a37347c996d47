"""Findings as SARIF 2.1.0, pointing at the lines of the saved lists."""

import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from tooltax._util.text import one_line
from tooltax._util.version import __version__
from tooltax.audit import Finding, Place, Review, summary_of
from tooltax.catalog import Catalog, Json, digest
from tooltax.report.formats import to_json
from tooltax.report.positions import SavedList
from tooltax.schema import pointer

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
# GitHub's code scanning shows no more for one result.
_MAX_RELATED = 100


def to_sarif(review: Review, catalog: Catalog, configs: Mapping[str, Path] | None = None) -> str:
    """Write the findings as SARIF. `configs` has each live server's config file, by name."""
    locator = _Locator(catalog, configs or {})
    rules = sorted({finding.rule for finding in review.findings})
    unread = [
        _notification("error", f"{server.name} was not audited: {server.error or server.status}")
        for server in catalog.servers
        if server.status != "ok"
    ]
    notices = [
        _notification("warning", f"{server.name}: {notice}")
        for server in catalog.servers
        for notice in server.notices
    ]
    notes = [_notification("note", note) for note in review.notes]
    run = {
        "tool": {
            "driver": {
                "name": "tooltax",
                "version": __version__,
                "rules": [
                    {"id": rule, "shortDescription": _text(summary_of(rule))} for rule in rules
                ],
            }
        },
        "invocations": [
            {
                "executionSuccessful": not catalog.partial,
                "toolExecutionNotifications": unread + notices + notes,
            }
        ],
        "columnKind": "unicodeCodePoints",
        "results": [_result(found, rules.index(found.rule), locator) for found in review.findings],
    }
    return to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


class _Locator:
    def __init__(self, catalog: Catalog, configs: Mapping[str, Path]) -> None:
        saved = {server.name: Path(server.path) for server in catalog.servers if server.path}
        self._files = {**configs, **saved}
        lists = {path: SavedList(path) for path in saved.values()}
        self._lists = {name: lists[path] for name, path in saved.items()}
        self._largest = max(catalog.servers, key=lambda server: len(server.tools), default=None)
        here = Path.cwd()
        self._root = next((up for up in (here, *here.parents) if (up / ".git").exists()), here)

    def location(self, server: str, place: Place | None) -> Json:
        server = server or (self._largest.name if self._largest else "catalog")
        logical = {"name": server, "kind": "module"}
        line = column = 1
        if place:
            qualified = f"{server}/{place.tool}{pointer(place.path)}"
            logical = {"name": place.tool, "fullyQualifiedName": qualified, "kind": "function"}
            if server in self._lists:
                line, column = self._lists[server].position(server, place)
        return {
            "physicalLocation": {
                "artifactLocation": self._artifact(server),
                "region": {"startLine": line, "startColumn": column},
            },
            "logicalLocations": [logical],
        }

    def _artifact(self, server: str) -> Json:
        file = self._files.get(server)
        if file is None:  # Code scanning drops a result that names no file.
            return {"uri": f"mcp-servers/{quote(server, safe='')}"}
        try:
            relative = Path(os.path.relpath(file, self._root))
        except ValueError:  # On another drive of Windows.
            return {"uri": file.resolve().as_uri()}
        return {"uri": quote(os.fsencode(relative.as_posix())), "uriBaseId": "%SRCROOT%"}


def _result(finding: Finding, rule_index: int, locator: _Locator) -> Json:
    places = finding.places[: _MAX_RELATED + 1] or (None,)
    first, *rest = (locator.location(finding.server, place) for place in places)
    lead = f"{finding.server}: " if finding.server else ""
    saving = f" Saves {finding.tokens_saved:,} tokens." if finding.tokens_saved else ""
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _text(f"{lead}{finding.message} {finding.fix}{saving}"),
        "locations": [first],
        "relatedLocations": [{"id": number, **where} for number, where in enumerate(rest, start=1)],
        "partialFingerprints": {"ruleAndServer/v1": digest([finding.rule, finding.server])},
        "properties": {
            "server": finding.server,
            "tools": list(finding.tools),
            "tokensSaved": finding.tokens_saved,
        },
    }


def _notification(level: str, text: str) -> Json:
    return {"level": level, "message": _text(text)}


def _text(text: str) -> Json:
    """Escape a message, since SARIF reads `{0}` as a placeholder and `[a](b)` as a link."""
    return {"text": one_line(text).replace("{", "{{").replace("}", "}}").replace("](", "] (")}
