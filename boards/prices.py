"""A model's list prices, from the table that genai-prices ships. It makes no request.

The table takes 35 MB, so web processes and commands import it only to price something. Workers preload it.
"""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Any, TypedDict

# These prefixes name a protocol or a proxy as often as a model's maker.
GATEWAYS = ("openai", "litellm_proxy")


class Prices(TypedDict):
    """`input`, `cached` and `output` are in dollars for a million tokens."""

    model: str
    date: str
    source: str
    input: float
    cached: float
    output: float


def find_prices(model: str, day: date) -> Prices | None:
    """The prices in force on that day, or None for an unknown model."""
    import genai_prices

    for provider, name in _readings(model):
        try:
            found = genai_prices.calc_price(
                genai_prices.Usage(),
                name,
                provider_id=provider,
                genai_request_timestamp=datetime.combine(day, time(12), UTC),
            )
        except LookupError:
            continue
        rates = found.model_price
        if rates.input_mtok is None or rates.output_mtok is None:
            return None
        return Prices(
            model=f"{found.provider.id}/{found.model.id}",
            date=day.isoformat(),
            source=f"genai-prices {genai_prices.__version__}",
            input=_base(rates.input_mtok),
            cached=_base(rates.input_mtok if rates.cache_read_mtok is None else rates.cache_read_mtok),
            output=_base(rates.output_mtok),
        )
    return None


def estimate(prices: Prices | None, n_input: int | None, n_cached: int | None, n_output: int | None) -> float | None:
    if not prices or n_input is None or n_output is None:
        return None
    n_cached = n_cached or 0
    # The input includes the cached tokens, unless it is too small to.
    n_fresh = n_input - n_cached if n_cached <= n_input else n_input
    return round((n_fresh * prices["input"] + n_cached * prices["cached"] + n_output * prices["output"]) / 10**6, 10)


def _readings(model: str) -> Iterator[tuple[str | None, str]]:
    provider, slash, name = model.partition("/")
    yield (provider, name) if slash else (None, model)
    if slash and provider in GATEWAYS:
        yield from _readings(name)


def _base(rate: Any) -> float:
    """A trial's tokens are those of many requests, so their sum earns no surcharge for a long context."""
    return float(getattr(rate, "base", rate))
