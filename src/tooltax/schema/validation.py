"""Checking arguments against a schema. Nothing is ever fetched."""

from typing import TYPE_CHECKING, Any

from tooltax._util.text import one_line
from tooltax.schema.traversal import Json

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError

_ERRORS_NAMED = 5


class ArgumentCheck:
    """Validates values. A schema that will not compile accepts all, and its server decides."""

    def __init__(self, schema: Json, *, formats: bool = False) -> None:
        import jsonschema_rs  # It is slow to load, and a plain relay validates nothing.

        self._validator: jsonschema_rs.Validator | None
        try:
            self._validator = jsonschema_rs.validator_for(
                schema, offline=True, validate_formats=formats
            )
        except (ValueError, jsonschema_rs.ReferencingError):
            self._validator = None

    @property
    def compiles(self) -> bool:
        return self._validator is not None

    def accepts(self, value: Any) -> bool:
        """Return whether plain JSON fits, without the cost of saying why it does not."""
        return self._validator is None or self._validator.is_valid(value)

    def errors(self, arguments: Any) -> list[str]:
        """Return a line for each of the first few errors, or [] if the arguments fit."""
        try:
            if self._validator is None or self.accepts(arguments):
                return []
            errors = zip(self._validator.iter_errors(arguments), range(_ERRORS_NAMED), strict=False)
            return [_describe(error) for error, _ in errors]
        except ValueError as error:
            return [one_line(f"the arguments are not plain JSON: {error}", 300)]


def _describe(error: "ValidationError") -> str:
    place = ".".join(map(str, error.instance_path))
    message = error.message
    if len(message) > 300:  # The offending value comes first, the reason last.
        message = f"{message[:80]}…{message[-200:]}"
    return one_line(f"{place}: {message}" if place else message)
