"""The ways in which tools reach a model, and the choice among them. docs/hosts.md compares them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, get_args

from tooltax.catalog import Json, Tool
from tooltax.errors import TooltaxError
from tooltax.hosts.loaded_tools import GrowingTools, LoadedTools
from tooltax.hosts.provider_tools import ProviderTools
from tooltax.policy import Mode, Policy
from tooltax.providers import Api, ApiDialect, ModelProfile, Provider, model_profile
from tooltax.surface import Target

Way = Literal["deferred", "provider", "meta", "growing", "brief", "static"]
Prefetch = Literal["native", "signatures", "off"]
CacheTtl = Literal["5m", "1h"]


@dataclass(frozen=True)
class HostSettings:
    profile: ModelProfile
    api: Api
    way: Way
    prefetch: Prefetch
    cache_ttl: CacheTtl = "5m"

    @property
    def strategy(self) -> "Strategy":
        return _STRATEGIES[self.way](self)

    @property
    def target(self) -> Target:
        # Gemini holds its own constraints behind its Chat Completions endpoint too.
        also = (Api.GEMINI,) if self.profile.provider == Provider.GOOGLE else ()
        return Target(self.api, repair_for=(self.api, *also), write_option='access="read-write"')

    def new_dialect(self) -> ApiDialect:
        if (dialect := self.api.spec.dialect) is None:
            raise TooltaxError(f"{self.api.label}'s own API is not supported. Use 'openai-chat'.")
        defers = _STRATEGIES[self.way].defers
        return dialect(self.profile, self.cache_ttl, defers, self.prefetch == "native")

    def static(self) -> "HostSettings":
        return replace(self, way="static", prefetch="off")


class Strategy(ABC):
    """One way of loading tools. To add one, subclass this, and extend `Way` and `_STRATEGIES`."""

    mode: ClassVar[Mode] = "progressive"
    searches: ClassVar[bool] = True
    """Whether the host searches, for the model and to prefetch."""
    search_loads: ClassVar[bool] = False
    """Whether a search makes tools callable by name. Otherwise it returns their signatures."""
    defers: ClassVar[bool] = False
    """Whether a search loads tools through the API's deferred tools."""
    loaded_tools: ClassVar[type[LoadedTools]] = LoadedTools
    next_step: ClassVar[str]
    """What a host in another language has to do."""

    def __init__(self, settings: HostSettings) -> None:
        self._settings = settings
        self._dialect = settings.new_dialect()

    @property
    def declares_hidden(self) -> bool:
        """Whether `tools` holds the hidden tools too, so that no other can be loaded."""
        return False

    def check(self) -> None:
        """Raise an error if the provider would refuse this way."""
        return

    def feasible(self, tools: ProviderTools) -> HostSettings:
        """Return the settings, or those of another way if this one cannot hold these tools."""
        return self._settings

    def declared(self, tools: ProviderTools) -> list[Tool]:
        """Return the tools that the first request declares."""
        return [*tools.eager, *(tools.hidden if self.declares_hidden else ())]

    @abstractmethod
    def first_tools(self, tools: ProviderTools) -> list[Json]:
        """Write the `tools` of the first request."""

    def hosted_search_tokens(self) -> int:
        return 0

    def _shown(self, tools: ProviderTools) -> list[Json]:
        """Return what the model sees at first, beginning with the search tool."""
        by_name = not self.search_loads or self._settings.prefetch == "signatures"
        meta = tools.meta_tools(self.mode, search_loads=self.search_loads, call_tools=by_name)
        return [*meta, *map(tools.definition, tools.eager)]


class Static(Strategy):
    """Lists every tool."""

    mode: ClassVar[Mode] = "static"
    searches = False
    next_step = "pass the model's calls on to `tooltax serve --mode static`"

    def declared(self, tools: ProviderTools) -> list[Tool]:
        return list(tools.by_name.values())

    def first_tools(self, tools: ProviderTools) -> list[Json]:
        definitions = map(tools.definition, self.declared(tools))
        return self._dialect.tools([*tools.meta_tools(self.mode), *definitions])


class Brief(Static):
    """Lists every tool, and shortens those for which it pays."""

    mode = "brief"
    next_step = "pass the model's calls on to `tooltax serve --mode brief`"

    def first_tools(self, tools: ProviderTools) -> list[Json]:
        definitions = map(tools.brief_definition, self.declared(tools))
        return self._dialect.tools([*tools.meta_tools(self.mode), *definitions])


class Meta(Strategy):
    """Answers a search with signatures, which the model calls through the call tools."""

    next_step = "pass the model's calls on to `tooltax serve`, which takes these names"

    def first_tools(self, tools: ProviderTools) -> list[Json]:
        return self._dialect.tools(self._shown(tools))


class Growing(Meta):
    """Adds what a search finds to `tools`, for models too small to use the call tools well."""

    search_loads = True
    loaded_tools = GrowingTools
    next_step = "add the tools that `tooltax search` finds for a search"

    def check(self) -> None:
        if self._settings.profile.provider == Provider.ANTHROPIC:
            raise TooltaxError(
                "The newest Claude models refuse a conversation whose tools change, and the others "
                "lose their cache. Use the way 'deferred' or 'meta'."
            )


class Deferred(Strategy):
    """Answers a search by loading the API's deferred tools."""

    search_loads = defers = True
    next_step = "answer a search with the tools that `tooltax search` finds"

    @property
    def declares_hidden(self) -> bool:
        return self._dialect.declares_deferred

    def check(self) -> None:
        profile = self._settings.profile
        if not self._dialect.can_defer or (profile.known and not profile.defers):
            raise TooltaxError(
                f"{profile.id} has no deferred tools on {self._settings.api.label}. "
                "Use the way 'meta' or 'static'."
            )

    def feasible(self, tools: ProviderTools) -> HostSettings:
        if not self.declares_hidden:
            return self._settings
        if not tools.hidden:  # Providers refuse their own search when nothing is deferred.
            return self._settings.static()
        limit = self._dialect.max_deferred
        return self._over_limit(limit) if limit and len(tools.hidden) > limit else self._settings

    def first_tools(self, tools: ProviderTools) -> list[Json]:
        search, *shown = self._shown(tools)
        hidden: dict[str, list[Json]] = {}
        for tool in tools.hidden if self.declares_hidden else ():
            hidden.setdefault(tool.server, []).append(tools.definition(tool))
        return self._dialect.deferred_tools(search if self.searches else None, shown, hidden)

    def _over_limit(self, limit: int) -> HostSettings:
        prefetch: Prefetch = "off" if self._settings.prefetch == "off" else "signatures"
        return replace(self._settings, way="meta", prefetch=prefetch)


class HostedSearch(Deferred):
    """Leaves the search to the provider."""

    searches = defers = False

    @property
    def declares_hidden(self) -> bool:
        return True

    def hosted_search_tokens(self) -> int:
        return self._settings.profile.search_tool

    def _over_limit(self, limit: int) -> HostSettings:
        label = self._settings.api.label
        raise TooltaxError(f"{label} takes at most {limit:,} deferred tools. Use the way 'meta'.")


_STRATEGIES: dict[Way, type[Strategy]] = {
    "deferred": Deferred,
    "provider": HostedSearch,
    "meta": Meta,
    "growing": Growing,
    "brief": Brief,
    "static": Static,
}


def choose_settings(
    policy: Policy,
    model: str | None = None,
    api: str | None = None,
    way: Way | None = None,
    prefetch: bool | Literal["signatures"] = True,
    cache_ttl: CacheTtl = "5m",
) -> HostSettings:
    """Fill in what was left open, and refuse what the provider would refuse."""
    require_one_of("prefetch", prefetch, (True, False, "signatures"))
    require_one_of("cache_ttl", cache_ttl, get_args(CacheTtl))
    profile = model_profile(model)
    usual = profile.api if profile.api.spec.dialect_path else Api.OPENAI_CHAT
    chosen = Api.named(api) if api else usual
    way = way or _best_way(profile, chosen, policy)
    require_one_of("way", way, get_args(Way))
    settings = HostSettings(profile, chosen, way, "off", cache_ttl)
    strategy, dialect = settings.strategy, settings.new_dialect()
    strategy.check()
    dialect.check_model()
    if not prefetch or not strategy.searches:
        return settings
    # A made-up call to the search tool could load tools too, but it would have no thinking block.
    native = prefetch != "signatures" and strategy.defers and dialect.can_add_tools
    return replace(settings, prefetch="native" if native else "signatures")


def require_one_of(option: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        known = ", ".join(map(repr, choices))
        raise TooltaxError(f"Unknown {option} {value!r}. Use one of {known}.")


def _best_way(profile: ModelProfile, api: Api, policy: Policy) -> Way:
    if policy.mode != "progressive":
        return policy.mode
    if profile.defers and api == profile.api:
        return "deferred"
    return "growing" if profile.is_small else "meta"
