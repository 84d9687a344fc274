"""Fixed route: signature spots, large surfaces, small open spots, then doors; ferry in whole trips."""

TOPS = "diningtable countertop desk coffeetable dresser sidetable "
ROUTES = {
    "handtowel": "handtowelholder countertop toilet sinkbasin bathtubbasin cart garbagecan shelf cabinet drawer",
    "toiletpaper": "toilet countertop toiletpaperhanger cart sidetable dresser shelf garbagecan cabinet drawer",
    "soapbar cloth": "countertop toilet bathtubbasin sinkbasin cart sidetable dresser shelf garbagecan cabinet drawer",
    "soapbottle spraybottle candle tissuebox": "countertop toilet " + TOPS + "cart tvstand shelf garbagecan cabinet drawer",
    "dishsponge": TOPS + "sinkbasin toilet bathtubbasin cart shelf drawer cabinet garbagecan",
    "pillow": "bed sofa armchair ottoman",
    "book laptop": "bed desk sofa " + TOPS + "armchair ottoman tvstand shelf drawer cabinet",
    "newspaper remotecontrol box": "sofa coffeetable diningtable armchair " + TOPS + "ottoman tvstand shelf drawer garbagecan cabinet",
    "cellphone": "desk bed " + TOPS + "sofa armchair ottoman shelf drawer safe",
    "creditcard keychain": TOPS + "sofa armchair ottoman tvstand shelf drawer safe",
    "cd pen pencil": "desk " + TOPS + "tvstand garbagecan shelf drawer safe cabinet",
    "alarmclock watch": TOPS + "tvstand shelf drawer safe cabinet",
    "statue vase wateringcan": TOPS + "tvstand shelf cabinet safe",
    "apple bread egg lettuce potato tomato": "diningtable countertop fridge sinkbasin garbagecan sidetable microwave",
    "butterknife knife fork spoon spatula ladle": TOPS + "sinkbasin drawer cabinet",
    "pan pot kettle": "stoveburner " + TOPS + "sinkbasin shelf cabinet fridge",
    "mug": TOPS + "coffeemachine sinkbasin shelf fridge microwave cabinet",
    "bowl cup plate": TOPS + "shelf sinkbasin fridge cabinet microwave",
    "glassbottle winebottle": TOPS + "shelf fridge garbagecan cabinet sinkbasin",
    "peppershaker saltshaker": TOPS + "shelf cabinet drawer",
}
REST = TOPS + "shelf sofa bed armchair tvstand ottoman cart toilet garbagecan sinkbasin bathtubbasin drawer cabinet fridge microwave safe"
LIDS = ("cabinet", "drawer", "fridge", "microwave", "safe")


def plan(task, state):
    want, here, hand = task["object"], state["at"], state["holding"]
    known, shut = state["contents"], state["closed"]
    kind = {r: r.split()[0] for r in state["receptacles"]}
    rooms = sorted(kind, key=lambda r: int(r.split()[-1]))
    route = (next((v for k, v in ROUTES.items() if want in k.split()), "") + " " + REST).split()
    stock = {r: [o for o in known.get(r, []) if o.split()[0] == want] for r in rooms}
    bins = [r for r in rooms if kind[r] == task["target"]]
    if not bins:
        return []
    unsure = lambda r: kind[r] in LIDS and r not in known and r not in shut
    dest = min(bins, key=lambda r: (
        -len(stock[r]), not any(o in state["placed"] for o in stock[r]),
        (r != here) + (r in shut) + .8 * unsure(r), r in known))
    acts, opened = [], set()

    def enter(r):
        nonlocal here
        if r != here:
            acts.append(f"go to {r}")
            here = r
        if r in shut and r not in opened:
            acts.append(f"open {r}")
            opened.add(r)

    if hand and hand.split()[0] != want:
        spot = min(rooms, key=lambda r: (kind[r] not in TOPS.split(), r != here))
        enter(spot)
        return acts + [f"move {hand} to {spot}"]
    done = set(stock[dest])
    while True:
        if not hand:
            found = [(r != here, r, o) for r in rooms for o in stock[r] if o not in done]
            if not found:
                break
            _, src, hand = min(found)
            enter(src)
            acts.append(f"take {hand} from {src}")
        enter(dest)
        if acts and unsure(dest):
            return acts
        acts.append(f"move {hand} to {dest}")
        done.add(hand)
        hand = None
        if len(done) >= 2:
            break
    if acts:
        return acts
    if here in shut and here not in known:
        return [f"open {here}"]
    left = [r for r in rooms if r not in known and r != here]
    if left:
        enter(min(left, key=lambda r: (
            r in bins and len(bins) == 1,
            (route.index(kind[r]) if kind[r] in route else 99) + 6 * (r in bins))))
    return acts
