"""Starting a worker process, talking to it, and ending it."""

import logging
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import Any

from copic.core.errors import Hung
from copic.play.workers import janitor
from copic.play.workers.main import send
from copic.sandbox.build import GUEST_FILE, load_guest

logger = logging.getLogger(__name__)

_LONG_SILENCE = 90  # seconds, after which the user is told what the wait is for


class WorkerProcess:
    def __init__(self) -> None:
        self._scratch = scratch = tempfile.mkdtemp(prefix="copic-")
        paths = {
            "PYTHONPATH": os.pathsep.join(sys.path),
            GUEST_FILE: str(load_guest()[2].absolute()),
        }
        # Not multiprocessing: that would import the user's script again, and need a main guard.
        # In a session of its own, so that Ctrl-C reaches this process alone.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from copic.play.workers.main import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | paths | {"TMPDIR": scratch},
            start_new_session=True,
        )
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", janitor.__file__, str(self._process.pid), scratch],
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        self._asked: tuple[float, float] | None = None  # when, and how long an answer may take
        self._hung = False
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def exchange(self, message: object, timeout: float) -> Any:
        """Raises `ChildProcessError` if the worker dies or stays silent."""
        process = self._process
        assert process.stdin
        assert process.stdout
        self._asked = time.monotonic(), timeout
        try:
            send(process.stdin, message)
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            if self._hung:
                raise Hung(f"the env hung for {timeout:g} seconds") from None
            raise ChildProcessError(f"the worker died with exit code {process.wait()}") from None
        finally:
            self._asked = None

    def kill(self) -> None:
        janitor.kill(self._process.pid)

    def close(self) -> None:
        assert self._process.stdin
        with suppress(OSError, subprocess.TimeoutExpired):
            send(self._process.stdin, None)  # lets the env close
            self._process.wait(10)
        self._closed.set()
        self._watcher.join()
        self.kill()
        with suppress(OSError):
            self._process.communicate()
        self._janitor.kill()  # a fork of this process may hold its input open
        self._janitor.communicate()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _watch(self) -> None:
        """Kill a silent worker, and what a dead one has forked: that would hold its pipe open."""
        told = None
        while not self._closed.wait(0.1) and self._process.poll() is None:
            if asked := self._asked:
                silence, timeout = time.monotonic() - asked[0], asked[1]
                if silence > timeout:
                    self._hung = True
                    break
                if silence > _LONG_SILENCE and asked != told:
                    told = asked
                    message = "An env has been silent for %d of the %d seconds of episode_timeout."
                    logger.warning(message, silence, timeout)
        self.kill()
