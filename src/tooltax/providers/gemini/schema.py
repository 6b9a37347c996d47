"""The subset of OpenAPI that Gemini's `parameters` field holds."""

from tooltax.schema import Json, rewrite

GEMINI_KEYWORDS = frozenset(
    {
        *("type", "format", "title", "description", "nullable", "default", "example", "enum"),
        *("properties", "required", "propertyOrdering", "minProperties", "maxProperties"),
        *("items", "minItems", "maxItems", "anyOf"),
        *("minLength", "maxLength", "pattern", "minimum", "maximum"),
    }
)
_TYPES = frozenset({"STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL"})
_SNAKE_CASE = {
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    "property_ordering": "propertyOrdering",
    **{
        f"{end}_{noun}": end + noun.title()
        for end in ("min", "max")
        for noun in ("items", "length", "properties")
    },
}
_COUNTS = tuple(key for key in _SNAKE_CASE.values() if key[:3] in ("min", "max"))


def from_openapi(schema: Json) -> Json:
    """Translate Gemini's `Schema` message into JSON Schema."""

    def change(node: Json) -> Json:
        if isinstance(branches := node.get("any_of"), list):
            node["any_of"] = [from_openapi(b) if isinstance(b, dict) else b for b in branches]
        # The SDK's `model_dump` writes every field that is not set as null.
        fields = ((key, value) for key, value in node.items() if value is not None)
        node = {_SNAKE_CASE.get(key, key): value for key, value in fields}
        if isinstance(kind := node.get("type"), str) and kind in _TYPES:
            node["type"] = kind.lower()
        for key in _COUNTS:  # Protobuf writes 64-bit integers as strings.
            if isinstance(count := node.get(key), str) and count.isdecimal() and len(count) < 20:
                node[key] = int(count)
        return node

    return rewrite(schema, change)
