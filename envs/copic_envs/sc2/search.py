"""Finding a quick build order for a goal, by simulated annealing over the simulator.

Annealing seldom changes a build order's shape, its set of producers and refineries. So the best
order of each shape is kept, ever fewer shapes get ever more effort, and the best are reshaped.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from copic_envs.sc2.base import Base
from copic_envs.sc2.economy import GAS_SLOTS, NEVER, SCALE
from copic_envs.sc2.goals import Goal, key
from copic_envs.sc2.orders import CALL_MULE, MAKE, Order, Refused
from copic_envs.sc2.sketch import sketch
from copic_envs.sc2.tech import ITEMS, PRODUCERS

Shape = tuple[int, tuple[str, ...]]  # the number of refineries, and the producers

_SKETCHES = 1_500
# For each stage: how many of the best shapes are annealed, in how many sweeps, and how many new
# shapes are then tried.
_STAGES = ((20, 6, 0), (10, 12, 8), (4, 30, 4), (2, 60, 0))
_HEAT = 22.0  # the first temperature, in loops
_SOFTNESS = 80.0  # how many loops before the last unit another one still counts
_SHAPING = {*PRODUCERS, "Refinery", *(n for n, i in ITEMS.items() if i.verb in ("add", "morph"))}
_GAS = [Order("gas", number=n) for n in range(GAS_SLOTS + 1)]


@dataclass(slots=True)
class Candidate:
    """A list of orders, as far as it has been played. Playing mends it and fills in the routine."""

    base: Base
    orders: list[Order]  # with whatever each one lacked put before it
    played: list[Order]  # also with the MULEs, and the workers leaving gas when there is enough
    cost: float = math.inf
    end: int = NEVER

    @classmethod
    def new(cls) -> "Candidate":
        return cls(Base.opening(), [], [])

    def then(self, orders: Sequence[Order], goal: Goal, bound: float = math.inf) -> "Candidate":
        """A copy that has played the orders too. Past `bound`, it is not worth finishing."""
        other = Candidate(self.base.copy(), self.orders[:], self.played[:])
        gas, economy = gas_for(orders), other.base.economy
        try:
            for order in orders:
                other.give(order, gas)
                if item := order.item:
                    gas -= item.gas
                    if item.name in goal and economy.loop + item.loops > bound:
                        return other
        except Refused:
            return other
        # A soft maximum tells apart the many changes that leave the last unit where it was.
        ends = [job.end for job in other.base.jobs if job.name in goal]
        other.end = last = max(ends)
        other.cost = last + _SOFTNESS * math.log(
            sum([math.exp((end - last) / _SOFTNESS) for end in ends])
        )
        return other

    def give(self, order: Order, gas_needed: int) -> None:
        base, played = self.base, self.played
        if base.economy.gas_rate and base.economy.gas >= gas_needed * SCALE:
            base.do(_GAS[0])
            played.append(_GAS[0])
        while True:
            mule = base.next_mule() if "OrbitalCommand" in base.ready else None
            until = mule[0] if mule else NEVER
            try:
                if until > base.loop and base.do(order, until):
                    break
            except Refused as refusal:
                if refusal.missing is None:
                    raise
                lacking = _GAS[-1] if refusal.missing == "gas" else MAKE[refusal.missing]
                self.give(lacking, gas_needed + gas_for([lacking]))
            else:
                base.do(CALL_MULE)
                played.append(CALL_MULE)
        self.orders.append(order)
        played.append(order)


def gas_for(orders: Sequence[Order]) -> int:
    return sum([order.item.gas for order in orders if order.item])


def search(goal: Goal) -> list[Order]:
    """The quickest build order found. The same goal gives the same one."""
    rng, start = random.Random(f"{key(goal)} 0"), Candidate.new()
    elite: dict[Shape, Candidate] = {}

    def enter(candidate: Candidate) -> None:
        shape = _shape(candidate)
        if candidate.cost < (elite[shape].cost if shape in elite else math.inf):
            elite[shape] = candidate

    def ranked() -> list[Candidate]:
        return sorted(elite.values(), key=lambda candidate: candidate.cost)

    for _ in range(_SKETCHES):
        enter(start.then(sketch(goal, rng), goal))
    for kept, sweeps, reshapings in _STAGES:
        for candidate in ranked()[:kept]:
            enter(_anneal(candidate, goal, sweeps, rng))
        for _ in range(reshapings):
            parents = ranked()
            parent = parents[min(len(parents) - 1, int(rng.expovariate(0.4)))]
            tries = [start.then(_reshaped(parent.orders, goal, rng), goal) for _ in range(40)]
            others = [
                each for each in tries if each.cost < NEVER and _shape(each) != _shape(parent)
            ]
            if others:
                shape = _shape(others[0])
                alike = [each for each in others if _shape(each) == shape]
                enter(_anneal(min(alike, key=lambda each: each.cost), goal, 5, rng))
    return min(elite.values(), key=lambda candidate: candidate.end).played


def _shape(candidate: Candidate) -> Shape:
    base = candidate.base
    producers = sorted(producer.upgrade or producer.name for producer in base.producers)
    return base.count("Refinery"), tuple(producers)


def _reshaped(orders: list[Order], goal: Goal, rng: random.Random) -> list[Order]:
    """With a producer or an upgrade less, or more, or both."""
    orders, kind = orders[:], rng.random()
    if kind < 0.5:
        places = [n for n, order in enumerate(orders) if order.item and order.item.name in _SHAPING]
        del orders[rng.choice(places)]
    if kind > 0.25:
        name = rng.choice([*(name for name in _extras(goal) if name in _SHAPING), "CommandCenter"])
        names = [name]
        if name == "CommandCenter":
            names += ["SCV"] * rng.randrange(6) + ["Refinery"] * rng.randrange(3)
        elif ITEMS[name].verb == "add" and rng.random() < 0.7:
            names.insert(0, ITEMS[name].producer)
        places = sorted([rng.randrange(len(orders)) for _ in names])
        for place, each in zip(places, names, strict=True):
            orders.insert(place, MAKE[each])
    return orders


def _anneal(current: Candidate, goal: Goal, sweeps: int, rng: random.Random) -> Candidate:
    """Sweep along the list, changing it from each place on, so that its start is played once."""
    best, extras = current, [MAKE[name] for name in _extras(goal)]
    for sweep in range(sweeps):
        heat, head = _HEAT * (1 - sweep / sweeps), Candidate.new()
        while (tail := current.orders[len(head.orders) :]) and any(_wanted(o, goal) for o in tail):
            for _ in range(3):
                if (changed := _changed(tail, goal, extras, rng)) == tail:
                    continue
                bound = current.cost - heat * math.log(1 - rng.random())
                trial = head.then(changed, goal, bound)
                if trial.cost <= bound:
                    current, tail = trial, trial.orders[len(head.orders) :]
                    best = trial if trial.cost < best.cost else best
            head.give(tail[0], gas_for(tail))
    return best


def _wanted(order: Order, goal: Goal) -> bool:
    return order.item is not None and order.item.name in goal


def _extras(goal: Goal) -> list[str]:
    """What might be worth adding, the likelier several times over."""
    names = ["SCV"] * 5 + ["SupplyDepot"] * 2 + ["Refinery", "OrbitalCommand"]
    for producer in dict.fromkeys(ITEMS[name].producer for name in goal):
        names += [producer, f"{producer}Reactor"]
        if any(ITEMS[name].tech_lab and ITEMS[name].producer == producer for name in goal):
            names.append(f"{producer}TechLab")
    return names


def _changed(
    orders: list[Order], goal: Goal, extras: list[Order], rng: random.Random
) -> list[Order]:
    orders, kind = orders[:], rng.random()
    other = min(len(orders) - 1, 1 + int(rng.expovariate(0.3 if rng.random() < 0.8 else 0.08)))
    first = orders[0]
    if first.verb == "gas" and rng.random() < 0.6:
        del orders[0]  # most of these change nothing, and would pile up
    elif kind < 0.27:
        orders.insert(0, orders.pop(other))
    elif kind < 0.54:
        orders.insert(other, orders.pop(0))
    elif kind < 0.66:
        orders[0], orders[other] = orders[other], first
    elif kind < 0.81:
        orders.insert(0, rng.choice(extras))
    elif kind < 0.84:
        orders.insert(0, rng.choice([*_GAS[:6], _GAS[-1]]))
    elif not _wanted(first, goal):
        orders[:1] = [rng.choice(extras)] * (kind > 0.96)
    while not _wanted(orders[-1], goal):
        orders.pop()
    return orders
