"""What every method is: something that learns into a run folder, and then has a player."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.errors import CoPiCError
from copic.core.locks import fork_safe_lock
from copic.core.registry import load_domain
from copic.core.results import Result
from copic.play.player import Player
from copic.runs.evaluation import evaluate
from copic.runs.in_force import MACHINE, InForce
from copic.runs.run import Run
from copic.runs.writing import check_free

_loading = fork_safe_lock()


class Method(ABC):
    name: ClassVar[str]  # as a run's manifest gives it
    stages: ClassVar[Literal["rounds", "iterations"]]  # how its runs are laid out and shown

    def __init__(
        self,
        domain: str | Domain,
        config: Config | str | Path | None,
        arguments: Mapping[str, Any],
        progress: bool,
    ) -> None:
        self.domain = load_domain(domain)
        self._in_force = InForce(self.domain, Config.of(config).updated(arguments), self.name)
        self._bars = progress
        self._player: Player | None = None
        self._earlier: list[Path] = []

    @abstractmethod
    def learn(self, out: str | Path, *, resume: bool = False) -> Self: ...

    @abstractmethod
    def _untrained(self) -> Player: ...

    @abstractmethod
    def _trained(self, run: Run, config: Config) -> Player: ...

    def reusing(self, *runs: str | Path) -> Self:
        """Let `learn` copy from these runs what would come out the same. PGPO copies its SFT."""
        self._earlier = list(map(Path, runs))
        return self

    def evaluate(
        self,
        split: str | None = None,
        *,
        categories: Sequence[str] | None = None,
        limit: int | None = None,
        max_steps: int | None = None,
        seed: int = 0,
        against: "Method | None" = None,
        out: str | Path | None = None,
    ) -> Result:
        """Play a split, by default the held-out one, with no learning.

        `limit` counts tasks in all. Where tasks are generated, `seed` draws other ones. An agent
        that it is `against` plays the same tasks, for a paired comparison. A baseline keeps its
        prompts and replies in the folder `out`, and goes on from those that are there.
        """
        config = self.player.config.updated({"categories": categories, "max_steps": max_steps})
        rival = against.player if against else None
        if out and Run.exists(Path(out)):
            raise CoPiCError(f"{out} is a run folder. Keep a baseline's replies in another.")
        player = self.player.recording(Path(out)) if out else self.player
        return evaluate(player, config, split, limit, seed, self._bars, rival)

    @property
    def player(self) -> Player:
        """What the agent now acts with."""
        with _loading:
            self._player = self._player or self._untrained()
            return self._player

    def _open(self, run: Run) -> Self:
        self._player = self._trained(run, self._in_force.playing(run))
        return self

    def _has_work(self, out: Path, resume: bool) -> bool:
        """A finished run with nothing to go on with needs no key and no model."""
        check_free(out, resume)
        if not Run.exists(out):
            return True
        run = Run(out)
        return bool(self._in_force.reopening(run)) or not run.progress.finished

    def _adopt(self, out: Path) -> Self:
        """Act as the run was trained to, on this machine and within the limits asked for."""
        kept = MACHINE | dict.fromkeys(("sandbox", "max_steps", "episode_timeout"), True)
        asked = Config.layered(self._in_force.asked.model_dump(include=kept, exclude_unset=True))
        run = Run(out)
        self._player = self._trained(run, replace(self._in_force, asked=asked).playing(run))
        return self

    def __getstate__(self) -> dict[str, object]:
        """A copy for another process, which loads its model for itself when it needs it."""
        return vars(self) | {"_player": self._player and replace(self._player)}
