"""Whatever can be evaluated: programs with a selector, a PGPO model or a baseline."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from copic.core.config import Config
from copic.core.domain import Domain, Task
from copic.core.errors import PlannerError
from copic.core.records import Episode
from copic.core.tasks import grouped
from copic.llm.client import LLM
from copic.play.workers.crew import Workers


@dataclass(frozen=True)
class Played:
    episodes: list[Episode]
    llm_tokens: int = 0
    stopped: PlannerError | None = None  # why some tasks have no episode


@dataclass(frozen=True)
class Player(ABC):
    """A copy made with `replace` leaves out any model that it has loaded."""

    domain: Domain
    config: Config
    caveats: tuple[str, ...] = field(default=(), kw_only=True)  # about its training

    @abstractmethod
    def attempt(
        self, workers: Workers, tasks: Sequence[Task], seed: int, trace: bool
    ) -> list[Episode]:
        """Its best try at each task."""

    @abstractmethod
    def label(self, categories: Sequence[str]) -> str:
        """In words, what plays these categories."""

    @abstractmethod
    def identity(self, category: str) -> object:
        """All that decides how it plays a category, so that a benchmark can keep the outcome."""

    def llm(self, categories: Sequence[str]) -> LLM | None:
        """What it spends tokens on in these categories, if anything."""
        return None

    @property
    def all_caveats(self) -> tuple[str, ...]:
        return (self.domain.caveat, *self.caveats) if self.domain.caveat else self.caveats

    def play(
        self, workers: Workers, tasks: Sequence[Task], seed: int, trace: bool = False
    ) -> dict[str, Played]:
        """By category. Each call has a whole token budget, and keeps what that has paid for."""
        by_category, played = grouped(tasks), {}
        llm = self.llm(list(by_category))
        if llm is None:
            episodes = self.attempt(workers, tasks, seed, trace)
            return {category: Played(its) for category, its in grouped(episodes).items()}
        with llm.session():
            for category, its in by_category.items():
                before = llm.budget.spent
                episodes = self.attempt(workers, its, seed, trace)
                played[category] = Played(episodes, llm.budget.spent - before, llm.failure)
                if llm.failure:
                    break
        return played
