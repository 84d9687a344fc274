"""What an environment implements to be played by CoPiC."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym

from copic.core.env import Json, Observation, StandardEnv
from copic.core.errors import CoPiCError
from copic.core.records import Episode

_PLACEHOLDER = re.compile(r"(?<= )([A-Z]|<\w+>|\{\w+\})(?!\w)")


@dataclass(frozen=True)
class Task:
    """One thing to play. Programs never see this record, only the observation's `task`."""

    id: str
    category: str
    data: Any = None  # whatever the env needs to set the task up: a seed, a goal, a path


class Domain(ABC):
    """An environment, its tasks, and the words that explain it to the planner."""

    name: str
    description: str  # the rules, the actions, and the keys of `task` and `state`
    categories: Mapping[str, str]  # each category's name, and what its tasks ask for

    splits: Sequence[str] = ("train", "test")
    test_split: str = "test"
    max_steps: int = 100
    settings: Mapping[str, Any] = {}  # this domain's own defaults for `Config`
    selector: str | None = None  # its default, if that is not a language model
    bundle: Path | None = None  # a folder that holds recorded `replies/` and the best `programs/`
    open_ended: Sequence[str] = ()  # categories that have a reward but nothing to win
    caveat: str | None = None  # shown with every result, such as "simulated"
    worst_step: float | None = None  # the lowest reward of a step; by default it is measured

    @abstractmethod
    def tasks(self, split: str, seed: int = 0) -> Sequence[Task]:
        """All tasks of a split. Where held-out tasks are generated, `seed` draws other ones."""

    @abstractmethod
    def build_env(self) -> gym.Env[Observation, str]:
        """A new env, as `Env` describes it. Callers use `make_env`."""

    def category(self, task: Json) -> str:
        """The category of a task, given as programs receive it."""
        if len(self.categories) == 1:
            return next(iter(self.categories))
        if "kind" not in task:
            raise CoPiCError(f"The task has no 'kind' to tell its category: {task}")
        return str(task["kind"])

    def describe(self, task: Json, state: Json) -> str:
        """The state in a few words for the selector. If it is too long, its start is dropped."""
        return json.dumps(state, ensure_ascii=False)

    def describe_plan(self, plan: Sequence[str]) -> str:
        """A plan as the selector reads and scores it. Shorten long ones: every token costs time."""
        return ", ".join(plan)

    def feedback(self, episode: Episode) -> str:
        """What else the planner should know of an episode that it is shown, in your own words."""
        return ""

    def working(self, task: Json, actions: Sequence[str]) -> str:
        """How an expert's actions follow from the task. PGPO's model learns to write it first."""
        return ""

    def sample_actions(self) -> Sequence[str]:
        """Actions to try the env with. By default, whatever the description puts in backticks,
        or else in quotation marks. A placeholder, as in `order N`, becomes a few numbers.
        """
        quoted = re.findall("`([^`\n]{1,80})`", self.description)
        quoted = quoted or re.findall('"([^"\n]{1,80})"', self.description)
        return list(dict.fromkeys(_PLACEHOLDER.sub(n, text) for text in quoted for n in "015"))

    def make_env(self, max_steps: int | None = None) -> gym.Env[Observation, str]:
        """The env as the agent meets it: plain JSON values, a full `info` and a step limit."""
        return StandardEnv(self.build_env(), max_steps or self.max_steps)


def seeded_tasks(categories: Iterable[str], split: str, seed: int, training: int) -> list[Task]:
    """Tasks that are seeds. The held-out ones are the `seed`th hundred from a million."""
    first = 1_000_000 + 100 * seed
    seeds = range(training) if split == "train" else range(first, first + 100)
    return [Task(f"{category}-{n}", category, n) for category in categories for n in seeds]
