"""What an episode is played from, and the two things that it may ask: a selector or an actor."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from copic.core.config import Config
from copic.core.domain import Domain, Task
from copic.core.env import Json
from copic.core.records import Candidate, Episode, Pool, Step
from copic.llm.client import LLM


@dataclass(frozen=True)
class Offer:
    """All that a selector is shown at a decision."""

    task: Json
    state: Json
    candidates: Sequence[Candidate]
    temperature: float = 0.0
    seed: int = 0


class Choice(NamedTuple):
    candidate: int
    logits: Sequence[float] | None = None
    memo: Any = None  # what a learner needs to score the decision again


class Selector(ABC):
    """Picks one of the programs' plans."""

    label = ""  # what results call it
    in_workers = False  # whether each worker gets a copy, and does not ask this process
    alternatives = True  # whether it is offered more than each program's first plan
    llm: LLM | None = None  # if it spends tokens

    def __init__(self, domain: Domain | None = None, config: Config | None = None) -> None:  # noqa: B027
        """A kind of selector is made from these two, and keeps what it needs of them."""

    @abstractmethod
    def choose(self, offer: Offer) -> Choice:
        """Several threads call this at once."""

    def shared_by(self, workers: int) -> AbstractContextManager[None]:
        """Entered for as long as that many threads are asking."""
        return nullcontext()


class Learner(ABC):
    """A selector's weights while they train. A checkpoint is a folder that holds them."""

    label = ""
    batch_choices: int  # about how many it learns from at once, in practice
    tutor: str | None = None  # a quicker kind that practises first, for it to imitate

    def __init__(self, domain: Domain, config: Config) -> None:
        self.domain, self.config = domain, config

    @abstractmethod
    def frozen(self) -> Selector:
        """Chooses with the weights as they are now, whatever becomes of them."""

    @abstractmethod
    def learn(self, episodes: Sequence[Episode], rate: float, seed: int) -> Json:
        """From episodes that `frozen` has just played, at a share `rate` of its first rates.

        Returns its metrics, or none if there was nothing to learn from.
        """

    def imitate(self, episodes: Sequence[Episode], seed: int) -> None:
        raise NotImplementedError("It has no tutor.")

    @abstractmethod
    def save(self, checkpoint: Path) -> None: ...

    @abstractmethod
    def restore(self, checkpoint: Path) -> None: ...


@dataclass(frozen=True)
class Move:
    action: str
    thought: str = ""


@dataclass(frozen=True)
class Turn:
    """All that an actor is shown."""

    category: str
    task: Json
    state: Json
    past: tuple[tuple[str, Step], ...]  # each step so far, after the thought that led to it
    notes: tuple[str, ...] = ()
    opening: str = ""
    temperature: float = 0.0
    seed: int = 0


class Cast(ABC):
    """Gives each episode its actor, so that an actor can remember its own."""

    @abstractmethod
    def begin(self, job: "Job") -> "Actor":
        """Called at each start of an episode, also if it broke and is played again."""


class Actor(Cast):
    """Chooses every action itself, in place of programs and a selector."""

    def begin(self, job: "Job") -> "Actor":
        return self

    @abstractmethod
    def act(self, turn: Turn) -> Move | None:
        """None if it has no room to go on. Several threads call this at once."""


@dataclass(frozen=True)
class Job:
    """An episode to play. The outcome depends on these fields and the selector alone."""

    task: Task
    pool: Pool | None  # None if an `Actor` chooses each action
    seed: int
    temperature: float = 0.0
    trace: bool = False  # whether the episode keeps its decisions
    screens: bool = False  # and what the env renders at each
    notes: tuple[str, ...] = ()  # for an actor, from earlier trials
    script: tuple[Move, ...] = ()  # played before the actor is asked
    draw: int = 0  # jobs that differ in this alone meet the same game, and sample differently
    stall_limit: int | None = None  # if it is lower than the config's
