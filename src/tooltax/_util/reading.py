"""Files to text and data, with errors that name the file, the line and the cause."""

import json
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from tooltax.errors import TooltaxError

MAX_FILE_BYTES = 128 * 2**20

_YAML_GROWTH = 20
_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[\]}}])")
_SURROGATE_ESCAPE = re.compile(
    r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))"
)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return _read_within_limit(stream, str(path))
    except OSError as error:
        raise TooltaxError(f"{path}: cannot be read: {error.strerror}.") from error


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


def read_stdin() -> str:
    return decode(_read_within_limit(sys.stdin.buffer, "standard input"), "standard input")


def decode(data: bytes, origin: str) -> str:
    """Decode a user's file, which may be UTF-8 or UTF-16 and have a byte-order mark."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TooltaxError(f"{origin}, line {line}: not UTF-8 text. Save it as UTF-8.") from error


def without_half_pairs(text: str) -> str:
    """Replace each half of a surrogate pair in JSON. It is legal, but nothing can encode it."""
    return _SURROGATE_ESCAPE.sub(lambda match: r"\ufffd" if match[1] else match[0], text)


def parse_json(text: str, origin: str, *, first_line: int = 1) -> Any:
    text = without_half_pairs(text)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if not text.strip():
            raise TooltaxError(f"{origin}: is empty.") from error
        place = f"line {error.lineno + first_line - 1}, column {error.colno}"
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise TooltaxError(f"{origin}, {place}: not valid JSON: {cause}.") from error
    except RecursionError as error:
        raise TooltaxError(f"{origin}: is nested too deeply to be read.") from error
    except ValueError as error:
        raise TooltaxError(f"{origin}: holds a number too long to be read.") from error


def blank_comments(text: str) -> str:
    """Replace comments and trailing commas in JSON with spaces, so that no offset changes."""

    def blank(match: re.Match[str]) -> str:
        return re.sub(r"[^\r\n]", " ", match[0]) if match[1] else match[0]

    return _TRAILING_COMMA.sub(blank, _COMMENT.sub(blank, text))


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise TooltaxError(f"{origin}: not valid TOML: {error}.") from error
    except RecursionError as error:
        raise TooltaxError(f"{origin}: is nested too deeply to be read.") from error


def parse_yaml(text: str, origin: str) -> Any:
    """Parse YAML into the same kinds of data as JSON: keys and dates become text."""
    import yaml

    try:
        data = yaml.safe_load(text)
        # Aliases can make a small file stand for endless data, so it is measured as it unfolds.
        pieces, size = [], 0
        for piece in json.JSONEncoder(default=str).iterencode(data):
            pieces.append(piece)
            if (size := size + len(piece)) > _YAML_GROWTH * len(text) + 2**20:
                raise TooltaxError(f"{origin}: its aliases repeat too much to be read.")
    except yaml.MarkedYAMLError as error:
        # The library's own message quotes the line, which may hold a secret.
        mark = error.problem_mark
        place = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        cause = re.split(r",? but | ['\"](?=[^'\"]{3})", error.problem or "")[0]
        raise TooltaxError(f"{origin}{place}: not valid YAML: {cause}.") from error
    except RecursionError as error:
        raise TooltaxError(f"{origin}: is nested too deeply to be read.") from error
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise TooltaxError(f"{origin}: not valid YAML: a key or value cannot be read.") from error
    return parse_json("".join(pieces), origin)


def stored_format(record: Mapping[str, Any], newest: int, origin: str) -> int:
    """Return the record's `format` number, 1 by default, and refuse a later release's."""
    number = record.get("format", 1)
    if type(number) is not int or number < 1:
        raise TooltaxError(f"{origin}: `format` must be a whole number, such as {newest}.")
    if number > newest:
        raise TooltaxError(
            f"{origin}: has format {number}, and this tooltax reads up to {newest}. "
            "Upgrade tooltax."
        )
    return number


def read_stored(path: Path, newest: int) -> dict[str, Any] | None:
    """Read a JSON file that tooltax wrote. Return None if it holds no object."""
    record = parse_json(read_text(path), str(path))
    if not isinstance(record, dict):
        return None
    stored_format(record, newest, str(path))
    return record


def _read_within_limit(stream: BinaryIO, origin: str) -> bytes:
    data = stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise TooltaxError(f"{origin}: is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")
    return data


def parse_document(text: str, origin: str) -> Any:
    """Parse TOML or YAML if `origin` has such a suffix, and otherwise JSON with comments."""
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
    """Follow the keys into nested objects, and return None if they lead nowhere."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data
