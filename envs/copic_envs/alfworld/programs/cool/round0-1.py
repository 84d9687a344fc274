"""Greedy search by household likelihood per step, offering every receptacle kind as an alternative."""

BASE = dict(countertop=30, diningtable=28, sidetable=10, fridge=12, sinkbasin=7, cabinet=3,
            shelf=4, microwave=4, garbagecan=3, stoveburner=.3, coffeemachine=.1, drawer=.3)
FOOD = dict(fridge=20, garbagecan=9, sinkbasin=10, microwave=7, cabinet=.5, shelf=1)
PRIOR = {
    "apple": FOOD, "tomato": FOOD, "potato": FOOD,
    "egg": dict(FOOD, countertop=22, diningtable=20, garbagecan=12, sinkbasin=12),
    "lettuce": dict(fridge=16, sinkbasin=5, garbagecan=2, microwave=.5, cabinet=.5, shelf=1),
    "bread": dict(fridge=4, sinkbasin=.5, garbagecan=1.5, microwave=2, cabinet=.5, shelf=1),
    "mug": dict(coffeemachine=18, cabinet=25, shelf=14, sinkbasin=10, fridge=8, garbagecan=.3),
    "cup": dict(cabinet=35, shelf=14, sinkbasin=14, microwave=8, garbagecan=.3),
    "bowl": dict(cabinet=35, shelf=16, sinkbasin=4, fridge=9, garbagecan=.3),
    "plate": dict(cabinet=38, shelf=16, sinkbasin=5, fridge=8, garbagecan=.3),
    "pan": dict(stoveburner=80, cabinet=14, sinkbasin=4, fridge=3, microwave=.3, garbagecan=.2),
    "pot": dict(stoveburner=80, cabinet=18, shelf=10, sinkbasin=5, fridge=6, microwave=.3, garbagecan=.2),
    "winebottle": dict(cabinet=20, shelf=14, garbagecan=8, sinkbasin=.5, microwave=.3),
}
COST = dict(fridge=1.6, microwave=2, drawer=2, safe=2, cabinet=1.7)


def kind(x):
    return x.split()[0]


def plan(task, state):
    recs = sorted(state["receptacles"], key=lambda r: (kind(r), int(r.split()[-1])))
    at, held, seen, closed = state["at"], state["holding"], state["contents"], state["closed"]
    obj, target = task["object"], task["target"]

    def go(r):
        return [] if r == at else [f"go to {r}"]

    def enter(r):
        shut = r in closed or (r not in seen and kind(r) in ("fridge", "microwave", "drawer", "safe"))
        return go(r) + ([f"open {r}"] if shut else [])

    if held and kind(held) != obj:
        r = at or recs[0]
        yield enter(r) + [f"move {held} to {r}"]
        return
    if held and held not in state["treated"]:
        for r in recs:
            if kind(r) == "fridge":
                yield go(r) + [f"cool {held} with {r}"]
        return
    if held:
        goals = sorted((r for r in recs if kind(r) == target),
                       key=lambda r: len(enter(r)) + .6 * (r not in seen and r not in closed))
        for r in goals[:16]:
            if target == "cabinet" and r != at and r not in seen and r not in closed:
                yield go(r)
            else:
                yield enter(r) + [f"move {held} to {r}"]
                if target != "cabinet" or r == goals[0]:
                    return
        return
    found = [(o not in state["treated"], len(enter(r)) - (kind(r) == "fridge"), r, o)
             for r in seen for o in seen[r] if kind(o) == obj]
    if found:
        _, _, r, o = min(found)
        yield enter(r) + [f"take {o} from {r}"]
        return
    prior = dict(BASE, **PRIOR.get(obj, {}))

    def score(r):
        k = kind(r)
        p = prior.get(k, .05) / sum(kind(x) == k for x in recs) ** (.4 if k == "countertop" else .8)
        if k == target:
            p *= .5
        if r == at:
            return p * (2 if k == "cabinet" else 1)
        return p / (2 if r in closed else COST.get(k, 1))

    todo = sorted((r for r in recs if r not in seen), key=lambda r: -score(r))
    groups = {}
    for r in todo:
        groups.setdefault("here" if r == at else kind(r), []).append(r)
    picks = [g[0] for g in groups.values()]
    picks += [g[-1] for g in groups.values() if len(g) > 1]
    picks += [g[len(g) // 2] for g in groups.values() if len(g) > 2]
    for r in (picks or recs)[:16]:
        if enter(r):
            yield enter(r)
