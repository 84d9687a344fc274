"""Judging pools and checkpoints on validation tasks: the source of both guarantees."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from copic.core.domain import Task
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
    def leader(self) -> str | None:
        return _best(self.alone)

    @property
    def served_by(self) -> str | None:
        """The best program, unless the selector does better."""
        best = self.leader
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
    selector: Selector | Learner | None  # None while only programs alone are judged
    _known: dict[Path, dict[str, Episode]] = field(default_factory=dict)

    def standing(self, category: str, pool: Pool, checkpoint: int | None = None) -> Standing:
        """By default, with the category's own checkpoint."""
        alone = {}
        if self.selector is None or self.run.manifest.config.selector.guarantee:
            alone = {program.name: self.alone(category, program) for program in pool}
        if self.selector is None:
            return Standing(alone[_best(alone) or ""], alone)
        return Standing(self.episodes(category, pool, checkpoint), alone)

    def alone(
        self, category: str, program: Program, confirming: Sequence[Task] = ()
    ) -> list[Episode]:
        return self._outcomes(category, (program,), digest((program,)), lambda: None, confirming)

    def episodes(
        self,
        category: str,
        pool: Pool,
        checkpoint: int | None = None,
        confirming: Sequence[Task] = (),
    ) -> list[Episode]:
        """With the selector choosing: on the validation tasks, or on `confirming` ones."""
        if not has_choice(pool):
            return self.alone(category, pool[0], confirming)
        batch = (
            self.run.progress.categories[category].checkpoint if checkpoint is None else checkpoint
        )

        def selector() -> Selector | None:
            if not isinstance(self.selector, Learner):
                return self.selector
            self.selector.restore(self.run.checkpoint(batch))
            return self.selector.frozen()

        return self._outcomes(category, pool, f"{digest(pool)}-batch-{batch}", selector, confirming)

    def _outcomes(
        self,
        category: str,
        pool: Pool,
        key: str,
        selector: Callable[[], Selector | None],
        confirming: Sequence[Task],
    ) -> list[Episode]:
        path = self.run.validation_file(category, f"{key}-confirming" if confirming else key)
        tasks = confirming or self.tasks[category].validation
        if path not in self._known:
            saved = read_episodes(path) if path.exists() else []
            # Formats 1 to 3 saved episodes that were given up, or that broke once, at no charge.
            self._known[path] = {e.id: e for e in saved if e.horizon or not e.given_up}
        known = self._known[path]
        if jobs := [
            Job(task, pool, derive_seed(task.id)) for task in tasks if task.id not in known
        ]:
            played = self.workers.play(jobs, selector(), f"Validating {category}")
            known |= {episode.id: episode for episode in played}
            if not all(episode.error for episode in known.values()):  # the env may yet be mended
                write_records(path, known.values())
        return [known[task.id] for task in tasks]

    def episodes_played(self) -> int:
        files = self.run.folder.glob("validation/*/*.jsonl")
        return sum(len(self.tasks[file.parent.name].validation) for file in files)
