"""What an environment implements to be played by CoPiC."""

import json
import re
import string
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, SupportsFloat, TypedDict

import gymnasium as gym
import numpy as np

from copic.errors import CoPiCError

Json = dict[str, Any]

ENDLESS = "action limit"


@dataclass(frozen=True)
class Task:
    """One thing to play. Programs never see this record, only the observation's `task`."""

    id: str
    category: str
    data: Any = None  # whatever the env needs to set the task up: a seed, a goal, a path


class Observation(TypedDict):
    task: Json  # the same all episode; `task["text"]` states the goal in words
    state: Json  # all that the agent has observed so far: programs keep no memory of their own
    text: str  # what the last action showed


class ObservationSpace(gym.Space[Observation]):
    def contains(self, x: Any) -> bool:
        return isinstance(x, dict) and all(
            isinstance(x.get(key), kind)
            for key, kind in (("task", dict), ("state", dict), ("text", str))
        )


class Env(gym.Env[Observation, str]):
    """A Gymnasium env that takes action strings.

    `reset(seed=..., options={"task": task})` starts a `Task`. The `info` of a step may hold:

    - `success`: whether the task is now done.
    - `rejected`: why the action was refused. It ends the running plan.
    - `steps`: how many steps the action cost, if not 1.
    - `ending`: how the episode ended, in a few words. Results count each kind.
    - `metrics`: numbers about the episode so far. Results give the mean of their last values.

    The reward is what PPO maximises, and what ranks programs that succeed equally often.
    """

    observation_space = ObservationSpace()
    action_space = gym.spaces.Text(200, charset=string.printable)


class Domain(ABC):
    """An environment, its tasks, and the words that explain it to the planner."""

    name: str
    description: str  # the rules, the actions, and the keys of `task` and `state`
    categories: Mapping[str, str]  # each category's name, and what its tasks ask for

    splits: Sequence[str] = ("train", "test")
    test_split: str = "test"
    max_steps: int = 100
    settings: Mapping[str, Any] = {}  # this domain's own defaults for `Config`
    bundle: Path | None = None  # a folder that holds recorded `replies/` and the best `programs/`
    open_ended: Sequence[str] = ()  # categories that have a reward but nothing to win
    caveat: str | None = None  # shown with every result, such as "simulated"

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

    def sample_actions(self) -> Sequence[str]:
        """For `copic check` to try. By default, whatever the description puts in backticks."""
        return list(dict.fromkeys(re.findall("`([^`\n]{1,80})`", self.description)))

    def make_env(self, max_steps: int | None = None) -> gym.Env[Observation, str]:
        """The env as the agent meets it: plain JSON values, a full `info` and a step limit."""
        return _Standardised(self.build_env(), max_steps or self.max_steps)


def seeded_tasks(categories: Iterable[str], split: str, seed: int, training: int) -> list[Task]:
    """Tasks that are seeds. The held-out ones are the `seed`th hundred from a million."""
    first = 1_000_000 + 100 * seed
    seeds = range(training) if split == "train" else range(first, first + 100)
    return [Task(f"{category}-{n}", category, n) for category in categories for n in seeds]


def task_text(task: Json) -> str:
    return str(task["text"]) if "text" in task else json.dumps(task, ensure_ascii=False)


def as_json(value: Any, name: str) -> Any:
    """A copy made of JSON's own types: tuples and NumPy arrays become lists."""

    def convert(item: object) -> Any:
        if isinstance(item, np.ndarray | np.generic):
            return item.tolist()
        raise TypeError(f"it holds a value of type {type(item).__name__}")

    try:
        return json.loads(json.dumps(value, default=convert, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise CoPiCError(
            f"The {name} is not JSON: {error}. Use lists, tuples, arrays, dicts with string keys, "
            "strings, finite numbers and None."
        ) from None


class _Standardised(gym.Wrapper[Observation, str, Observation, str]):
    def __init__(self, env: gym.Env[Observation, str], max_steps: int) -> None:
        super().__init__(env)
        self._max_steps = max_steps
        self._steps = self._actions = 0

    def reset(
        self, *, seed: int | None = None, options: Json | None = None
    ) -> tuple[Observation, Json]:
        if not options or "task" not in options:
            raise CoPiCError("Pass one of domain.tasks(split): reset(options={'task': task}).")
        self._steps = self._actions = 0
        observation, info = self.env.reset(seed=seed, options=options)
        return self._plain(observation), info

    def step(self, action: str) -> tuple[Observation, SupportsFloat, bool, bool, Json]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        info = {"success": False, "rejected": None, "steps": 1, "metrics": {}} | info
        info["steps"] = min(info["steps"], self._max_steps - self._steps)
        self._steps += info["steps"]
        self._actions += 1
        terminated = bool(terminated or info["success"])
        if not (terminated or truncated):
            if self._steps >= self._max_steps:
                truncated, info["ending"] = True, "step limit"
            elif self._actions >= 10 * self._max_steps:  # they cost no steps
                truncated, info["ending"] = True, ENDLESS
        return self._plain(observation), float(reward), terminated, bool(truncated), info

    @staticmethod
    def _plain(observation: Observation) -> Observation:
        if observation not in Env.observation_space:
            raise CoPiCError("An observation must hold the dicts 'task' and 'state' and a 'text'.")
        return Observation(
            task=as_json(observation["task"], "task"),
            state=as_json(observation["state"], "state"),
            text=observation["text"],
        )
