"""Playing episodes in parallel worker processes.

Each worker is served by a thread of this process, which answers its questions with the one shared
selector. A core is thus busy with either an env or a forward pass, and as each decision is scored
alone, results do not depend on the number of workers.
"""

import logging
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import Any, Self

import cloudpickle
from rich.console import Console
from rich.markup import escape
from rich.progress import track

from copic.config import Config
from copic.domain import Domain
from copic.episode import Job
from copic.errors import CoPiCError
from copic.records import Episode
from copic.sandbox.build import load_guest
from copic.selector import Question, Selector
from copic.worker import kill, lost, send

logger = logging.getLogger(__name__)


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
        count = config.workers or default_workers()
        # The workers' temporary files go here, so that those of a killed one are removed too.
        self._scratch = tempfile.TemporaryDirectory(prefix="copic-", ignore_cleanup_errors=True)
        self._workers = [
            _Worker(setup, config.episode_timeout, self._scratch.name) for _ in range(count)
        ]
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(count, "copic")
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.interrupt()
        self._threads.shutdown()
        for worker in self._workers:
            worker.stop()
        self._scratch.cleanup()

    def play(self, jobs: Sequence[Job], selector: Selector | None, title: str) -> list[Episode]:
        """One episode for each job, in order. An env that breaks loses that episode alone."""
        console = Console(stderr=True)
        hidden = not (self._progress and console.is_terminal)
        with selector.shared_by(len(self._workers)) if selector else nullcontext():
            futures = [self._threads.submit(self._play, job, selector) for job in jobs]
            shown = track(futures, escape(title), console=console, transient=True, disable=hidden)
            episodes = [future.result() for future in shown]
        errors = [episode for episode in episodes if episode.error]
        if len(errors) == len(episodes) > 1:
            raise CoPiCError(f"Every episode ended in an error. The first:\n{errors[0].error}")
        for episode in errors:
            logger.warning("Episode %s counts as lost: %s", episode.id, episode.error)
        return episodes

    def _play(self, job: Job, selector: Selector | None) -> Episode:
        worker = self._idle.get()
        try:
            return worker.play(job, selector)
        finally:
            self._idle.put(worker)


class _Worker:
    def __init__(self, setup: bytes, timeout: float, scratch: str) -> None:
        self._scratch = scratch
        self._setup = setup
        self._timeout = timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._busy = self._interrupted = False

    def play(self, job: Job, selector: Selector | None) -> Episode:
        self._busy = True
        try:
            if self._process is None:
                self._start()
            answer = self._exchange((job, selector is not None))
            while isinstance(answer, Question) and selector:
                answer = self._exchange(selector.logits(answer))
            episode: Episode = answer
        except ChildProcessError as error:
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
            kill(process.pid)

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        assert process.stdin
        with suppress(OSError, subprocess.TimeoutExpired):
            send(process.stdin, None)  # lets the env close
            process.wait(10)
        kill(process.pid)
        with suppress(OSError):
            process.communicate()

    def _start(self) -> None:
        # Not multiprocessing: that would import the user's script again, and need a main guard.
        # In a session of its own, so that Ctrl-C reaches this process alone.
        command = [sys.executable, "-P", "-c", "from copic.worker import main; main()"]
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"TMPDIR": self._scratch, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        self._exchange(self._setup, patience=60)

    def _exchange(self, message: object, patience: float = 0) -> Any:
        process = self._process
        assert process
        assert process.stdin
        assert process.stdout
        if self._interrupted:
            raise ChildProcessError("interrupted")
        hung = threading.Event()

        def give_up() -> None:
            hung.set()
            kill(process.pid)

        timer = threading.Timer(self._timeout + patience, give_up)
        timer.start()
        try:
            send(process.stdin, message)
            answer = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            if hung.is_set():
                raise ChildProcessError(f"the env hung for {self._timeout:g} seconds") from None
            raise ChildProcessError(f"the worker died with exit code {process.wait()}") from None
        finally:
            timer.cancel()
        if isinstance(answer, CoPiCError):
            raise answer
        return answer
