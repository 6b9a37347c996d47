"""The entries of a policy's lists, and the tools that they name."""

import fnmatch
import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache

from tooltax.catalog import KEY_SEPARATOR

GROUPS = ("@read", "@write", "@destructive", "@open-world")

_GROUP = re.compile(r"(.*__|)(@[a-z_ -]*[a-z])", re.IGNORECASE)


def is_pattern(text: str) -> bool:
    return "*" in text or "?" in text


def name_matches(pattern: str, name: str, *, exact_case: bool = False) -> bool:
    if not exact_case:
        pattern, name = pattern.casefold(), name.casefold()
    return bool(_matcher(pattern)(name)) if is_pattern(pattern) else pattern == name


@lru_cache(maxsize=4096)
def _matcher(pattern: str) -> Callable[[str], object]:
    # Brackets are literal, since they occur in real names.
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]"))).match


class PolicyEntry:
    """An entry of a list: `TOOL`, `TOOL:OPERATION`, `@group` or `SERVER__@group`."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        grouped = _GROUP.fullmatch(self.text)
        self.group = grouped[2].lower() if grouped else None
        self.tools = f"{grouped[1]}*" if grouped else self.text
        """The pattern for whole tools."""

    @cached_property
    def operations(self) -> list[tuple[str, str]]:
        """Each reading as (tool, operation). Names may hold colons, so there can be several."""
        colons = [] if self.group else re.finditer(":", self.text)
        return [(self.text[: colon.start()], self.text[colon.end() :]) for colon in colons]


class ServerNames:
    """Tells to which of the servers behind one surface a key belongs."""

    def __init__(self, names: Iterable[str]) -> None:
        self.all = tuple(sorted(set(names)))
        self.several = len(self.all) > 1
        self._by_fold: dict[str, list[str]] = {}
        for name in self.all:
            self._by_fold.setdefault(name.casefold(), []).append(name)
        self._longest = max(map(len, self.all), default=0)

    def like(self, name: str) -> list[str]:
        """Return the server of this name, or else those that differ from it only in case."""
        alike = self._by_fold.get(name.casefold(), [])
        return [name] if name in alike else alike

    def has_twin(self, name: str) -> bool:
        return len(self._by_fold[name.casefold()]) > 1

    def owners(self, key: str) -> list[str]:
        """Return the server that a key starts with. Of `a` and `a__b`, the longer wins."""
        end = self._longest + len(KEY_SEPARATOR)
        while (cut := key.rfind(KEY_SEPARATOR, 0, end)) > 0:
            if found := self.like(key[:cut]):
                return found
            end = cut + 1
        return []

    def local(self, text: str, server: str) -> str | None:
        """Return the bare name that a text has on this server, or None if it is another's key."""
        owners = self.owners(text)
        if not owners:
            return text
        return text[len(server) + len(KEY_SEPARATOR) :] if server in owners else None
