"""Search backward from the goal, best first, pooling demands and mixing recipes."""

import heapq
import itertools
import re

MAX_PLAN = 32
ROLLOUTS = 500  # tune 150..900
PENALTY = 40
GET_SHARE = 0.2  # tune 0.0..1.0
MAX_MIXED = 6
KINDS = {
    "planks": r" planks$",
    "wool": r" wool$",
    "wooden slabs": r"(oak|spruce|birch|jungle|acacia|crimson|warped) slab$",
    "logs": r" (wood|hyphae)$",
}


def members(name, made, refused, loose):
    """The items that may be named for an ingredient."""
    if name in made:
        return [name]
    pattern = KINDS.get(name)
    # An unknown name is raw until the game refuses it, or we read names loosely.
    if pattern is None and (name in refused or loose):
        pattern = r"\b" + re.escape(name.split()[-1].rstrip("s")) + "s?$"
    return [item for item in made if pattern and re.search(pattern, item)] or [name]


def command(item, count, parts):
    return f"craft {count} {item} using " + ", ".join(f"{n} {part}" for part, n in parts)


class Book:
    """The recipes under the goal, with kinds spelled out and ingredients ranked first."""

    def __init__(self, task, state, loose):
        self.held, self.failed, self.loose = state["inventory"], state["failed"], loose
        self.refused = {a.split(" ", 2)[-1] for a in self.failed if a.startswith("get ")}
        self.listed, self.ways, self.rank, self.price = {}, {}, {}, {}
        for recipe in task["recipes"]:
            self.listed.setdefault(recipe["item"], []).append(recipe)
        self.visit(task["goal"], ())

    def variants(self, item):
        for recipe in self.listed.get(item, []):
            slots = [
                [(m, n) for m in members(name, self.listed, self.refused, self.loose)]
                for name, n in recipe["using"].items()
            ]
            for parts in itertools.product(*slots):
                text = command(item, recipe["count"], parts)
                # A craft rejected for want of ingredients is still a good recipe.
                bad = text in self.failed and "enough" not in str(self.failed[text])
                yield recipe["count"], parts, text, PENALTY if bad else 1

    def visit(self, item, path):
        if item in self.rank:
            return
        path += (item,)
        # Drop recipes that go round in a circle.
        ways = [w for w in self.variants(item) if all(part not in path for part, _ in w[1])]
        for way in ways:
            for part, _ in way[1]:
                self.visit(part, path)
        self.ways[item] = sorted(ways, key=self.unit_price)
        self.rank[item] = len(self.rank)
        if ways:
            self.price[item] = self.unit_price(self.ways[item][0])
        else:
            self.price[item] = GET_SHARE + self.get_cost(item) - 1

    def unit_price(self, way):
        count, parts, _, cost = way
        return (cost + sum(n * self.price[part] for part, n in parts)) / count

    def get_cost(self, item):
        return PENALTY if item in self.refused or item in self.listed else 1


def next_shortage(book, needs):
    """Remove and return the highest demand that the inventory does not cover."""
    while needs:
        item = max(needs, key=book.rank.get)
        short = needs.pop(item) - book.held.get(item, 0)
        if short > 0:
            return item, short
    return None, 0


def batches(amount, way):
    return -(-amount // way[0])


def mixes(ways, short):
    """Cover a shortage with one recipe, or with one recipe topped up by another."""
    for way in ways:
        yield [(way, batches(short, way))]
    for main, extra in itertools.permutations(ways[:MAX_MIXED], 2):
        full, rest = divmod(short, main[0])
        if full and rest and main[0] != extra[0]:
            yield [(main, full), (extra, batches(rest, extra))]


def apply_mix(mix, needs):
    """Add a mix's ingredients to the demands, and return its cost and its crafts."""
    cost, crafts = 0, []
    for (_, parts, text, each), times in mix:
        cost += each * times
        crafts += [text] * times
        for part, n in parts:
            needs[part] = needs.get(part, 0) + n * times
    return cost, crafts


def roll_out(book, cost, needs, actions):
    """Finish with the default recipes, and note each point where there was a choice."""
    forks = []
    while True:
        item, short = next_shortage(book, needs)
        if item is None:
            return cost, actions, forks
        ways = book.ways[item]
        if not ways:
            cost += book.get_cost(item)
            actions = [f"get {short} {item}"] + actions
            continue
        if len(ways) > 1:
            forks.append((cost, dict(needs), actions, item, short))
        extra, crafts = apply_mix([(ways[0], batches(short, ways[0]))], needs)
        cost, actions = cost + extra, crafts + actions


def departures(book, fork):
    """Roll out every choice at a fork but the default one."""
    cost, needs, actions, item, short = fork
    for mix in itertools.islice(mixes(book.ways[item], short), 1, None):
        branch = dict(needs)
        extra, crafts = apply_mix(mix, branch)
        yield roll_out(book, cost + extra, branch, crafts + actions)


def search(book, goal):
    wanted = {goal: book.held.get(goal, 0) + 1}
    best_cost, best, forks = roll_out(book, 0, wanted, [])
    queue, tried = [(best_cost, 0, forks)], 0
    while queue and tried < ROLLOUTS:
        for fork in heapq.heappop(queue)[2]:
            # Skip a fork that is already too dear to win.
            if fork[0] + 1 >= best_cost or tried >= ROLLOUTS:
                continue
            for cost, actions, later in departures(book, fork):
                tried += 1
                heapq.heappush(queue, (cost, tried, later))
                if cost < best_cost:
                    best_cost, best = cost, actions
    # Gets go first, so that a refusal wastes no crafts.
    return sorted(best, key=lambda action: not action.startswith("get "))[:MAX_PLAN]


def plan(task, state):
    first = search(Book(task, state, False), task["goal"])
    yield first
    # A name we took as raw may be a kind, if it ends the name of a listed item.
    made = [recipe["item"] for recipe in task["recipes"]]
    raws = [action.split(" ", 2)[2] for action in first if action.startswith("get ")]
    if any(members(raw, made, (), True) != [raw] for raw in raws):
        second = search(Book(task, state, True), task["goal"])
        if second != first:
            yield second
