"""Chooses the actions that would have saved most on the sessions that were read."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from tooltax._util.shell import quoted
from tooltax._util.text import first_few, plural
from tooltax.analysis import FEW_TOOLS
from tooltax.profile.model import Advice, Cost, DefinitionCost
from tooltax.profile.totals import ClientUse, Totals
from tooltax.results import CLIPPED_TO, READ_RESULT
from tooltax.sessions import HISTORY_CLIENTS
from tooltax.surface import FIND_TOOLS

_MOST_ACTIONS = 5
_LEAST_SHARE = 0.005
"""Of the bill, or of the input where there is no price."""
_META_TOOL_TOKENS = 120
"""About what `read_result` or `describe_tool` adds to every request, for each server."""
_NAMES_SHARE = 0.03
"""About what the names of deferred tools take, as a share of their definitions."""

_META_TOOLS = (FIND_TOOLS, READ_RESULT["name"])

_CLAUDE_CODE = "claude-code"
_CLAUDE_SETTINGS = "Merge this into ~/.claude/settings.json."
# Claude Code cannot work without these, though a few sessions may not show that.
_ESSENTIAL = frozenset(
    {"Bash", "PowerShell", "Read", "Edit", "Write", "Glob", "Grep", "ToolSearch", "MCPSearch"}
    | {"Skill", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "StructuredOutput"}
)


def advise(totals: Totals, scale: float, wrapped: Collection[tuple[str, str]]) -> list[Advice]:
    """Return the few best actions, with their savings multiplied by `scale`.

    `wrapped` has the client and name of each server that already runs behind tooltax.
    """
    priced, found = totals.priced, []
    bill = totals.input.dollars + totals.output_dollars if priced else totals.input.tokens
    for client, use in totals.clients.items():
        servers = {server for owner, server in wrapped if owner == client}
        for action, command, saving in _Actions(totals, client, use, servers):
            worth = saving.dollars if priced else saving.tokens
            if worth > _LEAST_SHARE * bill:
                replayed = saving.dollars if priced else None
                dollars = replayed and replayed * scale
                tokens = max(round(saving.tokens * scale), 0)
                found.append((worth, Advice(action, dollars, command, tokens, replayed)))
    found.sort(key=lambda pair: -pair[0])
    return [advice for _, advice in found[:_MOST_ACTIONS]]


_Action = tuple[str, str | None, Cost]


class _Actions:
    """Lists what could be done in one client, each with its command and its net saving."""

    def __init__(self, totals: Totals, client: str, use: ClientUse, wrapped: set[str]) -> None:
        self._wrapped = wrapped
        self._totals, self._client, self._use = totals, client, use
        self._where = f" in {HISTORY_CLIENTS[client]}" if client in HISTORY_CLIENTS else ""
        self._evidence = f"never called in {plural(max(use.sessions, 1), 'session')}"
        self._servers: dict[str | None, list[DefinitionCost]] = {}
        for cost in sorted(totals.definitions.values(), key=lambda cost: -cost.carried_tokens):
            if cost.client == client:
                self._servers.setdefault(cost.server, []).append(cost)
        self._used_servers = {totals.tools[name].server for name in use.calls}

    def __iter__(self) -> Iterator[_Action]:
        yield from self._idle_servers()
        yield from self._unused_tools()
        if not self._client:
            yield from self._deferral()
        yield from self._brief_definitions()
        if self._client != "codex":  # Its scripts parse results, so they are left alone.
            yield from self._shaped_results()
        yield from self._cache()

    def _idle_servers(self) -> Iterator[_Action]:
        idle = [server for server in self._servers if server and server not in self._used_servers]
        if not idle:
            return
        saving = _cost_of([cost for server in idle for cost in self._servers[server]])
        noun = "server" if len(idle) == 1 else "servers"
        action = f"Switch off the {noun} {first_few(idle, 5)}{self._where}: {self._evidence}."
        if self._client == _CLAUDE_CODE:
            yield f"{action} {_CLAUDE_SETTINGS}", _deny([f"mcp__{name}" for name in idle]), saving
        elif self._where:
            command = f"tooltax plan --client {self._client} --native"
            yield f"{action} This prints the settings.", command, saving
        else:
            yield action, None, saving

    def _unused_tools(self) -> Iterator[_Action]:
        unused = [cost for cost in self._servers.get(None, ()) if cost.name not in self._use.calls]
        if self._client == _CLAUDE_CODE:
            unused = [cost for cost in unused if cost.name not in _ESSENTIAL]
            names = [cost.name for cost in unused]
            action = f"Switch off Claude Code's own {first_few(names, 5)}: {self._evidence}."
            yield f"{action} {_CLAUDE_SETTINGS}", _deny(names), _cost_of(unused)
        elif not self._client:
            unused = [cost for cost in unused if cost.name not in _META_TOOLS]
            names = [cost.name for cost in unused]
            action = f"Stop sending {first_few(names, 5)}, if you can: {self._evidence}."
            yield action, None, _cost_of(unused)

    def _deferral(self) -> Iterator[_Action]:
        """Yield the saving of a program that loads only the names and a few definitions."""
        use, costs = self._use, [cost for own in self._servers.values() for cost in own]
        loaded = FEW_TOOLS + len(use.calls)
        if len(costs) <= loaded or any(cost.name == FIND_TOOLS for cost in costs):
            return
        whole, share = _cost_of(costs), 1 - _NAMES_SHARE - loaded / len(costs)
        saving = Cost(whole.tokens * share, whole.dollars * share)
        # Each session is charged one search, at the price of a request after the cut.
        searches = max(use.sessions, 1) / use.requests
        saving.add(
            -max(use.turns.tokens - saving.tokens, 0) * searches,
            -max(use.turns.dollars - saving.dollars, 0) * searches,
        )
        action = (
            f"Load the {len(costs):,} tools on demand, with tooltax's host library or its one line "
            "for pydantic-ai, LangChain or the OpenAI Agents SDK. Try it on your model first."
        )
        options = "--conditions", "static,hybrid", "--dry-run"
        recording = self._totals.recording
        command = quoted("tooltax", "compare", str(recording), *options) if recording else None
        yield action, command, saving

    def _brief_definitions(self) -> Iterator[_Action]:
        use, total, servers = self._use, Cost(), []
        for server, costs in self._servers.items():
            if not server or server not in self._used_servers - self._wrapped:
                continue
            saving = self._meta_tool()
            for cost in costs:
                if cost.name not in use.calls:
                    share = cost.brief_saving
                    saving.add(cost.carried_tokens * share, (cost.dollars or 0) * share)
                elif cost.brief_saving:
                    # A tool's first use takes a turn, and from then on the tool stays whole.
                    saving.add(-use.turns.tokens / use.requests, -use.turns.dollars / use.requests)
            if self._pays(saving):
                total.add(saving.tokens, saving.dollars)
                servers.append(server)
        action = f"List brief definitions for the tools of {first_few(servers, 5)}{self._where}."
        yield action, self._wrapping("--mode brief"), total

    def _shaped_results(self) -> Iterator[_Action]:
        """Yield what `install` does by itself, and what it adds once `read_result` is allowed."""
        names, saving = self._paying(self._use.compacting, Cost(), self._wrapped)
        action = f"Compact the results of {first_few(names, 3)}{self._where}, which loses nothing."
        yield self._shaping(action, names, "compact", saving)

        names, more = self._paying(self._use.clipping, self._meta_tool(), set())
        if not self._pays(more):
            return
        action = (
            f"Clip the results of {first_few(names, 3)}"
            f"{self._where} to {CLIPPED_TO:,} tokens; the model can still read the rest."
        )
        if self._client == _CLAUDE_CODE:
            servers = dict.fromkeys(self._totals.tools[name].server for name in names)
            rules = ", ".join(f"mcp__{server}__{READ_RESULT['name']}" for server in servers)
            action += f" First allow {rules} in /permissions. Remote servers are not clipped."
        elif self._client:
            action += " Only a server whose tools may all run unasked is clipped."
        yield self._shaping(action, names, CLIPPED_TO, more)

    def _paying(
        self, savings: dict[str, Cost], overhead: Cost, done: set[str]
    ) -> tuple[list[str], Cost]:
        """Return the tools of the servers whose savings exceed the overhead, and the net saving."""
        by_server: dict[str | None, list[str]] = {}
        for name in sorted(savings, key=lambda name: -savings[name].tokens):
            by_server.setdefault(self._totals.tools[name].server, []).append(name)
        total, names = Cost(), []
        for server, tools in by_server.items():
            saving = replace(overhead)
            for name in tools:
                saving.add(savings[name].tokens, savings[name].dollars)
            # A client's own tools do not pass through tooltax, but those of a program can.
            if (server or not self._client) and server not in done and self._pays(saving):
                total.add(saving.tokens, saving.dollars)
                names += tools
        return names, total

    def _shaping(self, action: str, names: list[str], setting: str | int, saving: Cost) -> _Action:
        if any(self._totals.tools[name].server for name in names):
            return action, self._wrapping(f"--results {setting}"), saving
        return f"{action} In the host library, set results={json.dumps(setting)}.", None, saving

    def _cache(self) -> Iterator[_Action]:
        use, where = self._use, self._where
        action = f"Use the one-hour cache{where}: pauses of under an hour emptied the shorter one."
        if self._client == _CLAUDE_CODE:
            setting = json.dumps({"env": {"ENABLE_PROMPT_CACHING_1H": "1"}})
            yield f"{action} {_CLAUDE_SETTINGS}", setting, Cost(0, use.hour_cache)
        elif not self._client:
            setting = json.dumps({"cache_control": {"type": "ephemeral", "ttl": "1h"}})
            yield f"{action} Send this with each request.", setting, Cost(0, use.hour_cache)
            action = "Use the prompt cache, which no request asked for. Send this with each."
            yield action, json.dumps({"cache_control": {"type": "ephemeral"}}), Cost(0, use.caching)
            action = "Keep the system prompt the same throughout a session: put what changes last."
            yield action, None, Cost(0, use.changed.get("system", 0))
        action = f"Send the tools in a stable order{where}: each new order emptied the cache."
        yield action, None, Cost(0, use.reordered)
        action = f"Keep the same tools throughout a session{where}: each change emptied the cache."
        yield action, None, Cost(0, use.changed.get("tools", 0))

    def _meta_tool(self) -> Cost:
        token = self._use.prefix_token
        return Cost(-_META_TOOL_TOKENS * token.tokens, -_META_TOOL_TOKENS * token.dollars)

    def _pays(self, saving: Cost) -> bool:
        return (saving.dollars if self._totals.priced else saving.tokens) > 0

    def _wrapping(self, option: str) -> str:
        if self._client:
            return f"tooltax install {self._client}"
        return f"tooltax wrap {option} -- SERVER_COMMAND"


def _cost_of(costs: Sequence[DefinitionCost]) -> Cost:
    return Cost(sum(cost.carried_tokens for cost in costs), sum(c.dollars or 0 for c in costs))


def _deny(rules: list[str]) -> str:
    return json.dumps({"permissions": {"deny": rules}})
