"""ReAct (Yao et al., 2023) and Reflexion (Shinn et al., 2023): the LLM is asked at every step.

They read what the planner and the programs read: the domain's description, the task, the current
state, and what each action showed. They get no worked examples.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from copic.domain import Domain
from copic.episode import Actor, Job, Move, Turn, turns_of
from copic.errors import PlannerError
from copic.planner.llm import LLM
from copic.prompts import estimate_tokens, render
from copic.records import Episode
from copic.workers import Workers

REACT, REFLEXION = "react", "reflexion"
_REMEMBERED = 3  # reflections


@dataclass(frozen=True)
class ReAct(Actor):
    domain: Domain
    llm: LLM

    def act(self, turn: Turn) -> Move:
        """A reply that names no action is sent as it is, for the env to reject."""
        reply = self.llm.say(_prompt("react", self.domain, turn))
        thought, *actions = re.split(r"(?im)^\W*action\W*:", reply)
        lines = (actions[0] if actions else thought).strip().split("\n")
        thought = re.sub(r"(?i)^\W*thought\W*:", "", thought) if actions else ""
        return Move(lines[0].strip(" `*\r")[:200], " ".join(thought.split()))


def reflexion(
    react: ReAct, workers: Workers, jobs: Sequence[Job], trials: int, title: str
) -> list[Episode]:
    """Each lost task is played again after a reflection on it. Returns the last trial of each."""
    by_task = {job.task.id: replace(job, trace=True) for job in jobs}
    last = {episode.id: episode for episode in workers.play([*by_task.values()], react, title)}
    for _ in range(trials - 1):
        lost = [episode for episode in last.values() if not (episode.success or episode.error)]
        try:
            for episode in lost:
                by_task[episode.id] = _with_reflection(react, by_task[episode.id], episode)
        except PlannerError:
            break
        again = workers.play([by_task[episode.id] for episode in lost], react, title)
        last |= {episode.id: episode for episode in again}
    return list(last.values())


def _with_reflection(react: ReAct, job: Job, lost: Episode) -> Job:
    end = replace(turns_of(lost)[-1], notes=job.notes)
    note = react.llm.say(_prompt("reflect", react.domain, end, ending=lost.ending))
    return replace(job, notes=(*job.notes, note.strip())[-_REMEMBERED:])


def least_tokens(domain: Domain, episode: Episode) -> int:
    """An estimate of what ReAct would spend on just these actions, with no thought and no slip."""
    # Within a plan the states were not recorded. Leaving them all out keeps this a lower bound.
    turns = [replace(turn, state={}) for turn in turns_of(episode)]
    return sum(
        estimate_tokens(_prompt("react", domain, turn)) + estimate_tokens(f"Action: {step.action}")
        for turn, step in zip(turns, episode.trail, strict=False)
    )


def _prompt(template: str, domain: Domain, turn: Turn, **values: object) -> str:
    return render(template, domain=domain, turn=turn, **values)
