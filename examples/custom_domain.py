"""Gymnasium's Taxi as a CoPiC domain. From this folder:

copic check custom_domain:Taxi
copic train custom_domain:Taxi --out runs/taxi    # replays the recorded replies in taxi/
copic eval custom_domain:Taxi --run runs/taxi
"""

import random
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.envs.toy_text.taxi import MAP, TaxiEnv

from copic import GymDomain, Json, Task

STOPS = [(0, 0), (0, 4), (4, 0), (4, 3)]


class Taxi(GymDomain):
    name = "taxi"
    description = """A taxi drives on this grid of 5 by 5 cells. It can cross `:` but not `|`.

{}

The actions are `south` (row + 1), `north`, `east` (column + 1), `west`, `pickup` and `dropoff`.
Each costs 1, a pickup or dropoff in the wrong place costs 10, and a delivery earns 20.
`state` has "taxi", "passenger" (None once aboard) and "destination", each as [row, column].
""".format("\n".join(MAP))
    categories = {"ride": "Take the passenger to the destination."}  # noqa: RUF012
    actions = ("south", "north", "east", "west", "pickup", "dropoff")
    max_steps = 200
    bundle = Path(__file__).with_name("taxi")

    def make_gym(self, task: Task) -> gym.Env[Any, Any]:
        return TaxiEnv()

    def state(self, observation: int, info: Json, previous: Json | None) -> Json:
        row, column = divmod(observation // 20, 5)
        passenger, destination = divmod(observation % 20, 4)
        waiting = STOPS[passenger] if passenger < 4 else None
        return {"taxi": (row, column), "passenger": waiting, "destination": STOPS[destination]}

    def won(self, observation: int, reward: float, terminated: bool, info: Json) -> bool:
        return terminated

    def tasks(self, split: str, seed: int = 0) -> list[Task]:
        # Many seeds give the same start, so find one for each of the 300 and split those.
        env = TaxiEnv()
        seeds = sorted({env.reset(seed=n)[0]: n for n in range(3_000)}.values())
        random.Random(0).shuffle(seeds)
        chosen = seeds[100:] if split == "train" else seeds[:100]
        return [Task(f"seed-{n}", "ride", n) for n in chosen]
