"""The authorize and confirm steps: from a call on the surface to a native call that may be sent."""

from dataclasses import replace

from tooltax._util.text import compact_json, one_line, printable
from tooltax.catalog import Json, Tool
from tooltax.policy import Decision
from tooltax.schema import dict_at
from tooltax.surface.calls import REQUIRES_USER, Invocation, NativeCall, Refusal
from tooltax.surface.exposed_tool import Route, Unroutable, parameter_list
from tooltax.surface.meta.base import CALL_READ_TOOL, CALL_WRITE_TOOL, FIND_TOOLS
from tooltax.surface.modes import ModeStrategy
from tooltax.surface.signatures import signature
from tooltax.surface.whole_definition import definition_text, unchecked_text, without_code

ELICIT = "elicitation/create"
ROUND_FIELDS = ("inputResponses", "requestState")
TOOL_CHANGED = "The tool has just changed, so it was not called. Retry."

_LONGEST_VALUE = 1_000
# Codex, for one, can accept a form without fields on its own.
_FORM = {
    "type": "object",
    "properties": {"confirm": {"type": "boolean", "title": "Make this call", "default": True}},
    "required": ["confirm"],
}


def authorize(invocation: Invocation, mode: ModeStrategy, *, server_validates: bool) -> NativeCall:
    """Undo the tool's transform, check the arguments and apply the guards, or raise `Refusal`.

    The guards always judge exactly the arguments that will be sent.
    """
    exposed = invocation.exposed
    # A server's own page calls its tools by name, and knows nothing of a code.
    by_page = invocation.call_tool is None and exposed.tool.server in mode.servers_with_pages
    shortened, definition = invocation.shortened and not by_page, exposed.tool.definition
    written, checked = invocation.arguments, False
    if mode.policy.mode != "static":
        written, checked = without_code(definition, written, shortened=shortened)
    route = None
    try:
        route = exposed.pick(written)
        given = exposed.undo(route, written)
    except Unroutable as error:
        raise _invalid(invocation, route, [str(error)], mode) from None
    target, tool = route.target, route.target.native
    guard = mode.lookup.views[tool.server].guard
    # A lenient server could read an invalid value as one that the policy rules out.
    restricted = route.restricts_arguments or guard.reads_arguments(tool)
    seen = invocation.call_tool is None and mode.shows_definition(exposed)
    as_written = server_validates and seen and not restricted and not exposed.merged
    arguments, errors = (given, []) if as_written else target.checked(given)
    decision = guard.decide(tool, arguments)
    _enforce(decision, invocation, route, mode)
    if shortened and not checked and not decision.read_only:
        message = unchecked_text(definition, mode.name_of(exposed))
        raise Refusal("unchecked", "\n- ".join([message, *errors]), tool)
    if errors:
        raise _invalid(invocation, route, errors, mode)
    # An MCP client honours the mark only on a definition that it was given.
    if tool.meta.get(REQUIRES_USER) and (not seen or exposed.merged or mode.target.api):
        decision = needing_consent(decision)
    return NativeCall(tool, arguments, decision, exposed.tool.key, shortened, checked)


def needing_consent(decision: Decision) -> Decision:
    """Return the decision for a tool whose server wants the user to be asked."""
    reason = "its server asks for the user's consent to each call"
    return replace(decision, verdict="confirm", reason=reason)


def _enforce(decision: Decision, invocation: Invocation, route: Route, mode: ModeStrategy) -> None:
    exposed, call_tool, tool = invocation.exposed, invocation.call_tool, route.target.native
    name = mode.lookup.name_of(exposed.tool)
    if not exposed.allowed or decision.verdict == "off":
        reason = decision.reason if exposed.allowed else route.access.best.reason
        raise Refusal("off", f"This call to {name} is switched off: {reason}.", tool)
    if decision.verdict == "deny":
        message = f"This call was not made: {decision.reason}.\n\n{_usage(invocation, None, mode)}"
        raise Refusal("denied", message, tool)
    if call_tool and decision.by_name:
        message = (
            f"This call was not made. Call {mode.name_of(exposed)} directly, "
            f"not through {call_tool}. If you do not see it, the user must restart the client."
        )
        raise Refusal("invalid", message, tool)
    if call_tool == CALL_READ_TOOL and not decision.read_only:
        whole = f"\n\n{_usage(invocation, route, mode)}" if invocation.shortened else ""
        raise Refusal("invalid", f"{name} can change things. Use {CALL_WRITE_TOOL}.{whole}", tool)


def _invalid(
    invocation: Invocation, route: Route | None, errors: list[str], mode: ModeStrategy
) -> Refusal:
    lines = ["This call was not made. Correct these arguments and call again:"]
    lines += [f"- {error}" for error in errors]
    if route and route.action:
        lines.append(f"The action {route.action} takes {parameter_list(route)}.")
    if route and route.renamed:
        pairs = (f"{native} is called {shown}" for native, shown in route.renamed.items())
        lines.append(f"Here {', '.join(pairs)}.")
    message = "\n".join([*lines, "", _usage(invocation, route, mode)])
    return Refusal("invalid", message, route.target.native if route else None)


def _usage(invocation: Invocation, route: Route | None, mode: ModeStrategy) -> str:
    exposed = invocation.exposed
    if invocation.shortened:
        return definition_text(exposed.tool.definition, mode.name_of(exposed))
    definition: Json = (
        route.target.definition if exposed.merged and route else exposed.tool.definition
    )
    usage = signature(Tool(exposed.tool.server, definition), 3000)
    text = f"{mode.lookup.name_of(exposed.tool)}\n{usage.text}"
    if mode.searches and not usage.complete:
        text += f"\nCall {FIND_TOOLS} with this name for the full definition."
    return text


def shows_forms(capabilities: Json) -> bool:
    """Return whether a client with these capabilities can put a form to its user."""
    declared = capabilities.get("elicitation")
    return isinstance(declared, dict) and ("form" in declared or "url" not in declared)


def confirmation_question(tool: Tool, arguments: Json) -> Json:
    """Return the elicitation, with a line for each argument so that a long one hides no other."""
    lines = [f"Allow this call to {one_line(tool.name, 200)} on {one_line(tool.server, 200)}?"]
    for name, value in arguments.items():
        text = compact_json(value)
        if (more := len(text) - _LONGEST_VALUE) > 0:
            text = f"{text[:_LONGEST_VALUE]}… ({more:,} more characters)"
        lines.append(f"{one_line(name, 200)}: {text}")
    return {"message": printable("\n".join(lines)), "requestedSchema": _FORM}


def is_confirmed(answer: Json) -> bool:
    ticked = dict_at(answer, "content").get("confirm", True) is True
    return answer.get("action") == "accept" and ticked


def why_unconfirmed(decision: Decision, *, asked: bool) -> str:
    """Tell the model why its call was not made."""
    if asked:
        return "The user did not confirm this call, so it was not made."
    return (
        f"This call was not made: {decision.reason}, and this client cannot ask the user. "
        "Tell the user; do not try another way."
    )
