"""Definitions as compact text from which a model can write a call."""

import re
from dataclasses import dataclass
from typing import Any

from tooltax._util.text import compact_json, first_sentence, one_line, printable
from tooltax.catalog import Json, Tool
from tooltax.schema import (
    SAFE_INTEGER,
    SCALARS,
    choices,
    effective,
    flat,
    flat_parameters,
    list_at,
    properties,
    required,
    required_parameters,
    union_branches,
    walk,
)
from tooltax.surface.slimming import slim

_LINE_ENUM = 8
_LINE_LENGTH = 300
_LINE_WORDS = 44
_LINE_OPTIONALS = 12
_LIMITS = {"format": "", "pattern": "matches ", "minimum": "min ", "maximum": "max "}
# The keywords that a signature shows anywhere, and those that it shows of a named field.
_STRUCTURE = frozenset(
    {
        *("type", "properties", "required", "additionalProperties", "items", "enum", "const"),
        *("anyOf", "$ref", "$defs", "definitions", "$schema", "title", "description"),
    }
)
_OF_FIELDS = frozenset({"default", *_LIMITS})
_MAX_PARTS = 400
# Not that of a numbered list's "1." or of "e.g.".
_FULL_STOP = re.compile(r"(?<! \d)(?<!\.\w)\. ")


@dataclass(frozen=True)
class _Detail:
    """How many characters each kind of text may take, and how far types are spelled out."""

    description: int
    needed_note: int
    optional_note: int
    inner_note: int
    depth: int
    values: int


_DETAILS = (
    _Detail(1500, 900, 400, 160, 4, 60),
    _Detail(600, 500, 160, 80, 4, 40),
    _Detail(300, 250, 90, 50, 3, 30),
    _Detail(200, 160, 60, 0, 2, 20),
    _Detail(140, 120, 40, 0, 2, 16),
    _Detail(140, 120, 0, 0, 2, 12),
)
_EVERYTHING = _Detail(10**6, 10**6, 10**6, 10**6, 6, 10**6)
_OUTLINE = _Detail(100, 0, 0, 0, 1, _LINE_ENUM)


@dataclass(frozen=True)
class Signature:
    text: str
    """The description and one line for each parameter, to stand under the tool's name."""
    complete: bool
    """False if a description, a nested type or a list of values was cut."""


def signature(tool: Tool, budget: int = 2000, purpose: str | None = None) -> Signature:
    """Write the most detail that fits `budget` characters. Parameters outrank the budget.

    `purpose` stands for a description that does not fit whole.
    """
    for detail in _DETAILS:
        writer = _Writer(tool.input_schema, detail)
        lines = [writer.description(tool, purpose), *writer.parameter_lines()]
        text = "\n".join(filter(None, lines))
        if len(text) <= budget:
            break
    ceiling = max(2 * budget, 3000)
    if len(text) > ceiling:
        return Signature(text[:ceiling].rpartition("\n")[0] + "\n…", complete=False)
    return Signature(text, writer.complete)


def full_signature(tool: Tool) -> str | None:
    """Write a signature that leaves nothing out, or return None if the schema says more."""
    definition = slim(tool.definition)
    schema = definition["inputSchema"]
    for path, node in walk(schema):
        is_field = len(path) > 1 and path[-2] == "properties"
        if not (_STRUCTURE | _OF_FIELDS if is_field else _STRUCTURE).issuperset(node):
            return None
    writer = _Writer(schema, _EVERYTHING)
    lines = [printable(definition.get("description") or ""), *writer.parameter_lines()]
    return "\n".join(filter(None, lines)) if writer.complete else None


def outline(tool: Tool, purpose: str) -> Signature:
    """Write a few words, the required parameters with their types, and the others by name."""
    writer = _Writer(tool.input_schema, _OUTLINE)
    lines = [writer.description(tool, purpose), *writer.parameter_lines(optional=False)]
    return Signature("\n".join(filter(None, lines)), writer.complete)


def listed_line(tool: Tool, name: str, purpose: str | None = None) -> str:
    """Write one line: required parameters with types, optional ones by name, and a few words."""
    schema = tool.input_schema
    writer = _Writer(schema, _Detail(0, 0, 0, 0, 0, _LINE_ENUM))
    needed, nodes = required_parameters(schema), flat_parameters(schema)
    parts = [f"{key}:{writer.type_of(nodes.get(key, {}), 0)}" for key in needed]
    parts += _optional_names(nodes, needed)
    words = _shortened(first_sentence(purpose or tool.description).rstrip("."), _LINE_WORDS)
    return one_line(f"{name}({','.join(parts)}) {words}")


def one_line_suffices(tool: Tool) -> bool:
    """Return whether `listed_line` keeps every parameter's name and each required type."""
    schema = tool.input_schema
    writer = _Writer(schema, _Detail(0, 0, 0, 0, 0, _LINE_ENUM))
    nodes, needed = flat_parameters(schema), required_parameters(schema)
    types = [writer.type_of(nodes.get(name, {}), 0) for name in needed]
    top = effective(schema, schema)
    return (
        writer.complete
        and not any("object" in kind.rstrip("[]").strip("()").split("|") for kind in types)
        and not any("pattern" in nodes.get(name, {}) for name in needed)
        and not union_branches(top)
        and len(nodes.keys() - needed) <= _LINE_OPTIONALS
        and len(listed_line(tool, tool.key)) <= _LINE_LENGTH
    )


class _Writer:
    def __init__(self, root: Json, detail: _Detail) -> None:
        self.complete = True
        self._root = root
        self._detail = detail
        self._parts = 0

    def cut(self, text: Any, limit: int) -> str:
        line = one_line(text[: 8 * limit + 8]) if isinstance(text, str) else ""
        if len(line) <= limit:
            return line
        self.complete = False
        return _shortened(line, limit) if limit else ""

    def description(self, tool: Tool, purpose: str | None) -> str:
        text = self.cut(tool.description, self._detail.description)
        return text if self.complete or not purpose else self.cut(purpose, self._detail.description)

    def parameter_lines(self, *, optional: bool = True) -> list[str]:
        """Write a line for each parameter. Without `optional`, those are only named."""
        nodes, needed = flat_parameters(self._root), required_parameters(self._root)
        lines = []
        for name in [*needed, *(name for name in nodes if optional and name not in needed)]:
            limit = self._detail.needed_note if name in needed else self._detail.optional_note
            node = nodes.get(name, {})
            note = self.cut(node.get("description"), limit)
            line = self._field(name, node, name in needed, self._detail.depth)
            lines.append(f"  {line} // {note}" if note else f"  {line}")
        if not optional and (names := _optional_names(nodes, needed)):
            self.complete = False
            lines.append(f"  {one_line(', '.join(names))}")
        # This says which parameters go together where the root is a union.
        together = self.cut(flat(self._root).get("description"), self._detail.description)
        return [*(lines or ["  (no arguments)"]), together]

    def type_of(self, schema: Any, depth: int) -> str:
        node = effective(schema, self._root)
        self._parts += 1
        if values := choices(node, self._root):
            return self._values(values)
        if node.get("type") in SCALARS:
            return str(node["type"])
        if depth < -2 or self._parts > _MAX_PARTS:  # Recursive unions and arrays end here.
            self.complete = False
            return "…"
        if properties(node):
            return self._object(node, depth)
        if union := union_branches(node):
            return "|".join(dict.fromkeys(self._branch(part, depth) for part in union))
        if parts := list_at(node, "allOf"):
            return " & ".join(dict.fromkeys(self._branch(part, depth) for part in parts))
        kinds = list_at(node, "type") or [node.get("type") or "any"]
        return "|".join(self._kind(kind, node, depth) for kind in kinds)

    def _branch(self, schema: Any, depth: int) -> str:
        """Write a branch. One that holds branches or items counts as a level, so this ends."""
        node = effective(schema, self._root)
        return self.type_of(node, depth if properties(node) else min(depth, 2) - 1)

    def _kind(self, kind: Any, node: Json, depth: int) -> str:
        if kind == "array":
            if positions := list_at(node, "prefixItems") or list_at(node, "items"):
                return f"[{', '.join(self._branch(part, depth) for part in positions)}]"
            inner = self._branch(node.get("items"), depth)
            plain = "|" not in inner or (inner.startswith("{") and "}|" not in inner)
            return f"{inner}[]" if plain else f"({inner})[]"
        if kind == "object" and depth > 0 and isinstance(node.get("additionalProperties"), dict):
            inner = self.type_of(node["additionalProperties"], depth - 1)
            return "object" if inner == "any" else f"{{[key]: {inner}}}"
        return one_line(str(kind), 20)

    def _object(self, node: Json, depth: int) -> str:
        if depth <= 0:
            self.complete = False
            return "object"
        needed = required(node)
        fields = []
        for name, child in properties(node).items():
            child = effective(child, self._root)
            note = self.cut(child.get("description"), self._detail.inner_note)
            field = self._field(name, child, name in needed, depth - 1)
            fields.append(f"{field} /* {note} */" if note else field)
        return f"{{{', '.join(fields)}}}"

    def _field(self, name: str, node: Json, needed: bool, depth: int) -> str:
        text = f"{one_line(name)}{'' if needed else '?'}: {self.type_of(node, depth)}"
        limits = [
            label + self.cut(str(node[keyword]), 100)
            for keyword, label in _LIMITS.items()
            if keyword in node and not _is_trivial_bound(node[keyword])
        ]
        if limits:
            text += f" ({', '.join(limits)})"
        if node.get("default") is not None:
            text += f" = {self.cut(compact_json(node['default']), 100)}"
        return text

    def _values(self, values: list[Any]) -> str:
        shown = [one_line(compact_json(value)) for value in values[: self._detail.values]]
        if len(shown) < len(values):
            self.complete = False
            shown.append("…")
        return "|".join(shown)


def _optional_names(nodes: Json, needed: list[str]) -> list[str]:
    names = [f"{name}?" for name in nodes if name not in needed]
    return [*names[:_LINE_OPTIONALS], "…"] if len(names) > _LINE_OPTIONALS else names


def _shortened(line: str, limit: int) -> str:
    """Shorten to a sentence if that loses little more, and otherwise to a whole word."""
    if len(line) <= limit:
        return line
    end = max((stop.start() for stop in _FULL_STOP.finditer(line, 0, limit + 1)), default=0)
    if end > limit // 3:
        return line[: end + 1]
    end = line.rfind(" ", 0, limit)
    return line[: end if end > limit // 2 else limit - 1].rstrip(" ,;:") + "…"


def _is_trivial_bound(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) >= SAFE_INTEGER
