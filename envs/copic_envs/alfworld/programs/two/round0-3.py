"""Sweep roomy open surfaces before containers, then ferry in whole trips; offer scouting as an option."""

ORDER = ("countertop diningtable desk coffeetable dresser sidetable toilet sofa bed cart tvstand "
         "armchair shelf sinkbasin bathtubbasin ottoman garbagecan fridge cabinet drawer microwave "
         "safe stoveburner coffeemachine laundryhamper toiletpaperhanger handtowelholder "
         "towelholder toaster").split()
FIRST = {"handtowel": "handtowelholder", "pillow": "bed sofa armchair", "book": "bed desk",
         "laptop": "bed sofa", "pan": "stoveburner", "pot": "stoveburner", "kettle": "stoveburner",
         "toiletpaper": "toilet toiletpaperhanger", "egg": "fridge", "remotecontrol": "sofa",
         "newspaper": "sofa", "vase": "shelf"}
SOFT = "book box cellphone creditcard keychain laptop newspaper pillow remotecontrol"
FOOD = "apple bread egg lettuce potato tomato "
FITS = {"bed": "book cellphone laptop pillow", "sofa": SOFT, "armchair": SOFT, "ottoman": SOFT,
        "fridge": FOOD + "bowl cup mug pan plate pot glassbottle winebottle",
        "sinkbasin": FOOD + "bowl cup mug plate pot butterknife fork knife ladle spatula spoon "
                            "cloth dishsponge soapbar",
        "bathtubbasin": "cloth dishsponge soapbar handtowel",
        "garbagecan": FOOD + "cd pen pencil newspaper soapbar soapbottle spraybottle tissuebox "
                             "toiletpaper glassbottle winebottle"}


def plan(task, state):
    kind = lambda x: x.split()[0]
    obj, tgt, at, held = task["object"], task["target"], state["at"], state["holding"]
    seen, closed = state["contents"], state["closed"]
    recs = sorted(state["receptacles"], key=lambda r: int(r.split()[-1]))
    stock = lambda r: [o for o in seen.get(r, []) if kind(o) == obj and o != held]

    def walk(a, b):
        return ([f"go to {b}"] if a != b else []) + ([f"open {b}"] if b in closed else [])

    def drop(a, b, o):
        blind = b not in seen and b not in closed and kind(b) in ("cabinet", "drawer", "fridge", "microwave", "safe")
        return walk(a, b) + ([] if blind and a != b else [f"move {o} to {b}"])

    def rank(r):
        k, first = kind(r), FIRST.get(obj, "").split()
        n = first.index(k) - 5 if k in first else ORDER.index(k) if k in ORDER else 30
        if k in FITS and obj not in FITS[k].split():
            n += 25
        return n + 18 * (k == tgt) - 20 * (r == at)

    bins = sorted((r for r in recs if kind(r) == tgt),
                  key=lambda r: (-len(stock(r)), len(walk(at, r)), r not in seen))
    if not bins:
        return
    home = bins[0]
    by_kind = {}
    for r in sorted(recs, key=rank):
        if r not in seen and walk(at, r):
            by_kind.setdefault(kind(r), walk(at, r))
    looks = list(by_kind.values())
    loose = [(r, o) for r in sorted(recs, key=lambda r: r != at) for o in stock(r) if o not in stock(home)]
    if held:
        yield drop(at, home if kind(held) == obj else at or home, held)
    elif loose:
        r, o = loose[0]
        yield walk(at, r) + [f"take {o} from {r}"] + drop(r, home, o)
        if not stock(home):
            for b in bins[1:3]:
                yield walk(at, r) + [f"take {o} from {r}"] + drop(r, b, o)
            if len({x for _, x in loose}) == 1:
                # The target may already hold one, which would save a whole trip.
                for b in bins:
                    if b not in seen and b != r and len(bins) > 1:
                        yield walk(at, r) + [f"take {o} from {r}"] + walk(r, b)
                        break
    elif looks:
        yield from looks[:16]
    elif stock(home):
        o = stock(home)[0]
        yield walk(at, home) + [f"take {o} from {home}", f"move {o} to {home}"]
