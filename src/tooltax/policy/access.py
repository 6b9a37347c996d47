"""The one access decision: deny, allow, access, confirm. Listing, search and calls all obey it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, Literal

from tooltax.catalog import KEY_SEPARATOR, Json, Server, Tool, ToolFilter
from tooltax.policy.model import GRANTING, RESTRICTING, Policy
from tooltax.policy.operations import OTHER_OPERATION, Match, Picker, Pickers
from tooltax.policy.patterns import PolicyEntry, ServerNames, is_pattern, name_matches
from tooltax.policy.renamed_servers import inherited_guards

Verdict = Literal["allow", "confirm", "off", "deny"]

_VERDICTS: tuple[Verdict, ...] = ("allow", "confirm", "off", "deny")


@dataclass(frozen=True)
class Decision:
    """The decision on a call. The model may be told of `off`, but not of a denied tool."""

    verdict: Verdict
    reason: str = ""
    read_only: bool = False
    destructive: bool = False
    by_name: bool = False
    """Whether the tool must be called under its own name, and not through a call tool."""

    @property
    def allowed(self) -> bool:
        """Whether the call may be sent, at once or after the user has confirmed it."""
        return self.verdict in ("allow", "confirm")


@dataclass(frozen=True)
class ToolAccess:
    """The decisions over all the calls that one tool takes."""

    best: Decision
    read_only: bool
    """Whether every allowed call only reads; if none is allowed, every one not denied."""
    destructive: bool
    unconfirmed_destructive: bool
    by_name: bool
    operations: Mapping[str, list[Any]]
    """For each enum that has lost operations, those that remain."""


class Guard:
    """Decides on the tools of one server, as it lists them now. It is cheap to make and to ask."""

    def __init__(
        self,
        policy: Policy,
        server: Server,
        servers: ServerNames | None = None,
        tool_filter: ToolFilter | None = None,
    ) -> None:
        self._policy = policy
        self._server = server
        self._servers = servers or ServerNames([server.name])
        self._filter = tool_filter or ToolFilter()
        self._matches: dict[str, dict[str, Match]] = {}
        self._constant: dict[str, Decision] = {}

    def decide(self, tool: Tool, arguments: Mapping[str, Any]) -> Decision:
        """Decide on one native call."""
        if (decision := self._constant.get(tool.name)) is None:
            decision = self._decide(tool, arguments)
            if not self.reads_arguments(tool):
                self._constant[tool.name] = decision
        return decision

    def _decide(self, tool: Tool, arguments: Mapping[str, Any]) -> Decision:
        lists = self._lists(tool)
        hints = self._hints[tool.name]
        reads = "@read" in hints or lists["read_only"].grants(arguments)
        reads = reads and not lists["writes"].restricts(arguments)
        groups = {"@read"} if reads else {"@write"} | (hints & {"@destructive"})
        groups |= hints & {"@open-world"}

        def restricted(key: str) -> bool:
            return bool(lists[key].groups & groups) or lists[key].restricts(arguments)

        allowed = bool(lists["allow"].groups & groups) or lists["allow"].grants(arguments)
        verdict: Verdict
        if restricted("deny") or not allowed:
            verdict, reason = "deny", _denial(lists, arguments)
        elif not reads and self.write_block:
            verdict, reason = "off", self.write_block
        elif restricted("confirm"):
            verdict, reason = "confirm", "the policy asks the user to confirm each call"
        else:
            verdict, reason = "allow", ""
        return Decision(verdict, reason, reads, "@destructive" in groups, restricted("by_name"))

    def access(self, tool: Tool, within: Mapping[str, list[Any]] | None = None) -> ToolAccess:
        """Decide on all calls to a tool. `within` limits parameters, as a transform does."""
        cases = [(call, self.decide(tool, call)) for call in self._sample_calls(tool, within or {})]
        best = min(
            (decision for _, decision in cases),
            key=lambda decision: _VERDICTS.index(decision.verdict),
        )
        kept = [
            (call, decision)
            for call, decision in cases
            if (decision.allowed if best.allowed else decision.verdict == best.verdict)
        ]
        remaining = {
            selector.parameter: _among(selector, [call for call, _ in kept])
            for selector in self._guarded_selectors(tool)
            if selector.values and len(kept) < len(cases)
        }
        return ToolAccess(
            best,
            read_only=all(decision.read_only for _, decision in kept),
            destructive=any(decision.destructive for _, decision in kept),
            unconfirmed_destructive=any(
                decision.destructive and decision.verdict == "allow" for _, decision in kept
            ),
            by_name=any(decision.by_name for _, decision in kept),
            operations=remaining,
        )

    def reads_arguments(self, tool: Tool) -> bool:
        """Return whether the decision on a call to this tool depends on its arguments."""
        if tool.name in self._constant:
            return False
        return any(match.operations for match in self._lists(tool).values())

    @cached_property
    def write_block(self) -> str:
        """Why nothing may write on this server; empty if writing is allowed."""
        if self._policy.access == "read-only":
            return "access is read-only; the user can allow writing with `--access read-write`"
        if self.stale_entries:
            return f"{self._server.name} is read-only until the user corrects the policy"
        return ""

    @cached_property
    def shuts_out(self) -> bool:
        """Whether the policy leaves the server no tool, whichever it may list."""
        prefix = self._server.name + KEY_SEPARATOR
        patterns = (text.strip() for text in self._policy.deny)
        denied = any(text.endswith("*") and name_matches(text, prefix) for text in patterns)
        return denied or (self._policy.allow is not None and not self._own("allow"))

    @cached_property
    def stale_entries(self) -> tuple[str, ...]:
        """Exact `deny` and `confirm` entries that match nothing here: a tool may be renamed."""
        if not self._server.tools:
            return ()
        entries = self._entries["deny"] + self._entries["confirm"]
        return tuple(
            entry.text for entry in entries if self._is_own(entry) and not self.knows(entry)
        )

    @cached_property
    def inherited(self) -> list[tuple[str, str, PolicyEntry]]:
        """The guards of absent servers that hold here, as `inherited_guards` gives them."""
        guards = inherited_guards(self._policy, self._server, self._servers)
        return [(key, text, entry) for key, text, entry in guards if self.knows(entry)]

    def knows(self, entry: PolicyEntry) -> bool:
        """Return whether the entry, as a restriction, names a tool or an operation here."""
        return any(
            (match := self._match([entry], tool, granting=False)).whole
            or match.groups
            or match.operations
            for tool in self._server.tools
        )

    def singles_out(self, entry: PolicyEntry) -> bool:
        """Return whether the client's filter hides this very tool, and not all but a few."""
        name = self._servers.local(entry.text, self._server.name)
        return name is not None and not self._filter.admits(name) and self._filter.admits("")

    def _is_own(self, entry: PolicyEntry) -> bool:
        name = self._servers.local(entry.text, self._server.name)
        if name is None or entry.group or is_pattern(entry.text):
            return False
        if name == entry.text and (self._servers.several or "__" in name):
            return False  # A bare name that any server may hold, or an absent server's key.
        return self._filter.admits(name.partition(":")[0])

    @cached_property
    def _entries(self) -> dict[str, list[PolicyEntry]]:
        return {
            key: self._own(key) + [entry for own, _, entry in self.inherited if own == key]
            for key in (*GRANTING, *RESTRICTING)
        }

    def _own(self, key: str) -> list[PolicyEntry]:
        def concerns(entry: PolicyEntry) -> bool:
            owners = [owner.casefold() for owner in self._servers.owners(entry.tools)]
            # `a__*` must not grant the tools of a server `a__b`, but it does restrict them.
            return key in RESTRICTING or not owners or self._server.name.casefold() in owners

        return list(filter(concerns, map(PolicyEntry, getattr(self._policy, key) or ())))

    @cached_property
    def _hints(self) -> dict[str, set[str]]:
        """A name that is listed twice gets the worse of its hints: either tool may answer."""
        hints: dict[str, set[str]] = {}
        for tool in self._server.tools:
            own = hints.setdefault(tool.name, {"@read"})
            if not tool.read_only_hint:
                own.discard("@read")
            if tool.annotations.get("destructiveHint") is not False:
                own.add("@destructive")
            if tool.annotations.get("openWorldHint") is not False:
                own.add("@open-world")
        return hints

    @cached_property
    def _spellings(self) -> Counter[str]:
        return Counter(name.casefold() for name in self._hints)

    def _lists(self, tool: Tool) -> dict[str, Match]:
        if (lists := self._matches.get(tool.name)) is None:
            lists = self._matches[tool.name] = {
                key: self._match(entries, tool, granting=key in GRANTING) if entries else Match()
                for key, entries in self._entries.items()
            }
            lists["allow"].whole |= self._policy.allow is None
            lists["deny"].whole |= not self._filter.admits(tool.name)
        return lists

    def _match(self, entries: list[PolicyEntry], tool: Tool, *, granting: bool) -> Match:
        names = [tool.key] if granting and self._servers.several else [tool.key, tool.name]
        # Where only case tells two tools apart, a grant for one must not reach the other.
        exact_case = granting and (
            self._spellings[tool.name.casefold()] > 1 or self._servers.has_twin(tool.server)
        )

        def names_it(pattern: str) -> bool:
            return any(name_matches(pattern, name, exact_case=exact_case) for name in names)

        match = Match()
        for entry in entries:
            if names_it(entry.tools):
                match.whole |= not entry.group
                match.groups |= {entry.group} if entry.group else set()
            for pattern, operation in entry.operations:
                if names_it(pattern):
                    pickers = Pickers(tool, self._policy.audit.selectors)
                    bind = pickers.for_grant if granting else pickers.for_restriction
                    bound = bind(operation, tool_is_named=not is_pattern(pattern))
                    match.operations += tuple((selector, operation) for selector in bound)
        return match

    def _guarded_selectors(self, tool: Tool) -> list[Picker]:
        bound = (picker for match in self._lists(tool).values() for picker, _ in match.operations)
        return list({selector.parameter: selector for selector in bound}.values())

    def _sample_calls(self, tool: Tool, within: Mapping[str, list[Any]]) -> Iterator[Json]:
        """Yield a call for each combination of operations that the policy tells apart."""
        named = [name for match in self._lists(tool).values() for _, name in match.operations]
        options = {
            selector.parameter: within.get(selector.parameter)
            or selector.values
            or [*named, OTHER_OPERATION]
            for selector in self._guarded_selectors(tool)
        }
        for values in product(*options.values()):
            yield dict(zip(options, values, strict=True))


def _among(selector: Picker, calls: list[Json]) -> list[Any]:
    picked = [call[selector.parameter] for call in calls]
    return [value for value in selector.values if value in picked]


def _denial(lists: Mapping[str, Match], arguments: Mapping[str, Any]) -> str:
    selectors = [picker for key in ("deny", "allow") for picker, _ in lists[key].operations]
    if lists["deny"].whole or not selectors:
        return "the policy does not allow it"
    for selector in selectors:
        if selector.chosen(arguments) is None:
            return f"the policy allows only some operations, so `{selector.parameter}` is needed"
    return f"the policy does not allow this `{selectors[0].parameter}`"
