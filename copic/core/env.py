"""An environment as CoPiC meets it: text actions in, plain JSON and finite numbers out."""

import json
import math
import string
from collections.abc import Mapping
from numbers import Real
from typing import Any, SupportsFloat, TypedDict

import gymnasium as gym
import numpy as np

from copic.core.errors import BadOutput, CoPiCError

Json = dict[str, Any]

ENDLESS = "action limit"
# No program can send this. A `GymDomain` draws an action from its env's own space for it.
ANY_ACTION = "\0any"


class Observation(TypedDict):
    task: Json  # the same all episode; `task["text"]` states the goal in words
    state: Json  # what the agent has observed so far
    text: str  # what the last action showed


class ObservationSpace(gym.Space[Observation]):
    def contains(self, x: Any) -> bool:
        return isinstance(x, dict) and all(
            isinstance(x.get(key), kind)
            for key, kind in (("task", dict), ("state", dict), ("text", str))
        )


class Env(gym.Env[Observation, str]):
    """A Gymnasium env that takes action strings.

    `reset(seed=..., options={"task": task})` starts a `Task`. The `info` of a step may hold
    `success`, `rejected`, `steps`, `ending` and `metrics`, which docs/domains.md explains.
    """

    observation_space = ObservationSpace()
    action_space = gym.spaces.Text(200, charset=string.printable)


class StandardEnv(gym.Wrapper[Observation, str, Observation, str]):
    """Checks what an env returns, fills in its `info`, and adds the step limit."""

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
        observation, info = checked_start(self.env.reset(seed=seed, options=options))
        return _plain(observation), info | {"metrics": _metrics_in(info)}

    def step(self, action: str) -> tuple[Observation, SupportsFloat, bool, bool, Json]:
        observation, reward, terminated, truncated, info = checked_step(self.env, action)
        info = {"success": False, "rejected": None, "steps": 1} | info
        info["metrics"] = _metrics_in(info)
        info["steps"] = min(info["steps"], self._max_steps - self._steps)
        self._steps += info["steps"]
        self._actions += 1
        terminated = bool(terminated or info["success"])
        if not (terminated or truncated):
            if self._steps >= self._max_steps:
                truncated, info["ending"] = True, "step limit"
            elif self._actions >= 10 * self._max_steps:  # they cost no steps
                truncated, info["ending"] = True, ENDLESS
        return _plain(observation), reward, terminated, truncated, info


def checked_start(start: Any) -> tuple[Any, Json]:
    if not (isinstance(start, tuple | list) and len(start) == 2 and isinstance(start[1], dict)):
        raise BadOutput("The env's reset must return two values: the observation and an info dict.")
    return start[0], start[1]


def checked_step(env: gym.Env[Any, Any], action: object) -> tuple[Any, float, bool, bool, Json]:
    try:
        observation, reward, terminated, truncated, info = env.step(action)
    except ValueError as error:
        if "expected 5, got 4" not in str(error):  # said here, or by one of Gymnasium's wrappers
            raise
        raise BadOutput(
            "The env's step returns four values, as in the old Gym. Return five: observation, "
            "reward, terminated, truncated and info."
        ) from None
    if shape := tuple(np.asarray(reward).shape):
        raise BadOutput(f"The env's reward has the shape {shape}. Return one number.")
    if not (isinstance(reward, SupportsFloat) and math.isfinite(reward)):
        raise BadOutput(f"The env's reward is {reward}. Return a finite number.")
    return observation, float(reward), bool(terminated), bool(truncated), info


def task_text(task: Json) -> str:
    return str(task["text"]) if "text" in task else json.dumps(task, ensure_ascii=False)


def as_json(value: Any, name: str) -> Any:
    """A copy made of JSON's own types: tuples and NumPy arrays become lists."""
    return json.loads(json_text(value, name))


def json_text(value: Any, name: str) -> str:
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError) as error:
        raise BadOutput(
            f"The {name} is not JSON: {error}. Use lists, tuples, arrays, dicts with string keys, "
            "strings, finite numbers and None."
        ) from None


def _from_numpy(item: object) -> Any:
    if isinstance(item, np.ndarray | np.generic):
        return item.tolist()
    raise TypeError(f"it holds a value of type {type(item).__name__}")


_ENCODER = json.JSONEncoder(default=_from_numpy, allow_nan=False)


def _plain(observation: Observation) -> Observation:
    if observation not in Env.observation_space:
        raise BadOutput("An observation must hold the dicts 'task' and 'state' and a 'text'.")
    return Observation(
        task=as_json(observation["task"], "task"),
        state=as_json(observation["state"], "state"),
        text=observation["text"],
    )


def _metrics_in(info: Json) -> dict[str, float]:
    """Those that are numbers. A NaN, such as a rate before its first event, is not known yet."""
    metrics = info.get("metrics")
    return {
        str(name): float(value)
        for name, value in (metrics.items() if isinstance(metrics, Mapping) else ())
        if isinstance(value, Real | np.bool_) and math.isfinite(value)
    }
