"""The question that a user is asked before a call, and what the answer means."""

from tooltax._util.text import compact_json, one_line, printable
from tooltax.catalog import Json, Tool
from tooltax.policy import Decision

ELICIT = "elicitation/create"

_LONGEST_VALUE = 1_000
# Codex, for one, can accept a form without fields on its own.
_FORM = {
    "type": "object",
    "properties": {"confirm": {"type": "boolean", "title": "Make this call", "default": True}},
    "required": ["confirm"],
}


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
    filled = answer.get("content")
    unticked = isinstance(filled, dict) and filled.get("confirm", True) is not True
    return answer.get("action") == "accept" and not unticked


def why_unconfirmed(decision: Decision, *, asked: bool) -> str:
    """Tell the model why its call was not made."""
    if asked:
        return "The user did not confirm this call, so it was not made."
    return (
        f"This call was not made: {decision.reason}, and this client cannot ask the user. "
        "Tell the user; do not try another way."
    )
