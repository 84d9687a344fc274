"""ReAct (Yao et al., 2023) and Reflexion (Shinn et al., 2023): the LLM is asked at every step.

They read what the planner and the programs read: the domain's description, the task, the current
state, and what each action showed. They get no worked examples.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from copic.domain import Domain
from copic.episode import Actor, Job, Move, Turn, turns_of
from copic.prompts import estimate_tokens, render
from copic.records import Episode
from copic.workers import Workers

if TYPE_CHECKING:
    from copic.planner.chat import MeteredChat

REACT, REFLEXION = "react", "reflexion"
_REMEMBERED = 3  # reflections


@dataclass(frozen=True)
class ReAct(Actor):
    domain: Domain
    chat: "MeteredChat"

    def act(self, turn: Turn) -> Move:
        """A reply that names no action is sent as it is, for the env to reject."""
        reply = self.chat.ask(_prompt("react", self.domain, turn))
        thought, *actions = re.split(r"(?im)^\W*action\W*:", reply)
        lines = (actions[0] if actions else thought).strip().split("\n")
        thought = re.sub(r"(?i)^\W*thought\W*:", "", thought) if actions else ""
        return Move(lines[0].strip(" `*\r")[:200], " ".join(thought.split()))


def reflexion(
    react: ReAct, workers: Workers, jobs: Sequence[Job], trials: int, title: str
) -> list[Episode]:
    """Each lost task is played again after a reflection on it. Returns the last trial of each."""
    jobs = [replace(job, trace=True) for job in jobs]
    episodes = workers.play(jobs, react, title)
    for _ in range(trials - 1):
        lost = [n for n, episode in enumerate(episodes) if not (episode.success or episode.error)]
        for n in lost:
            last = replace(turns_of(episodes[n])[-1], notes=jobs[n].notes)
            note = react.chat.ask(_prompt("reflect", react.domain, last, ending=episodes[n].ending))
            jobs[n] = replace(jobs[n], notes=(*jobs[n].notes, note.strip())[-_REMEMBERED:])
        for n, episode in zip(
            lost, workers.play([jobs[n] for n in lost], react, title), strict=True
        ):
            episodes[n] = episode
    return episodes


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
