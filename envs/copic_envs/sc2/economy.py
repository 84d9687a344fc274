"""The bank, and what pays into it. All sums are whole numbers, so every machine gets the same."""

from heapq import heappop, heappush
from typing import Self

from copic_envs.sc2.tech import MAX_SUPPLY, Item

# The bank counts in 2240ths, which makes a rate of 0.01 a second 1 a game loop.
SCALE = 2240
FIRST_16, NEXT_8, ON_GAS, MULE = 98, 42, 89, 375  # what each brings in
FIRST_TRIP = 90  # loops until the first minerals arrive
WALK = 67  # loops that an SCV takes from one job to the next
MAX_BASES = 3
GAS_SLOTS = 3 * 2 * MAX_BASES
NEVER = 10**9


class Economy:
    """As a game starts. Income is steady between the changes that are scheduled."""

    __slots__ = (
        *("loop", "minerals", "gas", "supply", "supply_cap", "mineral_rate", "gas_rate"),
        *("gatherers", "on_gas", "gas_limit", "bases", "refineries", "mules"),
        *("_changes", "_paid", "_switching"),
    )

    def __init__(self, loop: int = 0) -> None:
        self.loop, self._paid = loop, max(loop, FIRST_TRIP)
        self.minerals, self.gas = 50 * SCALE, 0
        self.supply, self.supply_cap = 12, 15
        self.gatherers, self.bases, self.refineries, self.mules = 12, 1, 0, 0
        self.gas_limit, self.on_gas, self._switching = GAS_SLOTS, 0, 0
        self._changes: list[tuple[int, ...]] = []
        self.assign()

    def copy(self) -> Self:
        other = object.__new__(type(self))
        for name in self.__slots__:  # several times quicker than copy.copy
            setattr(other, name, getattr(self, name))
        other._changes = self._changes[:]
        return other

    def schedule(
        self,
        loop: int,
        gatherers: int = 0,
        bases: int = 0,
        refineries: int = 0,
        mules: int = 0,
        supply: int = 0,
        switched: int = 0,
    ) -> None:
        heappush(self._changes, (loop, gatherers, bases, refineries, mules, supply, switched))

    def assign(self) -> None:
        """Put the gatherers where they bring in the most. One always stays on minerals."""
        on_gas = 3 * self.refineries
        if on_gas > self.gas_limit or on_gas >= self.gatherers:
            on_gas = max(0, min(on_gas, self.gas_limit, self.gatherers - 1))
        if switching := abs(on_gas - self.on_gas):  # each loses a walk's worth of minerals
            self._switching += switching
            self.schedule(self.loop + WALK, switched=switching)
        miners, room = max(0, self.gatherers - on_gas - self._switching), 16 * self.bases
        if miners <= room:
            self.mineral_rate = FIRST_16 * miners + MULE * self.mules
        else:
            crowded = min(miners - room, room // 2)
            self.mineral_rate = FIRST_16 * room + NEXT_8 * crowded + MULE * self.mules
        self.on_gas, self.gas_rate = on_gas, ON_GAS * on_gas

    def run_to(self, loop: int) -> None:
        changes = self._changes
        while changes and changes[0][0] <= loop:
            moment, gatherers, bases, refineries, mules, supply, switched = heappop(changes)
            self._collect(moment)
            if supply:
                self.supply_cap = min(MAX_SUPPLY, self.supply_cap + supply)
            self.gatherers += gatherers
            self.bases += bases
            self.refineries += refineries
            self.mules += mules
            self._switching -= switched
            self.assign()
        if loop > self.loop:
            self._collect(loop)

    def save_for(self, item: Item, earliest: int, until: int) -> bool:
        """Run to the first loop in that span with the money, supply and builder for the item.

        If there is none, run to `until` and return False.
        """
        minerals, gas, changes = item.minerals * SCALE, item.gas * SCALE, self._changes
        while True:
            loop = earliest if earliest > self.loop else self.loop
            if (lack := minerals - self.minerals) > 0:
                rate = self.mineral_rate
                loop = max(loop, self._paid - (-lack // rate) if rate else NEVER)
            if (lack := gas - self.gas) > 0:
                rate = self.gas_rate
                loop = max(loop, self._paid - (-lack // rate) if rate else NEVER)
            if item.supply:
                if self.supply + item.supply > self.supply_cap:
                    loop = NEVER
            elif item.verb == "build" and not self.gatherers:
                loop = NEVER
            if changes and until >= changes[0][0] <= loop:
                self.run_to(changes[0][0])
            else:
                self._collect(loop if loop < until else until)
                return loop <= until

    def pay(self, item: Item) -> None:
        self.minerals -= item.minerals * SCALE
        self.gas -= item.gas * SCALE
        self.supply += item.supply

    def _collect(self, loop: int) -> None:
        self.loop = loop
        if (passed := loop - self._paid) > 0:
            self.minerals += self.mineral_rate * passed
            self.gas += self.gas_rate * passed
            self._paid = loop
