"""A language model that writes its plan and then every action."""

import logging
import weakref
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, takewhile
from typing import Any

from copic.core.config import Config
from copic.core.domain import Task
from copic.core.errors import CoPiCError
from copic.core.records import NO_ROOM, Episode, derive_seed
from copic.core.tasks import grouped
from copic.pgpo.adherence import measured
from copic.pgpo.chat import Chat, read_reply
from copic.pgpo.generation import Generator, Request
from copic.pgpo.player import ROLLOUTS
from copic.pgpo.second_thoughts import likely_replies
from copic.play.contracts import Actor, Job, Move, Turn
from copic.play.episode import turns_of
from copic.play.workers.crew import Workers

logger = logging.getLogger(__name__)

_MOST_TRIES = 4  # replies for one move; a lost game would otherwise cost more at each step


class ModelActor(Actor):
    def __init__(self, model: Any, chat: Chat, config: Config, exploring: bool = False) -> None:
        """While `exploring` it is left to repeat itself: mistakes are what is looked for."""
        self._chat, self._config = chat, config.pgpo
        self._repeats = exploring or config.pgpo.repeats
        self._room = min(config.pgpo.max_tokens, model.config.max_position_embeddings)
        self._generator = Generator(model, remembered=config.workers or ROLLOUTS)

    def play(self, workers: Workers, jobs: Sequence[Job], title: str) -> list[Episode]:
        pcode = self._config.plan == "pcode"
        # Workers remember whom they last asked, which must not keep a model in memory.
        episodes = workers.play(jobs, weakref.proxy(self), title)
        return [measured(episode, pcode) for episode in episodes]

    def attempt(self, workers: Workers, tasks: Sequence[Task], seed: int) -> list[Episode]:
        """Greedily, as validation and evaluation do."""
        jobs = [Job(task, None, derive_seed(seed, task.id), trace=True) for task in tasks]
        episodes = self.play(workers, jobs, "Playing")
        for category, its in grouped(episodes).items():
            if all(episode.ending == NO_ROOM and not episode.trail for episode in its):
                raise CoPiCError(
                    f"The model cannot act in '{category}': the first prompt and its reply need "
                    f"more than the {self._room:,} tokens of its context or of pgpo.max_tokens."
                )
        return episodes

    def act(self, turn: Turn) -> Move | None:
        chat, prompt = self._chat, self._chat.prompt(turn)
        planned = self._config.plan != "none" and not turn.past
        limit = self._limit(first=not turn.past)
        if len(prompt) + limit > self._room:
            return None

        def is_complete(tokens: list[int]) -> bool:
            ended = tokens[-1] == chat.end or len(tokens) == limit
            return ended or read_reply(chat.decode(tokens), planned)[1]

        def move_in(tokens: list[int]) -> Move:
            return read_reply(chat.decode(tokens), planned)[0]

        request = Request(prompt, is_complete, turn.temperature, turn.seed, chat.end)
        if self._repeats or not (barred := _just_rejected(turn)):
            return move_in(self._generator.generate(request))
        moves = map(move_in, islice(likely_replies(self._generator, request), _MOST_TRIES))
        first = next(moves)
        return next((move for move in chain([first], moves) if move.action not in barred), first)

    def within_reach(self, experts: Sequence[Episode]) -> list[Episode]:
        """Those that the model could write. None is cut short, and none is left out unsaid."""
        obstacles = [self._obstacle(expert) for expert in experts]
        counts = Counter(filter(None, obstacles))
        message = " ".join(
            f"{n} of {len(experts)} expert trajectories {o}." for o, n in counts.items()
        )
        if counts.total() > len(experts) / 10:
            raise CoPiCError(f"{message} Change that limit or max_steps, for a new run.")
        if counts:
            logger.warning("%s They are left out.", message)
        return [expert for expert, obstacle in zip(experts, obstacles, strict=True) if not obstacle]

    def can_write(self, episode: Episode) -> bool:
        return not self._obstacle(episode)

    def _obstacle(self, episode: Episode) -> str | None:
        for number, reply in enumerate(self._chat.example(turns_of(episode)[-1]).replies):
            limit = self._limit(first=not number)
            if len(reply) > limit:
                return "have a reply past pgpo.max_action_tokens or pgpo.max_plan_tokens"
            if reply.start + limit > self._room:
                return f"need more than the {self._room} tokens of pgpo.max_tokens or the model"
        return None

    def _limit(self, first: bool) -> int:
        config = self._config
        return config.max_action_tokens + (
            config.max_plan_tokens if first and config.plan != "none" else 0
        )


def _just_rejected(turn: Turn) -> set[str]:
    """The actions since the last one that the env accepted."""
    steps = (step for _, step in reversed(turn.past))
    return {step.action for step in takewhile(lambda step: step.rejected, steps)}
