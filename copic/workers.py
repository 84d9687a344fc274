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
from typing import Any, Self

import cloudpickle

from copic.cluster import RemoteProcess, connected
from copic.config import Config
from copic.domain import Domain
from copic.episode import Actor, Job, Turn, lost
from copic.errors import CoPiCError, Hung, PlannerError
from copic.forfeits import Forfeits
from copic.process import WorkerProcess
from copic.progress import tracked
from copic.records import Episode
from copic.sandbox.build import load_guest
from copic.selector import Question, Selector

logger = logging.getLogger(__name__)

Adviser = Selector | Actor | None  # what a worker may ask during an episode
Process = WorkerProcess | RemoteProcess

_STARTING = 60  # more seconds, for a worker to make its env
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
        self, domain: Domain, config: Config, progress: bool = False, *, tolerant: bool = False
    ) -> None:
        """If `tolerant`, programs may break every episode, so long as the env works without them."""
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
        self._workers = [_Worker(start, setup, config.episode_timeout) for _ in range(count)]
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(count, "copic")
        self._progress = progress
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
                list(together.map(_Worker.stop, self._workers))

    def play(self, jobs: Sequence[Job], adviser: Adviser, title: str) -> list[Episode]:
        """The jobs' episodes as they count: those that were given up or broke pay a forfeit."""
        episodes = self.run(jobs, adviser, title)
        for episode in episodes:
            if episode.tally.mistake:
                raise episode.tally.mistake
        all_broke = len(episodes) > 1 and all(episode.error for episode in episodes)
        if all_broke and (not self._tolerant or self._is_broken(jobs[0])):
            raise CoPiCError(f"Every episode ended in an error. The first:\n{episodes[0].error}")
        return self._forfeits.charge(episodes, jobs)

    def run(
        self, jobs: Sequence[Job], adviser: Adviser = None, title: str = "", tries: int = _TRIES
    ) -> list[Episode]:
        """One episode for each job, in order. If an LLM stops answering, those that had ended."""
        batch = _Batch(adviser, tries)
        selector = adviser if isinstance(adviser, Selector) else None
        with selector.shared_by(len(self._workers)) if selector else nullcontext():
            futures = [self._threads.submit(self._play, job, batch) for job in jobs]
            shown = tracked(futures, title if self._progress and title else None)
            return [episode for future in shown if (episode := future.result())]

    def _is_broken(self, failed: Job) -> bool:
        """Whether the env fails by itself, and not through what some programs sent it."""
        if self._sound:
            return bool(self.run([self._sound])[0].error)
        trials = self._forfeits.trials(failed.task)
        return any(trial.error for trial in trials) and not any(
            trial.tally.accepted and not trial.error for trial in trials
        )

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

    def _persist(self, worker: "_Worker", job: Job, batch: _Batch) -> Episode:
        """An episode that breaks is played again, since a passing failure is nobody's loss."""
        tries = batch.tries
        while (episode := worker.play(job, batch.adviser)).error:
            batch.failures += 1
            batch.hangs += episode.tally.hung
            tries -= 2 if episode.tally.hung else 1
            if batch.tries == 1 or worker.interrupted:
                return episode
            if episode.tally.mistake:
                batch.halted = True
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


class _Worker:
    def __init__(self, start: Callable[[], Process], setup: bytes, timeout: float) -> None:
        self._start, self._setup, self._timeout = start, setup, timeout
        self._process: Process | None = None
        self._busy = self.interrupted = False

    def play(self, job: Job, adviser: Adviser) -> Episode:
        self._busy = True
        try:
            episode = self._converse(job, adviser)
        except ChildProcessError as error:
            episode = lost(job, error)
        except Exception:
            self._kill()  # it is halfway through an episode
            self.stop()
            raise
        finally:
            self._busy = False
        if episode.error:
            self.stop()  # its env may be in any state
        return episode

    def interrupt(self) -> None:
        """Abandon the episode in progress, if any, and start no other."""
        self.interrupted = True
        if self._busy:
            self._kill()

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

    def _kill(self) -> None:
        if process := self._process:
            process.kill()

    def _converse(self, job: Job, adviser: Adviser) -> Episode:
        if self._process is None and not self.interrupted:
            self._process = self._start()
            self._exchange(self._setup, _STARTING)
        answer = self._exchange((job, adviser is not None))
        while not isinstance(answer, Episode):
            if isinstance(answer, Question) and isinstance(adviser, Selector):
                answer = self._exchange(adviser.logits(answer))
            else:
                assert isinstance(answer, Turn)
                assert isinstance(adviser, Actor)
                answer = self._exchange(adviser.act(answer))
        return answer

    def _exchange(self, message: object, patience: float = 0) -> Any:
        if self.interrupted or self._process is None:
            raise ChildProcessError("interrupted")
        answer = self._process.exchange(message, self._timeout + patience)
        if isinstance(answer, CoPiCError):
            raise answer
        return answer
