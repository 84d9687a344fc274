"""Where a hidden door or corridor is most likely to be."""

import numpy as np
from numpy.typing import NDArray

from copic_envs.nethack.level import HEIGHT, KEYS, STRAIGHT, WIDTH, Level, Routes
from copic_envs.nethack.lore import Terrain

SEARCH_TURNS = 10
_MISS = 6 / 7  # the chance that a turn of searching overlooks what is there
_DEAD_END = 4.0  # a corridor that just stops is this much likelier than a wall facing empty space

Grid = NDArray[np.float64]


def best_place_to_search(level: Level, routes: Routes) -> int:
    """The reachable square with the best chance of a find for each turn spent."""
    terrain = np.frombuffer(level.terrain, np.uint8)
    walkable = terrain >= Terrain.FLOOR
    known = (terrain != Terrain.UNKNOWN).reshape(HEIGHT, WIDTH).astype(float)
    # A hidden room needs space in which nothing has been seen.
    space = _around((_around(known, 1, 2) == 0).astype(float), 4, 7).ravel()

    chances = np.zeros(terrain.size)
    ways_on = sum(np.roll(walkable, step).astype(int) for step in STRAIGHT)
    dead_end = walkable & (terrain != Terrain.FLOOR) & (ways_on <= 1)
    for step in STRAIGHT:
        wall = (terrain == Terrain.WALL) & np.roll(walkable, step)
        facing_nothing = np.roll(terrain == Terrain.UNKNOWN, -step)
        chances += wall * (0.005 + facing_nothing * np.roll(space, -3 * step))
        chances += _DEAD_END * (terrain <= Terrain.WALL) * np.roll(dead_end * (0.05 + space), step)
    for place, turns in level.searches.items():
        chances[place] *= _MISS**turns
    worth = sum(np.roll(chances, step) for step in KEYS) * (terrain != Terrain.CLOSED_DOOR)
    places = [place for place in routes.steps if place not in level.shops] or list(routes.steps)
    cost = np.array([routes.costs[place] for place in places]) + SEARCH_TURNS
    return places[int(np.argmax(worth[places] / cost))]


def _around(grid: Grid, rows: int, columns: int) -> Grid:
    """The mean over the rectangle that reaches so far from each square."""
    height, width = 2 * rows + 1, 2 * columns + 1
    sums: Grid = np.pad(grid, ((rows + 1, rows), (columns + 1, columns))).cumsum(0).cumsum(1)
    strips = sums[height:] - sums[:-height]
    return (strips[:, width:] - strips[:, :-width]) / (height * width)
