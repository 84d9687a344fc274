"""What an episode pays for the steps that it did not play, so that giving up never gains.

Each such step costs what the worst step of its category does. Unless the domain states that,
a few trial episodes of fixed actions measure it, once, when it is first needed.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle

from copic.core.domain import Domain, Task
from copic.core.env import ANY_ACTION
from copic.core.records import Episode, derive_seed
from copic.play.contracts import Job, Move

_REPEATED = 6  # actions that each get a trial of their own: the extremes are usually the worst
_TRIAL_STEPS = 1_000


@dataclass(frozen=True)
class Stakes:
    worst_step: float | None  # None if no trial got the env to take a step
    horizon: int  # the steps of an episode that runs to its end


class Forfeits:
    def __init__(
        self, domain: Domain, step_limit: int, run: Callable[[Sequence[Job]], list[Episode]]
    ) -> None:
        self._domain, self._step_limit, self._run = domain, step_limit, run
        self._stakes: dict[str, Stakes] = {}
        self._worst_seen: dict[str, float] = {}

    def charge(self, episodes: Sequence[Episode], jobs: Sequence[Job]) -> list[Episode]:
        tasks = {job.task.category: job.task for job in jobs}
        for episode in episodes:
            seen = self._worst_seen.get(episode.category, 0.0)
            self._worst_seen[episode.category] = min(seen, episode.tally.worst_step)
        return [self._charged(episode, tasks[episode.category]) for episode in episodes]

    def trials(self, like: Task) -> list[Episode]:
        """Episodes that no program has a part in, on training tasks of the same category."""
        tasks = [task for task in self._domain.tasks("train") if task.category == like.category]
        actions, rng = list(self._domain.sample_actions()), random.Random(0)
        repeated = actions
        if len(actions) > _REPEATED:
            repeated = [actions[0], *rng.sample(actions[1:-1], _REPEATED - 2), actions[-1]]
        choices = [[ANY_ACTION], actions or [ANY_ACTION], *([action] for action in repeated)]
        steps = min(self._step_limit, _TRIAL_STEPS)
        return self._run(
            [
                Job(task, None, derive_seed(task.id), script=_drawn(among, steps, rng))
                for among, task in zip(choices, cycle(tasks or [like]))
            ]
        )

    def _charged(self, episode: Episode, task: Task) -> Episode:
        tally = episode.tally
        # Rejected actions that cost nothing use the step limit up, which is giving up too.
        idled = tally.free_steps and episode.steps >= self._step_limit and not episode.success
        if not (episode.given_up or idled):
            return episode
        if task.category not in self._stakes:
            self._stakes[task.category] = self._measure(task)
        stakes = self._stakes[task.category]
        known = self._worst_seen[task.category] if stakes.worst_step is None else stakes.worst_step
        unplayed = max(1, stakes.horizon - (episode.steps - tally.free_steps))
        forfeit = unplayed * min(0.0, known, tally.worst_step)
        charged = {"reward": episode.reward + forfeit, "forfeit": forfeit}
        return episode.model_copy(update=charged | {"horizon": stakes.horizon})

    def _measure(self, task: Task) -> Stakes:
        if self._domain.worst_step is not None:
            return Stakes(self._domain.worst_step, self._step_limit)
        trials = [trial for trial in self.trials(task) if trial.steps > trial.tally.free_steps]
        worst = min((trial.tally.worst_step for trial in trials), default=None)
        lengths = sorted(t.steps - t.tally.free_steps for t in trials if not t.given_up)
        if len(lengths) > 1 and lengths[-1] == lengths[-2]:  # the env has a length of its own
            return Stakes(worst, lengths[-1])
        stated = [trial.tally.env_limit for trial in trials if trial.tally.env_limit]
        return Stakes(worst, min(self._step_limit, max(stated, default=self._step_limit)))


def _drawn(actions: Sequence[str], steps: int, rng: random.Random) -> tuple[Move, ...]:
    return tuple(map(Move, rng.choices(actions, k=steps)))
