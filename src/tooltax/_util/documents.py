"""Files that people edit: JSON with comments, TOML and YAML."""

from collections.abc import Iterable
from typing import Any

from tooltax._util.reading import blank_comments, parse_json, parse_toml, parse_yaml
from tooltax.errors import TooltaxError


def parse_document(text: str, origin: str) -> Any:
    """Parses TOML or YAML if `origin` has such a suffix, and otherwise JSON with comments."""
    if origin.lower().endswith(".toml"):
        return parse_toml(text, origin)
    if origin.lower().endswith((".yaml", ".yml")):
        return parse_yaml(text, origin)
    try:
        return parse_json(text, origin)
    except TooltaxError:
        # Most files have no comments, and so skip this slower pass.
        return parse_json(blank_comments(text), origin)


def dig(data: Any, path: Iterable[str]) -> Any:
    """Follows the keys into nested objects, and returns None if they lead nowhere."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data
