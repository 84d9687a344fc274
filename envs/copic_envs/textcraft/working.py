"""How a game's actions follow from its recipes, written out for a small model to imitate.

Each line starts with an item's name, so the rest of it can be looked up by that name. In an
action the verb and a count come first, and must be known before the item is.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_CRAFT = re.compile(r"craft (\d+) (.+?) using (.+)")
_PART = re.compile(r"(\d+) ([^,]+)")


class _Recipe(NamedTuple):
    makes: int
    using: dict[str, int]
    batches: int


def working(goal: str, actions: Sequence[str]) -> str:
    """A line for each item, from the goal down to the raw ones, and then the crafts in order."""
    crafts = Counter(action for action in actions if _CRAFT.fullmatch(action))
    recipes = {}
    for craft, batches in crafts.items():
        _, makes, item, using, _ = _CRAFT.split(craft)
        parts = {part: int(count) for count, part in _PART.findall(using)}
        recipes[item] = _Recipe(int(makes), parts, batches)
    lines = [_line(item, recipes) for item in _top_down(goal, recipes)]
    return "\n".join([*lines, "Crafts:", *(f"{craft} x{n}" for craft, n in crafts.items())])


def _line(item: str, recipes: dict[str, _Recipe]) -> str:
    """Such as `stick using 2 planks: 2 x 3 = 6, 4 a batch, x2`."""
    uses = [(r.batches, r.using[item]) for r in reversed(recipes.values()) if item in r.using]
    terms = " + ".join(f"{batches} x {each}" for batches, each in uses)
    needed = f"{terms} = {sum(batches * each for batches, each in uses)}"
    if item not in recipes:
        return f"{item} is raw: {needed}"
    makes, using, batches = recipes[item]
    recipe = f"{item} using " + ", ".join(f"{count} {part}" for part, count in using.items())
    return f"{recipe}: {needed}, {makes} a batch, x{batches}" if uses else recipe


def _top_down(goal: str, recipes: dict[str, _Recipe]) -> Iterator[str]:
    """Depth first, and each item after all that use it."""
    users = Counter(part for recipe in recipes.values() for part in recipe.using)

    def descend(item: str) -> Iterator[str]:
        yield item
        for part in recipes[item].using if item in recipes else ():
            users[part] -= 1
            if not users[part] and part != goal:
                yield from descend(part)

    return descend(goal)
