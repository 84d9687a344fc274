"""Enumerate one recipe per item, simulate each choice, and take the shortest plan."""
from collections import Counter, deque
from itertools import product

def plan(task, state):
    failed = state["failed"]
    bad = {a.split(" ", 2)[-1] for a in failed if a.startswith("get ")}
    made = sorted({r["item"] for r in task["recipes"]})

    def members(k):
        if k in made or not (k in bad or k in ("planks", "wool", "wooden slabs")):
            return [k]
        if k == "wooden slabs":
            woods = ("oak", "spruce", "birch", "jungle", "acacia", "dark", "crimson", "warped")
            return [m for m in made if m.endswith(" slab") and m.split()[0] in woods] or [k]
        word = k.split()[-1].rstrip("s")
        return [m for m in made if m.split()[-1].rstrip("s") == word] or [k]

    book = {}
    for r in task["recipes"]:
        for names in product(*map(members, r["using"])):
            use = list(zip(names, r["using"].values()))
            text = f"craft {r['count']} {r['item']} using " + ", ".join(f"{n} {i}" for i, n in use)
            book.setdefault(r["item"], []).append((r["count"], use, text))

    def need(item, n, path):
        if inv[item] < n:
            if item not in book:
                gets[item] += n - inv[item]
                inv[item] = n
            elif item in path or len(crafts) > 60:
                raise ValueError
            else:
                count, use, text = choice[item]
                while inv[item] < n:
                    for i, q in use:
                        need(i, q, path + (item,))
                    crafts.append(text)
                    inv[item] += count
        inv[item] -= n

    queue, best, low = deque([{}]), [], 10 ** 9
    for _ in range(1200):
        if not queue:
            break
        choice = queue.popleft()
        inv, gets, crafts = Counter(state["inventory"]), Counter(), []
        try:
            need(task["goal"], 1, ())
        except KeyError as e:
            item = e.args[0]
            if len(gets) + len(crafts) + 2 <= low:
                queue.extend({**choice, item: v} for v in book[item])
            continue
        except ValueError:
            continue
        cost = len(gets) + len(crafts) + 100 * (sum(i in bad for i in gets) + sum(c in failed for c in crafts))
        if cost < low:
            low, best = cost, [f"get {n} {i}" for i, n in gets.items()] + crafts
    return best[:32]
