"""Online bin packing, with items like those of OR-Library's second set."""

import math
from types import MappingProxyType
from typing import Any

import gymnasium as gym

from copic import Episode, GymDomain, Json, Task

CAPACITY, ITEMS, SMALLEST, LARGEST = 150, 250, 20, 100
BEST_FIT = '''"""Put each item where it fits most tightly."""


def plan(task, state):
    fitting = [room for room in state["rooms"] if room >= state["item"]]
    yield [f"fill {min(fitting)}" if fitting else "open"]
'''


class PackingEnv(gym.Env[Any, Any]):
    """An action is the room of the bin to fill, and a new bin has `CAPACITY`."""

    action_space = gym.spaces.Discrete(CAPACITY + 1)

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Json, Json]:
        super().reset(seed=seed)
        self.items: list[int] = self.np_random.integers(SMALLEST, LARGEST + 1, ITEMS).tolist()
        self.bound = math.ceil(sum(self.items) / CAPACITY)
        self.rooms: list[int] = []
        return self._seen(), {}

    def step(self, room: int) -> tuple[Json, float, bool, bool, Json]:
        item = self.items.pop()
        opens = room < item or room not in self.rooms
        if not opens:
            self.rooms.remove(room)
        self.rooms.append((CAPACITY if opens else room) - item)
        metrics = {"excess %": 100 * (len(self.rooms) / self.bound - 1)} if not self.items else {}
        return self._seen(), item / CAPACITY - opens, not self.items, False, {"metrics": metrics}

    def _seen(self) -> Json:
        return {
            "item": self.items[-1] if self.items else 0,
            "rooms": sorted(room for room in self.rooms if room >= SMALLEST),
            "left": len(self.items),
            "wasted": sum(room for room in self.rooms if room < SMALLEST),
        }


class Packing(GymDomain):
    name = "packing"
    description = f"""Items arrive one at a time, and each must go into a bin at once.
There are {ITEMS}, with whole sizes drawn evenly from {SMALLEST} to {LARGEST}.
A bin holds {CAPACITY}.
`open` puts the item in a new bin. `fill R` puts it in a bin that has exactly R of room left;
if there is no such bin, or the item does not fit, it goes into a new one.
The rewards add up to minus the unused room of all bins, counted in bins.
`state` has the "item", the "rooms" of all bins that can still take an item, in rising order,
how many items are "left" with this one, and the room "wasted" in the other bins.
A decision may take at most a millisecond, which is about 3,000 lines of Python run."""
    categories = MappingProxyType({"pack": "Use as few bins as you can."})
    open_ended = ("pack",)
    max_steps, worst_step = ITEMS, -1.0
    settings = MappingProxyType({"confirming_tasks": 128})

    def make_gym(self, task: Task) -> gym.Env[Any, Any]:
        return PackingEnv()

    def action(self, name: str) -> int:
        return CAPACITY if name == "open" else int(name.removeprefix("fill "))

    def state(self, observation: Json, info: Json, previous: Json | None) -> Json:
        return observation

    def feedback(self, episode: Episode) -> str:
        state = episode.decisions[-1].state
        return (
            f"At the last item, full bins had wasted {state['wasted']} of room, and the "
            f"{len(state['rooms'])} others had these rooms: {state['rooms']}."
        )
