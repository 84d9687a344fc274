"""Playing episodes in parallel worker processes, here or on Ray.

Each worker is served by a thread of this process, which answers its questions with the one shared
selector. A core is thus busy with either an env or a forward pass, and as each decision is scored
alone, results do not depend on the number of workers.
"""

import logging
import os
import pickle
import queue
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Self

import cloudpickle

from copic.core.bars import tracked
from copic.core.config import Config
from copic.core.domain import Domain, Task
from copic.core.errors import BadOutput, CoPiCError, Hung, PlannerError
from copic.core.records import Episode, derive_seed
from copic.play.contracts import Job, Selector
from copic.play.episode import lost
from copic.play.forfeits import Forfeits
from copic.play.workers.local import WorkerProcess
from copic.play.workers.on_ray import RemoteProcess, connected
from copic.play.workers.worker import Adviser, Process, Worker
from copic.sandbox.build import load_guest

logger = logging.getLogger(__name__)

_OPENINGS = 8
_TRIES = 3  # for an episode that breaks
# While no episode of a batch has ended well, so many failures are no longer bad luck.
_HOPELESS_FAILURES, _HOPELESS_HANGS = 8, 4


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, 8)


@dataclass
class _Batch:
    """How the jobs of one call have gone so far."""

    adviser: Adviser
    tries: int
    finished: int = 0
    failures: int = 0
    hangs: int = 0
    halted: bool = False  # no other job is started


class Workers:
    """Processes start when first needed, and end with the `with` block."""

    def __init__(
        self, domain: Domain, config: Config, bars: bool = False, *, tolerant: bool = False
    ) -> None:
        """If `tolerant`, programs may break every episode, if the env works without them."""
        self._tolerant = tolerant
        try:
            setup = cloudpickle.dumps((domain, config))
        except (TypeError, pickle.PicklingError) as error:
            raise CoPiCError(
                f"The domain cannot be sent to worker processes: {error}. "
                "Open files and connections in its env, not in the domain."
            ) from error
        load_guest()  # built here, once, where the user can be told about the wait
        self._held = ExitStack()
        start: Callable[[], Process] = WorkerProcess
        count = config.workers or default_workers()
        if config.ray:
            ray = self._held.enter_context(connected(config.ray))
            count = config.workers or int(ray.cluster_resources().get("CPU", 1))
            start = partial(RemoteProcess, ray)
        self._workers = [Worker(start, setup, config.episode_timeout) for _ in range(count)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(count, "copic")
        self._bars = bars
        self._forfeits = Forfeits(domain, config.step_limit(domain), partial(self.run, tries=1))
        self._sound: Job | None = None  # one whose programs have played without an error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._held:
            self._threads.shutdown(wait=False, cancel_futures=True)
            for worker in self._workers:
                worker.interrupt()
            self._threads.shutdown()
            with ThreadPoolExecutor(len(self._workers)) as together:
                list(together.map(Worker.stop, self._workers))

    def play(self, jobs: Sequence[Job], adviser: Adviser, title: str) -> list[Episode]:
        """The jobs' episodes as they count: those that were given up or broke pay a forfeit."""
        episodes = self.run(jobs, adviser, title)
        self._require_sound(episodes, jobs, self._tolerant)
        return self._forfeits.charge(episodes, jobs)

    def openings(self, tasks: Sequence[Task]) -> list[Episode]:
        """A few episodes that stop at their first state, as they have no programs."""
        jobs = [Job(task, (), derive_seed(task.id), trace=True) for task in tasks[:_OPENINGS]]
        self._require_sound(episodes := self.run(jobs), jobs, tolerant=False)
        return episodes

    def run(
        self, jobs: Sequence[Job], adviser: Adviser = None, title: str = "", tries: int = _TRIES
    ) -> list[Episode]:
        """One episode for each job, in order. If an LLM stops answering, those that had ended."""
        batch = _Batch(adviser, tries)
        selector = adviser if isinstance(adviser, Selector) else None
        with selector.shared_by(len(self._workers)) if selector else nullcontext():
            futures = [self._threads.submit(self._play, job, batch) for job in jobs]
            shown = tracked(futures, title if self._bars and title else None)
            return [episode for future in shown if (episode := future.result())]

    def _require_sound(
        self, episodes: Sequence[Episode], jobs: Sequence[Job], tolerant: bool
    ) -> None:
        """Stop at an env that fails by itself, and not through what some program sent it."""
        if faulty := next((episode for episode in episodes if episode.tally.mistake), None):
            assert faulty.tally.mistake
            task = next(job.task for job in jobs if job.task.id == faulty.id)
            excusable = tolerant and isinstance(faulty.tally.mistake, BadOutput)
            trials = self._forfeits.trials([task]) if excusable else []
            if any(t.tally.mistake for t in trials) or not any(t.tally.accepted for t in trials):
                raise faulty.tally.mistake
            logger.warning("Episode %s counts as lost: %s", faulty.id, faulty.error)
            return
        all_broke = len(episodes) > 1 and all(episode.error for episode in episodes)
        if all_broke and (not tolerant or self._is_broken(jobs[0].task)):
            raise CoPiCError(f"Every episode ended in an error. The first:\n{episodes[0].error}")

    def _is_broken(self, task: Task) -> bool:
        if self._sound:
            return bool(self.run([self._sound])[0].error)
        trials = self._forfeits.trials([task])
        works = any(trial.tally.accepted and not trial.error for trial in trials)
        return any(trial.error for trial in trials) and not works

    def _play(self, job: Job, batch: _Batch) -> Episode | None:
        if batch.halted:
            return None
        if batch.hangs >= _HOPELESS_HANGS and not batch.finished:
            return lost(job, Hung("it was not played, as the env hung in every episode before"))
        worker = self._idle.get()
        try:
            return self._persist(worker, job, batch)
        except PlannerError:
            batch.halted = True
            return None
        finally:
            self._idle.put(worker)

    def _persist(self, worker: Worker, job: Job, batch: _Batch) -> Episode:
        """An episode that breaks is played again, since a passing failure is nobody's loss."""
        tries = batch.tries
        while (episode := worker.play(job, batch.adviser)).error:
            batch.failures += 1
            batch.hangs += episode.tally.hung
            tries -= 2 if episode.tally.hung else 1
            if batch.tries == 1 or worker.interrupted:
                return episode
            if episode.tally.mistake:
                batch.halted = not (self._tolerant and isinstance(episode.tally.mistake, BadOutput))
                return episode
            cause = episode.cause
            if tries <= 0 or (batch.failures >= _HOPELESS_FAILURES and not batch.finished):
                logger.warning("Episode %s counts as lost: %s", episode.id, cause)
                return episode
            logger.warning("Episode %s is played again: %s", episode.id, cause)
        batch.finished += 1
        if job.pool and len(job.pool) == 1 and episode.tally.accepted:
            self._sound = job
        return episode
