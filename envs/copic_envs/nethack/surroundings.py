"""What a skill can be aimed at, by the names that programs see, and how far away it is."""

from dataclasses import dataclass
from functools import cached_property

from copic_envs.nethack import lore
from copic_envs.nethack.hero import Hero
from copic_envs.nethack.level import KEYS, STRAIGHT, Routes
from copic_envs.nethack.lore import Terrain

_FEATURES = {
    Terrain.DOWN: "stairs down",
    Terrain.UP: "stairs up",
    Terrain.FOUNTAIN: "fountain",
    Terrain.SINK: "sink",
    Terrain.ALTAR: "altar",
}
_CLUTTER = ("boulder", "statue", "gold piece", "heavy iron ball", "iron chain")


@dataclass(frozen=True)
class Target:
    name: str
    place: int
    distance: int | None  # in steps; None if no way is known


class Surroundings:
    """At one moment. Each list has the nearest first."""

    def __init__(self, hero: Hero) -> None:
        self._hero, self._level = hero, hero.level

    @cached_property
    def routes(self) -> Routes:
        return self._level.survey(self._hero.place)

    def unexplored(self) -> int | None:
        steps = self.routes.steps
        return next((steps[place] for place in steps if self._level.hides_something(place)), None)

    def monsters(self) -> list[Target]:
        return _nearest_first(
            [
                Target(monster.name, place, self.routes.steps_beside(place))
                for place, monster in self._hero.monsters.items()
            ]
        )

    def features(self) -> list[Target]:
        level, steps = self._level, self.routes.steps
        found = []
        for terrain, name in _FEATURES.items():
            for place in level.find(terrain):
                to_mines = terrain == Terrain.DOWN and level.stairs_to.get(place) == "mines"
                branches_off = to_mines and self._hero.status.branch != "mines"
                found.append(
                    Target("mine stairs" if branches_off else name, place, steps.get(place))
                )
        for place in level.find(Terrain.CLOSED_DOOR):
            # Only doors that lead somewhere new: the rest can be walked round.
            joins = sum(place + step in steps for step in STRAIGHT) > 1
            if place not in level.shops and not joins and place not in level.visited:
                name = "locked door" if place in level.locked else "closed door"
                found.append(Target(name, place, self.routes.steps_beside(place, STRAIGHT)))
        return _nearest_first(found)

    def containers(self) -> list[Target]:
        return [target for target in self._on_the_floor() if target.name in lore.CONTAINERS]

    def items(self) -> list[Target]:
        return [
            target
            for target in self._on_the_floor()
            if target.name not in lore.CONTAINERS and not target.name.startswith(_CLUTTER)
        ]

    def _on_the_floor(self) -> list[Target]:
        return _nearest_first(
            [
                Target(name, place, self.routes.steps.get(place))
                for place, names in self._level.items.items()
                if place not in self._level.shops
                for name in names
            ]
        )


def landmarks(hero: Hero) -> int:
    """How many things worth stopping for are known on this level."""
    level = hero.level
    containers = sum(name in lore.CONTAINERS for names in level.items.values() for name in names)
    return containers + sum(map(level.terrain.count, _FEATURES))


def beside(hero: Hero, place: int) -> bool:
    return place - hero.place in KEYS


def _nearest_first(targets: list[Target]) -> list[Target]:
    return sorted(targets, key=lambda t: (t.distance is None, t.distance, t.place))
