"""What an episode is played from, and the two things that it may ask: a selector or an actor."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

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


class Selector(ABC):
    """Picks one of the programs' plans. A kind of selector is made as `Kind(domain, config)`."""

    label = ""  # what results call it
    in_workers = False  # whether each worker gets a copy, and does not ask this process
    llm: LLM | None = None  # if it spends tokens

    def __init__(self, domain: Domain, config: Config) -> None:
        self.domain, self.config = domain, config

    @abstractmethod
    def choose(self, offer: Offer) -> Choice:
        """Several threads call this at once."""

    def shared_by(self, workers: int) -> AbstractContextManager[None]:
        """Entered for as long as that many threads are asking."""
        return nullcontext()


class Practice(NamedTuple):
    episodes: list[Episode]
    metrics: Json
    learned: bool  # whether the weights have changed


class Learner(Selector):
    """A selector that training improves. A checkpoint is a folder of its weights."""

    @abstractmethod
    def learn(
        self, play: Callable[[Selector], list[Episode]], start: Path, remaining: float, seed: int
    ) -> Practice:
        """Go on from the checkpoint `start`, with a `remaining` share of training to come."""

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


class Actor(ABC):
    """Chooses every action itself, in place of programs and a selector."""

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
    notes: tuple[str, ...] = ()  # for an actor, from earlier trials
    script: tuple[Move, ...] = ()  # played before the actor is asked
    draw: int = 0  # jobs that differ in this alone meet the same game, and sample differently
