"""Adaptive search: favour furniture kinds seen to hold related objects, and drop kinds found bare."""

FAMILIES = [
    ("apple bread egg lettuce potato tomato",
     dict(countertop=8, diningtable=9, fridge=9, sinkbasin=3, garbagecan=3, microwave=2)),
    ("bowl cup mug plate glassbottle winebottle",
     dict(countertop=7, diningtable=8, cabinet=4, fridge=3, sinkbasin=2, microwave=2, desk=7, shelf=4)),
    ("kettle pan pot", dict(stoveburner=8, countertop=5, diningtable=5, cabinet=2, fridge=1, sinkbasin=1)),
    ("butterknife fork knife ladle spatula spoon", dict(countertop=9, diningtable=9, drawer=4, sinkbasin=3)),
    ("peppershaker saltshaker", dict(countertop=9, diningtable=9, cabinet=3, drawer=3, shelf=4)),
    ("candle soapbottle spraybottle tissuebox toiletpaper",
     dict(countertop=8, toilet=8, cabinet=4, shelf=4, garbagecan=2, cart=5, drawer=2)),
    ("cloth dishsponge soapbar handtowel",
     dict(countertop=7, toilet=5, sinkbasin=4, bathtubbasin=4, cabinet=3, garbagecan=2, cart=5, drawer=2)),
    ("alarmclock cd pen pencil", dict(desk=9, diningtable=8, sidetable=6, dresser=7, shelf=4, drawer=3, garbagecan=1.5)),
    ("cellphone creditcard keychain remotecontrol watch newspaper",
     dict(diningtable=7, coffeetable=7, desk=7, dresser=6, sidetable=6, sofa=6, armchair=4, drawer=3, ottoman=3, safe=1)),
    ("book box laptop pillow", dict(bed=10, sofa=8, armchair=5, desk=5, ottoman=3)),
    ("statue vase wateringcan", dict(shelf=6, sidetable=6, dresser=6, coffeetable=6, diningtable=6, cabinet=1.5, safe=1)),
]
BASE = dict(countertop=4, diningtable=4, coffeetable=4, desk=4, dresser=4, sidetable=3.5,
            tvstand=3, shelf=2.5, cart=2, cabinet=1, drawer=1, garbagecan=0.5, safe=0.4)
SPECIAL = {("handtowel", "handtowelholder"): 30, ("toiletpaper", "toiletpaperhanger"): 6,
           ("mug", "coffeemachine"): 5, ("cellphone", "bed"): 6}
LIDS = dict(cabinet=0.7, drawer=1, fridge=1, microwave=1, safe=1)


def kind(x):
    return x.split()[0]


def plan(task, state):
    obj, tgt = task["object"], task["target"]
    at, held, seen, closed = state["at"], state["holding"], state["contents"], state["closed"]
    recs = state["receptacles"]

    def enter(r):
        return [f"go to {r}"] * (r != at) + [f"open {r}"] * (r in closed)

    def price(r):
        return len(enter(r)) + (0 if r in seen or r in closed else LIDS.get(kind(r), 0))

    if held and kind(held) == obj:
        r = min((r for r in recs if kind(r) == tgt), key=price)
        ready = r in seen or r in closed or tgt not in LIDS
        yield enter(r) + [f"move {held} to {r}"] * ready
        return
    hits = [(kind(r) == tgt, price(r), r, o) for r in seen for o in seen[r] if kind(o) == obj]
    if hits:
        r, o = min(hits)[2:]
        yield enter(r) + [f"move {held} to {r}"] * bool(held) + [f"take {o} from {r}"]
        return
    family, prior = next(((f.split(), p) for f, p in FAMILIES if obj in f.split()), ([], {}))

    def value(r):
        k = kind(r)
        peers = [x for x in recs if kind(x) == k]
        looked = [seen[x] for x in peers if x in seen]
        related = sum(any(kind(o) in family for o in c) for c in looked)
        bare = sum(not c for c in looked)
        w = SPECIAL.get((obj, k), prior.get(k, BASE.get(k, 0.1)))
        w *= (2 + related) / (2 + 0.3 * len(looked) + 0.4 * bare) / len(peers) ** 0.35
        return w * (0.05 if k == tgt else 1) / max(price(r), 1)

    ranked = sorted((r for r in recs if r not in seen and enter(r)), key=value, reverse=True)
    best = {}
    for r in ranked:
        best.setdefault((kind(r), r == at), r)
    for r in list(dict.fromkeys(list(best.values()) + ranked))[:16]:
        yield enter(r)
