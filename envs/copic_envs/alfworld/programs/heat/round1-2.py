"""Optimise the whole search tour for expected steps, allowing for several copies of the object."""
from collections import Counter

KEYS = "diningtable countertop sidetable fridge sinkbasin garbagecan microwave coffeemachine shelf cabinet".split()
MASS = {
    "apple": (42, 37, 16, 19, 11, 11, 8, 0, 1, .2),
    "tomato": (40, 35, 16, 26, 14, 9, 8, 0, 1, .2),
    "potato": (38, 34, 15, 25, 14, 11, 11, 0, 1, .2),
    "egg": (35, 34, 14, 23, 16, 13, 10, 0, 1, .2),
    "bread": (55, 58, 16, 9, 0, 2, 3, 0, 1, .2),
    "mug": (36, 31, 15, 12, 10, 0, 9, 20, 13, 25),
    "cup": (33, 28, 14, 19, 15, 0, 11, 0, 13, 29),
    "plate": (36, 33, 13, 12, 8, 0, 6, 0, 17, 40),
}


def plan(task, state):
    want, dest = task["object"], task["target"]
    here, hand, inside = state["at"], state["holding"], state["contents"]
    typ = {r: r.split()[0] for r in sorted(state["receptacles"], key=lambda r: int(r.split()[-1]))}
    shut = set(state["closed"]) | {
        r for r in typ if r not in inside and typ[r] in ("fridge", "microwave", "drawer", "safe")}

    def route(r):
        return ["go to " + r] * (r != here) + ["open " + r] * (r in shut)

    def unsure(r):
        return typ[r] == "cabinet" and r not in inside and r not in shut and r != here

    def effort(r):
        return len(route(r)) + .75 * unsure(r)

    def nearest(k):
        return min((r for r in typ if k in (None, typ[r])), key=effort, default=None)

    if hand:
        right = hand.startswith(want + " ")
        if right and hand not in state["treated"]:
            m = nearest("microwave")
            return ["go to " + m] * (m != here) + [f"heat {hand} with {m}"] if m else []
        d = nearest(dest if right else None)
        return route(d) + [f"move {hand} to {d}"] * (not unsure(d)) if d else []

    options = [(effort(r) - 2 * (o in state["treated"]) - (typ[r] == "microwave"), r, o)
               for r in inside for o in inside[r] if o.startswith(want + " ")]
    if options:
        _, r, o = min(options)
        return route(r) + [f"take {o} from {r}"]

    left = [r for r in typ if r not in inside]
    if not left:
        return []
    mass = dict(zip(KEYS, MASS.get(want, MASS["cup"])))
    mass["stoveburner"] = 60 if want in ("pot", "pan", "kettle") else .1
    total = Counter(typ.values())
    w = {r: (mass.get(k, .2) + .05) / total[k] ** .75 for r, k in typ.items()}
    whole, rest = sum(w.values()), sum(w[r] for r in left)
    door = {r: (r in shut) + .75 * unsure(r) for r in left}
    ready = any(typ.get(r) == dest for r in inside)

    def miss(m):
        x = max(m, 0) / whole
        return x + x * x + x ** 3

    def expected(tour):
        m, alive, steps, paid = rest, miss(rest), 0, ready
        for i, r in enumerate(tour):
            c = (i > 0 or r != here) + door[r]
            if typ[r] == dest and not paid:
                c -= door[r]
                paid = True
            m -= w[r]
            after = miss(m)
            steps += alive * c - (alive - after) * (typ[r] == "microwave")
            alive = after
        return steps

    tour = sorted(left, key=lambda r: -w[r] / (1 + door[r]))
    best = expected(tour)
    for _ in range(2):
        movers = tour[:6] + [r for r in tour[6:] if typ[r] == dest][:1]
        if here in left and here not in movers:
            movers.append(here)
        for r in movers:
            others = [x for x in tour if x != r]
            for i in range(min(6, len(tour))):
                trial = others[:i] + [r] + others[i:]
                e = expected(trial)
                if e < best - 1e-9:
                    best, tour = e, trial
    return route(tour[0])
