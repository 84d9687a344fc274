"""Route sweep: lamp furniture first, then the object's usual places, jumping around long rows of shelves and drawers."""

SURFACES = "desk sidetable dresser diningtable coffeetable tvstand countertop".split()
SEATS = "sofa armchair ottoman".split()
STORAGE = "drawer safe cabinet".split()

def plan(task, state):
    pos, carried, view = state["at"], state["holding"], state["contents"]
    goal, places = task["object"], state["receptacles"]

    def enter(r):
        steps = [] if r == pos else ["go to " + r]
        return steps + ["open " + r] if r in state["closed"] else steps

    lights, objects = {}, {}
    for r in sorted(view, key=lambda r: r != pos):
        for o in view[r]:
            if o.split()[0] == "desklamp":
                lights.setdefault(r, o)
            elif o.split()[0] == goal:
                objects.setdefault(r, o)
    if carried and carried.split()[0] != goal:
        r = pos or places[0]
        yield enter(r) + [f"move {carried} to {r}"]
        return
    if carried and lights:
        for r in list(lights)[:4]:
            yield enter(r) + ["use " + lights[r]]
        return
    if not carried and objects:
        r = min(objects, key=lambda r: len(enter(r)) + (r not in lights))
        yield enter(r) + [f"take {objects[r]} from {r}"]
        return
    if carried:
        route = SURFACES + ["shelf"]
    elif goal in ("pillow", "laptop"):
        route = ["bed"] + SEATS + SURFACES + ["shelf"]
    elif goal in ("book", "newspaper"):
        soft = ["bed"] + SEATS
        route = (soft + SURFACES if lights else SURFACES[:1] + soft + SURFACES[1:]) + ["shelf"] + STORAGE
    elif goal == "cellphone":
        route = SURFACES[:3] + ["bed"] + SEATS + SURFACES[3:] + ["shelf"] + STORAGE
    elif goal in ("cd", "pen", "pencil", "tissuebox"):
        route = SURFACES + ["shelf", "garbagecan"] + STORAGE
    elif goal in ("keychain", "creditcard", "remotecontrol", "box"):
        route = (SEATS + SURFACES if lights and goal in ("remotecontrol", "box")
                 else SURFACES + SEATS) + ["shelf"] + STORAGE
    elif goal == "watch":
        route = SURFACES + ["shelf"] + STORAGE
    else:
        route = SURFACES + ["shelf", "cabinet", "safe"]

    def rank(r):
        k, n = r.split()
        n = int(n)
        done = [x for x in view if x.split()[0] == k]
        order = route.index(k) if k in route else len(route) + 9 + (k in STORAGE)
        if not carried and k in ("shelf", "drawer"):  # leave a row that keeps coming up bare
            order += .6 * min(8, sum(not view[x] for x in done))
        gap = min((abs(n - int(x.split()[1])) for x in done), default=0)
        spread = min(gap, 3) if not carried and len(done) > 1 else 0
        return (not (r == pos and not carried and k in route), order, -spread, n)

    piles = {}
    for r in sorted(places, key=rank):
        if r not in view and enter(r):
            piles.setdefault(r.split()[0], []).append(r)
    options = [g[0] for g in piles.values()]
    rows = [sorted(g, key=lambda r: int(r.split()[1])) for g in piles.values()]
    options += [g[i] for i in (-1, 0) for g in rows]
    options += [g[len(g) // 2] for g in rows if len(g) > 4]
    for r in list(dict.fromkeys(options))[:16]:
        yield enter(r)
