"""A tool definition in MCP's form and in each provider's."""

from collections.abc import Iterator
from typing import Any

from tooltax.providers.api import Api
from tooltax.providers.gemini.spec import from_openapi
from tooltax.schema import Json, list_at

SCHEMA_FIELDS = ("input_schema", "parametersJsonSchema", "parameters_json_schema", "parameters")
FUNCTION_GROUPS = ("functions", "functionDeclarations", "function_declarations")


def to_wire(definition: Json, api: Api) -> Json:
    """Write a definition in the API's form, without repairing it."""
    head = {"name": definition["name"]}
    if description := definition.get("description"):
        head["description"] = description
    schema = definition.get("inputSchema") or {"type": "object", "properties": {}}
    return api.spec.function(head, schema)


def wire_tools(definitions: list[Json], api: Api) -> list[Json]:
    """Write the whole `tools` field of a request."""
    return api.spec.tools([to_wire(definition, api) for definition in definitions])


def from_wire(tools: Any) -> list[Any]:
    """Read the functions of a request body, its `tools` or one entry, in MCP's form.

    The form is recognised entry by entry. Tools that the provider hosts are left out. An entry in
    MCP's form, or in no known form, is passed on as it is, for `definition_error` to judge.
    """
    return list(_functions(tools))


def is_hosted(tool: Json) -> bool:
    """Tell whether the provider supplies this tool's definition, as for web search."""
    if any(field in tool for field in ("inputSchema", "input_schema", *FUNCTION_GROUPS)):
        return False
    if _defines_function(tool) or any(map(_defines_function, tool.values())):
        return False
    if "type" in tool:
        return tool["type"] not in ("function", "namespace", "custom", None)
    # Gemini and Bedrock name a hosted tool by a key: {"googleSearch": {}}.
    named = any(key in tool for key in ("name", "function", "toolSpec"))
    return bool(tool) and not named and all(isinstance(value, dict) for value in tool.values())


def _defines_function(value: Any) -> bool:
    if not isinstance(value, dict) or "name" not in value:
        return False
    return any(field in value for field in ("description", "inputSchema", *SCHEMA_FIELDS))


def _functions(entry: Any) -> Iterator[Any]:
    if isinstance(entry, list):
        for item in entry:
            yield from _functions(item) if isinstance(item, dict) else [item]
    elif not isinstance(entry, dict) or "inputSchema" in entry:
        yield entry
    elif "toolSpec" in entry:
        yield _from_bedrock(entry["toolSpec"])
    elif "tools" in entry or any(key in entry for key in FUNCTION_GROUPS):
        yield from _functions(entry.get("tools") or [])
        for key in FUNCTION_GROUPS:
            yield from map(_definition, list_at(entry, key))
    elif is_hosted(entry):
        return
    elif any(field in entry for field in ("type", "function", *SCHEMA_FIELDS)):
        yield _definition(entry.get("function") or entry.get("custom") or entry)
    else:
        yield entry


def _definition(function: Any) -> Any:
    if not isinstance(function, dict) or "name" not in function:
        return function
    definition = {key: function[key] for key in ("name", "description") if key in function}
    field = next((field for field in SCHEMA_FIELDS if function.get(field) is not None), None)
    schema = function[field] if field else {"type": "object", "properties": {}}
    if field == "parameters" and isinstance(schema, dict) and schema.get("type") == "OBJECT":
        schema = from_openapi(schema)
    return definition | {"inputSchema": schema}


def _from_bedrock(spec: Any) -> Any:
    """Read a `toolSpec` of Bedrock's Converse API, which holds its schema under `json`."""
    if not isinstance(spec, dict) or not isinstance(wrapper := spec.get("inputSchema"), dict):
        return spec
    head = {key: spec[key] for key in ("name", "description") if key in spec}
    return head | {"inputSchema": wrapper.get("json")}
