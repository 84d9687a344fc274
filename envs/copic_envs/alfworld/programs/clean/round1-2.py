"""Follow a checklist: big surfaces, then small likely places, then storage, highest numbers first."""

ROUTES = {
    "apple tomato": "diningtable countertop fridge sinkbasin garbagecan sidetable microwave",
    "potato egg": "diningtable countertop sinkbasin fridge garbagecan microwave sidetable",
    "lettuce bread": "diningtable countertop fridge sidetable sinkbasin garbagecan",
    "fork spoon butterknife knife spatula": "diningtable countertop sidetable sinkbasin drawer shelf",
    "ladle": "diningtable countertop sidetable sinkbasin drawer cabinet",
    "bowl plate": "diningtable countertop shelf sidetable fridge sinkbasin cabinet microwave",
    "cup": "diningtable countertop sinkbasin shelf sidetable fridge microwave cabinet",
    "mug": "diningtable coffeemachine countertop sinkbasin shelf sidetable fridge microwave cabinet",
    "pan pot": "stoveburner diningtable countertop sinkbasin fridge cabinet",
    "kettle": "stoveburner diningtable countertop shelf sidetable cabinet",
    "soapbar": "countertop toilet cart sinkbasin bathtubbasin garbagecan shelf sidetable dresser cabinet drawer",
    "cloth": "countertop toilet cart bathtubbasin sinkbasin shelf sidetable dresser cabinet drawer garbagecan",
    "handtowel": "handtowelholder countertop",
}
REST = "countertop diningtable sinkbasin toilet cart sidetable shelf bathtubbasin garbagecan drawer cabinet fridge microwave"
DOORS = ("drawer", "fridge", "microwave", "safe")


def kind(name):
    return name.split()[0]


def plan(task, state):
    at, held, seen, closed = state["at"], state["holding"], state["contents"], state["closed"]
    obj, target = task["object"], task["target"]
    rooms = sorted(state["receptacles"], key=lambda r: (r != at, -int(r.split()[-1])))

    def reach(r):
        shut = r in closed or (kind(r) in DOORS and r not in seen and r != at)
        return [f"go to {r}"] * (r != at) + [f"open {r}"] * shut

    if held:
        if kind(held) != obj:
            r = at or rooms[0]
            yield reach(r) + [f"move {held} to {r}"]
        elif held not in state["treated"]:
            for r in rooms:
                if kind(r) == "sinkbasin":
                    yield reach(r) + [f"clean {held} with {r}"]
        else:
            goals = [r for r in rooms if kind(r) == target]
            for r in sorted(goals, key=lambda r: (len(reach(r)), r not in seen))[:1]:
                if r not in seen and r != at and (target in DOORS or target == "cabinet"):
                    yield [f"go to {r}"]
                else:
                    yield reach(r) + [f"move {held} to {r}"]
        return
    found = [(o not in state["treated"], len(reach(r)), r, o)
             for r in rooms for o in seen.get(r, []) if kind(o) == obj]
    if found:
        r, o = min(found)[2:]
        yield reach(r) + [f"take {o} from {r}"]
        return
    route = next((v for k, v in ROUTES.items() if obj in k.split()), "").split()
    order = list(dict.fromkeys(route + REST.split() + sorted(map(kind, rooms))))

    def rank(r):
        k = kind(r)
        if k == target and k in ("fridge", "microwave") and k in route:
            return min(order.index(k), order.index("sinkbasin") - .5)  # must be opened anyway
        misses = sum(kind(x) == k for x in seen)
        return order.index(k) + (4 if k == "shelf" and misses >= 3 else 0)

    picks = {}
    for r in sorted((r for r in rooms if r not in seen and reach(r)), key=lambda r: (r != at, rank(r))):
        picks.setdefault(kind(r), r)
    for r in list(picks.values())[:16]:
        yield reach(r)
