"""Checking arguments against a schema, and converting those of the wrong type."""

import json
from typing import TYPE_CHECKING, Any

from tooltax._util.text import one_line
from tooltax.schema.normalize import Form, Normalizer, TooIntricate
from tooltax.schema.traversal import Json

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError

_ERRORS_NAMED = 5
_TYPE_NAMES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}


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


def coerce(arguments: Json, schema: Json) -> Json:
    """Return the arguments with values converted to the types that the schema asks for.

    Text that is the JSON of a wanted type is parsed, a whole number becomes text where only text
    is taken, and an optional parameter is left out if it is null and may not be. A value that
    has a type which the schema takes is never converted.
    """
    normalizer = Normalizer(schema)
    try:
        return _coerce_object(arguments, normalizer.forms((schema,)), normalizer)
    except (TooIntricate, RecursionError):
        return arguments


def _coerce(value: Any, forms: list[Form], normalizer: Normalizer) -> Any:
    if not _taking(value, forms):
        converted = _converted(value)
        if not _taking(converted, forms):
            return value
        value = converted
    if isinstance(value, dict):
        return _coerce_object(value, _taking(value, forms), normalizer)
    if isinstance(value, list):
        forms = _taking(value, forms)
        return [
            _coerce(
                item, [f for form in forms for f in normalizer.forms(form.item(index))], normalizer
            )
            for index, item in enumerate(value)
        ]
    return value


def _coerce_object(fields: Json, forms: list[Form], normalizer: Normalizer) -> Json:
    coerced = {}
    for name, value in fields.items():
        holders = [form for form in forms if name in form.fields] or forms
        wanted = [inner for form in holders for inner in normalizer.forms(form.field(name))]
        optional = not all(name in form.required for form in forms)
        if value is not None or not optional or _taking(None, wanted):
            coerced[name] = _coerce(value, wanted, normalizer)
    return coerced


def _taking(value: Any, forms: list[Form]) -> list[Form]:
    """Return the forms that take values of this value's type."""
    kind = _type_name(value)
    return [
        form
        for form in forms
        if kind in form.types and (form.values is None or kind in map(_type_name, form.values))
    ]


def _type_name(value: Any) -> str | None:
    if isinstance(value, float) and value.is_integer():
        return "integer"
    return _TYPE_NAMES.get(type(value))


def _converted(value: Any) -> Any:
    if type(value) is int:
        return str(value)
    if not isinstance(value, str):
        return value
    try:
        parsed = json.loads(value.lower() if value in ("True", "False") else value)
        json.dumps(parsed, allow_nan=False)  # Python reads NaN and 1e999, which are not JSON.
    except ValueError:
        return value
    return parsed
