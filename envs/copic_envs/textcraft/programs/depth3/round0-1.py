"""Beam search over pooled demands in topological order, mixing recipes to avoid waste."""
from itertools import product, combinations


def plan(task, state):
    inv, goal = state["inventory"], task["goal"]
    book = {}
    for r in task["recipes"]:
        book.setdefault(r["item"], []).append(r)
    bad = {a.split(" ", 2)[-1] for a in state["failed"] if a.startswith("get ")}
    names = sorted(set(book) | set(inv))

    def members(k):
        if k in book or not (k in ("planks", "wool") or k in bad):
            return [k]
        w = k.split()[-1]
        return [x for x in names if x != k and x.split()[-1] in (w, w[:-1])] or [k]

    order, ways, unit = [], {}, {}

    def visit(x, path):
        if x in unit:
            return
        ways[x] = []
        best = 0.1 if x not in book and x not in bad else 500
        for r in book.get(x, []):
            for pick in product(*[members(k) for k in r["using"]]):
                if any(y == x or y in path for y in pick):
                    continue
                for y in pick:
                    visit(y, path + (x,))
                use = list(zip(pick, r["using"].values()))
                ways[x].append((r["count"], use))
                best = min(best, (1 + sum(unit[y] * q for y, q in use)) / r["count"])
        unit[x] = best
        order.append(x)

    def score(s):
        total = s[0]
        for y, q in s[1].items():
            q -= inv.get(y, 0)
            if q > 0:
                total += 1 + q * unit[y] if y in book or y in bad else 1
        return total

    visit(goal, ())
    beam = [(0, {goal: 1}, [], [])]
    for x in reversed(order):
        nxt = {}

        def keep(s):
            key = tuple(sorted(s[1].items()))
            if key not in nxt or s[0] < nxt[key][0]:
                nxt[key] = s

        for cost, need, gets, crafts in beam:
            need = dict(need)
            n = need.pop(x, 0) - inv.get(x, 0)
            if n <= 0:
                keep((cost, need, gets, crafts))
            elif x not in book:
                if x not in bad:
                    keep((cost + 1, need, gets + [f"get {n} {x}"], crafts))
            else:
                opts = [[(w, -(-n // w[0]))] for w in ways[x]]
                for a, b in combinations(ways[x], 2):
                    if len(opts) > 40:
                        break
                    if a[0] != b[0] or any(inv.get(y) for y, _ in a[1] + b[1]):
                        if a[0] < b[0]:
                            a, b = b, a
                        for i in range(1, min(9, -(-n // a[0]))):
                            opts.append([(a, i), (b, -(-(n - i * a[0]) // b[0]))])
                for opt in opts:
                    d, acts = dict(need), []
                    for (c, use), k in opt:
                        for y, q in use:
                            d[y] = d.get(y, 0) + q * k
                        acts += [f"craft {c} {x} using " + ", ".join(f"{q} {y}" for y, q in use)] * k
                    keep((cost + len(acts), d, gets, acts + crafts))
        beam = sorted(nxt.values(), key=score)[:50]
    if not beam:
        return []
    best = min(beam, key=lambda s: s[0])
    return (best[2] + best[3])[:32]
