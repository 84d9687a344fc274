"""Branch and bound over one recipe per item, with pooled demand and one get per raw item."""
from itertools import product

WOODS = ("oak", "spruce", "birch", "jungle", "acacia", "dark oak", "crimson", "warped")

def plan(task, state):
    inv, goal = state["inventory"], task["goal"]
    if inv.get(goal):
        return []
    book = {}
    for r in task["recipes"]:
        book.setdefault(r["item"], []).append(r)
    names = sorted(set(book) | set(inv))
    bad = {a.split(" ", 2)[-1] for a in state["failed"] if a.startswith("get ")}

    def members(k):
        if k in book or inv.get(k):
            return [k]
        m = []
        if k.startswith("wooden "):
            m = [x for x in names if x in [w + " " + k[7:].rstrip("s") for w in WOODS]]
        elif k == "logs":
            m = [x for x in names if x.endswith((" logs", " log", " wood", " stems", " hyphae"))]
        elif k in ("planks", "wool", "coals") or k in bad:
            w = k.split()[-1].rstrip("s")
            m = [x for x in names if x.split()[-1].rstrip("s") == w]
        return m or [k]

    opts, rank, est = {}, {}, {}

    def visit(x):
        if x in opts:
            return
        opts[x] = []
        for r in book.get(x, []):
            for combo in product(*map(members, r["using"])):
                for y in combo:
                    visit(y)
                if all(y in rank for y in combo):
                    use = list(zip(combo, r["using"].values()))
                    c = 1 + sum(est[y] * max(0, q - inv.get(y, 0)) for y, q in use)
                    opts[x].append((c / r["count"], r["count"], use))
        opts[x].sort()
        est[x] = opts[x][0][0] if opts[x] else 50 if x in book or x in bad else 0.1
        rank[x] = len(rank)

    visit(goal)
    best, fuel = [1e9, []], [3000]

    def search(need, cost, gets, crafts):
        fuel[0] -= 1
        need = {x: q for x, q in need.items()}
        short = [x for x in need if need[x] > inv.get(x, 0)]
        if cost + len(short) >= best[0] or fuel[0] < 0:
            return
        if not short:
            best[:] = cost, gets + crafts
            return
        x = max(short, key=rank.get)
        d = need.pop(x) - inv.get(x, 0)
        if x not in book:
            search(need, cost + (100 if x in bad else 1), gets + [f"get {d} {x}"], crafts)
        for _, n, use in opts[x]:
            b = -(-d // n)
            new = dict(need)
            for y, q in use:
                new[y] = new.get(y, 0) + q * b
            act = f"craft {n} {x} using " + ", ".join(f"{q} {y}" for y, q in use)
            search(new, cost + b, gets, [act] * b + crafts)

    search({goal: 1}, 0, [], [])
    return best[1][:32]
