"""The one thing to do about each server, and the command that tests it."""

from collections.abc import Sequence

from tooltax._util.shell import quoted
from tooltax._util.text import plural
from tooltax.audit.findings import Action, Finding, Recommendation
from tooltax.audit.rules.context import Context
from tooltax.audit.rules.large_surface import is_large
from tooltax.audit.rules.scope import Scope, Survey
from tooltax.audit.rules.wording import some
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


def recommend(survey: Survey, findings: Sequence[Finding]) -> tuple[Recommendation, ...]:
    scope = Scope("recommendation", survey)
    found = {(finding.server, finding.rule): finding for finding in findings}
    errors = _errors_by_server(findings)
    loaded, crowded = set[str](), set[str]()
    marked = survey.context.catalog.deferred
    for setup in scope.setups:
        names = {tool.server for tool in setup.loaded}
        loaded |= names
        if is_large(len(setup.loaded), scope.tokens(setup.loaded)):
            crowded |= names

    def advise(server: Server) -> _Advice:
        tools, tokens = len(server.tools), scope.tokens(server.tools)
        size = f"{plural(tools, 'tool')}, {tokens:,} tokens"
        merge = found.get((server.name, "mergeable-tools"))
        mixed = found.get((server.name, "mixed-operations"))
        if dispatch := found.get((server.name, "dispatch-server")):
            return "split", f"{some(dispatch.tools)} by task", dispatch.tools
        if merge and merge.tokens_saved * 2 >= tokens:
            return _merge(merge)
        up_front = [tool for tool in server.tools if tool.key not in marked]
        if server.name in loaded and is_large(len(up_front), scope.tokens(up_front)):
            return "defer", size, ()
        if server.name in crowded and scope.tokens(up_front) >= _SMALL_TOKENS:
            return "defer", f"{size}, beside many others", ()
        if mixed:
            return "split", f"{some(mixed.tools)} into reads and writes", mixed.tools
        if merge and server.name in loaded:
            return _merge(merge)
        if own := errors.get(server.name):
            return _fix(own)
        if server.deferred:
            return "leave", f"its requests defer {plural(len(server.deferred), 'tool')}", ()
        deferred = tools and server.name not in loaded
        return "leave", "its client defers it" if deferred else f"only {size}", ()

    advice = [(server.name, *advise(server)) for server in scope.servers]
    return tuple(
        Recommendation(name, action, reason, _command(action, name, survey.context), tools)
        for name, action, reason, tools in advice
    )


def _errors_by_server(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    errors: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.severity == "error":
            errors.setdefault(finding.server, []).append(finding)
    return errors


def _command(action: Action, server: str, context: Context) -> str:
    """The sources go last, since they may end in `-- COMMAND`."""
    if action == "fix":
        words = ["audit", "--server", server, "--fail-on", "error", *context.flags]
    else:
        rival = _RIVALS[action]
        words = ["compare", "--conditions", f"static,{rival}", "-o", f"try-{rival}"]
    return f"tooltax {quoted(*words)} {context.sources}".strip()


def _merge(finding: Finding) -> _Advice:
    return "merge", some(finding.tools), finding.tools


def _fix(errors: list[Finding]) -> _Advice:
    tools = dict.fromkeys(tool for error in errors for tool in error.tools)
    return "fix", ", ".join(dict.fromkeys(error.rule for error in errors)), tuple(tools)
