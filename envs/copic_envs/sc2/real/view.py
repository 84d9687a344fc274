"""One raw observation, and the `Base` that it amounts to."""

import math
from collections import Counter
from typing import Any

from s2clientprotocol import raw_pb2 as raw

from copic_envs.sc2.base import MULE_ENERGY, MULE_LIFE, MULE_RECHARGE, Base, Job
from copic_envs.sc2.economy import SCALE, WALK
from copic_envs.sc2.tech import ITEMS, PRODUCERS, Item

Unit = Any  # the protocol's
Point = tuple[float, float]

MULE = 268
ADD_ON_OFFSET = (2.5, -0.5)

_BY_TYPE = {item.type_id: item for item in ITEMS.values()} | {
    47: ITEMS["SupplyDepot"],  # lowered
    1943: ITEMS["Refinery"],  # on a rich geyser
}


class Catalogue:
    """Ids as this version of the game gives them, since patches change them."""

    def __init__(self, data: Any) -> None:
        types = {unit.unit_id: unit for unit in data.units}
        self.ability = {name: types[item.type_id].ability_id for name, item in ITEMS.items()}
        self.made_by = {ability: ITEMS[name] for name, ability in self.ability.items()}
        self.minerals = {number for number, unit in types.items() if unit.has_minerals}
        self.geysers = {number for number, unit in types.items() if unit.has_vespene}


def where(unit: Unit) -> Point:
    return unit.pos.x, unit.pos.y


class View:
    """Units and abilities that the tech tree does not list are passed over."""

    def __init__(self, observation: Any, catalogue: Catalogue) -> None:
        self.loop, self._player = observation.game_loop, observation.player_common
        self._catalogue = catalogue
        units = sorted(observation.raw_data.units, key=lambda unit: unit.tag)
        self.neutral = [unit for unit in units if unit.alliance == raw.Neutral]
        self.patches = [unit for unit in self.neutral if unit.unit_type in catalogue.minerals]
        self.geysers = [unit for unit in self.neutral if unit.unit_type in catalogue.geysers]
        own = [unit for unit in units if unit.alliance == raw.Self]
        self._mules = [unit for unit in own if unit.unit_type == MULE]
        self._own = [(_BY_TYPE[u.unit_type], u) for u in own if u.unit_type in _BY_TYPE]
        self.producers = [unit for item, unit in self._own if _building(item).name in PRODUCERS]

    def all(self, name: str) -> list[Unit]:
        """Finished or not. A morphed Command Center is still one."""
        return [unit for item, unit in self._own if _building(item).name == name]

    def finished(self, name: str) -> list[Unit]:
        return [unit for unit in self.all(name) if unit.build_progress == 1]

    def base(self, gas_limit: int) -> Base:
        """Its producers are in the order of `self.producers`."""
        base, player = Base(self.loop), self._player
        economy = base.economy
        economy.bases = economy.supply_cap = 0
        economy.gas_limit, economy.supply = gas_limit, player.food_used
        # A worker inside a Refinery is not among the units, so the game's own count is used.
        economy.gatherers = player.food_workers
        base.jobs += [Job("SCV", 0, 0)] * player.food_workers
        for item, unit in self._own:
            if item.name != "SCV" and item.verb != "add":
                base.record(self._job(_building(item), unit.build_progress))
        sites = Counter(item.name for item, unit in self._own if unit.build_progress < 1)
        for item in (item for scv in self.all("SCV") for item, _ in self._orders(scv)):
            economy.gatherers -= 1
            economy.schedule(self.loop + item.loops, gatherers=1)
            sites[item.name] -= 1
            if sites[item.name] < 0:  # its builder is still on the way
                base.record(Job(item.name, self.loop + WALK, self.loop + WALK + item.loops))
        for place, unit in enumerate(self.producers):
            self._read_producer(base, place, unit)
        for mule in self._mules:
            end = self.loop + mule.buff_duration_remain
            base.record(Job("MULE", end - MULE_LIFE, end))
        economy.run_to(self.loop)
        economy.minerals, economy.gas = player.minerals * SCALE, player.vespene * SCALE
        economy.supply_cap = player.food_cap
        return base

    def _read_producer(self, base: Base, place: int, unit: Unit) -> None:
        beside = (unit.pos.x + ADD_ON_OFFSET[0], unit.pos.y + ADD_ON_OFFSET[1])
        for item, other in self._own:
            if (item.verb, where(other)) == ("add", beside) or (item.verb, other) == (
                "morph",
                unit,
            ):
                base.record(self._job(item, other.build_progress, place))
                drained = self.loop - math.floor(unit.energy * MULE_RECHARGE / MULE_ENERGY)
                base.producers[place] = base.producers[place]._replace(drained=drained)
        for number, (item, progress) in enumerate(self._orders(unit)):
            producer = base.producers[place]
            if item.supply and number >= len(producer.slots):
                start = min(producer.slots)
                base.record(Job(item.name, start, start + item.loops, place))
                base.economy.supply += item.supply  # the game counts it only once it starts
            elif item.supply or not producer.upgrade:
                base.record(self._job(item, min(progress, 0.9999), place))

    def _orders(self, unit: Unit) -> list[tuple[Item, float]]:
        made_by = self._catalogue.made_by
        return [(made_by[o.ability_id], o.progress) for o in unit.orders if o.ability_id in made_by]

    def _job(self, item: Item, progress: float, place: int | None = None) -> Job:
        if progress == 1:
            return Job(item.name, 0, 0, place)
        end = self.loop + max(1, round((1 - progress) * item.loops))
        return Job(item.name, end - item.loops, end, place)


def _building(item: Item) -> Item:
    return ITEMS[item.producer] if item.verb == "morph" else item
