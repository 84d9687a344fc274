"""The steps of training. Each skips what the run has already done, and commits as it goes."""

import logging
from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING

from copic.domain import Domain, Json
from copic.drafting import Drafting
from copic.episode import Job
from copic.errors import for_each
from copic.evolution import Evolution
from copic.files import write_records
from copic.planner import Planner
from copic.records import Episode, Pool, derive_seed
from copic.results import Score
from copic.run import Run, read_episodes
from copic.tasks import TrainingTasks
from copic.validation import Standing, Validation, mean_merit
from copic.workers import Workers

if TYPE_CHECKING:
    from copic.finetuning import FineTuning

logger = logging.getLogger(__name__)

_OPENINGS = 8  # first states on which first drafts are tried


class Training:
    def __init__(
        self,
        domain: Domain,
        run: Run,
        tasks: Mapping[str, TrainingTasks],
        workers: Workers,
        planner: Planner | None,
        tuning: "FineTuning | None",
        given: Mapping[str, Pool],
    ) -> None:
        self.rounds = range(run.manifest.config.evolution.rounds + 1)
        self._given = given
        self.run, self._tasks, self._workers, self._tuning = run, tasks, workers, tuning
        self._config, self._progress = run.manifest.config, run.progress
        self._max_steps = self._config.step_limit(domain)
        selector_at = tuning.selector_at if tuning else lambda checkpoint: None
        self._validation = Validation(run, workers, tasks, selector_at)
        drafting = Drafting(domain, self._config, planner, run.ledger) if planner else None
        self._evolution = Evolution(domain, run, self._validation, drafting)

    def generate(self) -> None:
        """Give every category its first programs: the user's, or else the planner's."""

        def start(category: str) -> None:
            if self._given.get(category):
                self._evolution.adopt(category, self._given[category])
            else:
                jobs = openings(self._tasks[category])
                self._evolution.generate(category, self._workers.play(jobs, None, category))
            self.run.commit()

        for_each([c for c in self._tasks if c not in self._progress.categories], start)

    def practise(self, round: int) -> None:
        """Play this round's training episodes in batches, with a PPO update after each."""
        for batch in self._batches(round):
            if batch <= self._progress.batches:
                continue
            jobs, title = self._jobs(round, batch), f"Round {round}, batch {batch}"
            metrics: Json = {}
            if self._tuning and jobs:
                episodes, metrics = self._tuning.learn_from(jobs, batch, self._workers, title)
            else:
                episodes = self._workers.play(jobs, None, title)
            write_records(self.run.batch_file(batch), episodes)
            self._progress.batches = batch
            if episodes:
                score = Score.of(episodes, self._max_steps)
                logger.info("%s: %s", title, score)
                entry = {"kind": "batch", "round": round, "batch": batch}
                self.run.commit(entry | score.model_dump() | metrics)

    def validate(self, round: int) -> None:
        """Keep the selector's best checkpoint, and settle how each category is served."""
        progress = self._progress
        if progress.validated >= round:
            return
        latest = self._standings(progress.latest)
        rival = progress.validated >= 0 and self._config.selector.guarantee
        if not rival or _overall(latest) >= _overall(self._standings(progress.best)):
            progress.best = progress.latest
        progress.validated = round
        entries = [self._serve(category, round, "practice") for category in latest]
        played = self._validation.episodes_played()
        for entry in entries:
            together = latest[entry["category"]].together
            entry["latest"] = Score.of(together, self._max_steps).model_dump()
            entry["validation_episodes"] = played
        self.run.commit(*entries)
        if latest and (
            self._tuning or any(p.evolved == round for p in progress.categories.values())
        ):
            together = [episode for standing in latest.values() for episode in standing.together]
            how, score = (
                "the selector" if self._tuning else "chance",
                Score.of(together, self._max_steps),
            )
            logger.info("Round %d, validation with %s choosing: %s", round, how, score)

    def evolve(self, round: int) -> None:
        """Have the planner revise each category that is still improving, from the last round."""

        def revise(category: str) -> None:
            self._evolution.evolve(category, round, self._history(category, round - 1))
            self.run.commit(self._serve(category, round, "evolution"))

        categories = self._progress.categories
        for_each([c for c, p in categories.items() if p.evolved < round and not p.stopped], revise)

    def finish(self) -> None:
        self._progress.finished = True
        self.run.commit()

    def _batches(self, round: int) -> range:
        count = self._config.batches
        return range(round * count + 1, (round + 1) * count + 1)

    def _jobs(self, round: int, batch: int) -> list[Job]:
        """A batch's share of the episodes of each category that has something left to learn."""
        config = self._config
        first, last = ((n * config.episodes) // config.batches for n in (batch - 1, batch))
        jobs = []
        for category, tasks in self._tasks.items():
            pool = self.run.pool(category)
            stopped = self._progress.categories[category].stopped
            evolving = round < config.evolution.rounds and not stopped
            # Round 0 is played in any case, so that the report has episodes to show.
            if (self._tuning and len(pool) > 1) or evolving or (pool and round == 0):
                for n in range(first, last):
                    seed = derive_seed(config.seed, category, n)
                    jobs.append(Job(tasks.nth(n), pool, seed, config.selector.temperature, True))
        return jobs

    def _history(self, category: str, round: int) -> list[Episode]:
        recent: deque[Episode] = deque(maxlen=self._config.evolution.history_episodes)
        for batch in self._batches(round):
            episodes = read_episodes(self.run.batch_file(batch))
            recent.extend(episode for episode in episodes if episode.category == category)
        return list(recent)

    def _standings(self, checkpoint: int) -> dict[str, Standing]:
        return {
            category: self._validation.standing(category, pool, checkpoint)
            for category in self._tasks
            if (pool := self.run.pool(category))
        }

    def _serve(self, category: str, round: int, after: str) -> Json:
        progress, checkpoint = self._progress.categories[category], self._progress.best
        standing = self._validation.standing(category, self.run.pool(category), checkpoint)
        progress.served_by = standing.served_by
        progress.validation = Score.of(standing.served, self._max_steps)
        entry = {"kind": "validation", "round": round, "after": after, "category": category}
        served = {"checkpoint": checkpoint, "served_by": standing.served_by}
        return entry | served | progress.validation.model_dump()


def openings(tasks: TrainingTasks) -> list[Job]:
    """Episodes that stop at their first state, as they have no programs."""
    return [Job(task, (), derive_seed(task.id), trace=True) for task in tasks.training[:_OPENINGS]]


def _overall(standings: Mapping[str, Standing]) -> tuple[tuple[float, ...], ...]:
    """As the agent would serve all categories, and on a tie with the selector choosing."""
    served = [episode for standing in standings.values() for episode in standing.served]
    together = [episode for standing in standings.values() for episode in standing.together]
    return mean_merit(served), mean_merit(together)
