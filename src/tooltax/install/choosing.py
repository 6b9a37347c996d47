"""Chooses what each server gets: brief definitions, smaller results, a hook, or nothing."""

import asyncio
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

from tooltax._util.reading import dig
from tooltax.catalog import Command, Json, Remote, Server, ServerSpec
from tooltax.clients import (
    HELD,
    ClientSetup,
    ConfiguredServer,
    Launch,
    runs_gateway,
    strings_in,
)
from tooltax.install.entry_policy import EntryPolicy, Options
from tooltax.install.server_rules import ServerRules
from tooltax.results import CLIPPED_TO, READ_RESULT, ResultsSetting
from tooltax.surface import DESCRIBE_TOOL, brief_definitions, slim

WRITES = "@write"
"""For `--whole`, all tools that may write."""
# Only the client can act on these keys of a remote server's entry.
_CLIENT_ONLY = re.compile(r"(?i)auth|oidc|helper|env_var|env_http|scopes|remoteConfigured")


@dataclass(frozen=True)
class Choice:
    """What `install` does with one server."""

    way: Literal["wrap", "hook", "direct", "unchanged"]
    """`unchanged` is for a wrapped entry that is not decided anew."""
    reason: str = ""
    """Why it gets nothing, or less than it could."""
    shortened: dict[str, Json] = field(default_factory=dict)
    """The brief definitions, by name."""
    results: ResultsSetting = "raw"
    policy: EntryPolicy = field(default_factory=EntryPolicy)
    lacks_approval: bool = False
    """Whether its results would be clipped if the user allowed the server as a whole."""

    @property
    def brief(self) -> bool:
        return bool(self.shortened)

    @property
    def options(self) -> Options:
        """Returns the options of `wrap` that say this."""
        policy, options = self.policy, []
        if self.brief or not policy.allows_brief:
            options.append(("--mode", "brief" if self.brief else "static"))
        if self.results != "raw" or policy.results == "raw":
            options.append(("--results", str(self.results)))
        if self.brief:
            options += [("--whole", name) for name in policy.whole]
        if policy.access == "read-only":
            options.append(("--access", policy.access))
        return (*options, *policy.options)


@dataclass(frozen=True)
class ServerCandidate:
    """One server, with all that the choice depends on."""

    setup: ClientSetup
    server: ConfiguredServer
    rules: ServerRules
    policy: EntryPolicy

    def without_starting(self) -> Choice | None:
        """Return the choice if the server's tools do not matter to it."""
        profile, wrapper = self.setup.profile, self.server.wrapper
        if wrapper and wrapper.option("--client") != profile.id:
            return Choice("unchanged", "it was wrapped by hand, or for another client")
        if runs_gateway(self.server.entry):
            return Choice("direct", "it is a tooltax gateway")
        reason = self._why_not_wrapped()
        # A hook leaves the connection, and so the login, to the client.
        prefers_hook = reason or (self._is_remote and not self.policy.needs_wrap)
        if prefers_hook and profile.hook_files and self.rules.client.runs_hooks:
            if not (why_raw := self._why_raw([])):
                return Choice("hook", reason if self.policy.needs_wrap else "", results="compact")
            reason = reason or why_raw
        return Choice("direct", reason, policy=self.policy) if reason else None

    def choose(self, listing: Server, loaded: Collection[str], keep: Collection[str]) -> Choice:
        """Decide by the tools.

        `loaded` are those that the client puts into every request, and `keep` are to stay whole.
        It may hold `WRITES`.
        """
        if listing.status != "ok" and not (self.policy.needs_wrap or self._only_client_starts):
            error = f"it could not be listed: {listing.error}".rstrip(".")
            return Choice(
                "unchanged" if self.server.wrapper else "direct", error, policy=self.policy
            )
        if self._lacks_login:
            reason = f"it offers a login that only {self.setup.profile.title} may hold"
            return Choice(
                "direct", f"{reason}. `tooltax login` gives tooltax its own", policy=self.policy
            )
        names = [tool.name for tool in listing.tools]
        if why_raw := self._why_raw(names):
            chosen = Choice("wrap", why_raw, policy=self.policy)
        else:
            chosen = self._shaping()
        # A tool that the client asks about would be asked about twice, if the check sent it back.
        asked = [name for name in names if "ask" in self.rules.verdicts(name)]
        wanted = dict.fromkeys([*self.policy.whole, *asked, *keep])
        covered = {
            tool.name for tool in listing.tools if WRITES in wanted and not tool.read_only_hint
        }
        whole = tuple(name for name in wanted if name in self.policy.whole or name not in covered)
        definitions = [slim(tool.definition) for tool in listing.tools if tool.name in loaded]
        short = brief_definitions(definitions, whole={*whole, *covered})
        if short and self._may_be_brief(names):
            return replace(chosen, shortened=short, policy=replace(self.policy, whole=whole))
        # An entry that says `raw` stays wrapped, or the next install would shape its results.
        says_raw = self._is_own_raw and self.server.wrapper
        is_needed = chosen.results != "raw" or self.policy.needs_wrap or says_raw
        return chosen if is_needed else Choice("direct", why_raw)

    def _shaping(self) -> Choice:
        wanted, profile = self.policy.results or CLIPPED_TO, self.setup.profile
        compact = Choice("wrap", results="compact", policy=self.policy)
        # A client that files a smaller result leaves none to clip, so `read_result` would be idle.
        filed_at = profile.display.file_characters
        if not isinstance(wanted, int) or (filed_at is not None and filed_at < 2 * wanted):
            return compact
        if self.rules.verdict_on_added(READ_RESULT["name"]) == "allow":
            return replace(compact, results=wanted)
        return replace(compact, lacks_approval=profile.approves_whole_servers)

    def _why_raw(self, tools: list[str]) -> str:
        profile = self.setup.profile
        if profile.display.shows == "script" or self.rules.client.in_code_mode:
            return f"{profile.title} hands results to scripts, which need them raw"
        if self.rules.has_result_hook(tools):
            return "a hook of yours reads its results"
        return "you asked for raw results" if self._is_own_raw else ""

    def _may_be_brief(self, tools: list[str]) -> bool:
        """Say whether `describe_tool` can run, and would not bring the server's first question."""
        if (
            not self.policy.allows_brief
            or self.rules.client.in_code_mode
            or self.rules.has_result_hook(tools)
        ):
            return False
        verdict = self.rules.verdict_on_added(DESCRIBE_TOOL["name"])
        runs_any_unasked = any("allow" in self.rules.verdicts(name) for name in tools)
        return verdict == "allow" or (verdict == "default" and not runs_any_unasked)

    def _why_not_wrapped(self) -> str:
        entry, profile = self.server.entry, self.setup.profile
        if entry.plugin or not isinstance(entry.raw, dict):
            return "its entry is not one that tooltax can edit"
        if self.rules.pinned:
            return self.rules.pinned
        if profile.dialect.merges and self._has_partial_namesake():
            return "its command is put together from several files"
        launch = Launch.of(entry.raw)
        table = dig(entry.raw, launch.keys)
        if self._is_remote:
            if key := next(filter(_CLIENT_ONLY.search, entry.raw), None):
                return f"only {profile.title} can act on its `{key}`"
            has_both = profile.dialect.env_key in table or launch.program_key in table
            return "its entry is for a command and for a URL" if has_both else ""
        spec = self.server.member
        command = spec.launch if isinstance(spec, ServerSpec) else None
        if isinstance(command, Command) and len(command.args) >= len(launch.words(entry.raw)):
            return "its `command` holds arguments, which belong in `args`"
        return ""

    def _has_partial_namesake(self) -> bool:
        """Say whether, in any project, entries of this name would mix their ways to the server."""
        entry, dialect = self.server.entry, self.setup.profile.dialect
        keys = {"command", "args", dialect.headers_key, *dialect.url_keys}
        for settings in self.rules.client.settings:
            namesakes = [raw for raw in settings.values(*entry.path) if isinstance(raw, dict)]
            given = {frozenset(keys & raw.keys()) for raw in namesakes} - {frozenset()}
            # The `args` that a wrapped entry gains would be added to another entry's command.
            is_whole = dialect.command_is_list or all("args" in some for some in given)
            if len(namesakes) > 1 and given and (len(given) > 1 or self._is_remote or not is_whole):
                return True
        return False

    @property
    def _is_remote(self) -> bool:
        raw = self.server.entry.raw
        table = dig(raw, Launch.of(raw).keys) if isinstance(raw, dict) else {}
        return any(map(table.get, self.setup.profile.dialect.url_keys))

    @property
    def _lacks_login(self) -> bool:
        spec = self.server.member
        if not (isinstance(spec, ServerSpec) and isinstance(spec.launch, Remote)):
            return False
        from tooltax.connect import lacks_login  # It loads the SDK.

        return asyncio.run(lacks_login(spec.launch))

    @property
    def _is_own_raw(self) -> bool:
        return self.policy.results == "raw"

    @property
    def _only_client_starts(self) -> bool:
        """Says whether the server's command needs a value that only the client can fill in."""
        texts = (text for _, text in strings_in(self.server.entry.raw))
        return not self._is_remote and any(re.search(HELD, text) for text in texts)
