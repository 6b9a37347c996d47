"""Telling whether a result may be a file's own text, which a model must see exactly to edit it.

A wrong yes only forgoes a saving, while a wrong no can spoil an edit. So any one sign is enough.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from tooltax._util.text import first_sentence, name_words

_READING = {"read", "cat", "view", "open", "show", "get", "fetch", "download", "load", "retrieve"}
_FILE = {"file", "blob", "gist", "snippet", "notebook", "raw", "dotfile", "readme", "manifest"}
_EDITING = {"cat", "head", "tail", "diff", "patch", "blame", "editor"}
_ABOUT_FILES = {"list", "tree", "info", "metadata", "stat", "stats"}
_PATH = {"path", "paths", "file", "files", "filename", "filenames", "filepath", "uri", "key"}
_COMMAND = {"command", "commands", "cmd", "script", "code", "args", "argv"}

_DESCRIBES_READING = re.compile(
    r"\b(?:contents?|text|source|lines) (?:of|from) (?:[\w-]+ ){0,4}(?:file|blob)s?\b"
    r"|\bfile(?:'s|s')? (?:contents?|text)\b"
    r"|\b(?:read|open|view|print|download)s? (?:[\w-]+ ){0,3}files?\b",
    re.IGNORECASE,
)
_EXTENSION = re.compile(r"\.([A-Za-z][\w-]*)(?::[\d:-]+)?$")
# What a tool returns of these is its own rendering, which cannot be written back.
_BINARY = re.compile(
    r"xls[xmb]?|ods|docx?|odt|pptx?|pdf|epub|db|sqlite3?|duckdb|parquet|zip|png|jpe?g|gif|mp[34]",
    re.IGNORECASE,
)
# Files that hold JSON. Their name counts in any argument, such as a command line or a URL.
_JSON_FILE = re.compile(
    r"[\w*]\.(?:\w{0,6}json[l5c]?|ipynb|lock|har|webmanifest|tfstate|avsc)(?![\w(])"
    r"|(?<![\w.])\.\w{1,20}rc\b",
    re.IGNORECASE,
)
_PRINTS_FILE = re.compile(
    r"(?:^|[;&(\n\"'])[ \t]{0,8}(?:sudo )?(?:cat|head|tail|sed|less|more|bat|type|Get-Content)\s"
    r"|\bgit (?:show|cat-file)\b|\.read(?:_text|lines)?\(\)|\breadFile"
)
_DIFF = re.compile(r"\n@@ -\d")


def is_file_text(tool: Mapping[str, Any], arguments: Mapping[str, Any], texts: list[str]) -> bool:
    """Judge by the tool's name and description, by the call's arguments, and by a diff's marks."""
    strings = list(_strings(arguments))
    extensions = [
        found[1]
        for words, value in strings
        if words & _PATH and (found := _EXTENSION.search(value[-100:]))
    ]
    if extensions and all(map(_BINARY.fullmatch, extensions)):
        return False
    return bool(
        extensions
        or _reads_files(tool, has_path=any(words & _PATH for words, _ in strings))
        or any(_JSON_FILE.search(value) for _, value in strings)
        or any(_PRINTS_FILE.search(value) for words, value in strings if words & _COMMAND)
        or any(map(_DIFF.search, texts))
    )


def _reads_files(tool: Mapping[str, Any], *, has_path: bool) -> bool:
    words = set(name_words(str(tool.get("name", ""))))
    if words & _ABOUT_FILES:
        return False
    return bool(
        words & _EDITING
        or (words & _READING and words & _FILE)
        or words >= {"read", "files"}
        or words >= {"git", "show"}
        or (has_path and words & {"read", "view", "open", "content", "contents", "source"})
        or _DESCRIBES_READING.search(first_sentence(str(tool.get("description", ""))[:400]))
    )


def _strings(arguments: Mapping[str, Any]) -> Iterator[tuple[set[str], str]]:
    """Yield each string among the arguments, with the words of the key that it stands under."""
    pending: list[tuple[str, Any]] = list(arguments.items())
    while pending:
        key, value = pending.pop()
        if isinstance(value, str):
            yield set(name_words(key)), value
        elif isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += ((key, member) for member in value)
