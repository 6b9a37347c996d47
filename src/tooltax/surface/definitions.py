"""A definition as it is listed natively: slimmed, and acceptable to SDKs and providers."""

import re
from dataclasses import dataclass, replace
from typing import Any

from tooltax import providers  # Its repairs load only if a tool is listed natively.
from tooltax.catalog import Json
from tooltax.providers import Api
from tooltax.results import UNKNOWN_CLIENT, Display
from tooltax.schema import ArgumentCheck, dict_at, required, walk
from tooltax.surface.slimming import slim

ALWAYS_LOAD = "anthropic/alwaysLoad"

_FIELD_TYPES = {"title": str, "description": str, "_meta": dict, "annotations": dict, "icons": list}
_DRAFT_07 = {"$schema": "http://json-schema.org/draft-07/schema#"}
# What other languages' patterns have, and JavaScript refuses under its `u` flag.
_NOT_JAVASCRIPT = re.compile(
    r"""
    \\[^-bBdDfnpPrsStuvwWx\d^$.*+?()[\]{}|/]  # An escape such as \Z or \_
    | \\-(?![^[]*\])                          # \- outside a class
    | \\[dsw]-(?=[^][]+\])                    # [\w-.]
    | (?<!\\)[*+?]\+                          # a++
    | \(\?[^:=!<] | \[:[a-z]+:\]              # (?P<name>), (?i) and [:alpha:]
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Target:
    """Who reads the surface. The default is an MCP client in front of any provider."""

    api: Api | None = None
    """The provider's API, where a host sends the definitions itself."""
    name_limit: int = 64
    """The longest name that leaves room for the prefix that a client adds."""
    repair_for: tuple[Api, ...] = ()
    """The APIs that must accept the definitions. The default is `api`, or else all of them."""
    write_option: str = "--access read-write"
    """How the user allows writing, as notices spell it."""
    display: Display = UNKNOWN_CLIENT
    """What the client shows of a result."""


def present(definition: Json, target: Target) -> "providers.Repaired":
    """Return the definition as it is listed: slimmed, and repaired for the target."""
    apis = target.repair_for or ((target.api,) if target.api else tuple(Api))
    repaired = providers.repair(slim(definition), list(apis))
    return replace(repaired, definition=_well_formed(repaired.definition))


def always_loaded(definition: Json) -> Json:
    return definition | {"_meta": definition.get("_meta", {}) | {ALWAYS_LOAD: True}}


def _well_formed(definition: Json) -> Json:
    """Drop fields of the wrong type, any of which would make an SDK refuse the whole list."""
    fit: Json = {
        field: value
        for field, value in definition.items()
        # A gateway does not run a call as a task, which `execution` may demand.
        if isinstance(value, _FIELD_TYPES.get(field, object)) and field != "execution"
    }
    fit["inputSchema"] = _object_schema(fit["inputSchema"])
    output = fit.pop("outputSchema", None)
    if isinstance(output, dict) and output.get("type") == "object":
        output = _object_schema(output)
        fit |= {"outputSchema": output} if _compiles_in_typescript(output) else {}
    if "annotations" in fit:
        fit["annotations"] = {
            key: value for key, value in fit["annotations"].items() if _is_hint(key, value)
        }
    if not all(map(_is_icon, fit.get("icons", ()))):
        del fit["icons"]
    return fit


def _object_schema(schema: Json) -> Json:
    fit = schema | {"type": "object"}
    if "required" in fit:
        fit["required"] = required(fit)
    if "properties" in fit:
        nodes = dict_at(fit, "properties")
        fit["properties"] = {name: dict_at(nodes, name) for name in nodes}
    if not isinstance(fit.get("$schema", ""), str):
        del fit["$schema"]
    return fit


def _compiles_in_typescript(schema: Json) -> bool:
    """Check that Ajv compiles the schema. If not, the TypeScript SDK refuses the whole list."""
    for _, node in walk(schema):
        patterns = [node.get("pattern", ""), *dict_at(node, "patternProperties")]
        if any(_NOT_JAVASCRIPT.search(str(text).replace("\\\\", "")) for text in patterns):
            return False
        if "id" in node or node.get("enum") == [] or ("nullable" in node and "type" not in node):
            return False
    return ArgumentCheck(schema | _DRAFT_07).compiles


def _is_hint(key: str, value: Any) -> bool:
    return isinstance(value, bool if key.endswith("Hint") else str if key == "title" else object)


def _is_icon(icon: Any) -> bool:
    return (
        isinstance(icon, dict)
        and isinstance(icon.get("src"), str)
        and isinstance(icon.get("mimeType", ""), str)
        and icon.get("theme", "dark") in ("dark", "light")
        and isinstance(sizes := icon.get("sizes", []), list)
        and all(isinstance(size, str) for size in sizes)
    )
