"""A worker process: it owns one env, plays the jobs that it is sent, and asks for logits.

Messages are pickles on the standard streams, exchanged only with the parent that started it.
"""

import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from contextlib import suppress
from typing import IO, Any

import cloudpickle

from copic.episode import Actor, Job, Move, Turn, play, play_stepwise
from copic.errors import CoPiCError
from copic.records import ERROR, Episode
from copic.selector import Question, Selector


def send(stream: IO[bytes], message: object) -> None:
    # cloudpickle carries a domain that was defined in a script or a notebook.
    stream.write(cloudpickle.dumps(message))
    stream.flush()


def kill(worker: int) -> None:
    """End a worker and whatever its env has started, such as a game."""
    with suppress(OSError):  # it has ended already
        if sys.platform == "win32":
            os.kill(worker, signal.SIGTERM)
        else:
            os.killpg(worker, signal.SIGKILL)


def lost(job: Job, error: str) -> Episode:
    task = job.task
    return Episode(id=task.id, category=task.category, seed=job.seed, ending=ERROR, error=error)


class _Parent(Selector, Actor):
    """The process that started this one. It holds the selector's model."""

    def __init__(self) -> None:
        # Take the pipes aside, so that an env that prints or reads cannot garble them.
        self._input = os.fdopen(os.dup(0), "rb")
        self.output = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            while True:
                self._inbox.put(pickle.load(self._input))
        except EOFError:
            pass
        except Exception:
            traceback.print_exc()
        kill(os.getpid())  # the parent is gone: do not outlive it, even if the env hangs

    def receive(self) -> Any:
        return self._inbox.get()

    def logits(self, question: Question) -> list[float]:
        send(self.output, question)
        return list(self.receive())

    def act(self, turn: Turn) -> Move | None:
        send(self.output, turn)
        move: Move | None = self.receive()
        return move


def main() -> None:
    parent = _Parent()
    try:
        domain, config = pickle.loads(parent.receive())
        env = domain.make_env(config.max_steps)
    except CoPiCError as error:
        return send(parent.output, error)
    except Exception:
        return send(parent.output, CoPiCError(f"Cannot make the env:\n{traceback.format_exc()}"))
    send(parent.output, None)
    with env:
        while message := parent.receive():
            job, has_selector = message
            try:
                if job.pool is None:
                    episode = play_stepwise(env, job, parent, config)
                else:
                    episode = play(domain, env, job, parent if has_selector else None, config)
                send(parent.output, episode)
            except CoPiCError as error:
                send(parent.output, error)
            except Exception:
                send(parent.output, lost(job, traceback.format_exc()))
    return None
