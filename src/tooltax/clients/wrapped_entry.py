"""Recognises an entry that starts `tooltax wrap`, and works out the entry that it stands for.

All that this takes is in the entry. What its arguments would not show, `install` notes in `--was`:
`args` or `headers` for one that was empty, the key of a URL if that is not `url`, and `type=VALUE`.
"""

import copy
import re
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from tooltax._util.reading import dig
from tooltax.catalog import Json
from tooltax.clients.dialect import Dialect

_PROGRAM = re.compile(r"(.*[/\\])?tooltax(\.exe|[@=]\S*)?")


class Launch(NamedTuple):
    """Says where an entry keeps its command or URL."""

    keys: tuple[str, ...] = ()
    """The keys that lead from the entry to the object that holds them."""
    program_key: str = "command"

    @classmethod
    def of(cls, raw: Json) -> Self:
        if isinstance(raw.get("transport"), dict):
            return cls(("transport",))
        return cls(("command",), "path") if isinstance(raw.get("command"), dict) else cls()

    def words(self, raw: Json) -> list[Any]:
        program, args = (dig(raw, (*self.keys, key)) for key in (self.program_key, "args"))
        first = program if isinstance(program, list) else [program]
        return [*first, *(args if isinstance(args, list) else ())]


@dataclass(frozen=True, repr=False)
class Wrapper:
    """The call of `tooltax wrap` in an entry."""

    program: tuple[str, ...]
    """The words that start tooltax."""
    options: tuple[tuple[str, str], ...]
    length: int
    """How many of the entry's words come before the server's command or URL."""
    is_remote: bool
    original: Json = field(default_factory=dict)
    """The entry without `wrap`."""

    @classmethod
    def of(cls, raw: Any, dialect: Dialect) -> "Wrapper | None":
        """Return None for any other entry, and for one whose server it cannot tell."""
        if not isinstance(raw, dict):
            return None
        launch = Launch.of(raw)
        words = launch.words(raw)
        if not (wrapper := _parse(words)):
            return None
        original = copy.deepcopy(raw)
        table, target = dig(original, launch.keys), words[wrapper.length :]
        if not wrapper.is_remote:
            wrapper._restore_command(table, target, launch.program_key)
        elif not wrapper._restore_url(table, target, dialect):
            return None
        return replace(wrapper, original=original)

    def values(self, option: str) -> list[str]:
        return [value for name, value in self.options if name == option]

    def option(self, option: str) -> str | None:
        return next(reversed(self.values(option)), None)

    def url_key(self, dialect: Dialect) -> str:
        return next((key for key in self.values("--was") if key in dialect.url_keys), "url")

    @property
    def original_type(self) -> str | None:
        notes = (note.partition("=") for note in self.values("--was"))
        return next((value for key, _, value in notes if key == "type"), None)

    @property
    def header_variables(self) -> dict[str, str]:
        """Returns the variable that holds each header, by the header's name."""
        return dict(value.partition("=")[::2] for value in self.values("--header-env"))

    def _restore_command(self, table: Json, target: list[Any], program_key: str) -> None:
        if isinstance(table[program_key], list):
            table[program_key] = target
            return
        table[program_key], *table["args"] = target
        if not (table["args"] or "args" in self.values("--was")):
            del table["args"]

    def _restore_url(self, table: Json, target: list[Any], dialect: Dialect) -> bool:
        """Return False if the URL or a header is in a variable that the entry does not set."""
        env = table.get(dialect.env_key, {})
        url_variable = self.option("--url-env")
        needed = filter(None, [url_variable, *self.header_variables.values()])
        if not (isinstance(env, dict) and env.keys() >= set(needed) and (url_variable or target)):
            return False
        table[self.url_key(dialect)] = env.pop(url_variable) if url_variable else target[0]
        written = (header.partition(":") for header in self.values("--header"))
        headers = {name: value.strip() for name, _, value in written}
        headers |= {name: env[variable] for name, variable in self.header_variables.items()}
        if headers or "headers" in self.values("--was"):
            table[dialect.headers_key] = headers
        for variable in self.header_variables.values():
            env.pop(variable, None)
        if not env:
            table.pop(dialect.env_key, None)
        if "type" in table:
            table["type"] = self.original_type or self.option("--transport") or "remote"
        table.pop("command", None)
        table.pop("args", None)
        return True


def _parse(words: list[Any]) -> Wrapper | None:
    """Read the call. Every option of `wrap` takes a value."""
    start = words.index("wrap") if "wrap" in words else 0
    if not (start and _PROGRAM.fullmatch(str(words[start - 1]))) or "--" in words[:start]:
        return None
    options, url_at, position = [], len(words), start + 1
    while position < len(words) and (word := str(words[position])) != "--":
        if not word.startswith("-"):
            url_at = position
        elif "=" in word:
            options.append(word.partition("=")[::2])
        elif (position := position + 1) < len(words):
            options.append((word, str(words[position])))
        position += 1
    if position == len(words) - 1:  # No command follows the `--`.
        return None
    is_remote = position >= len(words)
    program = tuple(map(str, words[:start]))
    return Wrapper(program, tuple(options), url_at if is_remote else position + 1, is_remote)
