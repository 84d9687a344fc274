"""Judging pools and checkpoints on validation tasks: the source of both guarantees."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, stdev
from typing import TypeVar

from copic.episode import Job
from copic.files import write_records
from copic.records import Episode, Pool, Program, derive_seed
from copic.run import Run, read_episodes
from copic.selector import Selector
from copic.tasks import TrainingTasks
from copic.workers import Workers

Key = TypeVar("Key")


def merit(episode: Episode) -> tuple[float, float, float]:
    """Success first, then reward, then fewer steps."""
    return episode.success, episode.reward, -episode.counted_steps


def mean_merit(episodes: Sequence[Episode]) -> tuple[float, ...]:
    # Rounded, so that the order in which rewards were added up cannot break a tie.
    return tuple(round(fmean(values), 9) for values in zip(*map(merit, episodes), strict=True))


def improves(new: Sequence[Episode], old: Sequence[Episode], margin: float) -> bool:
    """Whether `new` beats `old` on the same tasks by `margin` standard errors of the difference.

    A gain too small to trust passes the question on to the next measure; any loss settles it.
    """
    for measure in range(3):
        gains = [merit(a)[measure] - merit(b)[measure] for a, b in zip(new, old, strict=True)]
        gain = round(fmean(gains), 9)
        error = stdev(gains) / math.sqrt(len(gains)) if len(gains) > 1 else 0.0
        if gain < 0:
            return False
        # A difference on one task alone is exactly one standard error. Only a win counts then.
        needed = round(margin * error, 9)
        if gain > needed or (measure == 0 and gain == needed > 0):
            return True
    return False


def digest(pool: Pool) -> str:
    return hashlib.sha256(repr([p.source for p in pool]).encode()).hexdigest()[:12]


def best_alone(run: Run, category: str, pool: Pool) -> Program | None:
    """By the run's validation results. None if it has none, as with the guarantee off."""
    files = {program: run.validation_file(category, digest((program,))) for program in pool}
    if not all(path.exists() for path in files.values()):
        return None
    return _best({program: read_episodes(path) for program, path in files.items()})


def _best(played: Mapping[Key, Sequence[Episode]]) -> Key | None:
    return max(played, key=lambda key: mean_merit(played[key]), default=None)


@dataclass(frozen=True)
class Standing:
    """How a pool does on the validation tasks."""

    together: Sequence[Episode]  # with the selector choosing
    alone: Mapping[str, Sequence[Episode]]  # each program; empty if the guarantee is off

    @property
    def served_by(self) -> str | None:
        """The best program, unless the selector does better."""
        best = _best(self.alone)
        if best is None or mean_merit(self.together) > mean_merit(self.alone[best]):
            return None
        return best

    @property
    def served(self) -> Sequence[Episode]:
        return self.alone[name] if (name := self.served_by) else self.together

    def beats(self, old: "Standing", margin: float) -> bool:
        """Better as it would be served, or no worse so and better with the selector choosing."""
        if mean_merit(self.served) < mean_merit(old.served):
            return False
        return improves(self.served, old.served, margin) or improves(
            self.together, old.together, margin
        )


@dataclass(frozen=True)
class Validation:
    """Plays validation tasks. Results are saved in the run, so nothing is played twice."""

    run: Run
    workers: Workers
    tasks: Mapping[str, TrainingTasks]
    selector_at: Callable[[int], Selector | None]
    _known: dict[Path, list[Episode]] = field(default_factory=dict)

    def standing(self, category: str, pool: Pool, checkpoint: int) -> Standing:
        guarantee = self.run.manifest.config.selector.guarantee
        alone = {p.name: self.alone(category, p) for p in pool if guarantee}
        return Standing(self._play(category, pool, checkpoint), alone)

    def alone(self, category: str, program: Program) -> list[Episode]:
        return self._play(category, (program,), 0)

    def episodes_played(self) -> int:
        return sum(
            len(tasks.validation) * len(list(self.run.validation_folder(category).glob("*.jsonl")))
            for category, tasks in self.tasks.items()
        )

    def _play(self, category: str, pool: Pool, checkpoint: int) -> list[Episode]:
        contested = len(pool) > 1
        key = f"{digest(pool)}-batch-{checkpoint}" if contested else digest(pool)
        path = self.run.validation_file(category, key)
        if path in self._known:
            return self._known[path]
        episodes = read_episodes(path) if path.exists() else []
        # Formats 1 to 3 saved episodes that were given up, or that broke once, at no charge.
        if not episodes or any(episode.given_up and not episode.horizon for episode in episodes):
            jobs = [Job(t, pool, derive_seed(t.id)) for t in self.tasks[category].validation]
            selector = self.selector_at(checkpoint) if contested else None
            episodes = self.workers.play(jobs, selector, f"Validating {category}")
            if not all(episode.error for episode in episodes):  # the env may yet be mended
                write_records(path, episodes)
        return self._known.setdefault(path, episodes)
