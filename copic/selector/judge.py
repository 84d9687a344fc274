"""The planner LLM as selector: one paid call at every contested decision."""

import re

from copic.planner.llm import LLM
from copic.prompts import render
from copic.selector import Question, Selector


class Judge(Selector):
    def __init__(self, llm: LLM) -> None:
        self._llm = llm

    def logits(self, question: Question) -> list[float]:
        """1 for the plan that the LLM names. If it names none, all plans tie."""
        named = re.search(r"\d+", self._llm.say(render("judge", **vars(question))))
        return [float(bool(named and named[0] == str(n + 1))) for n in range(len(question.plans))]
