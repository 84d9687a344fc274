"""Search by household likelihood per step, offering every receptacle kind as an alternative."""

BASE = dict(countertop=30, diningtable=25, sidetable=8, fridge=14, sinkbasin=9, microwave=7,
            garbagecan=3, shelf=4, cabinet=2, coffeetable=4, cart=3)
PRIOR = {
    "apple": dict(fridge=20, garbagecan=11, cabinet=.5, shelf=1),
    "tomato": dict(fridge=28, garbagecan=9, sinkbasin=12, cabinet=.5, shelf=1),
    "potato": dict(fridge=28, garbagecan=11, sinkbasin=14, microwave=11, cabinet=.5, shelf=1),
    "egg": dict(fridge=28, garbagecan=14, sinkbasin=15, microwave=10, cabinet=.5, shelf=1),
    "bread": dict(countertop=50, diningtable=40, sinkbasin=1, microwave=3, cabinet=.5),
    "mug": dict(coffeemachine=20, cabinet=24, shelf=14, fridge=9, garbagecan=.4),
    "cup": dict(cabinet=34, shelf=14, sinkbasin=15, fridge=18, microwave=12, garbagecan=.4),
    "plate": dict(cabinet=40, shelf=16, fridge=10, sinkbasin=6, microwave=4, garbagecan=.4),
}

def kind(x):
    return x.split()[0]

def plan(task, state):
    recs = sorted(state["receptacles"], key=lambda r: (kind(r), int(r.split()[-1])))
    at, held, seen, closed = state["at"], state["holding"], state["contents"], state["closed"]
    obj, target, hot = task["object"], task["target"], state["treated"]

    def go(r):
        return [] if r == at else [f"go to {r}"]

    def enter(r):
        return go(r) + ([f"open {r}"] if r in closed else [])

    def cost(r):
        odds = dict(fridge=1, microwave=1, drawer=1, safe=1, cabinet=.7).get(kind(r), 0)
        return (r != at) + (1 if r in closed else 0 if r in seen else odds)

    if held and kind(held) != obj:
        r = at or recs[0]
        yield enter(r) + [f"move {held} to {r}"]
        return
    if held and held not in hot:
        for r in sorted((r for r in recs if kind(r) == "microwave"), key=lambda r: r != at):
            yield go(r) + [f"heat {held} with {r}"]
        return
    if held:
        goals = sorted((r for r in recs if kind(r) == target), key=cost)
        for r in goals[:1 if goals and goals[0] in seen else 6]:
            yield enter(r) + ([f"move {held} to {r}"] if r in seen or r in closed or r == at else [])
        return
    found = [(o not in hot, cost(r) - (kind(r) == "microwave"), r, o)
             for r in seen for o in seen[r] if kind(o) == obj]
    if found:
        r, o = min(found)[2:]
        yield enter(r) + [f"take {o} from {r}"]
        return

    weights = {**BASE, **PRIOR.get(obj, dict(cabinet=25, stoveburner=8))}

    def score(r):
        k = kind(r)
        n = sum(kind(x) == k for x in recs)
        p = weights.get(k, .2) / n ** (.8 if k in ("cabinet", "drawer", "shelf") else .4)
        c = cost(r)
        if k == target:
            p *= .6
            c -= .7 * (k == "fridge")
        return p * (3 if r == at else 1) / max(c, .5)

    first, later, kinds = [], [], set()
    for r in sorted((r for r in recs if r not in seen and enter(r)), key=score, reverse=True):
        (later if kind(r) in kinds else first).append(r)
        kinds.add(kind(r))
    for r in (first + later)[:16]:
        yield enter(r)
