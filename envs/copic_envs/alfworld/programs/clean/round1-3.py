"""Follow an interleaved tour per object: alternate crowded kinds, and visit a closed target early."""

# "kind:n" is a stop that ends once n receptacles of that kind have been seen.
TOURS = {
    "apple tomato": "diningtable countertop fridge sinkbasin sidetable garbagecan microwave",
    "potato": "diningtable countertop sinkbasin fridge garbagecan sidetable microwave",
    "egg": "diningtable countertop:2 sinkbasin countertop garbagecan fridge sidetable microwave",
    "lettuce bread": "diningtable countertop fridge sidetable sinkbasin garbagecan",
    "fork spoon spatula knife butterknife": "diningtable countertop sidetable sinkbasin drawer",
    "ladle": "diningtable countertop sinkbasin sidetable drawer cabinet",
    "bowl plate": "diningtable countertop sidetable shelf:3 fridge sinkbasin shelf cabinet:6 microwave cabinet",
    "cup": "diningtable countertop:2 sinkbasin countertop sidetable fridge shelf microwave cabinet",
    "mug": "diningtable:1 coffeemachine diningtable countertop sinkbasin sidetable shelf fridge microwave cabinet",
    "pan pot": "stoveburner:1 diningtable stoveburner:2 countertop:1 stoveburner:3 countertop:2 "
               "stoveburner:4 countertop stoveburner sidetable sinkbasin fridge cabinet shelf",
    "kettle": "diningtable countertop:1 stoveburner:1 countertop:2 stoveburner:2 countertop "
              "stoveburner sidetable shelf cabinet",
    "soapbar": "countertop toilet sinkbasin:1 bathtubbasin sinkbasin cart garbagecan sidetable dresser shelf cabinet drawer",
    "cloth": "countertop toilet bathtubbasin sinkbasin:1 cart sidetable dresser shelf sinkbasin garbagecan cabinet drawer",
    "dishsponge": "diningtable countertop toilet sinkbasin cart bathtubbasin sidetable shelf garbagecan drawer cabinet",
}
REST = ("countertop diningtable sidetable coffeetable dresser desk cart shelf sinkbasin toilet "
        "bathtubbasin garbagecan cabinet drawer fridge microwave stoveburner coffeemachine")
DOORS = ("cabinet", "drawer", "fridge", "microwave", "safe")


def kind(x):
    return x.split()[0]


def plan(task, state):
    recs, at, held = state["receptacles"], state["at"], state["holding"]
    seen, closed, obj, target = state["contents"], state["closed"], task["object"], task["target"]

    def enter(r):
        return [f"go to {r}"] * (r != at) + [f"open {r}"] * (r in closed)

    def pick(k):
        return min((r for r in recs if kind(r) == k),
                   key=lambda r: (r != at, r in closed, r not in seen, r))

    if held and kind(held) != obj:
        r = at or recs[0]
        return enter(r) + [f"move {held} to {r}"]
    if held and held not in state["treated"]:
        r = pick("sinkbasin")
        return enter(r) + [f"clean {held} with {r}"]
    if held:
        r = pick(target)
        if r != at and r not in seen and r not in closed and kind(r) in DOORS:
            return enter(r)
        return enter(r) + [f"move {held} to {r}"]
    found = [(o not in state["treated"], r != at, kind(r) != "sinkbasin", r, o)
             for r in seen for o in seen[r] if kind(o) == obj]
    if found:
        r, o = min(found)[-2:]
        return enter(r) + [f"take {o} from {r}"]
    tour = next((t for names, t in TOURS.items() if obj in names.split()), REST).split()
    if at in closed and at not in seen and kind(at) in tour:
        return [f"open {at}"]
    if target in DOORS and target in tour:  # its door must be opened anyway
        if target == "fridge" and obj in "apple tomato potato egg lettuce".split():
            i = tour.index("countertop:2" if obj == "egg" else "countertop")
            tour[i:i] = ["countertop:1", "fridge"]
        elif target == "fridge":
            tour.insert(tour.index("countertop") + 1, "fridge")
        else:
            tour.insert(min(i for i, s in enumerate(tour) if s in DOORS), target + ":1")
    todo = sorted((r for r in recs if r not in seen and enter(r)),
                  key=lambda r: (r != at, r in closed, int(r.split()[-1])))
    for stop in tour + REST.split():
        k, _, n = stop.partition(":")
        left = [r for r in todo if kind(r) == k]
        if left and sum(kind(r) == k for r in seen) < int(n or 99):
            return enter(left[0])
    return enter(todo[0]) if todo else []
