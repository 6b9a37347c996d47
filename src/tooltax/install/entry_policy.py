"""Turns a policy into options of `wrap`, so that a wrapped entry needs no file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from tooltax._util.reading import parse_toml, read_text
from tooltax.clients import Wrapper
from tooltax.errors import TooltaxError
from tooltax.install.config_text import to_source
from tooltax.policy import Access, Policy, ServerNames
from tooltax.results import ResultsSetting, parse_setting

_GUARDS = ("allow", "deny", "confirm")
_HINTS = ("read_only", "writes")
_CHOSEN = {"--name", "--client", "--home", "--mode", "--results", "--whole", "--access"}
_OF_THE_URL = {"--was", "--header", "--header-env", "--url-env", "--transport"}

Options = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class EntryPolicy:
    """What the user wants of one server, which `install` keeps whatever else it chooses."""

    access: Access = "read-write"
    options: Options = ()
    """The `--set` lines, and `--policy`."""
    whole: tuple[str, ...] = ()
    results: ResultsSetting | None = None
    allows_brief: bool = True
    asks_for_search: bool = False
    """The policy's file says `progressive`, which only `serve` can follow."""

    @classmethod
    def of_wrapper(cls, wrapper: Wrapper) -> Self:
        """Read an entry's options. `install` never writes `raw` or `static` unasked."""
        results = parse_setting(wrapper.option("--results") or "compact")
        return cls(
            "read-only" if wrapper.option("--access") == "read-only" else "read-write",
            tuple(pair for pair in wrapper.options if pair[0] not in _CHOSEN | _OF_THE_URL),
            tuple(wrapper.values("--whole")),
            None if results == "compact" else results,
            wrapper.option("--mode") != "static",
        )

    @classmethod
    def of_policy(cls, policy: Policy, file: Path, server: str, names: ServerNames) -> Self:
        """Take the part of a policy that may bear on one of these servers."""
        if policy.merge or policy.split or any(tool.name for tool in policy.tools.values()):
            raise TooltaxError(
                f"{file} merges, splits or renames tools, and in a client every tool keeps its "
                "name. Take those out, or use the policy with `tooltax serve`. Nothing was changed."
            )

        def own(entries: Any) -> list[str]:
            return [entry for entry in entries if names.local(entry.strip(), server) is not None]

        lists = {key: own(getattr(policy, key) or ()) for key in (*_GUARDS, *_HINTS)}
        lines = [
            f"{key}={_toml(entries)}"
            for key, entries in lists.items()
            if entries or (key == "allow" and policy.allow is not None)
        ]
        tools = {key: policy.tools[key] for key in own(policy.tools)}
        options = [("--set", line) for line in lines]
        if any(tool.fixed for tool in tools.values()):
            # A fixed argument may be a secret, so it stays in its file.
            options += [("--policy", str(file.absolute()))]
            options += [("--set", "confirm=[]")] if not lists["confirm"] else []
        else:
            options += [
                ("--set", f"tools.{to_source(key)}={_toml(asdict(tool))}")
                for key, tool in tools.items()
            ]
        written = parse_toml(read_text(file), str(file)) if file.is_file() else {}
        results = policy.results if "results" in written else None
        whole = (names.local(entry, server) or entry for entry in own(policy.eager))
        searches = written.get("mode") == "progressive"
        return cls(policy.access, tuple(options), tuple(whole), results, asks_for_search=searches)

    def with_access(self, access: Access | None) -> Self:
        return replace(self, access=access or self.access)

    @property
    def needs_wrap(self) -> bool:
        """Says whether anything would be lost without `wrap`."""
        return self.access == "read-only" or any(
            value.partition("=")[0].strip() not in _HINTS for _, value in self.options
        )


def _toml(value: Any) -> str:
    """Write a value on one line, without the keys of a table that say nothing."""
    if isinstance(value, Mapping):
        given = ((key, item) for key, item in value.items() if item not in (None, (), {}))
        return "{" + ",".join(f"{to_source(key)}={_toml(item)}" for key, item in given) + "}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_toml, value))}]"
    return to_source(value)
