"""What a model charges, from genai-prices or from the user."""

import json
import math
import re
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Any

from tooltax._util.cache import Cache, install_stamp
from tooltax.errors import TooltaxError
from tooltax.providers import Api, Provider, Usage, model_profile

PER_MILLION = 1e-6
_PRICE_FIELDS = ("input", "output", "cache_read", "cache_write")
_MAX_PRICE = 1e6
# Ollama's `name:tag` runs on the user's machine, whatever its maker charges for hosting it.
_LOCAL_TAG = re.compile(r"[^/:]+:[^:]{2,}")


@dataclass(frozen=True)
class Rates:
    """US dollars per million tokens, for a prompt of more than `above` tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    above: int = 0


@dataclass(frozen=True)
class Prices:
    tiers: tuple[Rates, ...]
    """The tiers, in rising order. A prompt's size picks one tier for all of its tokens."""
    context_window: int | None = None
    source: str = "genai-prices"

    def at(self, prompt_tokens: int) -> Rates:
        return [self.tiers[0], *(tier for tier in self.tiers if prompt_tokens > tier.above)][-1]

    def charge(self, usage: Usage) -> float:
        """Price one response in dollars. A sum of responses would land in the wrong tier."""
        rates = self.at(usage.input)
        return PER_MILLION * (
            max(usage.input - usage.cache_read - usage.cache_write, 0) * rates.input
            + usage.cache_read * rates.cache_read
            + (usage.cache_write - usage.cache_write_1h) * rates.cache_write
            + usage.cache_write_1h * rates.cache_write_1h
            + usage.output * rates.output
        )


def prices_of(model: str | None = None, price: str | None = None) -> Prices | None:
    """Return today's list prices, offline, or None for a model that genai-prices lacks.

    `price`, the text of `--price`, replaces them: dollars per million tokens as
    `INPUT[,OUTPUT[,CACHE_READ[,CACHE_WRITE]]]`, or by name as in `input=2,cache-read=0.1`.
    What it leaves out costs the same as input.
    """
    given = None if price is None else _parse_rates(price)
    listed = _listed(model_profile(model).id)
    if given is None:
        return listed
    return Prices((given,), listed.context_window if listed else None, "--price")


def _parse_rates(text: str) -> Rates:
    given: dict[str, float] = {}
    for place, entry in enumerate(text.split(",")):
        name, _, figure = entry.rpartition("=")
        name = name.strip().lower().replace("-", "_") or "".join(_PRICE_FIELDS[place : place + 1])
        try:
            amount = float(figure.strip().removeprefix("$"))
        except ValueError:
            amount = math.nan
        if name not in _PRICE_FIELDS or name in given or not 0 <= amount <= _MAX_PRICE:
            raise _bad_price(f"cannot use {entry.strip()[:40]!r}")
        given[name] = amount
    if "input" not in given:
        raise _bad_price("the input price is missing")
    return _filled(given)


def _bad_price(cause: str) -> TooltaxError:
    return TooltaxError(
        f"--price: {cause}. Give dollars per million tokens as INPUT[,OUTPUT[,CACHE_READ"
        "[,CACHE_WRITE]]], such as 2,10,0.1,2.5, or by name, such as input=2,cache-read=0.1."
    )


def _filled(given: dict[str, float]) -> Rates:
    rates = dict.fromkeys(_PRICE_FIELDS, given["input"]) | given
    rates.setdefault("cache_write_1h", rates["cache_write"])
    return Rates(**rates, above=0)


def _listed(model: str) -> Prices | None:
    """Look a model up in genai-prices, which is slow to import, at most once a day."""
    noon = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0)
    key = ascii((model, str(noon), install_stamp(__name__), install_stamp("genai_prices")))
    cache = Cache("prices")
    if (stored := cache.get(key)) is None:
        prices = _look_up(model, noon)
        cache.put(key, json.dumps(prices and asdict(prices)).encode())
        return prices
    entry = json.loads(stored)
    return entry and Prices(tuple(Rates(**t) for t in entry["tiers"]), entry["context_window"])


def _look_up(model: str, when: datetime) -> Prices | None:
    import genai_prices

    profile = model_profile(model)
    maker = None if profile.provider == Provider.OTHER else profile.provider.value
    if _LOCAL_TAG.fullmatch(model) and profile.api == Api.OPENAI_CHAT:
        return None
    for name in (model, profile.name) if maker else (model,):
        try:
            found = genai_prices.calc_price(
                genai_prices.Usage(), name, provider_id=maker, genai_request_timestamp=when
            )
        except LookupError:
            continue
        if tiers := _tiers(found.model_price):
            return Prices(tiers, found.model.context_window or profile.context_window)
    return None


def _tiers(model_price: Any) -> tuple[Rates, ...]:
    fields = (*_PRICE_FIELDS, "cache_write_1h")
    found = {field: getattr(model_price, f"{field}_mtok", None) for field in fields}
    steps = {field: _steps(price) for field, price in found.items() if price is not None}
    if "input" not in steps:
        return ()
    return tuple(
        replace(
            _filled({field: by[max(s for s in by if s <= start)] for field, by in steps.items()}),
            above=start,
        )
        for start in sorted({start for by in steps.values() for start in by})
    )


def _steps(price: Any) -> dict[int, float]:
    """Return a flat or tiered price, by the size of prompt above which it holds."""
    tiers = {tier.start: float(tier.price) for tier in getattr(price, "tiers", ())}
    return {0: float(getattr(price, "base", price))} | tiers
