"""A process that ends a worker and removes its files, however the worker's parent ends.

A worker that hangs in native code cannot see that it is alone. This runs as a script, with the
standard library only, and acts when its standard input closes.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress


def kill(worker: int) -> None:
    """End a worker and whatever its env has started, such as a game."""
    with suppress(OSError):  # it has ended already
        if sys.platform == "win32":
            os.kill(worker, signal.SIGTERM)
        else:
            os.killpg(worker, signal.SIGKILL)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager sends it to everyone
    sys.stdin.read()
    kill(int(sys.argv[1]))
    shutil.rmtree(sys.argv[2], ignore_errors=True)
