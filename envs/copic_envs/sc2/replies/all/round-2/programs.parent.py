"""Simulate one-base and expanding recipes, then polish the best orders by local search."""

import copy
import math
import random
from collections import Counter
from heapq import heappop, heappush, heapreplace

STEPS = 28000  # tune 12000..42000
GAME_STEPS = 750000  # tune 400000..1000000
OPENING_ENDS = 45  # tune 20..80
MIDDLE_ENDS = 100  # tune 80..160
TRIES = 3  # tune 1..5
EARLY_BONUS = 0.002  # tune 0.0..0.01
SLACK_ORE = 10  # tune 0..40
DRIFT = 0.1  # tune 0.0..0.8
RIVAL_SHARE = 0.3  # tune 0.1..0.5
GEYSER_LEAD = 84  # tune 25..84
BUSY_SHARE = 0.8
RECIPE_SHARES = (0.68, 0.35, 0.1)  # of the steps: in the opening, the middle and the end
FAMILY_SHARES = (0.58, 0.42)  # of the recipe steps: the leading family and the other
FAMILY_GAP, FAMILY_CALLS = 1.1, 5  # a family this far behind after so many calls is dropped
RIVAL_GAP = 1.06  # an order further behind than this is not polished
POLISH_GAIN = 0.015  # what polishing is expected to take off a new order
KEPT_ORDERS = 4
FRONT_LOAD = 2.4  # a call may use this many times its even share of the steps
MIN_STEPS, STEPS_PER_PAIR = 1200, 80
DISPATCH_COST = 7  # a dispatched action costs as much as this many replayed ones
TRIAL_COST, MUTATION_COST, CLONE_COST = 4, 2, 7
PATIENCE = 8  # seconds that an action moved forward may hold up the one that it displaces
EXPANSION_PAYS = 230  # shorter games never expand
THIRD_BASE_PAYS = 380
EXPANSION_NEEDS = 110  # seconds that must be left for a new base to be tried
BASE_GAP, REFINERY_GAP = 60, 12
MAX_ORDER = 200
ACTION_PENALTY = 0.005
DEADLINE_FACTOR = 1.2
HORIZON = 3000
NEVER = 1e9
TINY = 1e-9
RICH, POOR, GAS_RATE, MULE_RATE = 0.98, 0.42, 0.89, 3.75
MIN_RATE = 9.0
MINING_STARTS = 4
WALK, FAR_WALK = 3, 12
MULE_DELAY, MULE_LIFE, MULE_PERIOD = 4, 64, 63.5
DEPOT_LEAD = 25
DEPOT_SUPPLY, BASE_SUPPLY = 8, 15
MAX_BASES, MAX_WORKERS = 3, 200
ALL_GAS = 18
WORKER, MULE, SUPPLY, GEYSER, BASE, CALL = range(6)

DEPOT, CENTER, ORBITAL = "SupplyDepot", "CommandCenter", "OrbitalCommand"
MAKERS = ("Barracks", "Factory", "Starport")
SIDE_TECH = ("Armory", "GhostAcademy")
TECH = MAKERS + ("FusionCore",) + SIDE_TECH
RAX = ("Barracks", "BarracksReactor", "BarracksTechLab")
FACT = ("Factory", "FactoryReactor", "FactoryTechLab")
PORT = ("Starport", "StarportReactor", "StarportTechLab")
POOLS = RAX + FACT + PORT + (CENTER, ORBITAL, "Geyser", "Site")
SHAPE = RAX + FACT + PORT + (CENTER,)
# name: minerals, gas, seconds, supply, pools of slots that it can use, requirement
ITEMS = {
    "SCV": (50, 0, 12.1, 1, (CENTER, ORBITAL), None),
    "Marine": (50, 0, 17.9, 1, RAX, None),
    "Reaper": (50, 50, 32.1, 1, RAX, None),
    "Marauder": (100, 25, 21.4, 2, RAX[2:], None),
    "Ghost": (150, 125, 28.6, 2, RAX[2:], "GhostAcademy"),
    "Hellion": (100, 0, 21.4, 2, FACT, None),
    "Hellbat": (100, 0, 21.4, 2, FACT, "Armory"),
    "WidowMine": (75, 25, 21.4, 2, FACT, None),
    "SiegeTank": (150, 125, 32.1, 3, FACT[2:], None),
    "Cyclone": (150, 100, 32.1, 3, FACT[2:], None),
    "Thor": (300, 200, 42.9, 6, FACT[2:], "Armory"),
    "Viking": (150, 75, 30.0, 2, PORT, None),
    "Medivac": (100, 100, 30.0, 2, PORT, None),
    "Liberator": (150, 125, 42.9, 3, PORT, None),
    "Banshee": (150, 100, 42.9, 3, PORT[2:], None),
    "Raven": (100, 150, 34.3, 2, PORT[2:], None),
    "Battlecruiser": (400, 300, 64.3, 6, PORT[2:], "FusionCore"),
    CENTER: (400, 0, 71.4, 0, ("Site",), None),
    DEPOT: (100, 0, 21.4, 0, (), None),
    "Refinery": (75, 0, 21.4, 0, ("Geyser",), None),
    "Barracks": (150, 0, 46.4, 0, (), DEPOT),
    "Factory": (150, 100, 42.9, 0, (), "Barracks"),
    "Starport": (150, 100, 35.7, 0, (), "Factory"),
    "GhostAcademy": (150, 50, 28.6, 0, (), "Barracks"),
    "Armory": (150, 100, 46.4, 0, (), "Factory"),
    "FusionCore": (150, 150, 46.4, 0, (), "Starport"),
    "BarracksTechLab": (50, 25, 17.9, 0, RAX[:1], None),
    "BarracksReactor": (50, 50, 35.7, 0, RAX[:1], None),
    "FactoryTechLab": (50, 25, 17.9, 0, FACT[:1], None),
    "FactoryReactor": (50, 50, 35.7, 0, FACT[:1], None),
    "StarportTechLab": (50, 25, 17.9, 0, PORT[:1], None),
    "StarportReactor": (50, 50, 35.7, 0, PORT[:1], None),
    ORBITAL: (150, 0, 25.0, 0, (CENTER,), "Barracks"),
}
GAS_COST = {name: item[1] for name, item in ITEMS.items()}
# The walk to each building that an SCV makes.
WALKS = {name: FAR_WALK if name == CENTER else WALK
         for name in TECH + (DEPOT, CENTER, "Refinery")}
NEW_SLOTS = {name: 2 if name.endswith("Reactor") else 1 for name in POOLS}
# About when each building can first be finished.
OPENS = {"Barracks": 90, "Factory": 137, "Starport": 176, "GhostAcademy": 122,
         "Armory": 186, "FusionCore": 226}
# A recipe's settings: lowest, highest, largest step.
RANGES = {"workers": (12, 56, 3), "refineries": (1, 6, 1), "gas_at": (10, 150, 20),
          "gas_gap": (0, 120, 25), "gas_late": (0, 140, 30), "orbital": (0, 2, 1),
          "bases": (1, MAX_BASES, 1), "expand_at": (30, 180, 30), "eager": (0, 1, 1),
          "rush": (0, 1, 1), "margin": (-2, 8, 2), "opening": (12, 14, 1),
          "side_at": (90, 330, 60)}
PRODUCER_RANGE = (0, 8, 1)


def mining_rates(bases):
    """Minerals a second for each number of miners."""
    rates = [0.01]
    for gain in [RICH] * (16 * bases) + [POOR] * (8 * bases):
        rates.append(rates[-1] + gain)
    return rates + [rates[-1]] * MAX_WORKERS


INCOME = [mining_rates(bases) for bases in range(MAX_BASES + 1)]


def expect(name, finish, events, pools, done):
    """Note what a building will bring when it is finished; return the supply that it adds."""
    if name not in done:
        done[name] = finish
    if name == DEPOT:
        heappush(events, (finish, SUPPLY, DEPOT_SUPPLY))
        return DEPOT_SUPPLY
    if name == "Refinery":
        heappush(events, (finish, GEYSER, 3))
    elif name == ORBITAL:
        heappush(events, (finish, CALL, 0))
    elif name == CENTER:
        heappush(events, (finish, SUPPLY, BASE_SUPPLY))
        heappush(events, (finish, BASE, 1))
        # A base's geysers can be built on before the base is finished.
        heappush(pools["Geyser"], finish - GEYSER_LEAD)
        heappush(pools["Geyser"], finish - GEYSER_LEAD)
        return BASE_SUPPLY
    return 0


class World:
    """An event model of the game. MULEs and leaving gas are automatic, and are logged."""

    def __init__(self, state, have):
        self.now, self.ore, self.gas = state["time"], state["minerals"], state["gas"]
        self.used = state["supply"]["used"]
        self.cap = self.ahead = state["supply"]["cap"]
        self.limit = state["gas_limit"]
        self.bases = state["buildings"].get(CENTER, 1)
        self.seats = 3 * state["buildings"].get("Refinery", 0)
        self.done = {name: self.now for name in state["buildings"]}
        self.events, self.log = [(2 * NEVER, WORKER, 0)], []
        self.pools = {name: [NEVER] for name in POOLS}
        self.end = self.extra = self.due = self.base_at = self.mules = 0
        self.read_coming(state)
        self.read_mules(state)
        self.read_slots(state, have)
        self.read_workers(state)
        self.ore_rate = INCOME[self.bases][self.miners] + self.mules * MULE_RATE
        self.gas_rate = self.gassers * GAS_RATE + TINY

    def read_coming(self, state):
        for item in state["coming"]:
            name, finish = item["name"], self.now + item["left"]
            if name == "SCV":
                heappush(self.events, (finish, WORKER, 1))
            elif name in ITEMS and ITEMS[name][3]:
                self.end = max(self.end, finish)
            else:
                self.ahead += expect(name, finish, self.events, self.pools, self.done)
            if name == CENTER:
                self.base_at = finish

    def read_mules(self, state):
        for left in state["mules"]:
            landing = left - (MULE_LIFE - MULE_DELAY)
            if landing > 0:
                heappush(self.events, (self.now + landing, MULE, 1))
            else:
                self.mules += 1
            heappush(self.events, (self.now + left, MULE, -1))
        # Each Orbital can call again just before its last MULE ends.
        orbitals = state["buildings"].get(ORBITAL, 0)
        latest = sorted(state["mules"], reverse=True) + [0] * orbitals
        for left in latest[:orbitals]:
            wait = max(left - (MULE_LIFE - MULE_PERIOD), state["mule_in"] or 0)
            heappush(self.events, (self.now + wait, CALL, 0))

    def read_slots(self, state, have):
        for producer in state["producers"]:
            pool, upgrade, waits = producer["name"], producer["upgrade"], producer["free_in"]
            if upgrade:
                pool = ORBITAL if pool == CENTER else pool + upgrade
            if upgrade == "Reactor" and len(waits) == 1:
                waits = waits * 2
            for wait in waits:
                heappush(self.pools[pool], self.now + wait)
        geysers = self.pools["Geyser"] + [self.now] * (2 * self.bases)
        self.pools["Geyser"] = sorted(geysers)[have["Refinery"]:] or [NEVER]
        self.pools["Site"] = [self.now] * (MAX_BASES - have[CENTER]) + [NEVER]

    def read_workers(self, state):
        self.gassers = min(self.limit, self.seats)
        idle = state["units"].get("SCV", 0) - self.gassers
        for item in state["coming"]:
            if item["name"] in WALKS:
                back = self.now + item["left"] + WALKS[item["name"]]
                heappush(self.events, (back, WORKER, 1))
                idle -= 1
        self.miners = max(0, min(idle, state["workers"]["minerals"]))
        back = self.now + WALK / 2
        if self.now < MINING_STARTS:
            self.miners, back = 0, MINING_STARTS
        if idle > self.miners:
            heappush(self.events, (back, WORKER, idle - self.miners))

    def clone(self):
        twin = copy.copy(self)
        twin.events, twin.log, twin.done = self.events[:], [], dict(self.done)
        twin.pools = {name: slots[:] for name, slots in self.pools.items()}
        return twin

    def play(self, order, due, cutoff=HORIZON, keep=False):
        """Score an order that needs `due` gas: NEVER if it is rejected or passes `cutoff`.

        The world changes only with `keep`. Nearly all computing happens here, so this is
        one loop over local variables.
        """
        now, ore, gas = self.now, self.ore, self.gas
        used, cap, ahead = self.used, self.cap, self.ahead
        miners, gassers, mules = self.miners, self.gassers, self.mules
        limit, seats, bases = self.limit, self.seats, self.bases
        ore_rate, gas_rate = self.ore_rate, self.gas_rate
        end, extra, log = self.end, self.extra, self.log
        events, pools, done = self.events, self.pools, self.done
        if not keep:
            events, done, log = events[:], dict(done), []
            pools = {key: slots[:] for key, slots in pools.items()}
        for name in order:
            # Find when a slot and the requirement are there.
            ore_price, gas_price, seconds, supply, usable, needs = ITEMS[name]
            start = NEVER if usable else now
            for pool in usable:
                free = pools[pool][0]
                if free < start:
                    start = free
            if needs:
                free = done.get(needs, NEVER)
                if free > start:
                    start = free
            if start > cutoff or (supply and used + supply > ahead):
                return NEVER
            if gas_price > gas and "Refinery" not in done:
                return NEVER

            # Mine gas only while the rest of the order needs more.
            if gas < due:
                if limit < ALL_GAS:
                    limit = ALL_GAS
                    log.append(f"gas {ALL_GAS}")
                    heappush(events, (now, GEYSER, 0))
            elif gassers and gas >= due + 1:
                limit = 0
                log.append("gas 0")
                heappush(events, (now, GEYSER, 0))

            # Pass events until the money and the supply are there too.
            while True:
                at = start if start > now else now
                if ore_price > ore:
                    paid = now + (ore_price - ore) / ore_rate
                    if paid > at:
                        at = paid
                if gas_price > gas:
                    paid = now + (gas_price - gas) / gas_rate
                    if paid > at:
                        at = paid
                if supply and used + supply > cap:
                    at = NEVER
                if events[0][0] > at:
                    break
                at, kind, amount = heappop(events)
                if at > cutoff:
                    return NEVER
                ore += (at - now) * ore_rate
                gas += (at - now) * gas_rate
                now = at
                if kind == WORKER:
                    miners += amount
                elif kind == SUPPLY:
                    cap += amount
                elif kind == MULE:
                    mules += amount
                elif kind == CALL:
                    log.append("call MULE")
                    heappush(events, (now + MULE_DELAY, MULE, 1))
                    heappush(events, (now + MULE_LIFE, MULE, -1))
                    heappush(events, (now + MULE_PERIOD, CALL, 0))
                elif kind == GEYSER:
                    seats += amount
                    change = min(limit, seats, gassers + miners) - gassers
                    gassers += change
                    gas_rate = gassers * GAS_RATE + TINY
                    if change > 0:
                        miners -= change
                        ore -= change * WALK * RICH
                    elif change < 0:
                        heappush(events, (now + WALK, WORKER, -change))
                else:
                    bases += 1
                ore_rate = INCOME[bases][miners] + mules * MULE_RATE

            # Pay.
            if at > cutoff:
                return NEVER
            ore += (at - now) * ore_rate - ore_price
            gas += (at - now) * gas_rate - gas_price
            if gas < 0:
                gas = 0.0
            due -= gas_price
            extra += ACTION_PENALTY
            now, finish = at, at + seconds

            # A unit takes a slot.
            if supply:
                used += supply
                for pool in usable:
                    slots = pools[pool]
                    if slots[0] <= now:
                        heapreplace(slots, finish)
                        break
                if name == "SCV":
                    heappush(events, (finish, WORKER, 1))
                else:
                    extra += EARLY_BONUS * finish
                    if finish > end:
                        end = finish
                    if end + extra > cutoff:
                        return NEVER
                continue

            # A building takes its place and its builder, and may bring new slots.
            if usable:
                heappop(pools[usable[0]])
            if name in WALKS:
                walk = WALKS[name]
                finish += walk
                if miners:
                    miners -= 1
                    heappush(events, (finish + walk, WORKER, 1))
                    ore_rate = INCOME[bases][miners] + mules * MULE_RATE
            if name in NEW_SLOTS:
                heappush(pools[name], finish)
                if NEW_SLOTS[name] > 1:
                    heappush(pools[name], finish)
            ahead += expect(name, finish, events, pools, done)
        if keep:
            self.now, self.ore, self.gas = now, ore, gas
            self.used, self.cap, self.ahead = used, cap, ahead
            self.miners, self.gassers, self.mules = miners, gassers, mules
            self.limit, self.seats, self.bases = limit, seats, bases
            self.ore_rate, self.gas_rate = ore_rate, gas_rate
            self.end, self.extra, self.due = end, extra, due
        return end + extra

    def do(self, name):
        """Carry out one order; False if it would be rejected."""
        if self.play((name,), self.due, HORIZON, True) >= NEVER:
            return False
        if name == CENTER:
            self.base_at = self.now + FAR_WALK + ITEMS[CENTER][2]
        return True

    def ready(self, pools, needs):
        """When both a slot and the requirement are there."""
        at = NEVER if pools else 0
        for pool in pools:
            free = self.pools[pool][0]
            if free < at:
                at = free
        built = self.done.get(needs, NEVER) if needs else 0
        return at if at > built else built

    def next_supply(self):
        return min((at for at, kind, _ in self.events if kind == SUPPLY), default=self.now)

    def gas_outlook(self):
        """From when gas flows, and how fast."""
        if self.gassers:
            return self.now, self.gas_rate
        return max(self.now, self.done.get("Refinery", NEVER)), 3 * GAS_RATE


def maker_of(unit):
    return ITEMS[unit][4][0].replace("TechLab", "")


def needs_lab(unit):
    return len(ITEMS[unit][4]) == 1


def makers_for(left):
    used = {maker_of(unit) for unit in left}
    return [maker for maker in reversed(MAKERS) if maker in used]


def requirements(left):
    needed = set()
    for unit in left:
        for step in (maker_of(unit), ITEMS[unit][5]):
            while step:
                needed.add(step)
                step = ITEMS[step][5]
    return [name for name in TECH if name in needed]


def gas_cost(order):
    return sum(map(GAS_COST.get, order))


def slots_needed(goal, units, target):
    """How many slots make these units by the target time."""
    load = 0
    for unit in units:
        seconds, needs = ITEMS[unit][2], ITEMS[unit][5]
        opens = max(OPENS[maker_of(unit)] + 18 * needs_lab(unit), OPENS.get(needs, 0))
        load += goal[unit] * seconds / max(seconds, BUSY_SHARE * (target - opens))
    return max(1, math.ceil(load - 0.3)) if units else 0


def plain_recipes(goal, target):
    """A recipe sized from the target time, without Reactors and with them."""
    tech = requirements(goal)
    ore = sum(ITEMS[unit][0] * count for unit, count in goal.items()) + 150 * len(tech)
    gas = sum(ITEMS[unit][1] * count for unit, count in goal.items()) + gas_cost(tech)
    refineries = 1 if gas < 3 * GAS_RATE * (target - 110) else 2
    plain = {"workers": min(26, 14 + ore // 450 + 2 * refineries), "refineries": refineries,
             "gas_at": 25 if "Factory" in tech else 45, "gas_gap": 30, "gas_late": 30,
             "bases": 1, "orbital": int(ore > 900), "expand_at": 70, "eager": 1, "rush": 0,
             "margin": 1, "opening": 14, "side_at": max(90, int(target) - 170)}
    doubled = {}
    for maker in MAKERS:
        units = [unit for unit in goal if maker_of(unit) == maker]
        labs = slots_needed(goal, [unit for unit in units if needs_lab(unit)], target)
        slots = slots_needed(goal, units, target)
        plain.update({maker: slots, maker + "TechLab": labs, maker + "Reactor": 0})
        reactors = (slots - labs + 1) // 2
        doubled.update({maker: labs + reactors, maker + "Reactor": reactors})
    return plain, dict(plain, **doubled)


def first_families(task):
    """Starting guesses in two families: those that stay on one base and those that expand."""
    target = task["deadline"] / DEADLINE_FACTOR
    plain, doubled = plain_recipes(task["goal"], target)
    workers, refineries = plain["workers"], plain["refineries"]
    lean = dict(plain, rush=1, gas_at=30, gas_gap=8, workers=max(14, workers - 4))
    home = [plain, doubled, dict(plain, orbital=1 - plain["orbital"]),
            dict(plain, rush=1, opening=13), dict(plain, refineries=3 - refineries),
            dict(lean, opening=12), dict(lean, opening=13)]
    if target < EXPANSION_PAYS:
        return [home]
    wide = dict(plain, bases=2, workers=workers + 7, refineries=2 * refineries)
    away = [dict(wide, expand_at=45, gas_late=70), dict(wide, expand_at=100),
            dict(wide, expand_at=100, workers=workers, rush=1, gas_gap=15, gas_late=10),
            dict(wide, expand_at=70, workers=workers + 12, orbital=2, gas_late=60)]
    if target > THIRD_BASE_PAYS:
        away.append(dict(wide, bases=3, workers=workers + 16, refineries=3 * refineries))
    return [home, away]


def production_jobs(recipe, left, have):
    """The add-ons and the extra producers that a recipe still asks for."""
    addons, extra = [], []
    for maker in makers_for(left):
        lab, reactor = maker + "TechLab", maker + "Reactor"
        labs, reactors = have[lab], max(have[reactor], recipe[reactor])
        if any(ITEMS[unit][4] == (lab,) for unit in left):
            labs = max(labs, recipe[lab], 1)
        addons += [[lab, labs - have[lab], 0], [reactor, reactors - have[reactor], 0]]
        extra.append([maker, max(recipe[maker], labs + reactors) - max(1, have[maker]), 0])
    return addons, extra


def refinery_time(recipe, number):
    """The first two Refineries have their own times; the others follow the expansion."""
    if number < 2:
        return recipe["gas_at"] + number * recipe["gas_gap"]
    return recipe["expand_at"] + recipe["gas_late"] + (number - 2) * REFINERY_GAP


def job_list(recipe, left, have, gas):
    """Jobs as [name, count, not before], the most important first."""
    tech = [[name, 1, recipe["side_at"] if name in SIDE_TECH else 0]
            for name in requirements(left) if not have[name]]
    economy = [[ORBITAL, recipe["orbital"] - have[ORBITAL], 0],
               ["SCV", recipe["workers"] - have["SCV"], 0]]
    addons, extra = production_jobs(recipe, left, have)
    ranked = sorted(left, key=lambda unit: (
        -MAKERS.index(maker_of(unit)), not needs_lab(unit), -ITEMS[unit][2]))
    units = [[unit, left[unit], 0] for unit in ranked]
    army = addons + (extra + units if recipe["eager"] else units + extra)
    growth = []
    if sum(GAS_COST[name] * count for name, count, _ in tech + army if count > 0) > gas:
        growth = [["Refinery", 1, refinery_time(recipe, number)]
                  for number in range(have["Refinery"], recipe["refineries"])]
    growth += [[CENTER, 1, recipe["expand_at"] + (number - 1) * BASE_GAP]
               for number in range(have[CENTER], recipe["bases"])]
    first = tech + economy if recipe["rush"] else economy + tech
    return [job for job in first + growth + army if job[1] > 0]


def supply_appetite(jobs):
    """The supply that a slot of each pool uses while a depot is built."""
    rates = {}
    for name, _, _ in jobs:
        _, _, seconds, supply, pools, _ = ITEMS[name]
        for pool in pools if supply else ():
            rates[pool] = max(rates.get(pool, 0), supply * DEPOT_LEAD / seconds)
    return list(rates.items())


def depot_due(world, recipe, appetite, supply_left):
    if DEPOT not in world.done:
        return world.used >= recipe["opening"]
    soon, free = world.now + DEPOT_LEAD, world.ahead - world.used
    if world.base_at > soon + DEPOT_LEAD:
        free -= BASE_SUPPLY
    if free >= supply_left:
        return False
    demand = recipe["margin"]
    for pool, rate in appetite:
        for at in world.pools[pool]:
            if at < soon:
                demand += rate
    return free < demand


def pick(world, jobs):
    """The job that can start first without delaying a more important one."""
    now, bank, rate = world.now, world.ore, max(world.ore_rate, MIN_RATE)
    gas_from, gas_rate = world.gas_outlook()
    done, cheapest = world.done, ITEMS["SCV"][0]
    best, best_at, spare_ore, spare_gas = [DEPOT, 1, 0], NEVER, NEVER, NEVER
    for job in jobs:
        ore, gas, _, supply, pools, needs = ITEMS[job[0]]
        if needs and needs not in done:
            continue
        at = world.ready(pools, needs)
        if gas > world.gas and at < NEVER:
            at = max(at, gas_from + (gas - world.gas) / gas_rate)
        if at >= NEVER:
            continue
        if supply and supply > world.ahead - world.used:
            job, ore, gas, at = [DEPOT, 1, 0], ITEMS[DEPOT][0], 0, at - DEPOT_LEAD
        elif supply and supply > world.cap - world.used:
            at = max(at, world.next_supply())
        paid = now + (ore - bank) / rate if ore > bank else now
        if paid > at:
            at = paid
        if job[2] > at:
            at = job[2]
        if at < best_at and ore <= spare_ore and (not gas or gas <= spare_gas):
            best, best_at = job, at
            spare_ore, spare_gas = spare_ore - ore, spare_gas - gas
        surplus = bank + rate * (at - now) - ore + SLACK_ORE
        if surplus < spare_ore:
            spare_ore = surplus
        if best_at <= now or spare_ore < cheapest:
            break
        if gas:
            spare_gas = min(spare_gas, world.gas + gas_rate * max(0, at - gas_from) - gas)
    return best


def dispatch(start, recipe, left, have):
    """Play a recipe out; return its score and its build order."""
    world, jobs = start.clone(), job_list(recipe, left, have, start.gas)
    world.due = sum(GAS_COST[name] * count for name, count, _ in jobs)
    supply_left = sum(ITEMS[name][3] * count for name, count, _ in jobs)
    appetite, units_left, order = supply_appetite(jobs), sum(left.values()), []
    while units_left:
        due = depot_due(world, recipe, appetite, supply_left)
        job = pick(world, [[DEPOT, 1, 0]] + jobs if due else jobs)
        name = job[0]
        if len(order) > MAX_ORDER or not world.do(name):
            return NEVER, order
        order.append(name)
        supply_left -= ITEMS[name][3]
        units_left -= name in left
        job[1] -= 1
        if not job[1] and name != DEPOT:
            jobs.remove(job)
    return world.end + world.extra, order


def production_names(left):
    """The producers (twice each) and the add-ons that could help."""
    names = []
    for maker in makers_for(left):
        names += [maker, maker]
        for unit in left:
            if maker_of(unit) == maker:
                names.append(maker + ("TechLab" if needs_lab(unit) else "Reactor"))
    return names


def settings_for(recipe, left, have, alone):
    """The settings that still matter; the important ones appear more than once."""
    keys = ["workers", "workers", "workers", "refineries", "orbital", "eager", "rush", "margin"]
    if not have[DEPOT]:
        keys.append("opening")
    if not have["Refinery"]:
        keys += ["gas_at", "gas_at"]
    if have["Refinery"] < 2:
        keys.append("gas_gap")
    if recipe["bases"] > have[CENTER]:
        keys += ["expand_at", "expand_at"]
    if recipe["bases"] > 1:
        keys += ["gas_late", "refineries"]
    if any(name in SIDE_TECH and not have[name] for name in requirements(left)):
        keys.append("side_at")
    # While there are two families, each keeps its number of bases.
    if alone:
        keys.append("bases")
    return keys + production_names(left)


def vary(recipe, keys, rng):
    new = dict(recipe)
    for key in rng.sample(keys, rng.choice((1, 1, 2, 2, 3))):
        low, high, step = RANGES.get(key, PRODUCER_RANGE)
        change = rng.choice((-1, 1)) * rng.randint(1, step)
        if not low <= new[key] + change <= high:
            change = -change
        new[key] = max(low, min(high, new[key] + change))
        # A producer and its TechLab often come and go together.
        if key in MAKERS and new[key + "TechLab"] and rng.random() < 0.6:
            new[key + "TechLab"] = max(1, new[key + "TechLab"] + change)
    # Another base comes with more workers and gas.
    grown = new["bases"] - recipe["bases"]
    if grown:
        new["workers"] = max(12, new["workers"] + rng.randint(0, 8) * grown)
        new["refineries"] += rng.randint(0, 2) * grown
    new["refineries"] = max(1, min(2 * new["bases"], new["refineries"]))
    new["orbital"] = min(new["bases"], new["orbital"])
    return new


def search_family(world, seeds, keys, left, have, steps, rng):
    """Climb from the best seed; return (score, order, recipe)."""
    seeds = [dict(seed, bases=max(seed["bases"], have[CENTER])) for seed in seeds]
    best, seen = None, set()
    while seeds or steps > 0:
        recipe = seeds.pop() if seeds else vary(best[2], keys, rng)
        values = tuple(recipe.values())
        steps -= DISPATCH_COST
        if values in seen:
            continue
        seen.add(values)
        score, order = dispatch(world, recipe, left, have)
        steps -= DISPATCH_COST * (len(order) + TRIAL_COST)
        if best is None or score <= best[0]:
            best = (score, order, recipe)
    return best


def search_recipes(world, families, left, have, steps, rng):
    """The best result of each family, best first."""
    alone, results = len(families) == 1, []
    for seeds, share in zip(families, FAMILY_SHARES):
        keys = settings_for(seeds[0], left, have, alone)
        allowed = steps if alone else steps * share
        results.append(search_family(world, seeds, keys, left, have, allowed, rng))
    return sorted(results, key=lambda result: result[0])


def surviving_families(results, now, calls):
    """Give up the second family once it is clearly beaten, or the choice has been made."""
    beaten = calls >= FAMILY_CALLS and results[-1][0] > FAMILY_GAP * results[0][0]
    kept = results[:1] if beaten or now >= MIDDLE_ENDS else results
    return [[recipe] for _, _, recipe in kept]


def replay(start, order):
    return start.play(order, gas_cost(order))


def stepped(start, order):
    """The world after an order's first action; None if that is rejected."""
    world = start.clone()
    world.due = gas_cost(order)
    return world if world.do(order[0]) else None


def trimmed(order, left):
    """Nothing is worth ordering after the last goal unit."""
    while order and order[-1] not in left:
        order.pop()
    return order


def remove_last(order, name):
    if name in order:
        del order[len(order) - 1 - order[::-1].index(name)]


def insert_near(order, name, low, high, rng):
    order.insert(min(len(order) - 1, rng.randint(low, high)), name)


def move_head(order, left, rng):
    """Move one or two actions to the head or away from it."""
    roll, reach = rng.random(), min(len(order) - 1, 1 + int(rng.expovariate(0.35)))
    if roll < 0.36:
        order.insert(0, order.pop(reach))
    elif roll < 0.68:
        order.insert(reach, order.pop(0))
    elif roll < 0.77:
        order[0], order[reach] = order[reach], order[0]
    elif roll < 0.83:
        order[:reach + 2] = order[2:reach + 2] + order[:2]
    elif roll < 0.89:
        order[:reach + 2] = order[reach:reach + 2] + order[:reach]
    else:
        # From far away: goal units trade places, and anything else is pulled forward.
        far = rng.randrange(len(order))
        if order[0] in left and order[far] in left:
            order[0], order[far] = order[far], order[0]
        else:
            order.insert(0, order.pop(far))


def drop_head(order, extras, rng):
    """Drop the head, perhaps with what depends on it, or replace it."""
    name, roll = order.pop(0), rng.random()
    if name in MAKERS and name + "TechLab" in order and roll < 0.5:
        remove_last(order, name + "TechLab")
    elif name in (DEPOT, "Refinery") and roll < 0.35:
        remove_last(order, "SCV")
    elif name == "SCV" and roll < 0.15:
        remove_last(order, DEPOT)
    elif roll > 0.75:
        order.insert(0, rng.choice(extras))


def add_head(order, extras, rng):
    """Put something new at the head, perhaps with what goes with it."""
    name, roll = rng.choice(extras), rng.random()
    if name in order and rng.random() < 0.35:
        remove_last(order, name)
    elif name in MAKERS and name + "TechLab" in extras and roll < 0.65:
        insert_near(order, name + "TechLab", 2, 12, rng)
    elif name == CENTER:
        remove_last(order, DEPOT)
        for _ in range(rng.randint(0, 2)):
            insert_near(order, "Refinery", 0, 6, rng)
    elif name == "SCV" and roll < 0.2:
        insert_near(order, "SCV", 1, 4, rng)
    elif name == "SCV" and roll < 0.3:
        insert_near(order, DEPOT, 0, len(order), rng)
    elif name.endswith("Reactor") and roll < 0.4:
        remove_last(order, name.replace("Reactor", ""))
    order.insert(0, name)


def mutate(tail, extras, left, rng):
    """Change the head of an order: move it, drop it or put something before it."""
    new, roll = tail[:], rng.random()
    if roll < 0.24:
        add_head(new, extras, rng)
    elif roll < 0.38 and new[0] not in left:
        drop_head(new, extras, rng)
    else:
        move_head(new, left, rng)
    return trimmed(new, left)


def promising(world, trial, tail, latest):
    """A new head that would stand waiting for its producer is not worth simulating."""
    if trial[0] in tail[:2]:
        return trial != tail
    item = ITEMS[trial[0]]
    return world.ready(item[4], item[5]) <= latest


def attempt(world, trial, bar):
    """A trial's score, and the steps that it took to find it."""
    rest = iter(trial)
    score = world.play(rest, gas_cost(trial), min(bar, HORIZON))
    return score, len(trial) - len(list(rest)) + TRIAL_COST


def sweep(world, order, record, extras, left, steps, drift, rng):
    """Pass once along an order, keeping changes that are no worse or within `drift` of the
    record. Return the order reached, the record as (score, order), and the steps left."""
    score, head, tail = replay(world, order), [], order
    steps -= len(order) + TRIAL_COST
    while tail and steps > 0:
        before, after = tail, stepped(world, tail)
        if after is None:
            return record[1], record, 0
        for _ in range(TRIES if head else 3 * TRIES):
            trial = mutate(tail, extras, left, rng)
            steps -= MUTATION_COST
            if promising(world, trial, tail, after.now + PATIENCE):
                bar = max(score, record[0] + drift) + TINY
                result, cost = attempt(world, trial, bar)
                steps -= cost
                if result <= bar and result < NEVER:
                    score, tail = result, trial
                    if score <= record[0] + TINY:
                        record = (score, head + tail)
        steps -= CLONE_COST
        if tail is not before:
            after, steps = stepped(world, tail), steps - CLONE_COST
            if after is None:
                return record[1], record, 0
        head.append(tail[0])
        world, tail = after, tail[1:]
    return head + tail, record, steps


def polish(world, entry, left, steps, rng):
    """Improve a (score, order): wander a little at first, then only go downhill."""
    extras = ["SCV", "SCV", "SCV", "SCV", DEPOT, "Refinery", ORBITAL] + production_names(left)
    if entry[0] - world.now > EXPANSION_NEEDS:
        extras.append(CENTER)
    record, order, calm = entry, entry[1], steps / 2
    while steps > 0:
        drift = DRIFT if steps > calm else 0
        order, record, steps = sweep(world, order, record, extras, left, steps, drift, rng)
    score = replay(world, record[1])
    return (score, record[1]) if score <= entry[0] + TINY else entry


def remembered_orders(memory, have, left):
    """The last orders that still fit, less what has been ordered since."""
    before, orders = memory.get("have", {}), []
    for old in memory.get("orders", []):
        order = list(old)
        for name, count in have.items():
            for _ in range(count - before.get(name, 0)):
                if name in order:
                    order.remove(name)
        if all(order.count(unit) == count for unit, count in left.items()):
            orders.append(trimmed(order, left))
    return orders


def shortlist(world, old, fresh):
    """The best (score, order) for each set of buildings: the leader, then the most hopeful."""
    best = {}
    for order in old + fresh:
        score, shape = replay(world, order), tuple(order.count(name) for name in SHAPE)
        if score < (best[shape][0] if shape in best else NEVER):
            best[shape] = (score, order)
    ranked = sorted(best.values())
    rivals = sorted(ranked[1:], key=lambda entry: (
        entry[0] * (1 if entry[1] in old else 1 - POLISH_GAIN)))
    return (ranked[:1] + rivals)[:KEPT_ORDERS]


def polish_best(world, entries, left, steps, rng):
    """Polish the leader, and its rival if that is close; return the orders, best first."""
    if len(entries) > 1 and entries[1][0] < RIVAL_GAP * entries[0][0]:
        entries[1] = polish(world, entries[1], left, steps * RIVAL_SHARE, rng)
        steps *= 1 - RIVAL_SHARE
    entries[0] = polish(world, entries[0], left, steps, rng)
    return [order for _, order in sorted(entries, key=lambda entry: entry[0])]


def allowance(memory, orders):
    """The steps for this call: most of a game's go to the early, lasting choices."""
    if not orders:
        return STEPS
    length = len(orders[0])
    fair = FRONT_LOAD * (GAME_STEPS - memory.get("spent", 0)) / (length + 4)
    return int(max(MIN_STEPS, min(STEPS, fair, STEPS_PER_PAIR * length * length)))


def first_command(start, order):
    """The first order, unless a MULE or a change of gas comes before it."""
    world, name = stepped(start, order), order[0]
    if world is not None and world.log:
        return world.log[0]
    if name in WALKS:
        return "build " + name
    if name == ORBITAL:
        return "morph " + name
    return ("train " if ITEMS[name][3] else "add ") + name


def plan(task, state, memory):
    have = Counter(state["units"]) + Counter(state["buildings"])
    have.update(item["name"] for item in state["coming"])
    left = {unit: count - have[unit] for unit, count in task["goal"].items()
            if count > have[unit]}
    if not left:
        yield ["wait"]
        return
    calls = memory.get("calls", 0) + 1
    rng, world = random.Random(calls), World(state, have)
    old = remembered_orders(memory, have, left)
    steps = allowance(memory, old)
    # Early on the recipe matters most; later, the exact order.
    share = RECIPE_SHARES[(world.now >= OPENING_ENDS) + (world.now >= MIDDLE_ENDS)]
    families = memory.get("families") or first_families(task)
    results = search_recipes(world, families, left, have, steps * share, rng)
    fresh = [order for score, order, _ in results if score < NEVER]
    entries = shortlist(world, old, fresh)
    if not entries:
        return
    orders = polish_best(world, entries, left, steps * (1 - share), rng)
    memory.update({"calls": calls, "orders": orders, "have": dict(have),
                   "families": surviving_families(results, world.now, calls),
                   "spent": memory.get("spent", 0) + steps})
    commands = dict.fromkeys(first_command(world, order) for order in orders[:2] + fresh[:1])
    allowed = [command for command in commands if command not in state["failed"]]
    for command in allowed:
        yield [command]
    if not allowed:
        yield [f"gas {ALL_GAS}", "wait 2"]
