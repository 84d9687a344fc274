"""The budget, in tokens and money. A request reserves the most that it can cost, and settles."""

import math
import threading
from collections.abc import Iterable

from copic.core.config import PlannerConfig
from copic.llm.calls import BudgetSpent, Usage
from copic.llm.prices import Price

_USEFUL_REPLY = 8_000  # tokens; with less room than this, a reply would likely be cut off


class Budget:
    def __init__(
        self, config: PlannerConfig, price: Price | None = None, earlier: Iterable[Usage] = ()
    ) -> None:
        self.spent, self.dollars = 0, 0.0
        self._config, self._price = config, price
        self.requests: list[tuple[int, int]] = []  # under way: their prompt and reply tokens
        self._longest_reply = 0
        self._settled = threading.Condition()
        for usage in earlier:
            self.count(usage)

    def reserve(self, prompt_tokens: int) -> int:
        """Returns the reply's token limit. It waits while other requests hold the room."""
        most = self._config.max_reply_tokens
        with self._settled:
            while True:
                room = self.room(prompt_tokens)
                least = min(most, max(_USEFUL_REPLY, self._longest_reply))
                if room < least:
                    raise self.exhausted(f"the next call may take {prompt_tokens + least:,} tokens")
                limit = min(most, room)
                prompts, replies = map(
                    sum, zip((prompt_tokens, limit), *self.requests, strict=True)
                )
                if replies <= self.room(prompts):
                    self.requests.append((prompt_tokens, limit))
                    return limit
                self._settled.wait()

    def settle(self, prompt_tokens: int, limit: int, usage: Usage | None, answered: bool) -> None:
        with self._settled:
            self.requests.remove((prompt_tokens, limit))
            if usage:
                self.count(usage)
                self._longest_reply = max(self._longest_reply, usage.reply_tokens * answered)
            self._settled.notify_all()

    def count(self, usage: Usage) -> None:
        with self._settled:
            self.spent += usage.tokens
            self.dollars += usage.dollars or 0

    def priced(self, usage: Usage) -> Usage:
        dollars = self._price and self._price.of(usage.prompt_tokens, usage.reply_tokens)
        return usage.model_copy(update={"dollars": dollars})

    def room(self, prompt_tokens: int = 0) -> int:
        """How many tokens of reply are left after so many more of prompt."""
        return int(min(self._tokens_left() - prompt_tokens, self._affordable(prompt_tokens)))

    def exhausted(self, why: str) -> BudgetSpent:
        config = self._config
        spent = f"{self.spent:,} of the planner.token_budget of {config.token_budget:,}"
        if self._affordable(0) < self._tokens_left():
            spent = f"${self.dollars:.2f} of the planner.dollar_budget of ${config.dollar_budget:g}"
        return BudgetSpent(f"{why}, and {spent} are spent")

    def _tokens_left(self) -> int:
        return self._config.token_budget - self.spent

    def _affordable(self, prompt_tokens: int) -> float:
        price, budget = self._price, self._config.dollar_budget
        if not (price and budget):
            return math.inf
        left = budget - self.dollars - price.of(prompt_tokens, 0)
        return left / price.of(0, 1) if price.reply else math.copysign(2**62, left)
