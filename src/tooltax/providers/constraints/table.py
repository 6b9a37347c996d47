"""Every constraint. Each API's spec names those that it enforces.

One refused tool fails the whole request.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tooltax.providers.api import Api
from tooltax.providers.constraints import checks, opt_in, repairs
from tooltax.providers.constraints.checks import Check, each_tool
from tooltax.schema import Json

OptIn = Literal["strict", "gemini-openapi"]


@dataclass(frozen=True)
class Constraint:
    id: str
    about: Literal["schema", "name", "list"]
    message: str
    """What is wrong, as a phrase."""
    fix: str
    source: str
    check: Check
    repair: Callable[[Json], Json] | None = None
    """Turns a schema into one that passes. Names are repaired together, by `fit_names`."""
    opt_in: OptIn | None = None
    disputed: bool = False
    """Whether, outside any `opt_in` mode, some reports show a refusal and others do not."""

    @cached_property
    def apis(self) -> frozenset[Api]:
        return frozenset(api for api in Api if self.id in api.spec.constraints)


_ANTHROPIC_TOOLS = "https://platform.claude.com/docs/en/agents-and-tools/tool-use/define-tools"
_ANTHROPIC_STRICT = "https://platform.claude.com/docs/en/build-with-claude/structured-outputs"
_OPENAI_STRICT = "https://developers.openai.com/api/docs/guides/structured-outputs"
_GEMINI_TYPES = "https://github.com/googleapis/python-genai/blob/main/google/genai/types.py"

# Repairs run in this order.
CONSTRAINTS = (
    Constraint(
        "invalid-schema",
        "schema",
        "the schema is not valid JSON Schema 2020-12",
        "Correct the keyword. Write a tuple with prefixItems, and exclusiveMinimum as a number.",
        "https://github.com/Dokploy/mcp/issues/10",
        each_tool(checks.invalid_schema),
        repairs.as_draft_2020,
    ),
    Constraint(
        "dangling-ref",
        "schema",
        "a $ref points at nothing in the schema",
        "Put the definition under $defs at the schema's root, or write it in place.",
        "https://github.com/google-gemini/gemini-cli/issues/13326",
        each_tool(checks.dangling_refs),
        repairs.without_dangling_refs,
    ),
    Constraint(
        "root-combinator",
        "schema",
        "the schema's root has anyOf, oneOf, allOf, enum or not",
        "Make the root one object with all the properties, and describe which go together.",
        "https://github.com/makenotion/notion-mcp-server/issues/340",
        each_tool(checks.root_combinator),
        repairs.plain_root,
    ),
    Constraint(
        "root-type",
        "schema",
        'the schema\'s root does not say "type": "object"',
        'Add "type": "object" at the root, and write a root $ref in place.',
        "https://github.com/anthropics/anthropic-sdk-python/blob/main/src/anthropic/types/tool_param.py",
        each_tool(checks.root_type),
        repairs.plain_root,
    ),
    Constraint(
        "root-properties",
        "schema",
        "the schema's root has no properties",
        'Add "properties": {} at the root.',
        "https://github.com/github/github-mcp-server/issues/1548",
        each_tool(checks.root_properties),
        repairs.with_root_properties,
        disputed=True,
    ),
    Constraint(
        "pattern-syntax",
        "schema",
        "a pattern is one that Python's re cannot compile",
        "Write the pattern without \\p{...} and (?<name>...), or check the value in the server.",
        "https://github.com/BerriAI/litellm/pull/40485",
        checks.patterns(checks.fails_in_python),
        repairs.without_patterns(checks.fails_in_python),
    ),
    Constraint(
        "pattern-lookaround",
        "schema",
        "a pattern has a lookahead or lookbehind",
        "Use a simpler pattern or a format, and check the rest in the server.",
        "https://github.com/vercel/ai/pull/21037",
        checks.patterns(checks.has_lookaround),
        repairs.without_patterns(checks.has_lookaround),
        opt_in="strict",
        disputed=True,
    ),
    Constraint(
        "array-items",
        "schema",
        "an array has no items",
        'Say what the array holds; "items": {} allows anything.',
        "https://github.com/digitalocean-labs/mcp-digitalocean/issues/265",
        each_tool(checks.array_items),
        repairs.with_items,
    ),
    Constraint(
        "property-key",
        "schema",
        "a parameter's name is not 1 to 64 letters, digits, _, . or -",
        "Rename the parameter, and translate it inside the server.",
        "https://github.com/ComposioHQ/composio/pull/3067",
        each_tool(checks.property_keys),
        repairs.with_plain_keys,
    ),
    Constraint(
        "name-characters",
        "name",
        "the name has a character that is not allowed",
        "Use only letters, digits, _ and -, and start with a letter.",
        _ANTHROPIC_TOOLS,
        each_tool(checks.name_characters),
    ),
    Constraint(
        "name-length",
        "name",
        "the name is too long",
        "Keep the name within 64 characters, the client's prefix included.",
        "https://github.com/openai/openai-python/tree/main/src/openai/types/shared_params",
        each_tool(checks.name_length),
    ),
    Constraint(
        "duplicate-name",
        "name",
        "two tools have the same name",
        "Rename or remove one of them.",
        "https://github.com/baguskto/threads-mcp/issues/2",
        checks.duplicate_names,
    ),
    Constraint(
        "tool-count",
        "list",
        "there are more tools than one request may carry",
        "Defer or drop tools: OpenAI Chat Completions takes 128, and Gemini 512.",
        "https://github.com/zed-industries/zed/issues/32946",
        checks.tool_count,
    ),
    Constraint(
        "strict-open-object",
        "schema",
        "in strict mode, an object allows unknown properties",
        'Add "additionalProperties": false to every object.',
        _OPENAI_STRICT,
        each_tool(opt_in.open_objects),
        opt_in="strict",
    ),
    Constraint(
        "strict-optional",
        "schema",
        "in strict mode, a property is optional",
        "List every property in required, and allow null for those that may be left out.",
        _OPENAI_STRICT,
        each_tool(opt_in.optional_properties),
        opt_in="strict",
    ),
    Constraint(
        "strict-keyword",
        "schema",
        "in strict mode, the schema uses allOf, not, if or a dependent keyword",
        "Write the schema without it, and check the condition in the server.",
        _OPENAI_STRICT,
        opt_in.keywords("allOf", "not", "if", "dependentRequired", "dependentSchemas"),
        opt_in="strict",
    ),
    Constraint(
        "strict-size",
        "schema",
        "in strict mode, the schema is too large",
        "Stay within 5,000 properties, 10 levels and 1,000 enum values.",
        _OPENAI_STRICT,
        each_tool(opt_in.openai_size),
        opt_in="strict",
    ),
    Constraint(
        "strict-bounds",
        "schema",
        "in strict mode, a number, string or array has bounds",
        "Give the bounds in the description, and check them in the server.",
        _ANTHROPIC_STRICT,
        each_tool(opt_in.anthropic_bounds),
        opt_in="strict",
    ),
    Constraint(
        "strict-recursion",
        "schema",
        "in strict mode, the schema is recursive",
        "Unroll the recursion to a fixed depth.",
        _ANTHROPIC_STRICT,
        each_tool(opt_in.recursion),
        opt_in="strict",
    ),
    Constraint(
        "strict-request-size",
        "list",
        "in strict mode, the tools together are too complex",
        "Mark fewer tools strict: at most 20, with 24 optional and 16 union parameters in all.",
        _ANTHROPIC_STRICT,
        opt_in.anthropic_size,
        opt_in="strict",
    ),
    Constraint(
        "gemini-subset",
        "schema",
        "the schema is outside the OpenAPI subset of Gemini's parameters field",
        "Send it as parametersJsonSchema, or keep to the subset.",
        _GEMINI_TYPES,
        each_tool(opt_in.gemini_subset),
        opt_in="gemini-openapi",
    ),
    Constraint(
        "gemini-empty-enum",
        "schema",
        "in Gemini's parameters field, an enum holds an empty string",
        "Make the parameter optional, or give the empty choice a name.",
        "https://github.com/sbroenne/mcp-server-excel/issues/607",
        each_tool(opt_in.empty_enum_values),
        repairs.without_empty_choices,
        opt_in="gemini-openapi",
    ),
    Constraint(
        "gemini-object-keyword",
        "schema",
        "in Gemini's parameters field, something other than an object has properties or required",
        'Remove the keyword, or say "type": "object".',
        "https://github.com/anomalyco/opencode/issues/11889",
        each_tool(opt_in.misplaced_object_keywords),
        repairs.without_misplaced_keywords,
        opt_in="gemini-openapi",
    ),
    Constraint(
        "gemini-required",
        "schema",
        "in Gemini's parameters field, required names a property that is not defined",
        "Define the property beside required, or take its name out.",
        "https://github.com/MarkusPfundstein/mcp-obsidian/issues/105",
        each_tool(opt_in.undefined_required),
        repairs.without_undefined_required,
        opt_in="gemini-openapi",
    ),
    Constraint(
        "gemini-property-key",
        "schema",
        "in Gemini's parameters field, a name is not 1 to 64 letters, digits or _",
        "Send the schema as parametersJsonSchema, or rename the parameter.",
        _GEMINI_TYPES,
        each_tool(opt_in.gemini_keys),
        opt_in="gemini-openapi",
    ),
)
