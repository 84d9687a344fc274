"""What an evaluation found."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any, Self

from pydantic import Field

from copic.core.records import Episode, Record


class Score(Record):
    episodes: int
    successes: int
    success_interval: tuple[float, float]  # Wilson, 95%
    mean_steps: float  # an episode given up counts as the step limit, so that it never looks quick
    mean_reward: float
    llm_tokens: int
    errors: int  # episodes in which the env or a worker broke; they count as lost
    endings: dict[str, int]
    metrics: dict[str, float]
    faults: dict[str, int] = Field({})  # programs' commonest errors, and in how many episodes

    @property
    def success_rate(self) -> float:
        return self.successes / self.episodes

    @classmethod
    def of(cls, episodes: Sequence[Episode], llm_tokens: int = 0, **more: Any) -> Self:
        successes = sum(episode.success for episode in episodes)
        names = dict.fromkeys(name for episode in episodes for name in episode.metrics)
        faults = Counter(f"{f.program}: {f}" for episode in episodes for f in episode.faults)
        return cls(
            episodes=len(episodes),
            successes=successes,
            success_interval=wilson_interval(successes, len(episodes)),
            mean_steps=fmean(episode.counted_steps for episode in episodes),
            mean_reward=fmean(episode.reward for episode in episodes),
            llm_tokens=llm_tokens,
            errors=sum(episode.error is not None for episode in episodes),
            endings=dict(Counter(episode.ending for episode in episodes).most_common()),
            metrics={
                name: fmean(e.metrics[name] for e in episodes if name in e.metrics)
                for name in names
            },
            faults=dict(faults.most_common(3)),
            **more,
        )

    def __str__(self) -> str:
        return (
            f"won {self.successes} of {self.episodes}, {self.mean_steps:.1f} steps, "
            f"reward {self.mean_reward:.3f}"
        )


class Result(Score):
    """The score over all episodes, and by category."""

    domain: str
    split: str
    selector: str
    caveats: tuple[str, ...]
    open_ended: tuple[str, ...]  # categories in which no episode can succeed
    categories: dict[str, Score]


def wilson_interval(successes: float, trials: int) -> tuple[float, float]:
    z = 1.959964  # for 95%
    centre = (successes + z**2 / 2) / (trials + z**2)
    half = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4) / (trials + z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def merit(episode: Episode) -> tuple[float, float, float]:
    """Success first, then reward, then fewer steps."""
    return episode.success, episode.reward, -episode.counted_steps


def mean_merit(episodes: Sequence[Episode]) -> tuple[float, ...]:
    # Rounded, so that the order in which rewards were added up cannot break a tie.
    return tuple(round(fmean(values), 9) for values in zip(*map(merit, episodes), strict=True))


def improves(new: Sequence[Episode], old: Sequence[Episode], margin: float) -> bool:
    """Whether `new` beats `old` on the same tasks by `margin` standard errors of the difference.

    A gain too small to trust passes the question on to the next measure; any loss settles it.
    """
    for measure in range(3):
        gain, error = _gain(new, old, measure)
        if gain < 0:
            return False
        # A difference on one task alone is exactly one standard error. Only a win counts then.
        needed = round(margin * error, 9)
        if gain > needed or (measure == 0 and gain == needed > 0):
            return True
    return False


def is_confirmed(new: Sequence[Episode], old: Sequence[Episode], margin: float) -> bool:
    """As `improves`, but a clear gain in reward outweighs one lost task, which may be bad luck."""
    (wins, noise), (reward, error) = _gain(new, old, 0), _gain(new, old, 1)
    return improves(new, old, margin) or (round(wins + noise, 8) >= 0 and reward > margin * error)


def _gain(new: Sequence[Episode], old: Sequence[Episode], measure: int) -> tuple[float, float]:
    """The mean difference in one part of the merit, and its standard error."""
    gains = [merit(a)[measure] - merit(b)[measure] for a, b in zip(new, old, strict=True)]
    error = stdev(gains) / math.sqrt(len(gains)) if len(gains) > 1 else 0.0
    return round(fmean(gains), 9), error


def paired_interval(gains: Sequence[float]) -> tuple[float, float, float]:
    """The mean, and Student's 95% interval around it."""
    from scipy.stats import t  # slow to import

    mean, count = fmean(gains), len(gains)
    half = t.ppf(0.975, count - 1) * stdev(gains) / math.sqrt(count) if count > 1 else math.inf
    return mean, mean - half, mean + half
