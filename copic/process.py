"""Starting a worker process, talking to it, and ending it."""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from copic.worker import kill, send


class Displaced(ChildProcessError):
    """The worker was lost through no fault of its env, so its episode can be played again."""


class WorkerProcess:
    def __init__(self, scratch: str) -> None:
        # Not multiprocessing: that would import the user's script again, and need a main guard.
        # In a session of its own, so that Ctrl-C reaches this process alone.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from copic.worker import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"TMPDIR": scratch, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )

    def exchange(self, message: object, timeout: float) -> Any:
        """Raises `ChildProcessError` if the worker dies or stays silent."""
        process, hung = self._process, threading.Event()
        assert process.stdin
        assert process.stdout

        def give_up() -> None:
            hung.set()
            self.kill()

        timer = threading.Timer(timeout, give_up)
        timer.start()
        try:
            send(process.stdin, message)
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            if hung.is_set():
                raise ChildProcessError(f"the env hung for {timeout:g} seconds") from None
            raise ChildProcessError(f"the worker died with exit code {process.wait()}") from None
        finally:
            timer.cancel()

    def kill(self) -> None:
        kill(self._process.pid)

    def close(self) -> None:
        assert self._process.stdin
        with suppress(OSError, subprocess.TimeoutExpired):
            send(self._process.stdin, None)  # lets the env close
            self._process.wait(10)
        self.kill()
        with suppress(OSError):
            self._process.communicate()
