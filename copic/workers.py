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
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import Any, Self

import cloudpickle

from copic.cluster import RemoteProcess, connected
from copic.config import Config
from copic.domain import Domain
from copic.episode import Actor, Job, Turn
from copic.errors import CoPiCError
from copic.process import Displaced, WorkerProcess
from copic.progress import tracked
from copic.records import Episode
from copic.sandbox.build import load_guest
from copic.selector import Question, Selector
from copic.worker import lost

logger = logging.getLogger(__name__)

Adviser = Selector | Actor | None  # what a worker may ask during an episode

_STARTING = 60  # more seconds, for a worker to make its env
_TRIES = 3  # for an episode whose worker Ray loses


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, 8)


class Workers:
    """Processes start when first needed, and end with the `with` block."""

    def __init__(self, domain: Domain, config: Config, progress: bool = False) -> None:
        try:
            setup = cloudpickle.dumps((domain, config))
        except (TypeError, pickle.PicklingError) as error:
            raise CoPiCError(
                f"The domain cannot be sent to worker processes: {error}. "
                "Open files and connections in its env, not in the domain."
            ) from error
        load_guest()  # built here, once, where the user can be told about the wait
        self._held = ExitStack()
        start: Callable[[], WorkerProcess | RemoteProcess]
        if config.ray:
            ray = self._held.enter_context(connected(config.ray))
            count = config.workers or int(ray.cluster_resources().get("CPU", 1))
            start = partial(RemoteProcess, ray)
        else:
            # The workers' temporary files go here, so that those of a killed one are removed too.
            scratch = tempfile.TemporaryDirectory(prefix="copic-", ignore_cleanup_errors=True)
            count = config.workers or default_workers()
            start = partial(WorkerProcess, self._held.enter_context(scratch))
        self._workers = [_Worker(start, setup, config.episode_timeout) for _ in range(count)]
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(count, "copic")
        self._progress = progress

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
        """One episode for each job, in order. An env that breaks loses that episode alone."""
        selector = adviser if isinstance(adviser, Selector) else None
        with selector.shared_by(len(self._workers)) if selector else nullcontext():
            futures = [self._threads.submit(self._play, job, adviser) for job in jobs]
            shown = tracked(futures, title if self._progress else None)
            episodes = [future.result() for future in shown]
        errors = [episode for episode in episodes if episode.error]
        if len(errors) == len(episodes) > 1:
            raise CoPiCError(f"Every episode ended in an error. The first:\n{errors[0].error}")
        for episode in errors:
            logger.warning("Episode %s counts as lost: %s", episode.id, episode.error)
        return episodes

    def _play(self, job: Job, adviser: Adviser) -> Episode:
        worker = self._idle.get()
        try:
            return worker.play(job, adviser)
        finally:
            self._idle.put(worker)


class _Worker:
    def __init__(
        self, start: Callable[[], WorkerProcess | RemoteProcess], setup: bytes, timeout: float
    ) -> None:
        self._start, self._setup, self._timeout = start, setup, timeout
        self._process: WorkerProcess | RemoteProcess | None = None
        self._busy = self._interrupted = False

    def play(self, job: Job, adviser: Adviser, tries: int = _TRIES) -> Episode:
        self._busy = True
        try:
            episode = self._converse(job, adviser)
        except ChildProcessError as error:
            if isinstance(error, Displaced) and tries > 1 and not self._interrupted:
                logger.warning("Episode %s is played again: %s", job.task.id, error)
                self.stop()
                return self.play(job, adviser, tries - 1)
            episode = lost(job, str(error))
        except Exception:
            self.interrupt()  # it may be halfway through an episode, and the batch is over
            raise
        self._busy = False
        if episode.error:
            self.stop()  # its env may be in any state
        return episode

    def interrupt(self) -> None:
        """Abandon the episode in progress, if any, and start no other."""
        self._interrupted = True
        if self._busy and (process := self._process):
            process.kill()

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

    def _converse(self, job: Job, adviser: Adviser) -> Episode:
        if self._process is None and not self._interrupted:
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
        if self._interrupted or self._process is None:
            raise ChildProcessError("interrupted")
        answer = self._process.exchange(message, self._timeout + patience)
        if isinstance(answer, CoPiCError):
            raise answer
        return answer
