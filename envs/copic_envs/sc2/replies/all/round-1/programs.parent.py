"""Simulate recipes to get a whole build order, then keep polishing it by local search."""

import copy
import math
import random
from collections import Counter
from heapq import heappop, heappush, heapreplace

STEPS = 8000  # tune 3000..14000
OPENING_ENDS = 45  # tune 20..80
MIDDLE_ENDS = 100  # tune 80..160
TRIES = 2  # tune 1..5
EARLY_BONUS = 0.002  # tune 0.0..0.01
SLACK_ORE = 10  # tune 0..40
BUSY_SHARE = 0.8  # tune 0.6..1.0
RECIPE_SHARES = (0.85, 0.4, 0.1)  # of STEPS: in the opening, the middle and the end
DISPATCH_COST = 5  # a dispatched action costs as much as this many replayed ones
TRIAL_COST = 5
MAX_ORDER = 200
ACTION_PENALTY = 0.005
DEADLINE_FACTOR = 1.2
NEVER = 1e9
TINY = 1e-9
RICH, POOR, GAS_RATE, MULE_RATE = 0.98, 0.42, 0.89, 3.75
MIN_RATE = 9.0
MINING_STARTS = 4
WALK, FAR_WALK = 3, 12
MULE_DELAY, MULE_LIFE, MULE_PERIOD = 4, 64, 63.5
DEPOT_LEAD = 25
DEPOT_SUPPLY, BASE_SUPPLY = 8, 15
MAX_BASES = 2
ALL_GAS = 18
WORKER, MULE, SUPPLY, GEYSER, BASE, CALL = range(6)

DEPOT, CENTER, ORBITAL = "SupplyDepot", "CommandCenter", "OrbitalCommand"
MAKERS = ("Barracks", "Factory", "Starport")
TECH = MAKERS + ("FusionCore", "Armory", "GhostAcademy")
RAX = ("Barracks", "BarracksReactor", "BarracksTechLab")
FACT = ("Factory", "FactoryReactor", "FactoryTechLab")
PORT = ("Starport", "StarportReactor", "StarportTechLab")
POOLS = RAX + FACT + PORT + (CENTER, ORBITAL, "Geyser", "Site")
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
BUILT_BY_SCV = set(TECH + (DEPOT, CENTER, "Refinery"))
# About when each building can first be finished.
OPENS = {"Barracks": 90, "Factory": 137, "Starport": 176, "GhostAcademy": 122,
         "Armory": 186, "FusionCore": 226}
# A recipe's settings: lowest, highest, largest step.
RANGES = {"workers": (12, 48, 3), "refineries": (1, 4, 1), "gas_at": (10, 150, 20),
          "gas_gap": (0, 120, 25), "orbital": (0, 1, 1), "bases": (1, 2, 1),
          "expand_at": (30, 160, 30), "eager": (0, 1, 1), "rush": (0, 1, 1),
          "margin": (-2, 8, 2), "opening": (12, 14, 1)}
PRODUCER_RANGE = (0, 8, 1)


class World:
    """An event model of the game. MULEs and leaving gas are automatic, and are logged."""

    def __init__(self, state, have):
        self.now, self.ore, self.gas = state["time"], state["minerals"], state["gas"]
        self.used = state["supply"]["used"]
        self.cap = self.ahead = state["supply"]["cap"]
        self.limit = state["gas_limit"]
        self.bases = state["buildings"].get(CENTER, 1)
        self.refineries = state["buildings"].get("Refinery", 0)
        self.done = {name: self.now for name in state["buildings"]}
        self.events, self.log = [], []
        self.pools = {name: [NEVER] for name in POOLS}
        self.end = self.extra = self.due = self.base_at = 0
        self.read_coming(state)
        self.read_slots(state, have)
        self.read_workers(state)
        self.retune()

    def read_coming(self, state):
        for item in state["coming"]:
            name, finish = item["name"], self.now + item["left"]
            if name == "SCV":
                heappush(self.events, (finish, WORKER, 1))
            elif name in ITEMS and ITEMS[name][3]:
                self.end = max(self.end, finish)
            else:
                self.expect(name, finish)
        self.mules = len(state["mules"])
        for left in state["mules"]:
            heappush(self.events, (self.now + left, MULE, -1))
        if state["mule_in"] is not None:
            heappush(self.events, (self.now + state["mule_in"], CALL, 0))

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
        self.gassers = min(self.limit, 3 * self.refineries)
        idle = state["units"].get("SCV", 0) - self.gassers
        for item in state["coming"]:
            if item["name"] in BUILT_BY_SCV:
                walk = FAR_WALK if item["name"] == CENTER else WALK
                heappush(self.events, (self.now + item["left"] + walk, WORKER, 1))
                idle -= 1
        self.miners = min(idle, state["workers"]["minerals"])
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

    def retune(self):
        """Work out the income."""
        miners, full = self.miners, 16 * self.bases
        if miners > full:
            rate = full * RICH + min(miners - full, full // 2) * POOR
        else:
            rate = miners * RICH if miners > 0 else 0.01
        self.ore_rate = rate + self.mules * MULE_RATE
        self.gas_rate = self.gassers * GAS_RATE + TINY

    def staff(self):
        """Move workers to or from gas."""
        change = min(self.limit, 3 * self.refineries) - self.gassers
        self.gassers += change
        if change > 0:
            self.miners -= change
            self.ore -= change * WALK * RICH
        elif change < 0:
            heappush(self.events, (self.now + WALK, WORKER, -change))

    def set_gas(self, limit):
        self.limit = limit
        self.log.append(f"gas {limit}")
        self.staff()
        self.retune()

    def handle(self, kind, amount):
        """Apply any event other than a worker's arrival."""
        if kind == SUPPLY:
            self.cap += amount
        elif kind == MULE:
            self.mules += amount
        elif kind == GEYSER:
            self.refineries += 1
            self.staff()
        elif kind == BASE:
            self.bases += 1
        else:
            self.log.append("call MULE")
            heappush(self.events, (self.now + MULE_DELAY, MULE, 1))
            heappush(self.events, (self.now + MULE_LIFE, MULE, -1))
            heappush(self.events, (self.now + MULE_PERIOD, CALL, 0))

    def wait(self, start, ore, gas, supply):
        """Pass time until `start`, and until the money and supply are there."""
        events = self.events
        while True:
            now = self.now
            at = start if start > now else now
            if ore > self.ore:
                paid = now + (ore - self.ore) / self.ore_rate
                if paid > at:
                    at = paid
            if gas > self.gas:
                paid = now + (gas - self.gas) / self.gas_rate
                if paid > at:
                    at = paid
            if supply and self.used + supply > self.cap:
                at = NEVER
            interrupted = bool(events) and events[0][0] <= at
            if interrupted:
                at, kind, amount = heappop(events)
            self.ore += (at - now) * self.ore_rate
            self.gas += (at - now) * self.gas_rate
            self.now = at
            if not interrupted:
                return
            if kind == WORKER:
                self.miners += amount
            else:
                self.handle(kind, amount)
            self.retune()

    def ready(self, pools, needs):
        """When both a slot and the requirement are there."""
        at = NEVER if pools else 0
        for pool in pools:
            free = self.pools[pool][0]
            if free < at:
                at = free
        return max(at, self.done.get(needs, NEVER)) if needs else at

    def do(self, name):
        """Carry out one order; False if it would be rejected."""
        ore, gas, seconds, supply, pools, needs = ITEMS[name]
        start = self.ready(pools, needs)
        if start >= NEVER or (supply and self.used + supply > self.ahead):
            return False
        if gas > self.gas and "Refinery" not in self.done:
            return False
        # Mine gas only while the rest of the order needs more.
        if self.gas < self.due:
            if self.limit < ALL_GAS:
                self.set_gas(ALL_GAS)
        elif self.gassers and self.gas >= self.due + 1:
            self.set_gas(0)
        self.wait(start, ore, gas, supply)
        self.ore -= ore
        if gas:
            self.gas = max(0.0, self.gas - gas)
            self.due -= gas
        self.extra += ACTION_PENALTY
        if supply:
            return self.train(name, pools, self.now + seconds, supply)
        return self.erect(name, pools, self.now + seconds)

    def train(self, name, pools, finish, supply):
        for pool in pools:
            slots = self.pools[pool]
            if slots[0] <= self.now:
                heapreplace(slots, finish)
                break
        self.used += supply
        if name == "SCV":
            heappush(self.events, (finish, WORKER, 1))
        else:
            self.extra += EARLY_BONUS * finish
            if finish > self.end:
                self.end = finish
        return True

    def erect(self, name, pools, finish):
        if name == ORBITAL:
            if ORBITAL in self.done:
                return False
            heappush(self.events, (finish, CALL, 0))
        if pools:
            heappop(self.pools[pools[0]])
        if name in BUILT_BY_SCV:
            walk = FAR_WALK if name == CENTER else WALK
            finish += walk
            self.miners -= 1
            heappush(self.events, (finish + walk, WORKER, 1))
            self.retune()
        if name in self.pools:
            heappush(self.pools[name], finish)
            if name.endswith("Reactor"):
                heappush(self.pools[name], finish)
        self.expect(name, finish)
        return True

    def expect(self, name, finish):
        """Note what a building will bring when it is finished."""
        self.done.setdefault(name, finish)
        if name == DEPOT:
            self.ahead += DEPOT_SUPPLY
            heappush(self.events, (finish, SUPPLY, DEPOT_SUPPLY))
        elif name == "Refinery":
            heappush(self.events, (finish + WALK, GEYSER, 1))
        elif name == CENTER:
            self.ahead += BASE_SUPPLY
            self.base_at = finish
            heappush(self.events, (finish, SUPPLY, BASE_SUPPLY))
            heappush(self.events, (finish, BASE, 1))
            heappush(self.pools["Geyser"], finish)
            heappush(self.pools["Geyser"], finish)

    def next_supply(self):
        return min((at for at, kind, _ in self.events if kind == SUPPLY), default=self.now)

    def gas_outlook(self):
        """From when gas flows, and how fast."""
        if self.gassers:
            return self.now, self.gas_rate
        return max(self.now, self.done.get("Refinery", NEVER) + WALK), 3 * GAS_RATE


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


def first_recipes(task):
    """Starting guesses, sized from the deadline."""
    goal, target = task["goal"], task["deadline"] / DEADLINE_FACTOR
    tech = requirements(goal)
    ore = sum(ITEMS[unit][0] * count for unit, count in goal.items()) + 150 * len(tech)
    gas = sum(ITEMS[unit][1] * count for unit, count in goal.items()) + gas_cost(tech)
    refineries = 1 if gas < 3 * GAS_RATE * (target - 110) else 2
    plain = {"workers": min(26, 14 + ore // 450 + 2 * refineries), "refineries": refineries,
             "gas_at": 25 if "Factory" in tech else 45, "gas_gap": 40, "bases": 1,
             "orbital": int(ore > 900), "expand_at": 70, "eager": 1, "rush": 0,
             "margin": 1, "opening": 14}
    doubled = {}
    for maker in MAKERS:
        units = [unit for unit in goal if maker_of(unit) == maker]
        labs = slots_needed(goal, [unit for unit in units if needs_lab(unit)], target)
        slots = slots_needed(goal, units, target)
        plain.update({maker: slots, maker + "TechLab": labs, maker + "Reactor": 0})
        reactors = (slots - labs + 1) // 2
        doubled.update({maker: labs + reactors, maker + "Reactor": reactors})
    recipes = [plain, dict(plain, **doubled), dict(plain, orbital=1 - plain["orbital"]),
               dict(plain, rush=1, opening=13), dict(plain, refineries=3 - refineries)]
    for expand_at in (45, 100):
        recipes.append(dict(plain, bases=2, workers=32, refineries=2 * refineries,
                            expand_at=expand_at))
    return recipes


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


def job_list(recipe, left, have, gas):
    """Jobs as [name, count, not before], the most important first."""
    tech = [[name, 1, 0] for name in requirements(left) if not have[name]]
    economy = [[ORBITAL, recipe["orbital"] - have[ORBITAL], 0],
               ["SCV", recipe["workers"] - have["SCV"], 0]]
    addons, extra = production_jobs(recipe, left, have)
    ranked = sorted(left, key=lambda unit: (
        -MAKERS.index(maker_of(unit)), not needs_lab(unit), -ITEMS[unit][2]))
    units = [[unit, left[unit], 0] for unit in ranked]
    army = addons + (extra + units if recipe["eager"] else units + extra)
    growth = []
    if sum(GAS_COST[name] * count for name, count, _ in tech + army if count > 0) > gas:
        growth = [["Refinery", 1, recipe["gas_at"] + number * recipe["gas_gap"]]
                  for number in range(have["Refinery"], recipe["refineries"])]
    growth.append([CENTER, recipe["bases"] - have[CENTER], recipe["expand_at"]])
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
    best, best_at, spare_ore, spare_gas = [DEPOT, 1, 0], NEVER, NEVER, NEVER
    for job in jobs:
        ore, gas, _, supply, pools, needs = ITEMS[job[0]]
        at = world.ready(pools, needs)
        if gas > world.gas:
            at = max(at, gas_from + (gas - world.gas) / gas_rate)
        if at >= NEVER:
            continue
        if supply and supply > world.ahead - world.used:
            job, ore, gas, at = [DEPOT, 1, 0], ITEMS[DEPOT][0], 0, at - DEPOT_LEAD
        elif supply and supply > world.cap - world.used:
            at = max(at, world.next_supply())
        at = max(at, now, job[2], now + (ore - bank) / rate)
        if at < best_at and ore <= spare_ore and (not gas or gas <= spare_gas):
            best, best_at = job, at
            spare_ore, spare_gas = spare_ore - ore, spare_gas - gas
        spare_ore = min(spare_ore, bank + rate * (at - now) - ore + SLACK_ORE)
        if gas:
            spare_gas = min(spare_gas, world.gas + gas_rate * max(0, at - gas_from) - gas)
        if best_at <= now or spare_ore < ITEMS["SCV"][0]:
            break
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


def settings_for(left):
    """The settings worth changing; the important ones appear twice."""
    keys = list(RANGES) + ["workers", "workers", "gas_at"]
    for maker in makers_for(left):
        keys += [maker, maker]
        for unit in left:
            if maker_of(unit) == maker:
                keys.append(maker + ("TechLab" if needs_lab(unit) else "Reactor"))
    return keys


def vary(recipe, keys, rng):
    new = dict(recipe)
    for key in rng.sample(keys, rng.choice((1, 1, 2, 2, 3))):
        low, high, step = RANGES.get(key, PRODUCER_RANGE)
        change = rng.choice((-1, 1)) * rng.randint(1, step)
        if not low <= new[key] + change <= high:
            change = -change
        new[key] = max(low, min(high, new[key] + change))
    # A second base comes with more workers and gas.
    grown = new["bases"] - recipe["bases"]
    if grown:
        new["workers"] = max(12, new["workers"] + 8 * grown)
        new["refineries"] = max(1, min(4, new["refineries"] + rng.randint(0, 2) * grown))
    return new


def search_recipes(world, recipes, left, have, steps, rng):
    keys, best = settings_for(left), None
    while recipes or steps > 0:
        recipe = recipes.pop() if recipes else vary(best[2], keys, rng)
        score, order = dispatch(world, recipe, left, have)
        steps -= DISPATCH_COST * (len(order) + TRIAL_COST)
        if best is None or score <= best[0]:
            best = (score, order, recipe)
    return best


def replay(start, order):
    world = start.clone()
    world.due = gas_cost(order)
    for name in order:
        if not world.do(name):
            return NEVER
    return world.end + world.extra


def trimmed(order, left):
    """Nothing is worth ordering after the last goal unit."""
    while order and order[-1] not in left:
        order.pop()
    return order


def mutate(tail, extras, left, rng):
    """Change the head of an order: move it, drop it, replace it or put something before it."""
    new, roll = tail[:], rng.random()
    reach = min(len(new) - 1, 1 + int(rng.expovariate(0.3)))
    if roll < 0.3:
        new.insert(0, new.pop(reach))
    elif roll < 0.58:
        new.insert(reach, new.pop(0))
    elif roll < 0.66:
        new[0], new[reach] = new[reach], new[0]
    elif roll < 0.82 and new[0] not in left:
        name = new.pop(0)
        if name in MAKERS and name + "TechLab" in new and rng.random() < 0.5:
            new.remove(name + "TechLab")
        elif rng.random() < 0.25:
            new.insert(0, rng.choice(extras))
    else:
        name = rng.choice(extras)
        if name in new and rng.random() < 0.4:
            new.remove(name)
        new.insert(0, name)
        if name in MAKERS and name + "TechLab" in extras and rng.random() < 0.6:
            new.insert(min(len(new) - 1, rng.randint(3, 12)), name + "TechLab")
    return trimmed(new, left)


def polish(start, order, left, steps, rng):
    """Sweep along the order, and keep every change that is no worse."""
    extras = ["SCV", "SCV", "SCV", DEPOT, "Refinery", ORBITAL]
    extras += [key for key in settings_for(left) if key in ITEMS]
    while steps > 0:
        best, world, head, tail = replay(start, order), start.clone(), [], order
        steps -= 2 * len(order) + TRIAL_COST
        while tail and steps > 0:
            for _ in range(TRIES if head else 4 * TRIES):
                trial = mutate(tail, extras, left, rng)
                steps -= 1
                if trial != tail:
                    steps -= len(trial) + TRIAL_COST
                    score = replay(world, trial)
                    if score <= best + TINY and score < NEVER:
                        best, tail = score, trial
            world.due = gas_cost(tail)
            if not world.do(tail[0]):
                return order
            head.append(tail[0])
            tail = tail[1:]
        order = head + tail
    return order


def remembered_order(memory, have, left):
    """The last order, less what has been ordered since; None if it no longer fits."""
    order, before = list(memory.get("order", [])), memory.get("have", {})
    for name, count in have.items():
        for _ in range(count - before.get(name, 0)):
            if name in order:
                order.remove(name)
    if all(order.count(unit) == count for unit, count in left.items()):
        return trimmed(order, left)
    return None


def first_command(start, order):
    """The first order, unless a MULE or a change of gas comes before it."""
    world, name = start.clone(), order[0]
    world.due = gas_cost(order)
    world.do(name)
    if world.log:
        return world.log[0]
    if name in BUILT_BY_SCV:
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
    # Early on the recipe matters most; later, the exact order.
    share = RECIPE_SHARES[(world.now >= OPENING_ENDS) + (world.now >= MIDDLE_ENDS)]
    recipes = [memory["recipe"]] if "recipe" in memory else first_recipes(task)
    score, fresh, recipe = search_recipes(world, recipes, left, have, STEPS * share, rng)
    if score >= NEVER:
        return
    order = remembered_order(memory, have, left)
    if not order or replay(world, fresh) < replay(world, order):
        order = fresh
    order = polish(world, order, left, STEPS * (1 - share), rng)
    memory.update({"calls": calls, "recipe": recipe, "order": order, "have": dict(have)})
    commands = dict.fromkeys([first_command(world, order), first_command(world, fresh)])
    allowed = [command for command in commands if command not in state["failed"]]
    for command in allowed:
        yield [command]
    if not allowed:
        yield [f"gas {ALL_GAS}", "wait 2"]
