"""Sweep lamp furniture first, hoping to find both together, then follow a ranked list."""

LAMP = "desk sidetable dresser diningtable shelf coffeetable tvstand countertop".split()
TABLES = "desk diningtable dresser sidetable coffeetable tvstand countertop "
ROUTES = {
    "pillow": "bed sofa armchair ottoman " + TABLES,
    "laptop": "bed sofa " + TABLES + "armchair ottoman shelf",
    "book": "bed " + TABLES + "sofa armchair ottoman shelf drawer",
    "cellphone": TABLES + "bed sofa armchair shelf drawer safe",
    "cd": TABLES + "garbagecan shelf drawer safe",
    "pen pencil tissuebox": TABLES + "shelf garbagecan drawer",
    "creditcard keychain": TABLES + "sofa armchair ottoman shelf drawer safe",
    "newspaper remotecontrol box": "sofa " + TABLES + "armchair ottoman shelf",
    "statue vase": TABLES + "shelf safe cabinet",
    "alarmclock bowl mug": TABLES + "shelf cabinet",
}


def kind(x):
    return x.split()[0]


def plan(task, state):
    at, held, seen = state["at"], state["holding"], state["contents"]
    recs, closed, obj = state["receptacles"], state["closed"], task["object"]

    def visit(r):
        return ([] if r == at else [f"go to {r}"]) + ([f"open {r}"] if r in closed else [])

    def locate(k):
        hits = [(r != at, r, o) for r in seen for o in seen[r] if kind(o) == k]
        return min(hits)[1:] if hits else None

    if held and kind(held) != obj:
        r = at or recs[0]
        return visit(r) + [f"move {held} to {r}"]
    lamp, item = locate("desklamp"), locate(obj)
    if held and lamp:
        return visit(lamp[0]) + [f"use {lamp[1]}"]
    if not held and item:
        acts = visit(item[0]) + [f"take {item[1]} from {item[0]}"]
        if lamp:
            acts += ([] if lamp[0] == item[0] else [f"go to {lamp[0]}"]) + [f"use {lamp[1]}"]
        return acts
    if not held and at in closed and at not in seen:
        return [f"open {at}"]
    route = next((v for k, v in ROUTES.items() if obj in k.split()),
                 TABLES + "shelf drawer safe").split()
    if held:
        route = LAMP
    elif not lamp and obj not in ("pillow", "laptop"):
        route = LAMP[:3] + route
    route = route + ["shelf", "drawer", "bed", "garbagecan", "cabinet"]
    todo = [r for r in recs if r not in seen and (r != at or r in closed)]
    if not todo:
        return []
    return visit(min(todo, key=lambda r: (route.index(kind(r)) if kind(r) in route else 99,
                                          int(r.split()[-1]))))
