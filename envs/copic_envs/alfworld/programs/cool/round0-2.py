"""Sweep a fixed route per object: likely open surfaces first, doors afterwards."""

TOP = "diningtable countertop sidetable "
ROUTES = {
    "apple": TOP + "garbagecan sinkbasin fridge microwave",
    "bread": TOP + "fridge garbagecan microwave",
    "lettuce": TOP + "fridge sinkbasin garbagecan",
    "egg": TOP + "sinkbasin garbagecan fridge microwave",
    "potato": TOP + "sinkbasin fridge garbagecan microwave",
    "tomato": TOP + "sinkbasin fridge garbagecan microwave",
    "mug": "coffeemachine " + TOP + "sinkbasin shelf fridge microwave cabinet",
    "cup": TOP + "sinkbasin shelf fridge microwave cabinet",
    "bowl": TOP + "shelf fridge sinkbasin cabinet microwave",
    "plate": TOP + "shelf sinkbasin fridge cabinet microwave",
    "pan": "stoveburner " + TOP + "sinkbasin cabinet fridge",
    "pot": "stoveburner " + TOP + "shelf sinkbasin fridge cabinet",
    "winebottle": TOP + "shelf garbagecan fridge cabinet",
}
REST = TOP + "shelf sinkbasin garbagecan fridge microwave cabinet drawer"


def plan(task, state):
    at, item = state["at"], state["holding"]
    seen, shut = state["contents"], state["closed"]
    want, target = task["object"], task["target"]
    rooms = {}
    for r in sorted(state["receptacles"], key=lambda r: int(r.split()[-1])):
        rooms.setdefault(r.split()[0], []).append(r)
    if "fridge" not in rooms or target not in rooms:
        return []

    def enter(r):
        return [f"go to {r}"] * (r != at) + [f"open {r}"] * (r in shut)

    if item and item.split()[0] != want:
        spots = rooms.get("countertop", []) + rooms.get("diningtable", []) or rooms[target]
        r = at if at in spots else spots[0]
        return enter(r) + [f"move {item} to {r}"]
    if item in state["treated"]:
        r = min(rooms[target], key=lambda r: 3 * (r != at) + (3 if r in shut else 0 if r in seen else 2))
        if r != at and r not in seen and r not in shut:
            return enter(r)
        return enter(r) + [f"move {item} to {r}"]
    if item:
        f = at if at in rooms["fridge"] else rooms["fridge"][0]
        return [f"go to {f}"] * (f != at) + [f"cool {item} with {f}"]
    hits = [(o not in state["treated"], r != at, r, o)
            for r in seen for o in seen[r] if o.split()[0] == want]
    if hits:
        r, o = min(hits)[2:]
        return enter(r) + [f"take {o} from {r}"]
    route = ROUTES.get(want, REST).split()
    if at in shut and at.split()[0] in route and not seen.get(at):
        return enter(at)
    if target == "coffeemachine" and route[0] == target:
        route.insert(3, route.pop(0))
    for k in route + REST.split() + sorted(rooms):
        for r in rooms.get(k, []):
            if (r not in seen or r in shut and not seen[r]) and enter(r):
                return enter(r)
    return []
