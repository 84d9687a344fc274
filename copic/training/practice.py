"""Teaching an anchored selector to beat each category's best program, with no LLM call.

Practice goes in stints. After each, the selector plays the validation tasks, which choose every
category's checkpoint. At the end, tasks that took no part in any of that say whether it serves.
"""

import logging
import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from copic.core.domain import Domain, Task
from copic.core.env import Json
from copic.core.files import write_records
from copic.core.records import Episode, derive_seed
from copic.core.results import Score, improves, is_confirmed
from copic.core.tasks import TrainingTasks
from copic.evolution.validation import Validation
from copic.play.contracts import Job, Learner
from copic.play.decision import has_choice
from copic.play.workers.crew import Workers
from copic.runs.formats import PracticeProgress
from copic.runs.writing import OpenRun
from copic.selectors import make_selector

logger = logging.getLogger(__name__)

_STINT = 8  # batches
_FEWEST_GAMES, _MOST_GAMES = 4, 72  # in a batch, each played several times
_CONFIRMING = 64  # tasks of a category, at most
_PRACTISED = 768  # tasks in all: a game that an env has set up before is often much quicker
_SLOWDOWN = 0.7  # of the learning rates, after a stint that gained nothing
_WARM_UP = 3  # stints, in which the choice may not change yet


class Practice:
    def __init__(
        self, run: OpenRun, tasks: Mapping[str, TrainingTasks], workers: Workers, domain: Domain
    ) -> None:
        self._run, self._tasks, self._workers, self._domain = run, tasks, workers, domain
        self._config, self._progress = run.manifest.config, run.progress
        self._state = run.progress.practice
        pools = {name: run.led(name) for name in tasks}
        self._pools = {name: pool for name, pool in pools.items() if has_choice(pool)}
        self._divisions = {name: self._divided(name) for name in self._pools}

    def teach(self, learner: Learner) -> None:
        if self._state.done or not self._pools:
            return
        if learner.tutor and not self._state.tutored:
            tutor = make_selector(
                self._domain, self._config.updated({"selector": {"name": learner.tutor}})
            )
            assert isinstance(tutor, Learner)
            self._practise(tutor, patience=self._config.practice.patience)
            self._hand_over(tutor, learner)
        if not self._state.done:
            # What a tutor has found is most of what there is, and its pupil's episodes are slow.
            self._practise(learner, 1 if learner.tutor else self._config.practice.patience)
            self._confirm(learner)

    def _practise(self, learner: Learner, patience: int) -> None:
        state, config = self._state, self._config.practice
        deadline = time.monotonic() + 60 * config.minutes
        while state.stale < patience and state.episodes < config.episodes:
            if self._progress.latest:
                learner.restore(self._run.checkpoint(self._progress.latest))
            episodes, metrics = self._stint(learner, deadline)
            if not metrics:
                logger.info("The plans hardly ever differ, so the selector has nothing to learn.")
                return
            self._check(learner, episodes, metrics)
            if time.monotonic() > deadline:
                logger.info("Practice has had its %g minutes (practice.minutes).", config.minutes)
                return

    def _stint(self, learner: Learner, deadline: float) -> tuple[list[Episode], Json]:
        """Returns the episodes of its last batch, and what PPO made of them."""
        state, config = self._state, self._config.practice
        episodes: list[Episode] = []
        metrics: Json = {}
        for number in range(_STINT):
            jobs = self._jobs(config.replays, state.games or _FEWEST_GAMES)
            episodes = self._workers.play(jobs, learner.frozen(), f"Practice, {state.episodes:,}")
            seed = derive_seed(self._config.seed, "practice", state.drawn)
            metrics = learner.learn(episodes, _SLOWDOWN**state.slowdowns, seed) or metrics
            state.episodes += len(episodes)
            choices = sum(len(episode.tally.picks) for episode in episodes) / len(jobs)
            games = round(learner.batch_choices / config.replays / max(choices, 0.01))
            state.games = min(max(games, _FEWEST_GAMES), _MOST_GAMES)
            unanimous = number and not metrics
            if unanimous or time.monotonic() > deadline or state.episodes >= config.episodes:
                break
        return episodes, metrics

    def _jobs(self, replays: int, games: int, trace: bool = False) -> list[Job]:
        """The categories take turns. First tries come first, so one worker sets a game up."""
        state, names, firsts = self._state, list(self._pools), []
        for number in range(state.drawn, state.drawn + games):
            turn, place = divmod(number, len(names))
            tasks, _ = self._divisions[names[place]]
            seed = derive_seed(self._config.seed, "practice", number)
            job = Job(tasks[turn % len(tasks)], self._pools[names[place]], seed, trace=trace)
            firsts.append(replace(job, temperature=self._config.selector.temperature))
        state.drawn += games
        jobs = [replace(job, draw=1, trace=trace or job is firsts[0]) for job in firsts]
        return jobs + [replace(job, draw=draw) for job in firsts for draw in range(2, replays + 1)]

    def _check(self, learner: Learner, episodes: Sequence[Episode], metrics: Json) -> None:
        """A category takes the new checkpoint unless its last one is clearly better."""
        progress, state = self._progress, self._state
        progress.latest = progress.batches = batch = progress.batches + 1
        learner.save(self._run.checkpoint(batch))
        write_records(self._run.batch_file(batch), [e for e in episodes if e.decisions][:1])
        validation, played, record = self._validation(learner), list[Episode](), list[Episode]()
        for name, pool in self._pools.items():
            its, new = progress.categories[name], validation.episodes(name, pool, batch)
            if not (its.checkpoint and improves(validation.episodes(name, pool), new, margin=1)):
                its.checkpoint = batch
            played += new
            record += validation.episodes(name, pool, state.record or batch)
        state.stints += 1
        if not state.record or improves(played, record, margin=1):
            state.record, state.stale = batch, 0
        elif state.stints > _WARM_UP or state.tutored:
            state.stale += 1
            state.slowdowns += 1
        score = Score.of(played)
        logger.info("%s, after %s episodes: %s", learner.label, f"{state.episodes:,}", score)
        entry = {"kind": "batch", "round": progress.validated, "batch": batch}
        practised = {"practised": state.episodes, "validation_reward": score.mean_reward}
        self._run.commit(entry | Score.of(episodes).model_dump() | metrics | practised)

    def _hand_over(self, tutor: Learner, pupil: Learner) -> None:
        """The pupil imitates the tutor, where that has found something to teach."""
        progress, validation = self._progress, self._validation(tutor)
        gaining = [
            name
            for name, pool in self._pools.items()
            if progress.categories[name].checkpoint
            and improves(validation.episodes(name, pool), validation.alone(name, pool[0]), 1)
        ]
        lessons: list[Episode] = []
        if gaining:
            tutor.restore(self._run.checkpoint(progress.latest))
            wanted = self._config.practice.imitated
            games = min(wanted, _MOST_GAMES)
            for _ in range(wanted // games):
                lessons += self._workers.play(self._jobs(1, games, True), tutor.frozen(), "")
                if sum(len(episode.tally.picks) for episode in lessons) >= wanted:
                    break
        for name in self._pools:
            its = progress.categories[name]
            its.checkpoint, its.verdict = 0, "practice found nothing better than the best program"
        state = PracticeProgress(tutored=True, done=not gaining, drawn=self._state.drawn)
        self._state = progress.practice = state
        progress.latest = 0
        if not gaining:
            self._run.commit()
            return
        logger.info("%s learns what %s has found.", pupil.label, tutor.label)
        pupil.imitate(lessons, derive_seed(self._config.seed, "imitation"))
        self._check(pupil, lessons, {})

    def _confirm(self, learner: Learner) -> None:
        validation, entries = self._validation(learner), []
        for name, pool in self._pools.items():
            its, (_, tasks) = self._progress.categories[name], self._divisions[name]
            if not (its.checkpoint and tasks):
                continue
            chosen = validation.episodes(name, pool, confirming=tasks)
            alone = validation.alone(name, pool[0], confirming=tasks)
            scores = f"the selector {Score.of(chosen)}, and the best program {Score.of(alone)}"
            its.verdict = f"on other tasks {scores}"
            logger.info("%s: %s.", name, its.verdict)
            serves = is_confirmed(chosen, alone, self._config.practice.margin)
            if serves or not self._config.selector.guarantee:
                its.served_by, its.validation = None, Score.of(validation.episodes(name, pool))
                entries.append(its.entry(name, self._progress.validated, "the selector's practice"))
        self._state.done = True
        self._run.commit(*entries)

    def _divided(self, category: str) -> tuple[Sequence[Task], Sequence[Task]]:
        """The tasks to practise on and those to confirm on, which are the same for every seed."""
        tasks = sorted(self._tasks[category].training, key=lambda task: derive_seed(task.id, ""))
        border = min(_CONFIRMING, len(tasks) // 4)
        practised = tasks[border:][: max(_PRACTISED // len(self._pools), 32)]
        random.Random(derive_seed(self._config.seed, category)).shuffle(practised)
        return practised, tasks[:border]

    def _validation(self, learner: Learner) -> Validation:
        return Validation(self._run, self._workers, self._tasks, learner)
