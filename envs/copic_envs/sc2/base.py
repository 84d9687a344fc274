"""The simulator: one player's economy, buildings and production queues.

An order waits until it can start, so a build order is a plain list. The real game's observations
are read into a `Base` as well, and so both back ends wait, refuse and report alike.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

from copic_envs.sc2.economy import FIRST_TRIP, MAX_BASES, NEVER, SCALE, WALK, Economy
from copic_envs.sc2.orders import CALL_MULE, Order, Refused
from copic_envs.sc2.tech import ITEMS, LOOPS_A_SECOND, MAX_SUPPLY, PRODUCERS, Item

LONG_WALK = 269  # loops that an SCV takes to a new base
QUEUE = 5  # units in one building, with those in training
MULE_ENERGY, MAX_ENERGY = 50, 200
MULE_LIFE = 1434  # 64 seconds
MULE_RECHARGE = 1422  # loops, at 0.7875 energy a second


class Job(NamedTuple):
    """Anything that is finished or ordered."""

    name: str
    start: int
    end: int
    producer: int | None = None  # its place in `Base.producers`


class Producer(NamedTuple):
    name: str
    slots: tuple[int, ...]  # the loop at which each is free; a Reactor gives a second
    opens: int  # the loop from which it stands, with its upgrade if it has one
    upgrade: str | None = None  # from the moment that it is ordered
    drained: int = 0  # the loop at which an Orbital Command's energy would have been 0


class Base:
    __slots__ = ("economy", "jobs", "producers", "ready", "supply_ahead")

    def __init__(self, loop: int = 0) -> None:
        """With nothing in it. `Base.opening()` is the start of a game."""
        self.economy = Economy(loop)
        self.jobs: list[Job] = []
        self.producers: list[Producer] = []
        self.ready: dict[str, int] = {}  # the loop at which the first of each kind is finished
        self.supply_ahead = 0  # the cap once all that is ordered is finished

    @classmethod
    def opening(cls) -> Self:
        base = cls()
        base.jobs = [Job("CommandCenter", 0, 0), *[Job("SCV", 0, 0)] * 12]
        base.producers = [Producer("CommandCenter", (0,), 0)]
        base.ready, base.supply_ahead = {"CommandCenter": 0}, base.economy.supply_cap
        return base

    def copy(self) -> Self:
        other = object.__new__(type(self))
        other.economy, other.supply_ahead = self.economy.copy(), self.supply_ahead
        other.jobs, other.producers = self.jobs[:], self.producers[:]
        other.ready = self.ready.copy()
        return other

    @property
    def loop(self) -> int:
        return self.economy.loop

    def count(self, name: str) -> int:
        """Finished or ordered."""
        return sum(job.name == name for job in self.jobs)

    def finish(self, goal: Mapping[str, int]) -> int:
        """The loop at which the goal is met by what has been ordered, or `NEVER`."""
        last = 0
        for name, count in goal.items():
            ends = sorted([job.end for job in self.jobs if job.name == name])
            last = max(last, ends[count - 1] if len(ends) >= count else NEVER)
        return last

    def do(self, order: Order, until: int = NEVER) -> bool:
        """Run until the order can start and start it, or else run to `until` and return False.

        A refusal takes no time.
        """
        item, economy = order.item, self.economy
        if item is None:
            return self._do_for_free(order, until)
        earliest = 0
        if item.requires:
            if item.requires not in self.ready:
                raise Refused(f"it needs a {item.requires}", item.requires)
            earliest = self.ready[item.requires]
        if item.verb == "build":
            self._check_site(item)
            offers = []
        else:
            offers = self._offers(item, order.verb == "queue")
            earliest = max(earliest, min(offers)[0])
        if item.gas and not economy.gas_rate and economy.gas < item.gas * SCALE:
            if "Refinery" not in self.ready:
                raise Refused("it needs gas, and there is no Refinery", "Refinery")
            if not economy.gas_limit:
                raise Refused("it needs gas, and no worker may gather it", "gas")
        if item.supply and economy.supply + item.supply > self.supply_ahead:
            missing = "SupplyDepot" if self.supply_ahead < MAX_SUPPLY else None
            raise Refused("it needs more supply, and none is on its way", missing)
        if not economy.save_for(item, earliest, until):
            return False
        if len(offers) > 1:
            offers = [min([(0, *offer[1:]) for offer in offers if offer[0] <= economy.loop])]
        self.start(order, offers[0][-1] if offers else None)
        return True

    def start(self, order: Order, producer: int | None) -> None:
        """Carry out an order that is possible now."""
        item, economy = order.item, self.economy
        if item is not None:
            economy.pay(item)
            if producer is None:
                self._build(item)
            elif item.supply:
                self._train(item, producer)
            else:
                self.record(Job(item.name, economy.loop, economy.loop + item.loops, producer))
        elif order.verb == "gas":
            assert order.number is not None
            economy.gas_limit = order.number
            economy.assign()
        elif producer is not None:
            orbital = self.producers[producer]
            full = economy.loop - MULE_RECHARGE * MAX_ENERGY // MULE_ENERGY
            drained = max(orbital.drained, full) + MULE_RECHARGE
            self.producers[producer] = orbital._replace(drained=drained)
            self.record(Job("MULE", economy.loop, economy.loop + MULE_LIFE))

    def record(self, job: Job) -> None:
        """Enter a job that is paid for, with all that follows from its end."""
        name, _, end, place = job
        economy = self.economy
        self.jobs.append(job)
        if end < self.ready.get(name, NEVER):
            self.ready[name] = end
        if name == "MULE":
            economy.schedule(max(job.start + FIRST_TRIP, economy.loop), mules=1)
            economy.schedule(end, mules=-1)
        elif place is None:
            item = ITEMS[name]
            if name in PRODUCERS:
                self.producers.append(Producer(name, (end,), end))
            if item.provides or name == "Refinery":
                self.supply_ahead = min(MAX_SUPPLY, self.supply_ahead + item.provides)
                economy.schedule(
                    end, 0, name == "CommandCenter", name == "Refinery", 0, item.provides
                )
        else:
            kind, slots, opens, upgrade, drained = self.producers[place]
            if not ITEMS[name].supply:
                slots = (end, end) if name.endswith("Reactor") else (end,)
                opens, upgrade, drained = end, name, end - MULE_RECHARGE
            else:
                slots = (end,) if len(slots) == 1 else (end, max(slots))
                if name == "SCV":
                    economy.schedule(end, 1)
            self.producers[place] = Producer(kind, slots, opens, upgrade, drained)

    def next_mule(self) -> tuple[int, int] | None:
        """When the next MULE can be called, and from which producer."""
        return min(
            [
                (producer.drained + MULE_RECHARGE, place)
                for place, producer in enumerate(self.producers)
                if producer.upgrade == "OrbitalCommand"
            ],
            default=None,
        )

    def _do_for_free(self, order: Order, until: int) -> bool:
        loop, place = self.loop, None
        if order is CALL_MULE:
            if (offer := self.next_mule()) is None:
                raise Refused("it needs an OrbitalCommand", "OrbitalCommand")
            loop, place = max(loop, offer[0]), offer[1]
        elif order.verb == "wait" and order.number is not None:
            loop += round(order.number * LOOPS_A_SECOND)
        elif order.verb == "wait":
            ends = [job.end for job in self.jobs if job.end > loop]
            if not ends:
                raise Refused("nothing is under way")
            loop = min(ends)
        self.economy.run_to(min(loop, until))
        if loop <= until:
            self.start(order, place)
        return loop <= until

    def _check_site(self, item: Item) -> None:
        if item.name == "Refinery" and self.count("Refinery") >= 2 * self.count("CommandCenter"):
            raise Refused("every geyser is taken")
        if item.name == "CommandCenter" and self.count("CommandCenter") >= MAX_BASES:
            raise Refused(f"there is room for {MAX_BASES} bases")

    def _offers(self, item: Item, queued: bool) -> list[tuple[int, int, bool, int]]:
        """For each fit producer: when it takes the order, two tie-breakers, and its place."""
        offers, now = [], self.economy.loop
        for place, (name, slots, _, upgrade, _) in enumerate(self.producers):
            if name != item.producer:
                continue
            has_lab = upgrade is not None and upgrade.endswith("TechLab")
            if (has_lab or not item.tech_lab) if item.supply else not upgrade:
                free = min(slots)
                if queued:
                    offers.append((self._queue_opens(place), max(free, now), has_lab, place))
                else:
                    offers.append((free, 0, has_lab, place))
        if offers:
            return offers
        if item.tech_lab and item.producer in self.ready:
            raise Refused(f"it needs a {item.producer}TechLab", f"{item.producer}TechLab")
        bare = "" if item.supply else " that has no add-on or morph yet"
        raise Refused(f"it needs a {item.producer}{bare}", item.producer)

    def _queue_opens(self, place: int) -> int:
        ends = sorted(job.end for job in self.jobs if job.producer == place)
        return max([self.producers[place].opens, *ends[: 1 - QUEUE]])

    def _build(self, item: Item) -> None:
        economy = self.economy
        walk = LONG_WALK if item.name == "CommandCenter" else WALK
        start = economy.loop + walk
        economy.gatherers -= 1
        economy.assign()
        economy.schedule(start + item.loops + WALK, 1)
        self.record(Job(item.name, start, start + item.loops))

    def _train(self, item: Item, place: int) -> None:
        start = max(self.economy.loop, min(self.producers[place].slots))
        self.record(Job(item.name, start, start + item.loops, place))
