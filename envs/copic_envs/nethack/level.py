"""The map of one dungeon level, as far as the player has seen it, and the ways across it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush

from copic_envs.nethack.lore import Terrain

# A square is an index into the map with a border round it, so that neighbours always exist.
HEIGHT, WIDTH = 21 + 2, 79 + 2
STRAIGHT = {-1: "h", 1: "l", -WIDTH: "k", WIDTH: "j"}
KEYS = STRAIGHT | {-WIDTH - 1: "y", -WIDTH + 1: "u", WIDTH - 1: "b", WIDTH + 1: "n"}

_BLANK = bytes(
    Terrain.UNKNOWN if 0 < y < HEIGHT - 1 and 0 < x < WIDTH - 1 else Terrain.SOLID
    for y in range(HEIGHT)
    for x in range(WIDTH)
)
_MOVES = [(offset, offset in STRAIGHT) for offset in KEYS]
_IS_WALKABLE = bytes(kind >= Terrain.FLOOR for kind in range(256))
_DOOR, _TRAP = int(Terrain.OPEN_DOOR), int(Terrain.TRAP)
# The steps worth taking to avoid a trap, a boulder or a monster, and one that will not move on.
_DETOUR, _LONG_DETOUR = 40, 400
_PATIENCE = 500  # turns until a move that failed is worth another try


def square(y: int, x: int) -> int:
    return (y + 1) * WIDTH + x + 1


def coordinates(place: int) -> tuple[int, int]:
    return place // WIDTH - 1, place % WIDTH - 1


def apart(one: int, other: int) -> int:
    """In moves, if nothing were in the way."""
    return max(abs(one // WIDTH - other // WIDTH), abs(one % WIDTH - other % WIDTH))


@dataclass
class Level:
    terrain: bytearray = field(default_factory=lambda: bytearray(_BLANK))
    items: dict[int, list[str]] = field(default_factory=dict)  # the top one first
    visited: set[int] = field(default_factory=set)
    passed: set[int] = field(default_factory=set)  # squares seen from right beside them
    boulders: set[int] = field(default_factory=set)
    lurkers: set[int] = field(default_factory=set)  # where monsters seem to be staying put
    locked: set[int] = field(default_factory=set)  # doors and containers
    opened: set[int] = field(default_factory=set)  # containers
    shops: set[int] = field(default_factory=set)  # their floors, and their locked doors
    killed: dict[tuple[int, str], int] = field(default_factory=dict)  # a corpse, and its turn
    stairs_to: dict[int, str] = field(default_factory=dict)  # the branch that they led to
    blocked: dict[tuple[int, int], int] = field(default_factory=dict)  # a move, and its turn
    searches: Counter[int] = field(default_factory=Counter)  # turns spent searching a square
    turns: int = 0
    turns_searching: int = 0
    _exhausted: set[int] = field(default_factory=set)  # no unseen neighbour, now or ever again
    _survey: "tuple[object, Routes] | None" = None

    def find(self, terrain: Terrain) -> Iterator[int]:
        place = -1
        while (place := self.terrain.find(terrain, place + 1)) >= 0:
            yield place

    def hides_something(self, place: int) -> bool:
        """Whether going there would show more: unseen squares, or what lies under an item."""
        if place in self.visited or place in self.shops:
            return False
        if place in self.items and self.terrain[place] != _TRAP:
            return True
        if place not in self._exhausted:
            for step in KEYS:
                if not self.terrain[place + step] and place + step not in self.passed:
                    return True
            self._exhausted.add(place)
        return False

    def mark_shop(self, door: int, outside: int) -> None:
        frontier = [door]
        while frontier:
            place = frontier.pop()
            for there in (place + step for step in STRAIGHT):
                inside = self.terrain[there] == Terrain.FLOOR and there != outside
                if inside and there not in self.shops:
                    self.shops.add(there)
                    frontier.append(there)

    def forget_old_obstacles(self, turn: int) -> None:
        self.blocked = {move: t for move, t in self.blocked.items() if turn - t < _PATIENCE}

    def survey(self, start: int) -> "Routes":
        """`routes` to everywhere, with no monster in the way. Mostly it is what it last was."""
        sets = map(frozenset, (self.boulders, self.lurkers, self.locked, self.blocked))
        facts = (start, bytes(self.terrain), *sets)
        if self._survey is None or self._survey[0] != facts:
            self._survey = facts, self.routes(start, ())
        return self._survey[1]

    def routes(
        self, start: int, occupied: Collection[int], goal: Callable[[int], bool] | None = None
    ) -> "Routes":
        """The best way to every reachable square, or only as far as the nearest goal."""
        terrain, blocked = self.terrain, self.blocked
        tolls = dict.fromkeys([*occupied, *self.boulders, *self.find(Terrain.TRAP)], _DETOUR)
        tolls |= dict.fromkeys(self.lurkers, _LONG_DETOUR)
        unreached = terrain.translate(_IS_WALKABLE)
        for place in (start, *(p for p in self.locked if terrain[p] == Terrain.CLOSED_DOOR)):
            unreached[place] = False
        routes = Routes(costs={start: 0})
        queue = [(0, 0, start, start)]
        while queue:
            # A toll is on a square, not a move, so the first way found to each is the best.
            cost, steps, place, previous = heappop(queue)
            routes.steps[place], routes.previous[place] = steps, previous
            if goal and goal(place):
                routes.goal = place
                break
            in_door = terrain[place] >= _DOOR
            for offset, straight in _MOVES:
                there = place + offset
                if not unreached[there]:
                    continue
                allowed = straight or not (in_door or terrain[there] >= _DOOR)
                if allowed and (place, there) not in blocked:
                    unreached[there] = False
                    routes.costs[there] = total = cost + tolls.get(there, 1)
                    heappush(queue, (total, steps + 1, there, place))
        return routes


@dataclass
class Routes:
    steps: dict[int, int] = field(default_factory=dict)  # to each square, the best reached first
    costs: dict[int, int] = field(default_factory=dict)  # the steps, with the tolls on the way
    previous: dict[int, int] = field(default_factory=dict)
    goal: int | None = None

    def path(self, end: int) -> list[int]:
        """The squares to step on, the last one first."""
        path = []
        while self.previous[end] != end:
            path.append(end)
            end = self.previous[end]
        return path

    def steps_beside(self, place: int, offsets: Collection[int] = KEYS) -> int | None:
        """The distance of something that is dealt with from the next square."""
        near = [self.steps[place + step] for step in offsets if place + step in self.steps]
        return min(near) + 1 if near else None
