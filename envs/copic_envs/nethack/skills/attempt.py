"""One use of a skill: walking, and knowing when to hand control back."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from copic_envs.nethack.hero import Hero
from copic_envs.nethack.level import KEYS
from copic_envs.nethack.lore import HUNGER, Terrain
from copic_envs.nethack.surroundings import Surroundings, Target, beside

MOST_TURNS = 200
_MOST_COMMANDS = 500  # some take no game time
_FAMILIAR = 12  # turns for which a monster that slips out of view is not new when it returns
_TRIES = 3  # of a move that takes no time and goes nowhere


class Stop(Exception):
    """The skill ends here. The message says why."""


class Refused(Stop):
    """The skill cannot do what it was asked."""


class NoWay(Refused):
    pass


class Attempt:
    def __init__(self, hero: Hero, finished: Callable[[], bool], last_turn: int) -> None:
        self.hero = hero
        self.wary = True  # whether a hostile that comes alongside is news
        self._finished = finished
        self._start, self._level = hero.status, hero.level
        self._last_turn = min(last_turn, hero.status.turn + MOST_TURNS)
        self._last_command = hero.commands + _MOST_COMMANDS
        self._in_view = self._count_hostiles()
        self._failures: Counter[tuple[int, int]] = Counter()
        self._news: str | None = None

    @property
    def turns_left(self) -> int:
        return self._last_turn - self.hero.status.turn

    def act(
        self, keys: str, answers: Mapping[str, str] | None = None, select: str | None = None
    ) -> str:
        """Give a command, unless something has happened that the programs must hear of first."""
        self.pause_if_needed()
        hero, before, pressed = self.hero, self.hero.status, self._pressed()
        said = hero.do(keys, answers, select)
        self._news = self._compare(before.hp, pressed)
        if re.search("can't do that while carrying|You collapse under your load", said):
            raise Refused("you are overloaded")
        return said

    def pause_if_needed(self) -> None:
        if self._news:
            raise Stop(self._news)

    def walk_to(self, place: int, name: str) -> None:
        self.walk(lambda there: there == place, name)

    def walk(self, goal: Callable[[int], bool], name: str) -> None:
        """To the nearest square that meets `goal`, for as long as it does."""
        hero = self.hero
        while not goal(hero.place):
            end, path = self.route(goal, name)
            while path and goal(end) and self.step(path.pop()):
                if path and path[-1] in self._obstacles():
                    break  # there may be a way round

    def route(self, goal: Callable[[int], bool], name: str) -> tuple[int, list[int]]:
        self.pause_if_needed()
        routes = self.hero.level.routes(self.hero.place, self._obstacles(), goal)
        if routes.goal is None:
            raise NoWay(f"no way to {name} is known")
        return routes.goal, routes.path(routes.goal)

    def step(self, there: int) -> bool:
        """Try to move to the next square. This never attacks a monster in view."""
        hero = self.hero
        level, here, turn = hero.level, hero.place, hero.status.turn
        self.pause_if_needed()
        if hero.has("confused", "stunned"):
            raise Refused("you would stagger; rest until it passes")
        if there in self._obstacles():
            monster = hero.monsters[there]
            self._failures[here, there] += 1
            if monster.attitude == "hostile" or self._failures[here, there] > 3 * _TRIES:
                if monster.attitude != "hostile":
                    level.lurkers.add(there)
                raise Refused(f"the {monster.name} is in the way")
            self.act("s")
            return False
        said = self.act(KEYS[there - here])
        if hero.place != here or hero.level is not level or hero.terminal.over:
            return hero.place == there
        if "door is locked" in said:
            level.locked.add(there)
        elif "The door" not in said:
            # A pit or a bear trap takes turns to leave; a wall or a stuck boulder takes none.
            stuck = hero.status.turn == turn or "in vain" in said or "behind the boulder" in said
            self._failures[here, there] += stuck
            if self._failures[here, there] >= _TRIES:
                level.blocked[here, there] = turn
                if level.terrain[there] == Terrain.FLOOR and there in level.items:
                    level.visited.add(there)  # an item set in a wall, say
        return False

    def _obstacles(self) -> set[int]:
        """The pet swaps places, unless one cannot tell it from an enemy."""
        muddled = self.hero.has("hallucinating", "blind")
        return {p for p, m in self.hero.monsters.items() if m.attitude != "pet" or muddled}

    def _pressed(self) -> int:
        return sum(beside(self.hero, p) and m.speed > 1 for p, m in self.hero.hostiles().items())

    def _count_hostiles(self) -> Counter[str]:
        return Counter(monster.name for monster in self.hero.hostiles().values())

    def _compare(self, hp: int, pressed: int) -> str | None:
        hero, start, now = self.hero, self._start, self.hero.status
        in_view = self._count_hostiles()
        new = [
            name
            for name, count in in_view.items()
            if count > max(1, self._in_view[name])
            or (not self._in_view[name] and now.turn - hero.last_seen.get(name, -99) > _FAMILIAR)
        ]
        self._in_view |= in_view
        hero.last_seen |= dict.fromkeys(in_view, now.turn)
        if hero.terminal.over or self._finished():
            return "the game is over"
        if hero.level is not self._level:
            return "you are on another level"
        if now.hp < hp:
            return "you took damage"
        if new:
            return f"new monster: {new[0]}"
        if self.wary and self._pressed() > pressed:
            return "a monster is next to you"
        if now.hunger > max(start.hunger, 1):
            return f"you are {HUNGER[now.hunger]}"
        if caught := now.conditions - start.conditions:
            return f"you are {min(caught)}"
        if self.turns_left <= 0 or hero.commands >= self._last_command:
            return "time has passed"
        return None


def nearest(targets: Iterable[Target], name: str, kind: str) -> Target:
    """The nearest target with this name. An empty name stands for any."""
    target = next((target for target in targets if name in ("", target.name.lower())), None)
    if target is None:
        raise Refused(f"no {kind} '{name}' is known here" if name else f"no {kind} is known here")
    if target.distance is None:
        raise Refused(f"no way to the {target.name} is known")
    return target


def nearest_hostile(hero: Hero, name: str) -> Target:
    hostiles = hero.hostiles()
    targets = (target for target in Surroundings(hero).monsters() if target.place in hostiles)
    return nearest(targets, name, "hostile monster")
