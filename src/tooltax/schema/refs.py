"""Resolving `$ref`. Only pointers into the same schema are followed, and nothing is fetched."""

from typing import Any
from urllib.parse import unquote

from tooltax.schema.traversal import DEFINITION_KEYWORDS, Json, rewrite

MAX_DEPTH = 40
"""How many references and levels in a row are followed."""

Trail = tuple[str, ...]
"""One entry for each level entered so far: the `$ref` that led there, or an empty string."""


def ref_path(ref: Any) -> tuple[str, ...] | None:
    """Return the steps of a `$ref` that is a pointer into its own document."""
    if not isinstance(ref, str) or not (ref == "#" or ref.startswith("#/")):
        return None
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in unquote(ref).split("/")[1:])


def follow(ref: Any, root: Json) -> Any:
    """Return what a `$ref` points at inside `root`, or None."""
    steps = ref_path(ref)
    if steps is None:
        return None
    node: Any = root
    for step in steps:
        if isinstance(node, dict):
            node = node.get(step)
        elif isinstance(node, list):
            node = next((item for index, item in enumerate(node) if str(index) == step), None)
        else:
            return None
    return node


def _expanded(node: Json, target: Json) -> Json:
    """Return the node with its `$ref` replaced by the target. The node's own keywords win."""
    return target | {keyword: value for keyword, value in node.items() if keyword != "$ref"}


class RefResolver:
    """Writes references out within limits, since a few of them can stand for gigabytes."""

    def __init__(
        self, root: Json, *, max_characters: int = 400_000, max_depth: int = MAX_DEPTH
    ) -> None:
        self._root = root
        self._characters_left = max_characters
        self._max_depth = max_depth
        self._sizes: dict[str, int] = {}

    def target(self, ref: Any, trail: Trail) -> Json | None:
        """Return what `ref` points at, or None if it dangles, recurses or passes a limit."""
        if ref in trail or len(trail) > self._max_depth or self._characters_left < 0:
            return None
        if not isinstance(target := follow(ref, self._root), dict):
            return None
        if ref not in self._sizes:
            self._sizes[ref] = len(repr(target))
        self._characters_left -= self._sizes[ref]
        return target

    def enter(self, schema: Any, trail: Trail = ()) -> tuple[Json, Trail]:
        """Return the schema with its own `$ref` written out, and the trail for its children."""
        node = schema if isinstance(schema, dict) else {}
        while (ref := node.get("$ref", "#")) != "#":
            if (target := self.target(ref, trail)) is None:
                break
            node, trail = _expanded(node, target), (*trail, ref)
        return node, (*trail, "")


def inlined(node: Json, root: Json, *, keep_definitions: bool = False) -> Json:
    """Return `node` with all references into `root` written out. Recursion ends in a bare type."""
    resolver = RefResolver(root, max_characters=100_000, max_depth=8)

    def inline(schema: Json, trail: Trail) -> Json:
        def change(part: Json) -> Json:
            steps = ref_path(ref := part.get("$ref", ""))
            if "$ref" not in part or (
                keep_definitions and steps and steps[0] in DEFINITION_KEYWORDS
            ):
                return part
            if (target := resolver.target(ref, trail)) is None:
                target = follow(ref, root)
                is_object = isinstance(target, dict) and target.get("type") == "object"
                return _expanded(part, {"type": "object"} if is_object else {})
            own = {key: value for key, value in target.items() if key not in DEFINITION_KEYWORDS}
            return _expanded(part, inline(own, (*trail, ref)))

        return rewrite(schema, change)

    return inline(node, ())
