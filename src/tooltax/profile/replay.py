"""Prices a session request by request, and replays it with the changes that advice may name.

The cache covers a prompt from its start. So a request's reads pay first for the prefix, then for
the earlier history, and last for what is new.
"""

from collections import Counter, defaultdict

from tooltax.cost import READ_BACK, Rates, saved_by_clipping, turn_price
from tooltax.profile import misses
from tooltax.profile.model import CacheMiss, Cost, DefinitionCost, Timeline
from tooltax.profile.totals import MILLION, NO_PRICE, ClientUse, Totals
from tooltax.providers import Usage
from tooltax.results import CLIPPED_TO
from tooltax.sessions import ContextItem, Request, Session

_SEARCH_TOOLS = ("ToolSearch", "MCPSearch", "tool_search", "find_tools", "describe_tool")


def add_session(totals: Totals, session: Session) -> Timeline:
    """Add the requests of a session that count to the totals."""
    use = totals.clients.setdefault(session.client, ClientUse())
    replay = _Replay(totals, session, use)
    replay.add_requests()
    replay.add_results()
    replay.add_definitions()
    counted = [request for request in session.requests if request.number]
    calls = Counter(name for request in counted for name in request.calls)
    for name, count in calls.items():
        totals.tool(name, session).calls += count
    use.calls.update(calls)
    totals.largest = max(totals.largest, *[request.tokens for request in counted])
    use.sessions += not session.parent
    use.requests += len(counted)
    totals.requests += len(counted)
    totals.on_subscription += len(counted) if session.subscription else 0
    totals.times += filter(None, (counted[0].time, counted[-1].time))
    totals.misses += replay.misses
    return Timeline(session, replay.dollars if replay.priced else None, replay.misses)


class _Replay:
    """Prices one session, request by request. Rates are in dollars per million tokens."""

    def __init__(self, totals: Totals, session: Session, use: ClientUse) -> None:
        self.dollars = 0.0
        self.priced = False
        self.misses: list[CacheMiss] = []
        self._totals, self._session, self._use = totals, session, use
        self._new_rates: list[float] = []
        """What a token cost in the request in which it came in."""
        self._before = [(0, 0.0)]
        """The counted requests before each one, and what a token of history cost in them all."""
        self._tool_lists = defaultdict[int, Cost](Cost)
        """What one token of each list cost."""

    def add_requests(self) -> None:
        """Go through the requests. This is the inner loop of a run, so it keeps its sums local."""
        totals, new_rates, before = self._totals, self._new_rates, self._before
        counted = prompts = outputs = reads = writes = hour_writes = prefixes = unbilled = 0
        input_cost = output_cost = prefix_cost = old_rates = prefix_rates = turns = dearer = 0.0
        previous, model, hour_cache = None, None, False
        listed = [sum([tool.tokens for tool in tools]) for tools in self._session.tool_lists]
        for request in self._session.requests:
            usage = request.usage or misses.assumed_usage(request, previous)
            prompt, prefix = usage.input, request.prefix
            read = usage.cache_read if usage.cache_read < prompt else prompt
            new_rate, least_miss = 0.0, misses.LEAST_MISS if request.usage else 0
            if request.number:
                if request.model != model:
                    model, prices = request.model, totals.prices(request.model)
                    rates, tiered = prices.tiers[0], len(prices.tiers) > 1
                    self.priced |= prices is not NO_PRICE
                if tiered:
                    rates = prices.at(prompt)
                written, hour = usage.cache_write, usage.cache_write_1h
                fresh = (prompt - read - written) * rates.input if prompt > read + written else 0
                fresh += (written - hour) * rates.cache_write + hour * rates.cache_write_1h
                fresh_rate = fresh / (prompt - read) if prompt > read else rates.input
                discount = fresh_rate - rates.cache_read

                new = prompt - prefix
                if previous and not request.restart:
                    arrived = sum([item.tokens for item in request.items])
                    new = min(max(prompt - previous.tokens, arrived), new)
                old = prompt - prefix - new
                prefix_rate = fresh_rate - discount * (read / prefix if read < prefix else 1)
                covered = read - prefix if read > prefix else 0
                old_rates += fresh_rate - discount * (covered / old if covered < old else 1)
                new_rate = fresh_rate - (discount * (covered - old) / new if covered > old else 0)

                counted += 1
                prefixes += prefix
                prefix_cost += prefix * prefix_rate
                prefix_rates += prefix_rate
                input_cost += fresh + read * rates.cache_read
                output_cost += usage.output * rates.output
                turn = turn_price(rates, prompt)
                turns += turn
                dearer += (written - hour) * (rates.cache_write_1h - rates.cache_write)
                prompts += prompt
                if request.usage:
                    outputs += usage.output
                    reads += read
                    writes += written
                    hour_writes += hour
                else:
                    totals.unbilled += 1
                    unbilled += prompt
                if request.tool_list is not None:
                    # Definitions are counted offline, and cannot take more than was billed.
                    whole = listed[request.tool_list]
                    share = prefix / whole if prefix < whole else 1
                    self._tool_lists[request.tool_list].add(share, share * prefix_rate)
                if request.calls and request.calls[0].endswith(_SEARCH_TOOLS):
                    self._add_search(request, turn)
                if previous and previous.tokens - read > least_miss:
                    self._add_miss(request, previous, usage, rates, discount, hour_cache)
            if usage.cache_write:
                hour_cache = usage.cache_write_1h > 0
            new_rates.append(new_rate)
            before.append((counted, old_rates))
            previous = request

        totals.billed += Usage(prompts - unbilled, outputs, reads, writes, hour_writes)
        totals.input.add(prompts, input_cost / MILLION)
        totals.prefix.add(prefixes, prefix_cost / MILLION)
        totals.output_dollars += output_cost / MILLION
        self._use.prefix_token.add(counted, prefix_rates / MILLION)
        self._use.turns.add(prompts, turns)
        self._use.hour_cache -= dearer / MILLION
        self.dollars = (input_cost + output_cost) / MILLION
        if not (reads or writes):
            self._replay_with_cache()

    def add_results(self) -> None:
        totals, session, before = self._totals, self._session, self._before
        tools = totals.tools
        for place, request in enumerate(session.requests):
            for item in request.items:
                if not item.tool:
                    continue
                until, later_rates = before[place + item.held]
                if not (requests := until - before[place][0]):
                    continue
                rate = (self._new_rates[place] + later_rates - before[place + 1][1]) / MILLION
                tool = tools.get(item.tool) or totals.tool(item.tool, session)
                if request.number and not item.kept:
                    tool.result_tokens += item.tokens
                tool.carried_tokens += item.tokens * requests
                if self.priced:
                    tool.dollars = (tool.dollars or 0) + item.tokens * rate
                if item.tokens > CLIPPED_TO or item.tool in totals.compacted:
                    self._replay_shaped(item, request, Cost(requests, rate))
        if session.requests[-1].number:
            for item in session.unsent:
                if item.tool:
                    totals.tool(item.tool, session).result_tokens += item.tokens

    def add_definitions(self) -> None:
        session, costs = self._session, self._totals.definitions
        for index, token in self._tool_lists.items():
            for definition in session.tool_lists[index]:
                name, tokens = definition.name, definition.tokens
                if (cost := costs.get((session.client, name))) is None:
                    cost = DefinitionCost(name, session.server_of(name), session.client)
                    costs[session.client, name] = cost
                carried = int(tokens * token.tokens)
                saved = cost.brief_saving * cost.carried_tokens
                saved += (tokens - definition.brief_tokens) * token.tokens
                cost.tokens, cost.carried_tokens = tokens, cost.carried_tokens + carried
                cost.brief_saving = saved / (cost.carried_tokens or 1)
                if self.priced:
                    cost.dollars = (cost.dollars or 0) + tokens * token.dollars / MILLION

    def _add_search(self, request: Request, turn: float) -> None:
        if all(name.endswith(_SEARCH_TOOLS) for name in request.calls):
            self._totals.search_turns += 1
            self._totals.search_cost.add(request.tokens, turn)

    def _add_miss(
        self,
        request: Request,
        previous: Request,
        usage: Usage,
        rates: Rates,
        discount: float,
        hour_cache: bool,
    ) -> None:
        if request.usage:
            tokens = misses.missed_tokens(usage, previous)
        else:
            tokens = min(previous.tokens, usage.input) - usage.cache_read
        if tokens <= 0:
            return
        cause = misses.cause(request, previous, hour_cache=hour_cache)
        dollars, use = tokens * discount / MILLION, self._use
        price = None if self._totals.prices(request.model) is NO_PRICE else dollars
        self.misses.append(CacheMiss(self._session.id, request.number, tokens, price, cause))
        if cause == "idle" and usage.cache_write and misses.pause(request, previous) <= misses.HOUR:
            if rates.cache_write_1h > rates.cache_write:
                use.hour_cache += tokens * (rates.cache_write_1h - rates.cache_read) / MILLION
        elif cause == "tools" and self._only_reordered(request, previous):
            use.reordered += dollars
        else:
            use.changed[cause] = use.changed.get(cause, 0) + dollars

    def _only_reordered(self, request: Request, previous: Request) -> bool:
        if request.tool_list is None or previous.tool_list is None:
            return False
        now, then = (self._session.tool_lists[r.tool_list or 0] for r in (request, previous))
        return now != then and len(now) == len(then) and all(tool in then for tool in now)

    def _replay_shaped(self, item: ContextItem, request: Request, token: Cost) -> None:
        """Note what compacting and clipping a result would save, given what a token of it cost."""
        if item.opaque:
            return
        before, after = self._totals.compacted.get(item.tool, (0, 0))
        if spared := item.tokens * (1 - after / before) if after < before else 0:
            saving = self._use.compacting.setdefault(item.tool, Cost())
            saving.add(spared * token.tokens, spared * token.dollars)
        if (cut := item.tokens - spared - CLIPPED_TO) <= 0:
            return
        rates = self._totals.prices(request.model).at(request.tokens)
        saved = saved_by_clipping(item.tokens - spared, CLIPPED_TO)
        turns = 0 if item.kept else READ_BACK
        prompt = request.tokens - spared - cut
        turn = turn_price(rates, prompt)
        saving = self._use.clipping.setdefault(item.tool, Cost())
        saving.add(saved * token.tokens - turns * prompt, saved * token.dollars - turns * turn)

    def _replay_with_cache(self) -> None:
        """Note what a session that never used the cache would have saved by asking for it."""
        previous = None
        for request in self._session.requests:
            prices = self._totals.prices(request.model) if request.number else NO_PRICE
            rates = prices.at(request.tokens)
            # Where writing costs nothing extra, the provider caches without being asked.
            if request.usage and rates.cache_write_1h > rates.cache_write:
                if previous and misses.cause(request, previous, hour_cache=False) == "idle":
                    previous = None
                cached = prices.charge(misses.assumed_usage(request, previous))
                if request.tokens >= misses.LEAST_MISS:
                    self._use.caching += prices.charge(Usage(request.tokens)) - cached
            previous = request
