"""What a tool list needs to know of shaping: the setting, the client, and `read_result`."""

from typing import Any, Literal, NamedTuple

from tooltax.errors import TooltaxError

ResultsSetting = Literal["raw", "compact"] | int

CLIPPED_TO = 5_000
"""The tokens to which `install` has results clipped, unless the user says otherwise."""

# Every request carries this, so the clipped result itself explains the parameters.
READ_RESULT: dict[str, Any] = {
    "name": "read_result",
    "description": "Read more of a clipped result.",
    "inputSchema": {
        "type": "object",
        "properties": {
            "id": {"type": "string"},
            "offset": {"type": "integer"},
            "find": {"type": "string"},
            "select": {"type": "string"},
        },
        "required": ["id"],
    },
    "annotations": {"readOnlyHint": True, "openWorldHint": False},
}


class Display(NamedTuple):
    """What a client does with a result."""

    shows: Literal["content", "structured", "both", "script"] = "both"
    """What the model sees of a result that has `structuredContent` too; "both" if that is not
    known. With "script", a program parses results, so they are left alone."""
    file_characters: int | None = None
    """Past this size, the client saves the result and shows only a notice."""
    file_tokens: int | None = None

    @property
    def keeps_output_schemas(self) -> bool:
        """Whether a shaped result's `structuredContent` stays as the server sent it."""
        return self.shows in ("content", "script")


UNKNOWN_CLIENT = Display()


def parse_setting(value: object) -> ResultsSetting:
    """Check a setting. A number may be given as text, as it is on a command line."""
    if value == "raw":
        return "raw"
    if value == "compact":
        return "compact"
    is_digits = isinstance(value, str) and value.isdecimal() and len(value) < 10
    number = int(str(value)) if is_digits else value
    if type(number) is int and number > 0:
        return number
    raise TooltaxError(
        f'results must be "raw", "compact" or a number of tokens, such as 5000, not {value!r}.'
    )
