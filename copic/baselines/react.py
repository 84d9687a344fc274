"""ReAct (Yao et al., 2023) and Reflexion (Shinn et al., 2023): the LLM is asked at every step.

They read what the planner and the programs read: the domain's description, the task, the current
state, and what each action showed. They get no worked examples.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from copic.core.domain import Domain, Task
from copic.core.errors import PlannerError
from copic.core.prompts import estimate_tokens, render
from copic.core.records import Episode, derive_seed
from copic.llm.client import LLM
from copic.llm.planners import live_llm
from copic.play.contracts import Actor, Job, Move, Turn
from copic.play.episode import turns_of
from copic.play.player import Player
from copic.play.workers.crew import Workers

_REMEMBERED = 3  # reflections


class ReAct(Player, Actor):
    def act(self, turn: Turn) -> Move:
        """A reply that names no action is sent as it is, for the env to reject."""
        reply = self._llm.say(render("react", domain=self.domain, turn=turn))
        thought, *actions = re.split(r"(?im)^\W*action\W*:", reply)
        lines = (actions[0] if actions else thought).strip().split("\n")
        thought = re.sub(r"(?i)^\W*thought\W*:", "", thought) if actions else ""
        return Move(lines[0].strip(" `*\r")[:200], " ".join(thought.split()))

    def attempt(
        self, workers: Workers, tasks: Sequence[Task], seed: int, trace: bool
    ) -> list[Episode]:
        jobs = [Job(task, None, derive_seed(seed, task.id), trace=trace) for task in tasks]
        return workers.play(jobs, self, f"Playing {tasks[0].category}")

    def label(self, categories: Sequence[str]) -> str:
        return f"{self.config.baseline} with {self.config.planner.name}"

    def identity(self, category: str) -> object:
        planner = self.config.planner
        return self.label([]), planner.temperature, planner.options, self.config.seed

    def llm(self, categories: Sequence[str]) -> LLM:
        return self._llm

    @cached_property
    def _llm(self) -> LLM:
        return live_llm(self.domain, self.config, str(self.config.baseline))


class Reflexion(ReAct):
    def attempt(
        self, workers: Workers, tasks: Sequence[Task], seed: int, trace: bool
    ) -> list[Episode]:
        """Each lost task is played again after a reflection on it. Its last trial counts."""
        jobs = {task.id: Job(task, None, derive_seed(seed, task.id), trace=True) for task in tasks}
        last = {episode.id: episode for episode in super().attempt(workers, tasks, seed, True)}
        for trial in range(2, self.config.trials + 1):
            lost = [episode for episode in last.values() if not (episode.success or episode.error)]
            try:
                jobs |= {episode.id: self._reflected(jobs[episode.id], episode) for episode in lost}
            except PlannerError:
                break
            again = workers.play([jobs[episode.id] for episode in lost], self, f"Trial {trial}")
            last |= {episode.id: episode for episode in again}
        return list(last.values())

    def label(self, categories: Sequence[str]) -> str:
        return f"{super().label(categories)}, up to {self.config.trials} trials of each task"

    def _reflected(self, job: Job, lost: Episode) -> Job:
        end = replace(turns_of(lost)[-1], notes=job.notes)
        note = self._llm.say(render("reflect", domain=self.domain, turn=end, ending=lost.ending))
        return replace(job, notes=(*job.notes, note.strip())[-_REMEMBERED:])


def least_tokens(domain: Domain, episode: Episode) -> int:
    """An estimate of what ReAct would spend on just these actions, with no thought and no slip."""
    # Within a plan the states were not recorded. Leaving them all out keeps this a lower bound.
    prompts = (render("react", domain=domain, turn=replace(t, state={})) for t in turns_of(episode))
    return sum(
        estimate_tokens(prompt) + estimate_tokens(f"Action: {step.action}")
        for prompt, step in zip(prompts, episode.trail, strict=False)
    )
