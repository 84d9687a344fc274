"""Where buildings go, from the map's placement grid."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from copic_envs.sc2.orders import Refused
from copic_envs.sc2.real.view import Point, Unit, View, where
from copic_envs.sc2.tech import ITEMS, PRODUCERS, Item

_MINING_LANE = 5  # cells around a resource that are kept for its workers
_ONE_BASE = 8.5  # a resource this near to another of a base belongs to it


class Ground:
    """A spot is offered once, so one that the game has refused is never tried again."""

    def __init__(self, start: Any, view: View) -> None:
        grid, heights = start.placement_grid, start.terrain_height
        shape = (grid.size.y, grid.size.x)
        bits = np.unpackbits(np.frombuffer(grid.data, np.uint8))
        self._buildable = bits[: math.prod(shape)].reshape(shape).astype(bool)
        heights = np.frombuffer(heights.data, np.uint8).reshape(shape)
        self._y, self._x = np.indices(shape) + 0.5
        [home] = map(where, view.all("CommandCenter"))

        sites = filter(None, (self._base_site(group, view) for group in _bases(view)))
        self.base_sites = sorted(sites, key=lambda site: math.dist(site, home))
        self._free_sites = [site for site in self.base_sites if math.dist(site, home) > _ONE_BASE]
        self._taken = np.zeros(shape, bool)
        for site in (home, *self.base_sites):
            self._taken |= self._square(site, ITEMS["CommandCenter"].size / 2)
        for unit in view.neutral:
            mined = unit in view.patches or unit in view.geysers
            self._taken |= self._distance(where(unit)) < (
                _MINING_LANE if mined else unit.radius + 1
            )
        elsewhere = heights != heights[int(home[1]), int(home[0])]
        nearest_first = np.argsort(self._distance(home) + 50 * elsewhere, axis=None, kind="stable")
        self._cells = [divmod(int(n), shape[1]) for n in nearest_first if self._buildable.flat[n]]

    def take(self, item: Item) -> Point:
        """The nearest spot with a lane around it, and with room for an add-on if it takes one."""
        if item.name == "CommandCenter":
            if not self._free_sites:
                raise Refused("the map has no other base")
            return self._free_sites.pop(0)
        width, height = item.size + 2 * (item.name in PRODUCERS), item.size
        for y, x in self._cells:
            footprint = np.s_[y : y + height, x : x + width]
            with_lane = np.s_[max(0, y - 1) : y + height + 1, max(0, x - 1) : x + width + 1]
            if (
                self._buildable[footprint].sum() == width * height
                and not self._taken[with_lane].any()
            ):
                self._taken[footprint] = True
                return x + item.size / 2, y + item.size / 2
        raise Refused("there is no room for it")

    def _base_site(self, resources: Sequence[Unit], view: View) -> Point | None:
        """As near to the resources as the game lets a Command Center stand."""
        allowed, total = self._buildable.copy(), np.zeros(self._buildable.shape)
        for unit in resources:
            distance = self._distance(where(unit))
            allowed &= distance >= (7 if unit in view.geysers else 6)
            total += distance
        allowed &= total < 12 * len(resources)
        for y, x in sorted(np.argwhere(allowed).tolist(), key=lambda cell: total[*cell]):
            if self._buildable[y - 2 : y + 3, x - 2 : x + 3].sum() == 25:
                return x + 0.5, y + 0.5
        return None

    def _distance(self, point: Point) -> NDArray[np.float64]:
        distance: NDArray[np.float64] = np.hypot(self._x - point[0], self._y - point[1])
        return distance

    def _square(self, centre: Point, half: float) -> NDArray[np.bool_]:
        inside: NDArray[np.bool_] = (
            np.maximum(abs(self._x - centre[0]), abs(self._y - centre[1])) < half
        )
        return inside


def _bases(view: View) -> list[list[Unit]]:
    """Groups of resources with a geyser among them. Those with none are walls."""
    groups: list[list[Unit]] = []
    for unit in (*view.patches, *view.geysers):
        near = [g for g in groups if any(_together(unit, other) for other in g)]
        groups = [g for g in groups if not any(g is n for n in near)]
        groups.append([unit, *(other for group in near for other in group)])
    return [group for group in groups if any(unit in view.geysers for unit in group)]


def _together(one: Unit, other: Unit) -> bool:
    return math.dist(where(one), where(other)) < _ONE_BASE and abs(one.pos.z - other.pos.z) < 1
