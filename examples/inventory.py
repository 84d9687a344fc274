"""A shop that loses the sales it cannot serve, where three rules of thumb become a good policy.

From this folder, with no LLM:

copic train inventory:Inventory --programs inventory_rules --out runs/shop
copic eval inventory:Inventory --run runs/shop

The best possible policy costs 6.84 a day, or 4.73 in `inventory:Lenient` (Zipkin, Operations
Research 56(5), 2008).
"""

from typing import Any

import gymnasium as gym

from copic import GymDomain, Json, Task

DEMAND, LEAD_TIME, DAYS, LARGEST_ORDER = 5, 4, 200, 12


class ShopEnv(gym.Env[Any, Any]):
    """An observation is the stock, and then the orders that arrive in 1, 2 and 3 days."""

    action_space = gym.spaces.Discrete(LARGEST_ORDER + 1)
    observation_space = gym.spaces.MultiDiscrete([999] * LEAD_TIME)

    def __init__(self, penalty: float) -> None:
        self.penalty = penalty

    def reset(
        self, *, seed: int | None = None, options: Json | None = None
    ) -> tuple[tuple[int, ...], Json]:
        super().reset(seed=seed)
        self.day, self.goods = 0, (DEMAND + 2, *[DEMAND] * (LEAD_TIME - 1))
        return self.goods, {}

    def step(self, order: int) -> tuple[tuple[int, ...], float, bool, bool, Json]:
        stock, arriving, *later = (*self.goods, order)
        left = stock - int(self.np_random.poisson(DEMAND))
        cost = left if left > 0 else -left * self.penalty
        self.day, self.goods = self.day + 1, (max(0, left) + arriving, *later)
        return self.goods, -cost, False, self.day == DAYS, {}


class Inventory(GymDomain):
    name, penalty = "inventory", 9
    description = f"""You run a shop for {DAYS} days.
Each day you `order N` items, from 0 to {LARGEST_ORDER}, which arrive {LEAD_TIME} days later.
Then customers come. An item left in stock costs 1 a day, and a sale that is lost for lack of stock
costs the "penalty" in `task`.
`state` has the "stock", and the orders "arriving" in 1, 2 and 3 days."""
    categories = {"shop": "Keep the costs low."}  # noqa: RUF012
    open_ended = ("shop",)
    actions = tuple(f"order {count}" for count in range(LARGEST_ORDER + 1))

    def make_gym(self, task: Task) -> gym.Env[Any, Any]:
        return ShopEnv(self.penalty)

    def goal(self, task: Task) -> Json:
        return {"text": "keep the costs low", "penalty": self.penalty}

    def state(self, observation: tuple[int, ...], info: Json, previous: Json | None) -> Json:
        return {"stock": observation[0], "arriving": observation[1:]}


class Lenient(Inventory):
    name, penalty = "lenient inventory", 4
