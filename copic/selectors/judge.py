"""The selector `judge`: the planner's LLM picks, with one paid call at every choice."""

import re

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.prompts import render
from copic.llm.client import LLM
from copic.llm.planners import live_llm
from copic.play.contracts import Choice, Offer, Selector
from copic.play.decision import sample
from copic.selectors.question import Question


class Judge(Selector):
    label = "judge"
    llm: LLM

    def __init__(self, domain: Domain, config: Config) -> None:
        self.domain = domain
        self.llm = live_llm(domain, config, "The selector 'judge'")

    def choose(self, offer: Offer) -> Choice:
        """The plan that the LLM names. If it names none, all plans tie."""
        answer = self.llm.say(render("judge", **vars(Question.of(self.domain, offer))))
        named = re.findall(r"\d+", answer)[:1]
        return sample([float(named == [str(n + 1)]) for n in range(len(offer.candidates))], offer)
