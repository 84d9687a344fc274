"""An ordinary Gymnasium env with costs only: 100 days of a shop that sells 4 items a day."""

from types import MappingProxyType

import gymnasium as gym

from copic import GymDomain


class ShopEnv(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(999), gym.spaces.Discrete(9)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day = self.stock = self.missed = 0
        return self.stock, {}

    def step(self, order):
        self.day += 1
        missed = max(0, 4 - self.stock - order)
        self.stock, self.missed = max(0, self.stock + order - 4), self.missed + missed
        cost = 0.1 + 0.01 * self.stock + 0.5 * missed
        metrics = {"missed": self.missed, "rate": float("nan"), "note": "text"}
        return self.stock, -cost, self.day == 100, False, {"metrics": metrics}


class Shop(GymDomain):
    name, description = "shop", "Each day, order up to 8 items. The state has the stock."
    categories, open_ended = MappingProxyType({"run": "Keep costs low."}), ("run",)
    settings = MappingProxyType(
        {
            "episodes": 2,
            "validation_tasks": 3,
            "confirming_tasks": 12,
            "evolution": {"rounds": 1, "programs": 1},
            "selector": {"name": "random"},
            "workers": 1,
        }
    )

    def make_gym(self, task):
        return ShopEnv()

    def action(self, name):
        return range(9)[int(name.removeprefix("order "))]

    def state(self, observation, info, previous):
        return {"stock": observation}


class Pendulum(Shop):
    def make_gym(self, task):
        return gym.make("Pendulum-v1")

    def action(self, name):
        return [float(name.removeprefix("push "))]

    def state(self, observation, info, previous):
        return {"height": observation[0], "spin": observation[2]}
