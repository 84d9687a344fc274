"""Generating goals. Held-out goals are those that the training split does not hold."""

import random
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice

from copic import CoPiCError
from copic_envs.sc2.tech import ITEMS

Goal = Mapping[str, int]

CATEGORIES = {
    "easy": "From 1 to 30 units of one type, any but Thor and Battlecruiser.",
    "medium": "Units of two or three types, which need gas or an add-on.",
    "hard": "Units of four or five types, one of which is Thor or Battlecruiser.",
}
TRAINING_GOALS, TEST_GOALS = 96, 100  # a category

_HEAVY = ("Thor", "Battlecruiser")
_LIGHT = tuple(n for n, item in ITEMS.items() if item.supply and n not in ("SCV", *_HEAVY))
_MAX_COUNT, _MAX_SUPPLY = 30, 100
_MAX_COST = {"easy": 2_400, "medium": 2_400, "hard": 3_600}  # minerals and gas together


@cache
def goals(category: str, split: str, seed: int = 0) -> tuple[Goal, ...]:
    if split == "train":
        return tuple(islice(_distinct(category, "train", ()), TRAINING_GOALS))
    return tuple(islice(_distinct(category, f"test {seed}", goals(category, "train")), TEST_GOALS))


def checked(units: Mapping[str, int]) -> Goal:
    names = {name.lower(): name for name in (*_LIGHT, *_HEAVY)}
    for name, count in units.items():
        if name.lower() not in names or count < 1:
            raise CoPiCError(f"Cannot make {count} {name}. Units are {', '.join(names.values())}.")
    goal = {names[name.lower()]: count for name, count in units.items()}
    if not 0 < sum(ITEMS[name].supply * count for name, count in goal.items()) <= _MAX_SUPPLY:
        raise CoPiCError(f"A goal must take from 1 to {_MAX_SUPPLY} supply.")
    return {name: goal[name] for name in ITEMS if name in goal}


def category_of(goal: Goal) -> str:
    if len(goal) > 3 or any(name in goal for name in _HEAVY):
        return "hard"
    return "medium" if len(goal) > 1 else "easy"


def key(goal: Goal) -> str:
    return "-".join(f"{goal[name]}{name}" for name in ITEMS if name in goal)


def in_words(goal: Goal) -> str:
    *others, last = (f"{count} {name}{'s' * (count > 1)}" for name, count in goal.items())
    return f"{', '.join(others)} and {last}" if others else last


def _distinct(category: str, seed: str, taken: tuple[Goal, ...]) -> Iterator[Goal]:
    rng, seen = random.Random(f"{category} {seed}"), set(map(key, taken))
    while True:
        goal = _draw(category, rng)
        if key(goal) not in seen and _fits(category, goal):
            seen.add(key(goal))
            yield goal


def _draw(category: str, rng: random.Random) -> Goal:
    # Only `random()` is promised to give the same numbers in every version of Python.
    def up_to(most: int) -> int:
        return 1 + int(rng.random() * most)

    def some(names: tuple[str, ...], count: int) -> list[str]:
        return sorted(names, key=lambda _: rng.random())[:count]

    if category == "easy":
        return {some(_LIGHT, 1)[0]: up_to(_MAX_COUNT)}
    if category == "medium":
        names = some(_LIGHT, 1 + up_to(2))
    else:
        names = some(_HEAVY, 1) + some(_LIGHT, 2 + up_to(2))
    return {name: up_to(max(2, 800 // _cost(name))) for name in ITEMS if name in names}


def _fits(category: str, goal: Goal) -> bool:
    return sum(_cost(name) * count for name, count in goal.items()) <= _MAX_COST[category]


def _cost(name: str) -> int:
    return ITEMS[name].minerals + ITEMS[name].gas
