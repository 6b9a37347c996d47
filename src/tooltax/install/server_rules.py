"""Reads what a client's rules, hooks and agents mean for one server.

An entry of the user's loads in every project, so the projects that the client knows count too.
"""

import glob
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tooltax._util.reading import parse_document, read_text
from tooltax._util.shell import find_program
from tooltax.catalog import ServerSpec
from tooltax.clients import (
    Approvals,
    ConfiguredServer,
    Layer,
    Machine,
    Settings,
    Verdict,
    places,
    readable_layers,
)
from tooltax.errors import TooltaxError
from tooltax.install.hook_entry import is_own_hook
from tooltax.install.scope_files import ScopeFiles

# What each client calls the event of a hook that is given a tool's result.
_RESULT_EVENT = re.compile(
    r"(?i)post_?(mcp_)?tool_?use|AfterTool|afterMCPExecution|tool\.execute\.after"
)
_STRICTNESS: tuple[Verdict, ...] = ("allow", "default", "ask", "deny")


class ClientRules:
    """The settings and extension files that bear on a scope's servers."""

    def __init__(self, files: ScopeFiles) -> None:
        self.profile, self.machine = files.profile, files.machine
        machines = [self.machine]
        layers = files.layers + self._rule_layers(self.machine)
        shared = [layer for layer in layers if layer.kind.scope in ("user", "managed")]
        variants = [layers]
        if files.scope == "user":
            known = Settings(tuple(layer.settings for layer in shared)).merged("projects")
            machines += [replace(self.machine, project=Path(folder)) for folder in known]
            variants += [shared + self._project_layers(machine) for machine in machines[1:]]
            variants.append(shared)
        self.settings = [
            Settings(tuple(layer.settings for layer in variant), self.machine.environ)
            for variant in variants
        ]
        """The settings as they are here, and then in each other project."""
        self.extensions = dict(self._extension_files(machines))

    @cached_property
    def result_matchers(self) -> set[str]:
        """Returns the matchers of the user's hooks that read results. An empty one fits all."""
        tables = [table for settings in self.settings for table in settings.values("hooks")]
        matchers = set()
        for path, text in self.extensions.items():
            if path.suffix == ".json":
                with suppress(TooltaxError):  # The client passes over a broken file too.
                    tables += Settings((parse_document(text, str(path)),)).values("hooks")
            elif _RESULT_EVENT.search(f"{path.name} {text}"):
                matchers.add("")
        return matchers | {matcher for table in tables for matcher in _result_matchers(table)}

    @cached_property
    def in_code_mode(self) -> bool:
        """Says whether a variable or a later version has the client hand results to scripts."""
        profile = self.profile
        if self.machine.environ.get(profile.code_mode_variable, "").lower() in ("1", "true"):
            return True
        if profile.code_mode_from and (program := find_program(profile.id)):
            with suppress(OSError, subprocess.SubprocessError):
                version = subprocess.run(
                    [program, "--version"], input=b"", capture_output=True, timeout=30, check=True
                )
                return profile.display_in(version.stdout).shows == "script"
        return False

    @property
    def runs_hooks(self) -> bool:
        keys = ("disableAllHooks", "allowManagedHooksOnly")
        return not any(self.settings[-1].last(key) for key in keys)

    def _rule_layers(self, machine: Machine) -> list[Layer]:
        found = places(replace(self.profile, files=self.profile.rule_files), machine)
        return readable_layers(list(found), machine)

    def _project_layers(self, machine: Machine) -> list[Layer]:
        found = [pair for pair in places(self.profile, machine) if pair[0].scope == "project"]
        return readable_layers(found, machine)

    def _extension_files(self, machines: list[Machine]) -> Iterator[tuple[Path, str]]:
        templates = self.profile.extension_files
        home = Path(glob.escape(str(self.machine.home)))
        escaped = (
            replace(machine, home=home, project=Path(glob.escape(str(machine.project))))
            for machine in machines
        )
        for pattern in {machine.locate(template) for machine in escaped for template in templates}:
            for path in map(Path, glob.glob(str(pattern), recursive=True)):  # noqa: PTH207
                with suppress(TooltaxError):
                    if path.is_file():
                        yield path, read_text(path)


@dataclass(frozen=True)
class ServerRules:
    """The rules about one server. Where projects differ, the strictest counts."""

    client: ClientRules
    server: ConfiguredServer

    @property
    def pinned(self) -> str:
        """Says why the entry's command must stay as it is, if it must."""
        return next(filter(None, (approvals.pinned for approvals in self._approvals)), "")

    def verdicts(self, tool: str) -> set[Verdict]:
        full = self._full_name(tool)
        return {rules.verdict(full if rules.prefixed else tool) for rules in self._approvals}

    def verdict_on_added(self, tool: str) -> Verdict:
        """Say what would become of a call to a tool that `wrap` adds."""
        spec, entry, profile = self.server.member, self.server.entry, self.client.profile
        if isinstance(spec, ServerSpec) and not spec.tool_filter.admits(tool):
            return "deny"
        # An agent that names some of the server's tools may have no others.
        prefix = re.escape(profile.naming.full(entry.name, ""))
        named = re.compile(rf"(?<![\w-])({prefix}|{re.escape(entry.name)}/)\w")
        agents = (text for path, text in self.client.extensions.items() if path.suffix == ".md")
        if any(named.search(_front_matter(text)) for text in agents):
            return "deny"
        return max(self.verdicts(tool), key=_STRICTNESS.index)

    def has_result_hook(self, tools: list[str]) -> bool:
        """Say whether a hook of the user's may read the results of these or any other tools."""
        prefix = self._full_name("")
        names = [self._full_name(tool) for tool in (*tools, "any")]
        # Without the tools' names, a pattern such as `mcp__.*__list` has to be taken to fit.
        starts = (prefix,) if tools else (prefix, "mcp__.")
        return any(
            any(start in matcher for start in starts) or _matches(matcher, names)
            for matcher in self.client.result_matchers
        )

    def _full_name(self, tool: str) -> str:
        return self.client.profile.naming.full(self.server.entry.name, tool)

    @cached_property
    def _approvals(self) -> list[Approvals]:
        read = self.client.profile.approvals
        return [read(settings, self.server.entry) for settings in self.client.settings]


def _result_matchers(hooks: Any) -> Iterator[str]:
    for event, groups in hooks.items() if isinstance(hooks, dict) else ():
        if _RESULT_EVENT.fullmatch(event) and isinstance(groups, list):
            theirs = (group for group in groups if isinstance(group, dict))
            yield from (
                str(group.get("matcher") or "") for group in theirs if not is_own_hook(group)
            )


def _matches(matcher: str, names: list[str]) -> bool:
    try:
        return any(re.search(matcher, name) for name in names)
    except re.error:  # Such as `*`, or a pattern that only JavaScript can read.
        return True


def _front_matter(text: str) -> str:
    return text.removeprefix("---").partition("\n---")[0] if text.startswith("---") else ""
