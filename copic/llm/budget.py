"""The token budget. A request reserves the most that it can cost, and then settles."""

import threading

from copic.core.config import PlannerConfig
from copic.core.prompts import estimate_tokens
from copic.llm.calls import BudgetSpent

_USEFUL_REPLY = 8_000  # tokens; with less room than this, a reply would likely be cut off


class Budget:
    def __init__(self, config: PlannerConfig, spent: int = 0) -> None:
        self.spent = spent
        self._config = config
        self._reserved = 0
        self._longest_reply = 0
        self._settled = threading.Condition()

    def reserve(self, prompt: str) -> int:
        """Returns the reply's token limit. It waits while other requests hold the room."""
        config, prompt_tokens = self._config, estimate_tokens(prompt)
        with self._settled:
            while True:
                left = config.token_budget - self.spent - prompt_tokens
                least = min(config.max_reply_tokens, max(_USEFUL_REPLY, self._longest_reply))
                if left < least:
                    raise self.exhausted(f"the next call may take {prompt_tokens + least:,} tokens")
                limit = min(config.max_reply_tokens, left)
                if self._reserved + limit <= left:
                    self._reserved += prompt_tokens + limit
                    return limit
                self._settled.wait()

    def settle(self, reserved: int, spent: int, reply_tokens: int = 0) -> None:
        with self._settled:
            self._reserved -= reserved
            self.spent += spent
            self._longest_reply = max(self._longest_reply, reply_tokens)
            self._settled.notify_all()

    def exhausted(self, why: str) -> BudgetSpent:
        total = self._config.token_budget
        return BudgetSpent(
            f"{why}, and {self.spent:,} of the planner.token_budget of {total:,} are spent"
        )
