"""What a model's tokens cost."""

import os
from typing import NamedTuple

from copic.core.config import PlannerConfig
from copic.core.errors import CoPiCError


class Price(NamedTuple):
    """In US dollars for a million tokens. A provider's cache can only make a call cheaper."""

    prompt: float
    reply: float

    def of(self, prompt_tokens: int, reply_tokens: int) -> float:
        return (prompt_tokens * self.prompt + reply_tokens * self.reply) / 1e6


def find_price(config: PlannerConfig) -> Price | None:
    """The user's, or else the provider's list price. None if neither is known."""
    kind, _, model = (config.name or "").partition(":")
    if kind != "openai":
        return None
    price = Price(*config.price) if config.price else _listed(model)
    if config.dollar_budget and not price:
        raise CoPiCError(
            f"The price of {model} on this server is not known, so planner.dollar_budget cannot "
            "be kept. Give planner.price = [dollars for a million prompt tokens, and reply tokens]."
        )
    return price


def _listed(model: str) -> Price | None:
    from genai_prices import Usage, calc_price  # slow to import

    server = os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
    try:
        cost = calc_price(
            Usage(input_tokens=1000, output_tokens=1000), model, provider_api_url=server
        )
    except LookupError:
        return None
    return Price(float(cost.input_price * 1000), float(cost.output_price * 1000))
