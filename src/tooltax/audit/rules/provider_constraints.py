"""The rules that are rows of `providers.CONSTRAINTS`: what makes a provider refuse a request."""

from collections.abc import Iterator, Sequence

from tooltax._util.text import one_line
from tooltax.audit.context import RuleContext, place_in_schema
from tooltax.audit.findings import Finding, Place, Severity
from tooltax.audit.targets import named_apis, reached_apis
from tooltax.audit.wording import few_names, short_name, who_refuses
from tooltax.catalog import Server, Tool
from tooltax.providers import Api, Constraint, Violation, violations
from tooltax.schema import COMBINATORS, ref_path

# These break any client, and so are worth a warning even where no target is known to refuse them.
_BROKEN_ANYWHERE = ("invalid-schema", "dangling-ref", "duplicate-name")
_ABOUT_BARE_NAMES = ("name-characters", "name-length")
_LONGEST_DETAIL = 80


def check(context: RuleContext, constraint: Constraint) -> Iterator[Finding]:
    targets = context.targets
    apis = named_apis(targets, constraint.opt_in) if constraint.opt_in else reached_apis(targets)
    if constraint.disputed and not (constraint.opt_in and apis & constraint.apis):
        for server in context.servers:
            apis = reached_apis(targets)
            yield from _check(context, constraint, server.name, server.tools, apis, "warning")
        return
    if constraint.about == "list":
        for group in context.groups:
            yield from _check(context, constraint, group.name, group.loaded, apis)
        return
    renamed = {server.name for group in context.groups if group.clients for server in group.servers}
    for server in context.servers:
        # What a provider makes of the name that a client gives a tool is for prefixed-name.
        moot = constraint.id in _ABOUT_BARE_NAMES and server.name in renamed
        yield from _check_server(context, constraint, server, named_apis(targets) if moot else apis)


def _check_server(
    context: RuleContext, constraint: Constraint, server: Server, apis: frozenset[Api]
) -> Iterator[Finding]:
    refused = list(_check(context, constraint, server.name, server.tools, apis))
    if not refused and constraint.id in _BROKEN_ANYWHERE and (others := constraint.apis - apis):
        yield from _check(context, constraint, server.name, server.tools, others, "warning")
    yield from refused


def _check(
    context: RuleContext,
    constraint: Constraint,
    server: str,
    tools: Sequence[Tool],
    apis: frozenset[Api],
    severity: Severity = "error",
) -> Iterator[Finding]:
    modes = [constraint.opt_in] if constraint.opt_in else []
    found = violations((tool.definition for tool in tools), apis, modes, [constraint])
    if not found:
        return
    places = [
        _place(tools[violation.index], violation)
        for violation in found
        if violation.index is not None
    ]
    first = found[0]
    subject = few_names((place.tool for place in places), 1) if places else "the request"
    if (
        len({violation.apis for violation in found}) > 1
    ):  # Name no provider for a tool that it accepts.
        subject = few_names(
            (tools[other.index or 0].name for other in found if other.apis >= first.apis), 1
        )
    detail = ": ".join(filter(None, [_where(first), one_line(first.detail, _LONGEST_DETAIL)]))
    doubted = constraint.disputed and severity != "error"
    message = f"{who_refuses(first.apis, doubted)} {subject}: {constraint.message}"
    message += f" ({detail})." if detail else "."
    yield context.finding(severity, server, message, constraint.fix, places)


def _place(tool: Tool, violation: Violation) -> Place:
    if violation.constraint.about == "name":
        return Place(tool.name, ("name",))
    return place_in_schema(tool, _steps(violation))


def _steps(violation: Violation) -> tuple[str, ...]:
    return ref_path("#" + violation.pointer.replace("%", "%25")) or ()


def _where(violation: Violation) -> str:
    """Name the last few steps of the path, apart from what the detail already says."""
    passed_over = ("properties", "$ref", violation.detail, *COMBINATORS)
    steps = [step for step in _steps(violation) if step not in passed_over and not step.isdigit()]
    return f"at {'.'.join(map(short_name, steps[-3:]))}" if steps else ""
