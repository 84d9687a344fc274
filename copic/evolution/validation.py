"""Judging pools and checkpoints on validation tasks: the source of both guarantees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from copic.core.errors import CoPiCError
from copic.core.files import write_records
from copic.core.records import Episode, Pool, Program, derive_seed, digest
from copic.core.results import improves, mean_merit
from copic.core.tasks import TrainingTasks
from copic.play.contracts import Job, Learner, Selector
from copic.play.decision import has_choice
from copic.play.workers.crew import Workers
from copic.runs.run import Run, read_episodes

Key = TypeVar("Key")


def best_alone(run: Run, category: str, pool: Pool) -> tuple[Program, list[Episode]]:
    """By the run's validation results, with those of the best."""
    files = {program: run.validation_file(category, digest((program,))) for program in pool}
    played = {program: read_episodes(path) for program, path in files.items() if path.exists()}
    if not (best := _best(played)):
        raise CoPiCError(f"{run.folder} has no validation results for single programs.")
    return best, played[best]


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
    """Outcomes on validation tasks, kept in the run by player and task: none is played twice."""

    run: Run
    workers: Workers
    tasks: Mapping[str, TrainingTasks]
    selector: Selector
    _known: dict[Path, dict[str, Episode]] = field(default_factory=dict)

    def standing(self, category: str, pool: Pool, checkpoint: int | None = None) -> Standing:
        """By default, with the selector's best checkpoint."""
        alone = {}
        if self.run.manifest.config.selector.guarantee:
            alone = {program.name: self.episodes(category, (program,)) for program in pool}
        return Standing(self.episodes(category, pool, checkpoint), alone)

    def episodes(self, category: str, pool: Pool, checkpoint: int | None = None) -> list[Episode]:
        checkpoint = self.run.progress.best if checkpoint is None else checkpoint
        key = f"{digest(pool)}-batch-{checkpoint}" if has_choice(pool) else digest(pool)
        path, tasks = self.run.validation_file(category, key), self.tasks[category].validation
        if path not in self._known:
            saved = read_episodes(path) if path.exists() else []
            # Formats 1 to 3 saved episodes that were given up, or that broke once, at no charge.
            self._known[path] = {e.id: e for e in saved if e.horizon or not e.given_up}
        known = self._known[path]
        if jobs := [
            Job(task, pool, derive_seed(task.id)) for task in tasks if task.id not in known
        ]:
            if has_choice(pool) and isinstance(self.selector, Learner):
                self.selector.restore(self.run.checkpoint(checkpoint))
            played = self.workers.play(jobs, self.selector, f"Validating {category}")
            known |= {episode.id: episode for episode in played}
            if not all(episode.error for episode in known.values()):  # the env may yet be mended
                write_records(path, known.values())
        return [known[task.id] for task in tasks]

    def episodes_played(self) -> int:
        files = self.run.folder.glob("validation/*/*.jsonl")
        return sum(len(self.tasks[file.parent.name].validation) for file in files)
