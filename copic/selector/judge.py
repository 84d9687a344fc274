"""The planner LLM as selector: one paid call at every contested decision."""

import re
import threading

from copic.config import PlannerConfig
from copic.planner import check_budget
from copic.planner.chat import ChatPlanner
from copic.planner.replies import without_thinking
from copic.prompts import render
from copic.selector import Question, Selector


class Judge(Selector):
    def __init__(self, planner: ChatPlanner, config: PlannerConfig) -> None:
        self._planner = planner
        self._config = config
        self._lock = threading.Lock()

    def logits(self, question: Question) -> list[float]:
        """1 for the plan that the LLM names. If it names none, all plans tie."""
        prompt = render("judge", **vars(question))
        with self._lock:  # one call at a time, or several could pass the budget together
            check_budget(self._config, self.tokens, prompt)
            reply = self._planner.complete(prompt)
            self.tokens += reply.usage.tokens
        named = re.search(r"\d+", without_thinking(reply.text))
        return [float(bool(named and named[0] == str(n + 1))) for n in range(len(question.plans))]
