"""Making a domain of an ordinary Gymnasium env."""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from numbers import Integral
from typing import Any

import gymnasium as gym
from gymnasium.spaces import Discrete

from copic.core.domain import Domain, Task, seeded_tasks
from copic.core.env import ANY_ACTION, Env, Json, Observation, as_json, checked_start, checked_step
from copic.core.errors import CoPiCError
from copic.core.records import derive_seed

_TIME_LIMIT = "_max_episode_steps"


class GymDomain(Domain):
    """Give `name`, `description`, `categories`, `actions`, `make_gym`, `state` and `won`."""

    # Each action's name, in the order of a discrete space; or each name and the value to send.
    actions: Sequence[str] | Mapping[str, Any] = ()
    selector: str | None = "features"
    max_steps = 1_000  # the env's own limit usually comes first

    @abstractmethod
    def make_gym(self, task: Task) -> gym.Env[Any, Any]:
        """A new Gymnasium env, for one episode."""

    @abstractmethod
    def state(self, observation: Any, info: Json, previous: Json | None) -> Json:
        """What programs see. To remember something, carry it over from the `previous` state."""

    def tasks(self, split: str, seed: int = 0) -> Sequence[Task]:
        """By default a task is a seed for `reset`: 1,000 a category to train on, 100 to test."""
        return seeded_tasks(self.categories, split, seed, training=1_000)

    def start(self, env: gym.Env[Any, Any], task: Task) -> tuple[Any, Json]:
        """Reset the env. By default the seed is `task.data` if that is a whole number."""
        seed = task.data if isinstance(task.data, Integral) else derive_seed(task.id)
        return env.reset(seed=int(seed))

    def goal(self, task: Task) -> Json:
        """The `task` that programs see. By default, the category's words."""
        return {"text": self.categories[task.category]}

    def action(self, name: str) -> Any:
        """What to send to the env. Raise `ValueError` to reject the action."""
        if not self.actions:
            raise CoPiCError(f"{self.name} has no actions. List `actions`, or define action(name).")
        if name not in self.actions:
            raise ValueError(f"the actions are {', '.join(self.actions)}")
        return self.actions[name] if isinstance(self.actions, Mapping) else self.actions.index(name)

    def won(self, observation: Any, reward: float, terminated: bool, info: Json) -> bool:
        """Asked after each step. Gymnasium has no rule for it: an end may be a win or a loss."""
        if "is_success" not in info:
            raise CoPiCError(
                f"{self.name} does not say when a task is won. Define won(self, observation, "
                "reward, terminated, info), or list the category in `open_ended`."
            )
        return bool(info["is_success"])

    def sample_actions(self) -> Sequence[str]:
        return list(self.actions) or super().sample_actions()

    def build_env(self) -> Env:
        return _Adapter(self)


class _Adapter(Env):
    def __init__(self, domain: GymDomain) -> None:
        self._domain, self._open = domain, ExitStack()

    def reset(
        self, *, seed: int | None = None, options: Json | None = None
    ) -> tuple[Observation, Json]:
        super().reset(seed=seed)
        assert options
        task = options["task"]
        self.close()
        self._env = self._open.enter_context(self._domain.make_gym(task))
        names, space = self._domain.actions, self._env.action_space
        numbered = names and isinstance(names, Sequence)
        if numbered and isinstance(space, Discrete) and (space.start or space.n != len(names)):
            raise CoPiCError(
                f"`actions` has {len(names)} names, but the env's action space is {space}. "
                "Name each action in order, or give a dict from name to value."
            )
        self._winnable = task.category not in self._domain.open_ended
        observation, info = checked_start(self._domain.start(self._env, task))
        self._task = {"kind": task.category} | self._domain.goal(task)
        self._state = as_json(self._domain.state(observation, info, None), "state")
        limited = self._env.has_wrapper_attr(_TIME_LIMIT)
        limit = self._env.get_wrapper_attr(_TIME_LIMIT) if limited else None
        return self._observe(), {"metrics": info.get("metrics"), "step_limit": limit}

    def step(self, action: str) -> tuple[Observation, float, bool, bool, Json]:
        domain = self._domain
        try:
            value = self._value_of(action)
        except (ValueError, LookupError) as error:  # how parsing a stranger's text fails
            reason = str(error) or "there is no such action"
            return self._observe(f"Rejected: {reason}"), 0.0, False, False, {"rejected": reason}
        observation, reward, terminated, truncated, info = checked_step(self._env, value)
        self._state = as_json(domain.state(observation, info, self._state), "state")
        won = self._winnable and domain.won(observation, reward, terminated, info)
        outcome: Json = {"success": bool(won), "metrics": info.get("metrics")}
        if truncated and not (terminated or won):
            outcome["ending"] = "step limit"
        return self._observe(), reward, terminated, truncated, outcome

    def render(self) -> Any:
        """An env that was made with no render mode is given one that needs no window."""
        inner = self._env.unwrapped
        modes = [m for m in ("ansi", "rgb_array") if m in inner.metadata.get("render_modes", ())]
        inner.render_mode = inner.render_mode or next(iter(modes), None)
        return self._env.render() if inner.render_mode else None

    def close(self) -> None:
        self._open.close()

    def _value_of(self, action: str) -> Any:
        if action != ANY_ACTION or self._domain.actions:
            return self._domain.action(action)
        self._env.action_space.seed(int(self.np_random.integers(2**31)))
        return self._env.action_space.sample()

    def _observe(self, text: str | None = None) -> Observation:
        text = text or json.dumps(self._state, ensure_ascii=False)
        return Observation(task=self._task, state=self._state, text=text)
