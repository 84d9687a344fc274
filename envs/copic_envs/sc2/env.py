"""Unit production as a Gymnasium env, on either back end."""

import math
from typing import Protocol

from copic import Env, Json, Observation
from copic_envs.sc2.base import Base
from copic_envs.sc2.goals import in_words
from copic_envs.sc2.orders import Order, Refused, parse
from copic_envs.sc2.reference import reference_time
from copic_envs.sc2.state import state_of
from copic_envs.sc2.tech import seconds

DEADLINE, GIVE_UP = 1.2, 2.0  # times the reference time
RATIO = "time / reference"


class Game(Protocol):
    base: Base

    def reset(self) -> None: ...

    def do(self, order: Order, until: int) -> None:
        """As `Base.do`."""

    def close(self) -> None: ...


class Simulator:
    def reset(self) -> None:
        self.base = Base.opening()

    def do(self, order: Order, until: int) -> None:
        self.base.do(order, until)

    def close(self) -> None:
        """There is nothing to release."""


class ProductionEnv(Env):
    """A late game is played on, up to twice the reference time, to learn how late it is."""

    def __init__(self, game: Game) -> None:
        self.game = game

    def reset(
        self, *, seed: int | None = None, options: Json | None = None
    ) -> tuple[Observation, Json]:
        super().reset(seed=seed)
        assert options
        task = options["task"]
        self._goal, self._reference = dict(task.data), reference_time(task.data)
        self._deadline = math.floor(self._reference * DEADLINE)
        self._task = {
            "kind": task.category,
            "text": f"Make {in_words(self._goal)} in {seconds(self._deadline)} seconds",
            "goal": self._goal,
            "deadline": seconds(self._deadline),
        }
        self._failed: list[str] = []
        self.game.reset()
        return self._observe(""), {"metrics": {RATIO: GIVE_UP}}

    def step(self, action: str) -> tuple[Observation, float, bool, bool, Json]:
        game, limit, rejected = self.game, int(self._reference * GIVE_UP), None
        try:
            game.do(parse(action), min(game.base.finish(self._goal), limit))
            self._failed = []
        except Refused as refusal:
            rejected = str(refusal)
            self._failed = list(dict.fromkeys([*self._failed, action]))
        now, reward = game.base.loop, 0.0
        finished, out_of_time = game.base.finish(self._goal) <= now, now >= limit
        info: Json = {"rejected": rejected, "success": finished and now <= self._deadline}
        if finished:
            ratio = min(now / self._reference, GIVE_UP)
            reward = (info["success"] + GIVE_UP - ratio) / 2
            info |= {"metrics": {RATIO: ratio}, "ending": "in time" if info["success"] else "late"}
        elif out_of_time:
            info["ending"] = "unfinished"
        return self._observe(rejected), reward, finished, out_of_time and not finished, info

    def close(self) -> None:
        self.game.close()

    def _observe(self, rejected: str | None) -> Observation:
        state: Json = state_of(self.game.base) | {"failed": list(self._failed)}
        supply = "{used}/{cap}".format(**state["supply"])
        bank = f"{state['time']:.0f}s {state['minerals']}m {state['gas']}g {supply}"
        return Observation(task=self._task, state=state, text=rejected or bank)
