"""Finding a quick build order for a goal, by simulated annealing over the simulator.

Several sketches are annealed side by side, and the worse half is dropped after each stage.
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
from copic_envs.sc2.tech import ITEMS

_SKETCHES = 800
# For each stage: the candidates kept, the changes tried for each order in one, and the first
# temperature, in loops.
_STAGES = ((16, 6, 12.0), (8, 12, 12.0), (4, 30, 12.0), (2, 60, 10.0), (1, 100, 6.0))
_GAS = [Order("gas", number=n) for n in range(GAS_SLOTS + 1)]


@dataclass(slots=True)
class Candidate:
    """A list of orders, as far as it has been played. Playing mends it and fills in the routine."""

    base: Base
    orders: list[Order]  # with whatever each one lacked put before it
    played: list[Order]  # also with the MULEs, and the workers leaving gas when there is enough
    cost: float = math.inf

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
        # The mean tells apart the many changes that leave the last unit where it was.
        ends = [job.end for job in other.base.jobs if job.name in goal]
        other.cost = max(ends) + 0.03 * sum(ends) / len(ends)
        return other

    def give(self, order: Order, gas_needed: int) -> None:
        base, played = self.base, self.played
        if base.economy.gas_rate and base.economy.gas >= gas_needed * SCALE:
            base.do(_GAS[0])
            played.append(_GAS[0])
        while True:
            mule = base.next_mule() if "OrbitalCommand" in base.ready else None
            try:
                if not (mule and mule[0] <= base.loop) and base.do(
                    order, mule[0] if mule else NEVER
                ):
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


def search(goal: Goal, seed: int = 0, effort: float = 1) -> list[Order]:
    """The quickest build order found. The same arguments give the same one."""
    rng, start = random.Random(f"{key(goal)} {seed}"), Candidate.new()
    candidates = [start.then(sketch(goal, rng), goal) for _ in range(int(_SKETCHES * effort))]
    for kept, tries, temperature in _STAGES:
        candidates = _best_of_each_shape(candidates)[:kept]
        candidates = [_anneal(c, goal, int(tries * effort), temperature, rng) for c in candidates]
    return candidates[0].played


def _best_of_each_shape(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Best first. Annealing seldom changes the set of producers, so those should differ."""
    shapes: dict[tuple[tuple[str, str], ...], Candidate] = {}
    ranked = sorted(candidates, key=lambda candidate: candidate.cost)
    for candidate in ranked:
        shape = sorted((p.name, p.upgrade or "") for p in candidate.base.producers)
        shapes.setdefault(tuple(shape), candidate)
    firsts = list(shapes.values())
    return firsts + [c for c in ranked if not any(c is first for first in firsts)]


def _anneal(
    current: Candidate, goal: Goal, tries: int, temperature: float, rng: random.Random
) -> Candidate:
    """Sweep along the list, changing it from each place on, so that its start is played once."""
    best, extras, sweeps = current, _extras(goal), max(1, tries // 3)
    for sweep in range(sweeps):
        heat, head = temperature * (1 - sweep / sweeps), Candidate.new()
        while tail := current.orders[len(head.orders) :]:
            for _ in range(3):
                if (changed := _changed(tail, goal, extras, rng)) == tail:
                    continue
                bound = current.cost - heat * math.log(1 - rng.random())
                trial = head.then(changed, goal, bound / 1.02)
                if trial.cost <= bound:
                    current, tail = trial, trial.orders[len(head.orders) :]
                    best = trial if trial.cost < best.cost else best
            head.give(tail[0], gas_for(tail))
    return best


def _extras(goal: Goal) -> list[Order]:
    """What might be worth adding, the likelier several times over."""
    names = ["SCV"] * 5 + ["SupplyDepot"] * 2 + ["Refinery", "OrbitalCommand"]
    for producer in dict.fromkeys(ITEMS[name].producer for name in goal):
        names += [producer, f"{producer}Reactor"]
        if any(ITEMS[name].tech_lab and ITEMS[name].producer == producer for name in goal):
            names.append(f"{producer}TechLab")
    return [MAKE[name] for name in names]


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
    elif not (first.item and first.item.name in goal):
        orders[:1] = [rng.choice(extras)] * (kind > 0.96)
    while not (orders[-1].item and orders[-1].item.name in goal):
        orders.pop()
    return orders
