"""Tokens and cost. An unknown cost is not zero."""

from typing import Any

from whostopped.core.content import Json, at
from whostopped.core.study import Prices


def _number(body: Json, *path: str) -> Any:
    value = at(body, *path)
    return value if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 2**53 else None


def bill(body: Json, prices: Prices | None) -> Json:
    """The fields of a `Purchase` that say who answered and what it cost."""
    tokens_in, tokens_out = _number(body, "usage", "prompt_tokens"), _number(body, "usage", "completion_tokens")
    cost = _number(body, "usage", "cost")
    if cost is not None and body["usage"].get("is_byok"):  # the user's own key was charged upstream as well
        upstream = _number(body, "usage", "cost_details", "upstream_inference_cost")
        cost = None if upstream is None else cost + upstream
    if cost is None and prices and not (prices.input or prices.output):
        cost = 0
    elif cost is None and prices and tokens_in is not None and tokens_out is not None:
        cached = min(tokens_in, _number(body, "usage", "prompt_tokens_details", "cached_tokens") or 0)
        cached_price = prices.input if prices.cached_input is None else prices.cached_input
        cost = ((tokens_in - cached) * prices.input + cached * cached_price + tokens_out * prices.output) / 1e6
    return {
        "answered_by": body["model"] if isinstance(body.get("model"), str) else None,
        "tokens_in": None if tokens_in is None else int(tokens_in),
        "tokens_out": None if tokens_out is None else int(tokens_out),
        "cost_usd": None if cost is None else float(cost),
    }
