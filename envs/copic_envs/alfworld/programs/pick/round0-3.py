"""Adaptive search: favour furniture kinds seen holding related objects, and leave kinds that prove empty."""

GROUPS = [
    ("apple bread egg lettuce potato tomato", dict(countertop=8, diningtable=9, fridge=8, sinkbasin=3.5, garbagecan=3, microwave=2.5, sidetable=4)),
    ("butterknife knife fork spoon spatula ladle", dict(countertop=8, diningtable=10, drawer=2.2, sinkbasin=3, sidetable=5)),
    ("pan pot kettle", dict(stoveburner=6, countertop=5, diningtable=5, cabinet=1.2, sinkbasin=1.5, fridge=1.5, shelf=1.5)),
    ("cup mug bowl plate glassbottle winebottle", dict(countertop=6, diningtable=8, desk=8, cabinet=1.8, fridge=4, sinkbasin=3, microwave=2, shelf=2.5, sidetable=4, dresser=4, coffeetable=5)),
    ("peppershaker saltshaker", dict(countertop=8, diningtable=9, cabinet=2, drawer=1.8, shelf=3.5, sidetable=4)),
    ("soapbar cloth dishsponge handtowel", dict(countertop=8, toilet=6, bathtubbasin=4.5, sinkbasin=3.8, cabinet=2, drawer=1.5, garbagecan=2.5, shelf=3, cart=5, diningtable=5, sidetable=4, dresser=4)),
    ("candle soapbottle spraybottle tissuebox toiletpaper", dict(countertop=9, toilet=8, cabinet=2.8, drawer=1.5, garbagecan=3, shelf=3.5, cart=5, sidetable=5, dresser=5, diningtable=6, coffeetable=5, desk=5, tvstand=4)),
    ("pillow", dict(bed=10, sofa=10, armchair=6, ottoman=3)),
    ("book laptop cellphone", dict(bed=9, desk=8, sofa=7, diningtable=8, coffeetable=6, dresser=5, sidetable=4.5, armchair=4, ottoman=3, countertop=4, shelf=1.5, drawer=1.3, tvstand=3)),
    ("creditcard keychain remotecontrol newspaper box", dict(sofa=7, coffeetable=7.5, diningtable=8, desk=7, dresser=6, sidetable=5, armchair=4.5, ottoman=3.5, tvstand=4.5, countertop=5, shelf=2, drawer=1.8, safe=1.5)),
    ("pen pencil cd alarmclock watch", dict(desk=9, diningtable=9, dresser=7, sidetable=6, coffeetable=7, countertop=5, tvstand=4, shelf=2.5, drawer=1.9, garbagecan=1.8, safe=1.8)),
    ("statue vase wateringcan", dict(shelf=4, sidetable=5.5, dresser=7, coffeetable=7, diningtable=7, desk=5, countertop=5, tvstand=5, cabinet=1.3, safe=1.8)),
]
HOME = {"handtowel": ("handtowelholder", 20), "toiletpaper": ("toiletpaperhanger", 8.5), "mug": ("coffeemachine", 6)}

def kind(x):
    return x.split()[0]

def plan(task, state):
    obj, tgt = task["object"], task["target"]
    at, held, seen, closed = state["at"], state["holding"], state["contents"], state["closed"]
    recs = sorted(state["receptacles"], key=lambda r: int(r.split()[1]))
    def door(r):
        if r in closed or r in seen:
            return int(r in closed)
        if kind(r) == "cabinet":
            bare = sum(kind(x) == "cabinet" for x in seen)
            return .9 if any(kind(x) == "cabinet" for x in closed) else .8 if bare else .7
        return int(kind(r) in ("drawer", "fridge", "microwave", "safe"))
    def cost(r):
        return (r != at) + door(r)
    def enter(r):
        return [f"go to {r}"] * (r != at) + [f"open {r}"] * (r in closed)
    if held:
        opts = [r for r in recs if kind(held) != obj or kind(r) == tgt]
        if not opts:
            return []
        r = min(opts, key=cost)
        return enter(r) + ([f"move {held} to {r}"] if r in closed or not door(r) else [])
    hits = [(cost(r), r, o) for r in seen for o in seen[r] if kind(o) == obj]
    if hits:
        _, r, o = min(hits)
        return enter(r) + [f"take {o} from {r}"]
    kin, w = next(((a.split(), dict(b)) for a, b in GROUPS if obj in a.split()), ([], {}))
    if obj in HOME:
        w[HOME[obj][0]] = HOME[obj][1]
    def value(r):
        k = kind(r)
        looked = [seen[x] for x in seen if kind(x) == k]
        related = sum(any(kind(o) in kin for o in c) for c in looked)
        empty = sum(not c for c in looked)
        p = w.get(k, .15) * (3 + related) / (3 + .35 * len(looked) + .3 * empty)
        return p * (.005 if k == tgt else 1) / (.4 if r == at else cost(r))
    todo = [r for r in reversed(recs) if r not in seen]
    return enter(max(todo, key=value)) if todo else []
