"""What an evaluation found."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Self

from pydantic import Field

from copic.errors import PlannerError
from copic.records import Episode, Record


@dataclass(frozen=True)
class Played:
    episodes: list[Episode]
    llm_tokens: int = 0
    stopped: PlannerError | None = None  # why some tasks have no episode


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
