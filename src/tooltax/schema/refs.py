"""Following `$ref` while writing a schema out, within limits: a few can stand for gigabytes."""

from typing import Any

from tooltax.schema.traversal import Json, follow

Trail = tuple[str, ...]
"""One entry for each level entered so far: the `$ref` that led there, or an empty string."""

_MAX_CHARACTERS = 400_000
_MAX_DEPTH = 40


class Inliner:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._sizes: dict[str, int] = {}
        self._spent = 0

    def enter(self, schema: Any, trail: Trail = ()) -> tuple[Json, Trail]:
        """With its `$ref` written in place. One that recurses or passes a limit is left."""
        node = schema if isinstance(schema, dict) else {}
        while isinstance(ref := node.get("$ref"), str) and ref != "#" and ref not in trail:
            if len(trail) > _MAX_DEPTH or self._spent > _MAX_CHARACTERS:
                break
            if not isinstance(target := follow(ref, self._root), dict):
                break
            if ref not in self._sizes:
                self._sizes[ref] = len(repr(target))
            self._spent += self._sizes[ref]
            node = target | {key: value for key, value in node.items() if key != "$ref"}
            trail = (*trail, ref)
        return node, (*trail, "")
