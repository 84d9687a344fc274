"""The steps of training. Each skips what the run has already done, and commits as it goes."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from copic.domain import Domain
from copic.drafting import Drafting
from copic.env import Json
from copic.episode import Job
from copic.errors import CoPiCError, for_each
from copic.evolution import Evolution
from copic.files import write_records
from copic.planner import Planner
from copic.planner.llm import LLM
from copic.records import Episode, Pool, derive_seed
from copic.results import Score
from copic.run import CategoryProgress, Run, read_episodes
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
        self._given = given
        self.run, self._tasks, self._workers, self._tuning = run, tasks, workers, tuning
        self._config, self._progress = run.manifest.config, run.progress
        selector_at = tuning.selector_at if tuning else lambda checkpoint: None
        self._validation = Validation(run, workers, tasks, selector_at)
        llm = planner and LLM(planner, self._config.planner, run.ledger)
        drafting = Drafting(domain, self._config, llm) if llm else None
        self._evolution = Evolution(domain, run, self._validation, drafting)

    def reopen(self, categories: Sequence[str]) -> None:
        """Go on with categories that had stopped. Rounds are added for what they have missed."""
        progress = self._progress
        for name in categories:
            if not (progress.categories[name].pool or progress.categories[name].paused):
                self.run.ledger.set_aside_round(name, 0)
                progress.categories[name] = CategoryProgress(evolved=-1)
            its = progress.categories[name]
            its.stopped, its.paused, progress.finished = None, False, False
            its.delay = -(-progress.batches // self._config.batches) - max(0, its.evolved)
            self.run.commit()

    def rounds(self) -> Iterator[int]:
        """Those that are still to be done."""
        delay = max(its.delay for its in self._progress.categories.values())
        yield from range(self._progress.validated + 1, self._config.evolution.rounds + delay + 1)

    def generate(self) -> None:
        """Give every category its first programs: the user's, or else the planner's."""

        def start(category: str) -> None:
            if self._given.get(category):
                self._evolution.adopt(category, self._given[category])
            else:
                self._evolution.generate(
                    category, play_openings(self._workers, self._tasks[category])
                )
            self.run.commit()

        begun = self._progress.categories
        waiting = [c for c in self._tasks if c not in begun or begun[c].lacks_drafts]
        for_each(waiting, start)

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
                score = Score.of(episodes)
                logger.info("%s: %s", title, score)
                entry = {"kind": "batch", "round": round, "batch": batch}
                self.run.commit(entry | score.model_dump() | metrics)

    def validate(self, round: int) -> None:
        """Keep the selector's best checkpoint, and settle how each category is served."""
        progress = self._progress
        latest = self._standings(progress.latest)
        for category, standing in list(latest.items()):
            if all(episode.error for episode in standing.served):
                its = progress.categories[category]
                its.pool, its.stopped = (
                    [],
                    f"its programs break the env: {standing.served[0].cause}",
                )
                del latest[category]
        rival = progress.validated >= 0 and self._config.selector.guarantee
        if not rival or _overall(latest) >= _overall(self._standings(progress.best)):
            progress.best = progress.latest
        progress.validated = round
        entries = [self._serve(category, round, "practice") for category in latest]
        played = self._validation.episodes_played()
        for entry in entries:
            together = latest[entry["category"]].together
            entry["latest"] = Score.of(together).model_dump()
            entry["validation_episodes"] = played
        self.run.commit(*entries)
        if latest and (
            self._tuning or any(p.evolved + p.delay == round for p in progress.categories.values())
        ):
            together = [episode for standing in latest.values() for episode in standing.together]
            how, score = (
                "the selector" if self._tuning else "chance",
                Score.of(together),
            )
            logger.info("Round %d, validation with %s choosing: %s", round, how, score)

    def evolve(self, round: int) -> None:
        """Have the planner revise each category that is still improving, from the last round."""

        def revise(category: str) -> None:
            self._evolution.evolve(category, history[category])
            self.run.commit(self._serve(category, round, "evolution"))

        last = self._config.evolution.rounds
        due = [
            name
            for name, its in self._progress.categories.items()
            if its.evolved < round - its.delay <= last and not its.stopped
        ]
        history = self._history(due, round - 1) if due else {}
        for_each(due, revise)

    def finish(self) -> None:
        empty = {c: its.stopped for c, its in self._progress.categories.items() if not its.pool}
        self._progress.finished = not empty
        self.run.commit()
        if empty:
            causes = "; ".join(f"'{category}', as {cause}" for category, cause in empty.items())
            raise CoPiCError(f"There is no program for {causes}. Mend that and resume.")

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
            its = self._progress.categories[category]
            evolving = round - its.delay < config.evolution.rounds and not its.stopped
            # Round 0 is played in any case, so that the report has episodes to show.
            if (self._tuning and len(pool) > 1) or evolving or (pool and round == its.delay):
                for n in range(first, last):
                    seed = derive_seed(config.seed, category, n)
                    jobs.append(Job(tasks.nth(n), pool, seed, config.selector.temperature, True))
        return jobs

    def _history(self, categories: Sequence[str], round: int) -> dict[str, deque[Episode]]:
        length = self._config.evolution.history_episodes
        recent = {category: deque[Episode](maxlen=length) for category in categories}
        for batch in self._batches(round):
            for episode in read_episodes(self.run.batch_file(batch)):
                if episode.category in recent:
                    recent[episode.category].append(episode)
        return recent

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
        progress.validation = Score.of(standing.served)
        entry = {"kind": "validation", "round": round, "after": after, "category": category}
        served = {"checkpoint": checkpoint, "served_by": standing.served_by}
        return entry | served | progress.validation.model_dump()


def play_openings(workers: Workers, tasks: TrainingTasks) -> list[Episode]:
    """Episodes that stop at their first state, as they have no programs."""
    jobs = [Job(task, (), derive_seed(task.id), trace=True) for task in tasks.training[:_OPENINGS]]
    episodes = workers.run(jobs)
    for episode in episodes:
        if episode.tally.mistake:
            raise episode.tally.mistake
    if all(episode.error for episode in episodes):
        raise CoPiCError(f"Every episode ended in an error. The first:\n{episodes[0].error}")
    return episodes


def _overall(standings: Mapping[str, Standing]) -> tuple[tuple[float, ...], ...]:
    """As the agent would serve all categories, and on a tie with the selector choosing."""
    served = [episode for standing in standings.values() for episode in standing.served]
    together = [episode for standing in standings.values() for episode in standing.together]
    return mean_merit(served), mean_merit(together)
