"""A worker process: it owns one env, plays the jobs that it is sent, and asks for choices.

Messages are pickles on the standard streams, exchanged only with the parent that started it.
"""

import os
import pickle
import sys
import traceback
from contextlib import suppress
from typing import IO, Any

import cloudpickle

from copic.core.errors import CoPiCError
from copic.core.records import Episode
from copic.play.contracts import Actor, Choice, Move, Offer, Selector, Turn
from copic.play.episode import lost, play, play_stepwise

ASK_PARENT = "ask"  # sent in place of a selector or an actor that stays in the parent
AS_BEFORE = "same"  # or in place of the one that the last job had


def send(stream: IO[bytes], message: object) -> None:
    # cloudpickle carries a domain that was defined in a script or a notebook.
    stream.write(cloudpickle.dumps(message))
    stream.flush()


class _Parent(Selector, Actor):
    """The process that started this one. It holds the selector's model."""

    def __init__(self) -> None:
        # Take the pipes aside, so that an env that prints or reads cannot garble them.
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._let_go)

    def ask(self, message: object) -> Any:
        with suppress(OSError):
            send(self._output, message)
        return self.receive()

    def receive(self) -> Any:
        try:
            return pickle.load(self._input)
        except EOFError:  # the parent is gone
            raise SystemExit from None

    def choose(self, offer: Offer) -> Choice:
        return Choice(*self.ask(offer))

    def act(self, turn: Turn) -> Move | None:
        move: Move | None = self.ask(turn)
        return move

    def _let_go(self) -> None:
        """An env's forked helper must not hold the pipes open once this process has died."""
        for pipe in (self._input, self._output):
            os.dup2(0, pipe.fileno())


def main() -> None:
    parent = _Parent()
    try:
        domain, config = pickle.loads(parent.receive())
        env = domain.make_env(config.max_steps)
    except CoPiCError as error:
        parent.ask(error)
        return
    except Exception:
        parent.ask(CoPiCError(f"Cannot make the env:\n{traceback.format_exc()}"))
        return
    episode: Episode | None = None
    adviser = None
    with env:
        while message := parent.ask(episode):
            job, named = message
            if named != AS_BEFORE:
                adviser = parent if named == ASK_PARENT else named
            try:
                if job.pool is None:
                    episode = play_stepwise(env, job, adviser, config)
                else:
                    episode = play(env, job, adviser, config)
            except Exception as error:
                episode = lost(job, error)
