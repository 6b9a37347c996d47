"""The one thing to do about each server, and the command that tests it."""

from collections.abc import Sequence

from tooltax._util.shell import quoted
from tooltax._util.text import plural
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Action, Finding, Recommendation
from tooltax.audit.inputs import AuditInput
from tooltax.audit.rules.large_surface import is_large
from tooltax.audit.wording import few_names
from tooltax.catalog import Server

# What `compare` tries against the tools as they are.
_RIVALS: dict[Action, str] = {
    "leave": "progressive",
    "defer": "progressive",
    "merge": "4",
    "split": "primitive",
}
# Below this, a server is not worth a search turn, however much is loaded beside it.
_SMALL_TOKENS = 2_000

_Advice = tuple[Action, str, tuple[str, ...]]


def recommend(context: RuleContext, findings: Sequence[Finding]) -> tuple[Recommendation, ...]:
    """Choose the first advice that fits each server."""
    found = {(finding.server, finding.rule): finding for finding in findings}
    errors = _errors_by_server(findings)
    loaded, crowded = set[str](), set[str]()
    marked = context.catalog.deferred
    for group in context.groups:
        names = {tool.server for tool in group.loaded}
        loaded |= names
        if is_large(len(group.loaded), context.tokens(group.loaded)):
            crowded |= names

    def advise(server: Server) -> _Advice:
        tools, tokens = len(server.tools), context.tokens(server.tools)
        size = f"{plural(tools, 'tool')}, {tokens:,} tokens"
        merge = found.get((server.name, "mergeable-tools"))
        mixed = found.get((server.name, "mixed-operations"))
        if dispatch := found.get((server.name, "dispatch-server")):
            return "split", f"{few_names(dispatch.tools)} by task", dispatch.tools
        if merge and merge.tokens_saved * 2 >= tokens:
            return _merge(merge)
        up_front = [tool for tool in server.tools if tool.key not in marked]
        if server.name in loaded and is_large(len(up_front), context.tokens(up_front)):
            return "defer", size, ()
        if server.name in crowded and context.tokens(up_front) >= _SMALL_TOKENS:
            return "defer", f"{size}, beside many others", ()
        if mixed:
            return "split", f"{few_names(mixed.tools)} into reads and writes", mixed.tools
        if merge and server.name in loaded:
            return _merge(merge)
        if own := errors.get(server.name):
            return _fix(own)
        if server.deferred:
            return "leave", f"its requests defer {plural(len(server.deferred), 'tool')}", ()
        deferred = tools and server.name not in loaded
        return "leave", "its client defers it" if deferred else f"only {size}", ()

    advice = [(server.name, *advise(server)) for server in context.servers]
    return tuple(
        Recommendation(name, action, reason, _command(action, name, context.input), tools)
        for name, action, reason, tools in advice
    )


def _errors_by_server(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    errors: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.severity == "error":
            errors.setdefault(finding.server, []).append(finding)
    return errors


def _command(action: Action, server: str, given: AuditInput) -> str:
    """Write the command that tests the advice. The sources go last, as they may hold `--`."""
    if action == "fix":
        words = ["audit", "--server", server, "--fail-on", "error", *given.flags]
    else:
        rival = _RIVALS[action]
        words = ["compare", "--conditions", f"static,{rival}", "-o", f"try-{rival}"]
    return f"tooltax {quoted(*words)} {given.sources}".strip()


def _merge(finding: Finding) -> _Advice:
    return "merge", few_names(finding.tools), finding.tools


def _fix(errors: list[Finding]) -> _Advice:
    tools = dict.fromkeys(tool for error in errors for tool in error.tools)
    return "fix", ", ".join(dict.fromkeys(error.rule for error in errors)), tuple(tools)
