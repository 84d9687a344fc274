"""Choosing among plans. This module is light; `copic.selector.model` is what imports torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from copic.domain import Domain
from copic.env import Json, task_text
from copic.records import Candidate


@dataclass(frozen=True)
class Question:
    """All that a selector is shown at a decision."""

    task: str
    situation: str
    plans: tuple[str, ...]


class Selector(ABC):
    @abstractmethod
    def logits(self, question: Question) -> list[float]:
        """One logit a plan. Several threads call this at once."""

    def shared_by(self, workers: int) -> AbstractContextManager[None]:
        """Entered for as long as that many threads are asking."""
        return nullcontext()


def ask(domain: Domain, task: Json, state: Json, candidates: Sequence[Candidate]) -> Question:
    plans = tuple(domain.describe_plan(candidate.plan) for candidate in candidates)
    return Question(task_text(task), domain.describe(task, state), plans)
