"""Telling which of two players is the better, from their episodes on the same tasks."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, stdev
from typing import Literal, NamedTuple

from copic.core.records import Episode
from copic.core.wording import figure

_FIRST_LOOK = 32  # tasks; each later look has twice as many

Sides = tuple[Sequence[Episode], Sequence[Episode]]  # the challenger's, and its rival's


class Interval(NamedTuple):
    """A mean, and Student's 95% interval around it."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Interval":
        from scipy.special import stdtrit  # slow to import

        mean, count = fmean(values), len(values)
        if count < 2:
            return cls(mean, -math.inf, math.inf)
        half = float(stdtrit(count - 1, 0.975)) * stdev(values) / math.sqrt(count)
        return cls(mean, mean - half, mean + half)

    def __str__(self) -> str:
        """As a difference, to the first two digits of its uncertainty."""
        half = self.high - self.mean
        if not 1e-9 < half < math.inf:
            return figure(self.mean, signed=True)
        places = max(0, 1 - math.floor(math.log10(half)))
        mean, low, high = (f"{value:+,.{places}f}" for value in self)
        return f"{mean} ({low} to {high})"


def worths(episodes: Sequence[Episode]) -> list[float]:
    """Their rewards. Where those would rank a loss above a win, wins get enough to prevent it."""
    wins, losses = ([e.reward for e in episodes if e.success == won] for won in (True, False))
    bonus = 0.0
    if wins and losses and min(wins) <= max(losses):
        bonus = 2 * (max(wins + losses) - min(wins + losses)) or 1.0
    return [episode.reward + bonus * episode.success for episode in episodes]


def gains(new: Sequence[Episode], old: Sequence[Episode]) -> list[float]:
    """Task by task, in worth. Where that never differs, in steps saved on a win."""
    worth = worths([*new, *old])
    pairs = zip(worth[: len(new)], worth[len(new) :], strict=True)
    # Not exactly equal: the order in which rewards were added up must not break a tie.
    in_worth = [0.0 if math.isclose(a, b, rel_tol=1e-9) else a - b for a, b in pairs]
    if any(in_worth):
        return in_worth
    return [(b.steps - a.steps) * a.success for a, b in zip(new, old, strict=True)]


def evidence(new: Sequence[Episode], old: Sequence[Episode]) -> float:
    """How far `new` is ahead, in standard errors of what luck gives if each gain may be a loss.

    One task alone is never worth more than 1, however large its gain.
    """
    each = gains(new, old)
    return sum(each) / (math.hypot(*each) or 1)


class Confirmation(NamedTuple):
    finding: Literal["better", "worse", "no better", "undecided"]
    new: Sequence[Episode]
    old: Sequence[Episode]


def confirm(play: Callable[[int], Sides], tasks: int, margin: float) -> Confirmation:
    """A sequential test. `play` gives the episodes of the first so many of the `tasks`.

    An early look needs more than `margin`, so that looking often does not favour luck. The test
    gives up once the challenger is `margin` behind one that would end with twice that lead.
    """
    count = _FIRST_LOOK
    while True:
        count = tasks if count > 0.75 * tasks else count
        new, old = play(count)
        lead, share = evidence(new, old), count / tasks
        if lead > 0 and lead >= margin / share**0.25:
            return Confirmation("better", new, old)
        if lead <= -margin:
            return Confirmation("worse", new, old)
        if count == tasks:
            return Confirmation("undecided" if lead > margin / 2 else "no better", new, old)
        if lead < margin * (2 * math.sqrt(share) - 1):
            return Confirmation("no better", new, old)
        count *= 2
