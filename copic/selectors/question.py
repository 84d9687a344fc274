"""A decision in words, for the selectors that read."""

from dataclasses import dataclass
from typing import Self

from copic.core.domain import Domain
from copic.core.env import task_text
from copic.play.contracts import Offer


@dataclass(frozen=True)
class Question:
    task: str
    situation: str
    plans: tuple[str, ...]

    @classmethod
    def of(cls, domain: Domain, offer: Offer) -> Self:
        plans = tuple(domain.describe_plan(candidate.plan) for candidate in offer.candidates)
        return cls(task_text(offer.task), domain.describe(offer.task, offer.state), plans)
