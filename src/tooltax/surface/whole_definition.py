"""Handing over the whole definition of a shortened tool, and the code that shows it was had.

The code is a digest of the definition. So it needs no state, and a model that has lost the
definition from its context has lost the code with it.
"""

import re

from tooltax._util.text import compact_json
from tooltax.catalog import Json, Tool, digest, text_result
from tooltax.results import UNKNOWN_CLIENT, Display
from tooltax.schema import dict_at, flat, list_at, properties, required
from tooltax.surface.slimming import slim

CHECKED = "checked"

DESCRIBE_TOOL: Json = {
    "name": "describe_tool",
    "description": (
        "Get a tool's whole definition. Tools here are shortened; one that takes "
        f"`{CHECKED}` runs only with the code that this gives."
    ),
    "inputSchema": {
        "type": "object",
        "properties": {"name": {"type": "string"}},
        "required": ["name"],
    },
    "annotations": {"readOnlyHint": True, "openWorldHint": False},
}

_CODE = re.compile(r"c[0-9a-f]{6}")  # The letter keeps a model from sending it as a number.
_SHOWN_FIELDS = ("name", "description", "inputSchema")


def check_code(definition: Json) -> str:
    """Return the code of a definition. It is the same before and after slimming."""
    return "c" + digest(Tool("", _shown_fields(definition)).canonical)[:6]


def takes_checked(definition: Json) -> bool:
    """Return whether `checked` may be one of the tool's own arguments, so that it stays whole."""
    schema = flat(definition["inputSchema"])
    is_map = "patternProperties" in schema or bool(dict_at(schema, "additionalProperties"))
    return is_map or CHECKED in properties(schema) or CHECKED in required(schema)


def without_code(definition: Json, arguments: Json, *, shortened: bool = True) -> tuple[Json, bool]:
    """Return the arguments to send, and whether they held the right code.

    Strict modes fill an unused `checked` with null or "". A tool that is shown whole loses only
    what has the form of a code, which a model may have kept from an earlier session.
    """
    if CHECKED not in arguments or takes_checked(definition):
        return arguments, False
    given = arguments[CHECKED]
    is_ours = isinstance(given, str | None) if shortened else _CODE.fullmatch(str(given))
    if not is_ours:
        return arguments, False
    rest = {name: value for name, value in arguments.items() if name != CHECKED}
    return rest, given == check_code(definition)


def definition_text(definition: Json, name: str | None = None) -> str:
    """Write the whole definition and its code. `name` is the one that the model sees."""
    return (
        f"The whole definition:\n{definition_json(definition, name)}\n"
        f"Send {code_argument(definition)} with the arguments of a call."
    )


def definition_json(definition: Json, name: str | None = None) -> str:
    return compact_json(_shown_fields(definition) | {"name": name or definition["name"]})


def code_argument(definition: Json) -> str:
    return f'"{CHECKED}": "{check_code(definition)}"'


def unchecked_text(definition: Json, name: str | None = None) -> str:
    """Write the answer to a call that may write, and that came without the code."""
    return (
        "This call was not made, because you have seen only part of the tool's definition. "
        f"Here is all of it:\n{definition_json(definition, name)}\nCheck your arguments against "
        f"it, and call again with {code_argument(definition)} among them."
    )


def unchecked_result(definition: Json) -> Json:
    return text_result(unchecked_text(definition), is_error=True)


def described(definition: Json, name: str | None = None, *, shortened: bool = True) -> Json:
    """Return the result of `describe_tool`. Only a tool that is shown in part has a code."""
    write = definition_text if shortened else definition_json
    return text_result(write(definition, name))


def with_definition(result: Json, definition: Json, display: Display = UNKNOWN_CLIENT) -> Json:
    """Return a tool's result with the whole definition after it."""
    return with_note(result, definition_text(definition), display)


def with_note(result: Json, note: str, display: Display, key: str = "tool_definition") -> Json:
    """Add a text to a result, where this client will show it to the model."""
    noted = result | {"content": [*list_at(result, "content"), {"type": "text", "text": note}]}
    structured = result.get("structuredContent")
    if isinstance(structured, dict) and display.shows == "structured" and not result.get("isError"):
        noted["structuredContent"] = {key: note} | structured
    return noted


def _shown_fields(definition: Json) -> Json:
    return slim({field: definition[field] for field in _SHOWN_FIELDS if field in definition})
