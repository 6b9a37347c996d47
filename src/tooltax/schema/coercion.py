"""Converting arguments that a model wrote in the wrong type, where their meaning is clear."""

import json
from typing import Any

from tooltax.schema.normalize import Form, Normalizer, TooIntricate
from tooltax.schema.traversal import Json

_TYPE_NAMES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}


def coerce(arguments: Json, schema: Json) -> Json:
    """Return the arguments with values converted to the types that the schema asks for.

    Text that is the JSON of a wanted type is parsed, a whole number becomes text where only text
    is taken, and an optional parameter is left out if it is null and may not be. A value that
    has a type which the schema takes is never converted.
    """
    document = Normalizer(schema)
    try:
        return _coerce_object(arguments, document.forms((schema,)), document)
    except (TooIntricate, RecursionError):
        return arguments


def _coerce(value: Any, forms: list[Form], document: Normalizer) -> Any:
    if not _taking(value, forms):
        converted = _converted(value)
        if not _taking(converted, forms):
            return value
        value = converted
    if isinstance(value, dict):
        return _coerce_object(value, _taking(value, forms), document)
    if isinstance(value, list):
        forms = _taking(value, forms)
        return [
            _coerce(item, [f for form in forms for f in document.forms(form.item(index))], document)
            for index, item in enumerate(value)
        ]
    return value


def _coerce_object(fields: Json, forms: list[Form], document: Normalizer) -> Json:
    coerced = {}
    for name, value in fields.items():
        holders = [form for form in forms if name in form.fields] or forms
        wanted = [inner for form in holders for inner in document.forms(form.field(name))]
        optional = not all(name in form.required for form in forms)
        if value is not None or not optional or _taking(None, wanted):
            coerced[name] = _coerce(value, wanted, document)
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
