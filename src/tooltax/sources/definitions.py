"""Tool definitions as providers, SDKs and registries write them, converted to MCP's form."""

from dataclasses import dataclass, field
from typing import Any, TypeGuard

from tooltax._util.reading import dig
from tooltax._util.text import name_words
from tooltax.catalog import Json
from tooltax.providers import FUNCTION_GROUPS, SCHEMA_FIELDS, from_wire

_FRAMEWORK_SCHEMAS = ("args_schema", "argsSchema", "params_json_schema", "schema")
_SCHEMAS = ("inputSchema", *SCHEMA_FIELDS, *_FRAMEWORK_SCHEMAS)
# LangChain, smolagents and Cohere map each parameter's name to its schema.
_ARGUMENT_MAPS = ("args", "args_schema", "inputs", "parameter_definitions")
_SCHEMA_MARKS = {"type", "anyOf", "allOf", "$ref", "enum", "title"}
_GROUPS = ("tools", *FUNCTION_GROUPS)
_SDK_FIELDS = ("annotations", "meta", "output_schema", "title", "icons", "execution")
_WITHOUT_SCHEMA = {"name", "title", "description", "annotations"}
_DOCKER_FIELDS = {*_WITHOUT_SCHEMA, "arguments"}
_REMOTE_SERVERS = ("mcp", "mcp_toolset", "mcp_server")
# These reach the model, but MCP's form has no place for them.
_UNCOUNTED_FIELDS = ("input_examples", "format")


@dataclass
class Definitions:
    """What the entries of a `tools` array hold."""

    tools: list[Any] = field(default_factory=list)
    """In MCP's form. An entry in no known form is kept as it is, to be reported as malformed."""
    deferred: set[str] = field(default_factory=set)
    hosted: int = 0
    """How many entries are tools that the provider defines itself, such as web search."""
    remote_servers: int = 0
    """How many entries name an MCP server whose tools the provider fetches."""
    uncounted: set[str] = field(default_factory=set)


def is_definition(entry: Any) -> bool:
    """Tell a tool, or a group of tools, from any other JSON that has a name."""
    if not isinstance(entry, dict):
        return False
    if any(dig(entry, [key, "name"]) for key in ("toolSpec", "function")):
        return True
    if entry.get("type") in ("function", "namespace") or "inputSchema" in entry:
        return True
    if any(isinstance(entry.get(key), list) for key in FUNCTION_GROUPS if key != "functions"):
        return True
    if "name" not in entry or "tools" in entry:
        return False
    return _has_schema(entry) or _argument_list(entry) is not None


def read_definitions(entries: list[Any]) -> Definitions:
    """Convert each entry by its own form."""
    found = Definitions()
    # Where arguments are listed, a tool that takes none has only a name and a description.
    lists_arguments = any(isinstance(e, dict) and _argument_list(e) is not None for e in entries)
    for entry in entries:
        if lists_arguments and isinstance(entry, dict) and entry.keys() <= _DOCKER_FIELDS:
            entry = {"description": None, "arguments": None} | entry
        _add(found, entry)
    return found


def _add(found: Definitions, entry: Any, *, deferred: bool = False) -> None:
    if not isinstance(entry, dict):
        found.tools.append(entry)
        return
    if "cachePoint" in entry:  # Bedrock marks the end of what it caches with an entry of its own.
        return
    if entry.get("type") in _REMOTE_SERVERS:
        found.remote_servers += 1
        return
    function = entry["function"] if isinstance(entry.get("function"), dict) else entry
    deferred = deferred or True in (entry.get("defer_loading"), function.get("defer_loading"))
    if "inputSchema" not in entry and any(key in entry for key in _GROUPS):
        _add_group(found, entry, deferred)
    elif not (converted := _convert(entry, function)):
        found.hosted += 1
    else:
        found.tools += converted
        found.uncounted.update(key for key in _UNCOUNTED_FIELDS if entry.get(key))
        if deferred and isinstance(name := function.get("name"), str):
            found.deferred.add(name)


def _add_group(found: Definitions, group: Json, deferred: bool) -> None:
    """Add one of OpenAI's namespaces, or one of Gemini's entries, which may name hosted tools."""
    for key, members in group.items():
        if key in _GROUPS and members is not None:
            for member in members if isinstance(members, list) else [members]:
                if isinstance(member, dict) and "inputSchema" not in member:
                    member = {"type": "function"} | member  # A function may have no parameters.
                _add(found, member, deferred=deferred)
        elif key in ("mcpServers", "mcp_servers") and isinstance(members, list):
            found.remote_servers += len(members)
        elif isinstance(members, dict) and "name" not in group:
            found.hosted += 1


def _convert(entry: Json, function: Json) -> list[Any]:
    """Return the entry's definition, or nothing if the provider hosts the tool."""
    if (arguments := _argument_list(function)) is not None:
        return [_with_schema(function, _schema_of_arguments(arguments))]
    if isinstance(schema := entry.get("inputSchema"), dict):
        # Bedrock and Vercel's AI SDK wrap the schema in an object of their own.
        inner = schema.get("json") or schema.get("jsonSchema")
        if isinstance(inner, dict) and "type" not in schema:
            return [_with_schema(entry, inner)]
        is_dump = "meta" in entry or dig(entry, ["annotations", "read_only_hint"]) is not None
        return [_from_sdk_dump(entry) if is_dump else entry]
    if "input_schema" in entry and any(key in entry for key in _SDK_FIELDS):
        return [_from_sdk_dump(entry)]
    if all(function.get(key) is None for key in SCHEMA_FIELDS):
        for key in _FRAMEWORK_SCHEMAS:
            if function.get(key) is not None:
                return [_with_schema(function, function[key])]
        if "name" in function and any(map(_is_object_schema, _unknown_values(function))):
            return [function]  # To read it as a function without parameters would count too few.
    return from_wire([entry])


def _unknown_values(function: Json) -> list[Any]:
    return [value for key, value in function.items() if not key.startswith(("output", "response"))]


def _is_object_schema(value: Any) -> bool:
    return isinstance(value, dict) and "properties" in value


def _with_schema(entry: Json, schema: Any) -> Json:
    kept = {key: item for key, item in entry.items() if key in _WITHOUT_SCHEMA and item is not None}
    return kept | {"inputSchema": schema}


def _from_sdk_dump(tool: Json) -> Json:
    """Undo the Python SDK's `model_dump`, which writes snake case and a null for each gap."""
    definition = _in_camel_case(tool)
    for key in ("annotations", "execution"):
        if key in definition:
            definition[key] = _in_camel_case(definition[key])
    if isinstance(icons := definition.get("icons"), list):
        definition["icons"] = [_in_camel_case(icon) for icon in icons]
    return {"_meta" if key == "meta" else key: value for key, value in definition.items()}


def _in_camel_case(fields: Any) -> Any:
    def camel_case(key: str) -> str:
        if "_" not in key or key.startswith("_"):
            return key
        first, *rest = name_words(key) or [key]
        return first + "".join(word.title() for word in rest)

    if not isinstance(fields, dict):
        return fields
    return {camel_case(key): value for key, value in fields.items() if value is not None}


def _argument_list(entry: Json) -> list[Json] | None:
    """Return the tool's arguments if it lists them in place of a schema, as Docker's tools do."""
    if "description" not in entry:
        return None
    for key in _ARGUMENT_MAPS:
        if _maps_parameters(table := entry.get(key)) and not _has_schema(entry, besides=key):
            # Where none is marked, those with a default are the optional ones.
            return [
                {"name": name, "optional": "default" in table[name]} | table[name] for name in table
            ]
    if _has_schema(entry):
        return None
    if "arguments" not in entry and not isinstance(entry.get("parameters"), list):
        return None
    arguments = entry.get("arguments") or entry.get("parameters") or []
    is_list = isinstance(arguments, list) and all(
        isinstance(argument, dict) and isinstance(argument.get("name"), str)
        for argument in arguments
    )
    return arguments if is_list else None


def _has_schema(entry: Json, besides: str = "") -> bool:
    return any(isinstance(entry.get(key), dict) for key in _SCHEMAS if key != besides)


def _maps_parameters(table: Any) -> TypeGuard[dict[str, Json]]:
    """Tell a map of parameters from a schema, and from the inputs of an action or a workflow."""
    return (
        isinstance(table, dict)
        and "properties" not in table
        and all(
            isinstance(value, dict) and not _SCHEMA_MARKS.isdisjoint(value)
            for value in table.values()
        )
    )


def _schema_of_arguments(arguments: list[Json]) -> Json:
    # Docker marks the arguments that are optional, and others mark those that are required.
    marks_required = any("required" in argument for argument in arguments)
    properties, required = {}, []
    for argument in arguments:
        properties[argument["name"]] = {
            "description" if key == "desc" else key: value
            for key, value in argument.items()
            if key not in ("name", "optional", "required") and value not in (None, "")
        }
        if argument.get("required") if marks_required else not argument.get("optional"):
            required.append(argument["name"])
    schema = {"type": "object", "properties": properties}
    return schema | {"required": required} if required else schema
