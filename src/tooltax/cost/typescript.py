"""A schema as OpenAI shows it to a model: a TypeScript type, with the rest as comments.

The form is that of openai/harmony's `encoding.rs`, corrected by billed requests and by what
ChatGPT is seen to do with bounds, unions and nested objects.
"""

import json
from typing import Any, NamedTuple

from tooltax.schema import (
    Json,
    RefResolver,
    Trail,
    list_at,
    own_choices,
    properties,
    required,
)

_NOTED = (
    *("default", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "pattern", "format", "$ref"),
)
_TYPES = ("string", "number", "integer", "boolean", "null", "array", "object")
_JOINERS = {"anyOf": "|", "oneOf": "|", "allOf": "&"}
spaced_json = json.JSONEncoder(ensure_ascii=False).encode


class _Type(NamedTuple):
    heading: str
    """Comment lines that go before it."""
    text: str
    remark: str
    """A comment that follows it on its line."""

    @property
    def is_simple(self) -> bool:
        return not (self.heading or self.remark or "\n" in self.text)


def comment(text: Any) -> str:
    lines = text.splitlines() if isinstance(text, str) else []
    return "".join(f"// {line}\n" for line in map(str.strip, lines) if line)


def function_type(name: str, schema: Json, one_line: bool) -> str:
    """Write a function's type. `one_line` joins parameters that have no comments."""
    writer = _Writer(schema)
    top, trail = writer.enter(schema)
    argument = ""
    if properties(top):
        argument = f"_: {_heading(top)}{writer.object(top, trail, one_line)}"
    elif any(list_at(top, keyword) for keyword in _JOINERS):
        argument = "_: " + "".join(writer.type_of(schema, ()))
    return f"type {name} = ({argument}) => any;\n\n"


class _Writer(RefResolver):
    def type_of(self, schema: Any, trail: Trail) -> _Type:
        node, trail = self.enter(schema, trail)
        heading, remark = _heading(node), _remark(node)
        text = self._text(node, trail, heading) + (
            " | null" if node.get("nullable") is True else ""
        )
        if remark and text.startswith("Array<"):
            return _Type(f"{heading}{remark.lstrip()}\n", text, "")
        return _Type(heading, text, remark)

    def object(self, node: Json, trail: Trail, one_line: bool = True) -> str:
        needed = set(required(node))
        members = {
            key if key in needed else f"{key}?": self.type_of(child, trail)
            for key, child in properties(node).items()
        }
        if others := node.get("additionalProperties"):
            members["[key: string]"] = self.type_of(others, trail)
        if not members:
            return "object"
        if one_line and all(member.is_simple for member in members.values()):
            return "{ " + ", ".join(f"{key}: {t.text}" for key, t in members.items()) + " }"
        lines = (
            f"{heading}{key}:{'' if text.startswith(chr(10)) else ' '}{text},{remark}\n"
            for key, (heading, text, remark) in members.items()
        )
        return "{\n" + "".join(lines) + "}"

    def _text(self, node: Json, trail: Trail, heading: str) -> str:
        if values := own_choices(node):
            return " | ".join(map(spaced_json, values))
        for keyword, joiner in _JOINERS.items():
            if list_at(node, keyword) and not properties(node):
                return _joined([self.type_of(branch, trail) for branch in node[keyword]], joiner)
        if kinds := [kind for kind in _TYPES if kind in list_at(node, "type")]:
            # Each member of a list of types repeats the description, and is billed for it.
            members = [_Type(heading, self._of_kind(kind, node, trail), "") for kind in kinds]
            return _joined(members, "|")
        return self._of_kind(node.get("type", "object" if properties(node) else ""), node, trail)

    def _of_kind(self, kind: Any, node: Json, trail: Trail) -> str:
        if kind == "object":
            return self.object(node, trail)
        if kind != "array":
            return kind if kind in _TYPES else "any"
        if leading := list_at(node, "prefixItems") or list_at(node, "items"):
            places = (
                f"item{n}?: {self.type_of(item, trail).text}" for n, item in enumerate(leading)
            )
            return f"[{', '.join(places)}]"
        item = self.type_of(node.get("items"), trail)
        return f"{item.text}[]" if item.is_simple else f"Array<\n{''.join(item)}\n>"


def _joined(members: list[_Type], joiner: str) -> str:
    if len(members) == 1 or all(member.is_simple for member in members):
        return f" {joiner} ".join(member.text for member in members)
    lines = (f"{heading} {joiner} {text}{remark}\n" for heading, text, remark in members)
    return "\n" + "".join(lines)


def _heading(node: Json) -> str:
    heading = "//\n".join(filter(None, map(comment, (node.get("title"), node.get("description")))))
    if examples := list_at(node, "examples"):
        heading += "// Examples:\n" + "".join(f"// - {spaced_json(value)}\n" for value in examples)
    return heading


def _remark(node: Json) -> str:
    notes = [
        f"pattern: /{node[key]}/" if key == "pattern" else f"{key}: {spaced_json(node[key])}"
        for key in _NOTED
        if key in node
    ]
    return f" // {', '.join(notes)}" if notes else ""
