"""What an evaluation found."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, Self

from pydantic import Field

from copic.core.comparison import Interval
from copic.core.records import Episode, Record
from copic.core.wording import figure


class Score(Record):
    episodes: int
    successes: int
    success_interval: tuple[float, float]  # Wilson, 95%
    mean_steps: float  # an episode given up counts as the step limit, so that it never looks quick
    mean_reward: float
    reward_interval: tuple[float, float] | None = None  # Student's, 95%; one episode gives none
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
            reward_interval=Interval.of([e.reward for e in episodes])[1:] if episodes[1:] else None,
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

    @classmethod
    def within(cls, entry: Mapping[str, Any]) -> Self:
        """From a line of a run's metrics."""
        return cls.model_validate({key: entry[key] for key in cls.model_fields if key in entry})

    def __str__(self) -> str:
        return self.words()

    def words(self, winnable: bool = True) -> str:
        reward, steps = f"reward {figure(self.mean_reward)}", f"{self.mean_steps:.1f} steps"
        if not winnable:
            return f"{reward}, {steps}"
        return f"{reward}, won {self.successes} of {self.episodes}, {steps}"


class Difference(Record):
    """From another agent on the same tasks: each a mean, and its paired 95% interval."""

    rival: Score
    reward: Interval
    success: Interval

    @classmethod
    def of(cls, episodes: Sequence[Episode], rival: Sequence[Episode]) -> Self:
        pairs = list(zip(episodes, rival, strict=True))
        return cls(
            rival=Score.of(rival),
            reward=Interval.of([ours.reward - theirs.reward for ours, theirs in pairs]),
            success=Interval.of([ours.success - theirs.success for ours, theirs in pairs]),
        )


class Comparison(Record):
    """With the agent that an evaluation was `against`."""

    rival: str  # in words, what played
    overall: Difference
    categories: dict[str, Difference]


class Result(Score):
    """The score over all episodes, and by category."""

    domain: str
    split: str
    selector: str
    caveats: tuple[str, ...]
    open_ended: tuple[str, ...]  # categories in which no episode can succeed
    categories: dict[str, Score]
    against: Comparison | None = None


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
