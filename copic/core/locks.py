"""Locks that a fork cannot leave held."""

import os
import sys
import threading


def fork_safe_lock() -> threading.RLock:
    """A fork waits for it, as the thread that holds it would not exist in the child."""
    lock = threading.RLock()
    if sys.platform != "win32":
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock
