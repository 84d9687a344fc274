"""Searching a program's marked constants with CMA-ES. It costs episodes, and no tokens."""

import time
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from copic.core.comparison import worths
from copic.core.config import Config
from copic.core.records import Program, derive_seed
from copic.core.tasks import TrainingTasks
from copic.core.wording import figure
from copic.evolution.drafting import Draft
from copic.evolution.marks import marks_in, with_values
from copic.play.contracts import Job
from copic.play.workers.crew import Workers

_VARIANTS, _TASKS = 10, 6  # in a generation; all variants play the same tasks, which removes luck
_SPREAD = 0.25  # of each range, at first
_FEWEST_GENERATIONS = 5  # for a search to be worth its time
_SETTLED = 3  # generations in a row whose variants all do alike


@dataclass(frozen=True)
class Tuning:
    workers: Workers
    config: Config

    def tune(self, program: Program, tasks: TrainingTasks) -> Draft:
        from cmaes import CMA  # it imports SciPy, which is slow

        marks, limits = marks_in(program.source), self.config.tuning
        seed = derive_seed(self.config.seed, "tuning", program.source)
        start, bounds = np.array([mark.share for mark in marks]), np.array([[0, 1]] * len(marks))
        search = CMA(start, _SPREAD, bounds, seed=seed, population_size=_VARIANTS)
        deadline, alike = time.monotonic() + 60 * limits.minutes, 0
        tuned = Program(name=f"{program.name}-tuned", source=program.source)
        if self._is_too_slow(program, tasks):
            problem = "its episodes are too slow to tune it within tuning.minutes"
            return Draft(tuned, 0, problem, parent=program.source, tuned=True)
        for generation in range(max(1, limits.episodes // (_VARIANTS * _TASKS))):
            points = [search.ask() for _ in range(_VARIANTS)]
            sources = [with_values(program.source, marks, point.tolist()) for point in points]
            worth = self._worths(program, sources, tasks, seed + generation * _TASKS)
            search.tell([(p, -worth[source]) for p, source in zip(points, sources, strict=True)])
            alike = alike + 1 if len({*worth.values()}) == 1 else 0
            if alike == _SETTLED or time.monotonic() > deadline:
                break
        source = with_values(program.source, marks, search.mean.tolist())
        changes = [
            f"{old.name} {figure(old.value)} to {figure(new.value)}"
            for old, new in zip(marks, marks_in(source), strict=True)
            if old.value != new.value
        ]
        return Draft(
            tuned.model_copy(update={"source": source}),
            0,
            None if changes else "tuning found no better constants",
            f"Tuned: {', '.join(changes)}." if changes else "",
            program.source,
            tuned=True,
        )

    def _is_too_slow(self, program: Program, tasks: TrainingTasks) -> bool:
        """By one variant's share of a generation. The second try finds the workers warm."""
        for _ in range(2):
            began = time.monotonic()
            self._worths(program, [program.source], tasks, 0)
            needed = (time.monotonic() - began) * _VARIANTS * _FEWEST_GENERATIONS
            if needed < 60 * self.config.tuning.minutes:
                return False
        return True

    def _worths(
        self, program: Program, sources: list[str], tasks: TrainingTasks, first: int
    ) -> dict[str, float]:
        distinct = list(dict.fromkeys(sources))
        jobs = [
            Job(tasks.nth(n), (Program(name=program.name, source=source),), derive_seed(n))
            for source in distinct
            for n in range(first, first + _TASKS)
        ]
        worth = worths(self.workers.play(jobs, None, f"Tuning {program.name}"))
        return {s: fmean(worth[n * _TASKS : (n + 1) * _TASKS]) for n, s in enumerate(distinct)}
