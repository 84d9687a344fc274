"""Where the expert means to search, written out for a small model to imitate.

A model that must work out its next place anew at each step circles among a few. With a list
it only has to copy the next entry.
"""

from collections import Counter
from itertools import islice

from copic import Episode

_PLACES = 12  # about as many as a game of 20 steps has time for


def working(expert: Episode) -> str:
    """Such as `countertop 1 of 2, countertop 2 of 2, fridge 1 of 1`.

    The kinds are in the order of the plans that the expert was offered at the start, so the list
    tells nothing of where it then found the object.
    """
    first = expert.decisions[0]
    if len(first.candidates) < 2:  # it weighed no alternatives
        return ""
    counts = Counter(_kind(place) for place in first.state["receptacles"])
    ranked = sorted(first.candidates, key=lambda candidate: candidate.rank)
    plans = [first.plan, *(candidate.plan for candidate in ranked)]
    kinds = dict.fromkeys(_kind(plan[0].removeprefix("go to ")) for plan in plans)
    places = (f"{kind} {n + 1} of {counts[kind]}" for kind in kinds for n in range(counts[kind]))
    return ", ".join(islice(places, _PLACES))


def _kind(place: str) -> str:
    return place.rpartition(" ")[0]
