"""The steps of training. Each skips what the run has already done, and commits as it goes."""

import logging
import math
from collections import deque
from collections.abc import Mapping, Sequence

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
from copic.runs.formats import CategoryProgress, PracticeProgress
from copic.runs.run import read_episodes
from copic.runs.writing import OpenRun
from copic.selectors import follows_leader
from copic.selectors.blind import Chance
from copic.training.practice import Practice

logger = logging.getLogger(__name__)


class Training:
    def __init__(
        self,
        run: OpenRun,
        tasks: Mapping[str, TrainingTasks],
        workers: Workers,
        selector: Selector | Learner,
        drafting: Drafting | None,
        given: Mapping[str, Pool],
    ) -> None:
        self._run, self._tasks, self._workers = run, tasks, workers
        self._drafting, self._given = drafting, given
        self._config, self._progress = run.manifest.config, run.progress
        # One that starts at the best program waits for the programs to settle: until then they
        # are judged alone, and take turns at random.
        waits = follows_leader(self._config.selector)
        self._selector = Chance() if waits else selector
        self._apprentice = selector if waits and isinstance(selector, Learner) else None
        self._validation = validation = Validation(run, workers, tasks, None if waits else selector)
        config = self._config.evolution
        gate = Margin(validation, config) if config.gate else AcceptAll()
        self._evolution = Evolution(run, validation, gate, [Rewrites(drafting)] if drafting else [])
        if isinstance(self._selector, Learner) and not run.progress.latest:
            self._selector.save(run.checkpoint(0))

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
            if self._apprentice:  # it starts again, on the programs that are to come
                progress.practice, progress.latest = PracticeProgress(), 0
                for other in progress.categories.values():
                    other.checkpoint, other.served_by = 0, other.leader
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
        """Give each category the better of two checkpoints, and settle how it is served."""
        progress, entries = self._progress, []
        for category, its in progress.categories.items():
            if not (pool := self._run.pool(category)):
                continue
            checkpoint = progress.latest if isinstance(self._selector, Learner) else 0
            latest = self._validation.standing(category, pool, checkpoint)
            if all(episode.error for episode in latest.served):
                its.pool, its.stopped = [], f"they break the env: {latest.served[0].cause}"
                continue
            rival = its.validation and self._config.selector.guarantee
            if not rival or _merits(latest) >= _merits(self._validation.standing(category, pool)):
                its.checkpoint = checkpoint
            entries.append(self._serve(category, round, "practice"))
            entries[-1]["latest"] = Score.of(latest.together).model_dump()
            if round == its.delay or isinstance(self._selector, Learner):
                logger.info("%s, on validation tasks: %s", category, its.validation)
        progress.validated = round
        played = {"validation_episodes": self._validation.episodes_played()}
        self._run.commit(*(entry | played for entry in entries))

    def perfect(self) -> None:
        """Let a selector that has waited practise until it stops gaining."""
        if learner := self._apprentice:
            Practice(self._run, self._tasks, self._workers, learner.domain).teach(learner)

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
        if not isinstance(selector, Learner):
            return self._workers.play(jobs, selector, title), {}
        selector.restore(self._run.checkpoint(self._progress.latest))
        episodes = self._workers.play(jobs, selector.frozen(), title)
        planned = (config.evolution.rounds + 1) * config.batches
        remaining = 1 - (min(batch, planned) - 1) / planned
        if metrics := selector.learn(episodes, remaining, derive_seed(config.seed, batch)):
            selector.save(self._run.checkpoint(batch))
            self._progress.latest = batch
        return episodes, metrics

    def _serve(self, category: str, round: int, after: str) -> Json:
        progress = self._progress.categories[category]
        standing = self._validation.standing(category, self._run.pool(category))
        progress.served_by, progress.validation = standing.served_by, Score.of(standing.served)
        if self._validation.selector is None:
            progress.leader = standing.leader
        return progress.entry(category, round, after)


def _merits(standing: Standing) -> tuple[tuple[float, ...], ...]:
    """As the category would be served, and on a tie with the selector choosing."""
    return mean_merit(standing.served), mean_merit(standing.together)
