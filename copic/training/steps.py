"""The steps of training. Each skips what the run has already done, and commits as it goes."""

import logging
import math
from collections import deque
from collections.abc import Mapping, Sequence
from functools import partial

from copic.core.env import Json
from copic.core.errors import CoPiCError, for_each
from copic.core.files import write_records
from copic.core.records import Episode, Pool, derive_seed
from copic.core.results import Score, mean_merit
from copic.core.tasks import TrainingTasks
from copic.evolution.drafting import Drafting
from copic.evolution.gates import AcceptAll, Margin
from copic.evolution.proposers import Brief, FirstDrafts, Given, Rewrites
from copic.evolution.rounds import Evolution
from copic.evolution.validation import Standing, Validation
from copic.play.contracts import Job, Learner, Selector
from copic.play.decision import has_choice
from copic.play.workers.crew import Workers
from copic.runs.formats import CategoryProgress
from copic.runs.run import read_episodes
from copic.runs.writing import OpenRun

logger = logging.getLogger(__name__)


class Training:
    def __init__(
        self,
        run: OpenRun,
        tasks: Mapping[str, TrainingTasks],
        workers: Workers,
        selector: Selector,
        drafting: Drafting | None,
        given: Mapping[str, Pool],
    ) -> None:
        self._run, self._tasks, self._workers = run, tasks, workers
        self._selector, self._drafting, self._given = selector, drafting, given
        self._config, self._progress = run.manifest.config, run.progress
        self._validation = validation = Validation(run, workers, tasks, selector)
        config = self._config.evolution
        gate = Margin(validation, config) if config.gate else AcceptAll()
        self._evolution = Evolution(run, validation, gate, [Rewrites(drafting)] if drafting else [])
        if isinstance(selector, Learner) and not run.progress.latest:
            selector.save(run.checkpoint(0))

    def reopen(self, categories: Sequence[str]) -> None:
        """Go on with categories that had stopped. Rounds are added for what they have missed."""
        progress = self._progress
        for name in categories:
            if not (progress.categories[name].pool or progress.categories[name].paused):
                self._run.ledger.set_aside_round(name, 0)
                progress.categories[name] = CategoryProgress(evolved=-1)
            its = progress.categories[name]
            its.stopped, its.paused, progress.finished = None, False, False
            its.delay = math.ceil(progress.batches / self._config.batches) - max(0, its.evolved)
            self._run.commit()

    def generate(self) -> None:
        """Give every category its first programs: the user's, or else the planner's."""

        def start(category: str) -> None:
            if given := self._given.get(category):
                self._evolution.start(Given(given), Brief(category, 0, ()), "given")
            else:
                assert self._drafting
                brief = Brief(category, 0, self._workers.openings(self._tasks[category].training))
                self._evolution.start(FirstDrafts(self._drafting), brief, "first draft")
            self._run.commit()

        begun = self._progress.categories
        for_each([c for c in self._tasks if c not in begun or begun[c].lacks_drafts], start)

    def rounds(self) -> range:
        """Those that are still to be done."""
        delay = max(its.delay for its in self._progress.categories.values())
        return range(self._progress.validated + 1, self._config.evolution.rounds + delay + 1)

    def evolve(self, round: int) -> None:
        """Revise each category that is still improving, from the last round's episodes."""
        config = self._config.evolution
        history = {
            name: deque[Episode](maxlen=config.history_episodes)
            for name, its in self._progress.categories.items()
            if its.evolved < round - its.delay <= config.rounds and not its.stopped
        }
        for batch in self._batches(round - 1) if history else ():
            for episode in read_episodes(self._run.batch_file(batch)):
                if episode.category in history:
                    history[episode.category].append(episode)

        def revise(category: str) -> None:
            self._evolution.evolve(category, list(history[category]))
            self._run.commit(self._serve(category, round, "evolution"))

        for_each(history, revise)

    def practise(self, round: int) -> None:
        """Play this round's training episodes in batches, and learn after each."""
        for batch in self._batches(round):
            if batch > self._progress.batches:
                title = f"Round {round}, batch {batch}"
                episodes, metrics = self._play(self._jobs(round, batch), batch, title)
                write_records(self._run.batch_file(batch), episodes)
                self._progress.batches = batch
                if episodes:
                    logger.info("%s: %s", title, score := Score.of(episodes))
                    entry = {"kind": "batch", "round": round, "batch": batch}
                    self._run.commit(entry | score.model_dump() | metrics)

    def validate(self, round: int) -> None:
        """Keep the selector's best checkpoint, and settle how each category is served."""
        progress = self._progress
        latest = self._standings(progress.latest)
        rival = progress.validated >= 0 and self._config.selector.guarantee
        if not rival or _overall(latest) >= _overall(self._standings(progress.best)):
            progress.best = progress.latest
        progress.validated = round
        entries = [self._serve(category, round, "practice") for category in latest]
        played = self._validation.episodes_played()
        for entry, standing in zip(entries, latest.values(), strict=True):
            entry["latest"] = Score.of(standing.together).model_dump()
            entry["validation_episodes"] = played
        self._run.commit(*entries)
        if together := [episode for standing in latest.values() for episode in standing.together]:
            chooser, score = self._selector.label, Score.of(together)
            logger.info("Round %d, validation with %s choosing: %s", round, chooser, score)

    def finish(self) -> None:
        empty = {c: its.stopped for c, its in self._progress.categories.items() if not its.pool}
        self._progress.finished = not empty
        self._run.commit()
        if empty:
            causes = "; ".join(f"'{category}', as {cause}" for category, cause in empty.items())
            raise CoPiCError(f"There is no program for {causes}. Mend that and resume.")

    def _batches(self, round: int) -> range:
        count = self._config.batches
        return range(round * count + 1, (round + 1) * count + 1)

    def _jobs(self, round: int, batch: int) -> list[Job]:
        """A batch's share of the episodes of each category that has something left to learn."""
        config, jobs = self._config, []
        first, last = ((n * config.episodes) // config.batches for n in (batch - 1, batch))
        for category, tasks in self._tasks.items():
            its, pool = self._progress.categories[category], self._run.pool(category)
            evolves = round - its.delay < config.evolution.rounds and not its.stopped
            learns = isinstance(self._selector, Learner) and has_choice(pool)
            # A category's first round is played in any case, so that the report has episodes.
            if evolves or learns or (pool and round == its.delay):
                for n in range(first, last):
                    seed = derive_seed(config.seed, category, n)
                    jobs.append(Job(tasks.nth(n), pool, seed, config.selector.temperature, True))
        return jobs

    def _play(self, jobs: Sequence[Job], batch: int, title: str) -> tuple[list[Episode], Json]:
        config, selector = self._config, self._selector
        play = partial(self._workers.play, jobs, title=title)
        if not (jobs and isinstance(selector, Learner)):
            return play(selector), {}
        planned = (config.evolution.rounds + 1) * config.batches
        remaining = 1 - (min(batch, planned) - 1) / planned
        start = self._run.checkpoint(self._progress.latest)
        practice = selector.learn(play, start, remaining, derive_seed(config.seed, batch))
        if practice.learned:
            selector.save(self._run.checkpoint(batch))
            self._progress.latest = batch
        return practice.episodes, practice.metrics

    def _standings(self, checkpoint: int) -> dict[str, Standing]:
        """Of the categories that have programs. Those that only break the env count as none."""
        standings = {}
        for category, its in self._progress.categories.items():
            if its.pool:
                standing = self._validation.standing(category, self._run.pool(category), checkpoint)
                if all(episode.error for episode in standing.served):
                    its.pool, its.stopped = [], f"they break the env: {standing.served[0].cause}"
                else:
                    standings[category] = standing
        return standings

    def _serve(self, category: str, round: int, after: str) -> Json:
        progress = self._progress.categories[category]
        standing = self._validation.standing(category, self._run.pool(category))
        progress.served_by, progress.validation = standing.served_by, Score.of(standing.served)
        entry = {"kind": "validation", "round": round, "after": after, "category": category}
        served = {"checkpoint": self._progress.best, "served_by": standing.served_by}
        return entry | served | progress.validation.model_dump()


def _overall(standings: Mapping[str, Standing]) -> tuple[tuple[float, ...], ...]:
    """As the agent would serve all categories, and on a tie with the selector choosing."""
    served = [episode for standing in standings.values() for episode in standing.served]
    together = [episode for standing in standings.values() for episode in standing.together]
    return mean_merit(served), mean_merit(together)
