"""Rough build orders with random amounts of everything, for the search to start from."""

import random
from heapq import heapify, heapreplace

from copic_envs.sc2.economy import WALK
from copic_envs.sc2.goals import Goal
from copic_envs.sc2.orders import MAKE, Order
from copic_envs.sc2.tech import ITEMS

Timetable = list[tuple[float, str]]  # the loop at which each item would be ordered


def sketch(goal: Goal, rng: random.Random) -> list[Order]:
    """Time everything as if money were no object, then list it in that order."""
    timetable: Timetable = []
    ready: dict[str | None, float] = {None: 0}

    def build(name: str, earliest: float) -> float:
        timetable.append((earliest, name))
        end = earliest + WALK + ITEMS[name].loops
        ready.setdefault(name, end)
        return end

    def need(name: str | None) -> float:
        if name and name not in ready:
            build(name, need(ITEMS[name].requires))
        return ready[name]

    def delay(most: float) -> float:
        return most * rng.random()

    build("SupplyDepot", 150 + delay(250))
    patience = delay(1_500)  # between one building of a kind and the next
    reactors = rng.random() < 0.4
    for producer in dict.fromkeys(ITEMS[name].producer for name in goal):
        units = [name for name in goal if ITEMS[name].producer == producer]
        units = [name for name in units for _ in range(goal[name])]
        rng.shuffle(units)
        count = 1 + int(delay(min(len(units), 6)))
        labs = 1 + int(delay(count + 1)) if any(ITEMS[n].tech_lab for n in units) else 0
        slots: dict[bool, list[float]] = {True: [], False: []}  # by whether it has a TechLab
        for number in range(count):
            if number == 0:
                free = need(producer)
            else:
                free = build(producer, need(ITEMS[producer].requires) + number * delay(patience))
            if number < labs or all(ITEMS[n].tech_lab for n in units):
                slots[True].append(build(f"{producer}TechLab", free))
            elif reactors and rng.random() < 0.6:
                slots[False] += [build(f"{producer}Reactor", free)] * 2
            else:
                slots[False].append(free)
        for queue in slots.values():
            heapify(queue)
        for name in sorted(
            units, key=lambda name: (need(ITEMS[name].requires), not ITEMS[name].tech_lab)
        ):
            item = ITEMS[name]
            queue = slots[True] if item.tech_lab else min(filter(None, slots.values()), key=min)
            start = max(queue[0], need(item.requires))
            heapreplace(queue, start + item.loops)
            timetable.append((start, name))

    if any(ITEMS[name].gas for _, name in timetable):
        first = 300 + delay(900)
        timetable.append((first, "Refinery"))
        if rng.random() < 0.7:
            timetable.append((first + delay(1_800), "Refinery"))
    morph = need("Barracks") if rng.random() < 0.5 else None
    if morph:
        timetable.append((morph, "OrbitalCommand"))
    if rng.random() < 0.15:
        end = build("CommandCenter", 1_000 + delay(1_500))
        timetable += [(end - delay(900), "Refinery")] * int(delay(3))
    for number in range(int(delay(19))):
        start = number * ITEMS["SCV"].loops
        late = morph and start > morph
        timetable.append((start + (ITEMS["OrbitalCommand"].loops if late else 0), "SCV"))
    return [MAKE[name] for _, name in sorted(timetable + _depots(timetable, 500 + delay(500)))]


def _depots(timetable: Timetable, lead: float) -> Timetable:
    depots, room = [], 3
    for start, name in sorted(timetable):
        room += ITEMS[name].provides - ITEMS[name].supply
        if room < 0:
            depots.append((start - lead, "SupplyDepot"))
            room += ITEMS["SupplyDepot"].provides
    return depots
