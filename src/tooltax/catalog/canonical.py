"""The canonical form of a definition, in which what means the same is the same."""

import json
import re
from typing import Any

from tooltax.schema import Json, properties, rewrite

_SETS = ("required", "type", "enum")
_FIELD_LIST = re.compile(r"[A-Za-z_][\w.]*(?:, ?[A-Za-z_][\w.]*)+")
# The order of columns to sort or group by is part of their meaning.
_ORDERED_PARAMETER = re.compile(r"sort|order|group|rank|priorit|preced", re.IGNORECASE)
_encode_sorted = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def canonical_definition(definition: Json) -> Json:
    """Return the canonical form. Key order is kept, since `==` and `digest` ignore it."""
    return {
        field: rewrite(value, _canonical_node)
        if field in ("inputSchema", "outputSchema") and isinstance(value, dict)
        else value
        for field, value in definition.items()
        if value is not None
    }


def digest(value: Any) -> str:
    """Return a digest of JSON data that ignores key order."""
    import hashlib  # OpenSSL takes 4 MB, which most relays never need.

    return hashlib.sha256(_encode_sorted(value).encode()).hexdigest()[:32]


def _canonical_node(node: Json) -> Json:
    node.pop("$schema", None)
    if node.get("required") == []:
        del node["required"]
    for keyword in _SETS:
        if isinstance(members := node.get(keyword), list):
            node[keyword] = sorted(members, key=_member_order)
    for name, child in properties(node).items():
        if isinstance(child, dict) and "default" in child and not _ORDERED_PARAMETER.search(name):
            child["default"] = _sorted_fields(child["default"])
    return node


def _member_order(member: Any) -> tuple[bool, str]:
    return (False, member) if isinstance(member, str) else (True, _encode_sorted(member))


def _sorted_fields(default: Any) -> Any:
    """Sort a default that lists fields, which some servers shuffle at each start."""
    if isinstance(default, str) and _FIELD_LIST.fullmatch(default):
        comma = ", " if ", " in default else ","
        return comma.join(sorted(re.split(", ?", default)))
    return default
