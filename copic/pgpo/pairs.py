"""The two sets of pairs, each of the expert's trajectory and the agent's on one task."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from copic.core.records import Episode, Record
from copic.play.contracts import Move
from copic.play.episode import turns_of

LEAST_GAP = 0.01
PREFIX = 2  # actions

Side = Literal["expert", "agent"]


class Prefix(Record):
    """The first two actions of a trajectory, as the scorer and the rule judge them."""

    id: str
    side: Side
    reward: float  # the plan-following reward: the mean outcome of the scorer's rollouts
    adherence: dict[str, float]  # of the prefix, of its trajectory, and of those rollouts


@dataclass(frozen=True)
class Pair:
    winner: Episode
    loser: Episode


@dataclass(frozen=True)
class Pairing:
    open_ended: Collection[str]

    def outcome(self, episode: Episode) -> float:
        """1 for a win and 0 for a loss, or the reward where there is nothing to win."""
        return episode.reward if episode.category in self.open_ended else float(episode.success)

    def reward(self, rollouts: Sequence[Episode]) -> float:
        return fmean(map(self.outcome, rollouts))

    def by_outcome(self, expert: Episode, agent: Episode) -> Pair | None:
        """An episode that broke, or in which nothing was done, says nothing about the model."""
        gap = round(self.outcome(expert) - self.outcome(agent), 9)
        if abs(gap) < LEAST_GAP or agent.error or not agent.trail:
            return None
        return Pair(expert, agent) if gap > 0 else Pair(agent, expert)

    def plan_driven(self, experts: Sequence[Episode], agents: Sequence[Episode]) -> list[Pair]:
        return [pair for pair in map(self.by_outcome, experts, agents) if pair]

    def worth_scoring(self, expert: Episode, agent: Episode) -> bool:
        """Equal outcomes or equal prefixes give no pair, whatever the scorer would find."""
        start_alike = moves(expert, PREFIX) == moves(agent, PREFIX)
        return bool(self.by_outcome(expert, agent)) and not start_alike

    def plan_following(
        self, scored: Sequence[tuple[Episode, Episode]], prefixes: Sequence[Prefix]
    ) -> Iterator[Pair]:
        """`prefixes` has the expert's and then the agent's, for each of the `scored`."""
        for (expert, agent), its, mine in zip(scored, prefixes[::2], prefixes[1::2], strict=True):
            pair, gap = self.by_outcome(expert, agent), round(its.reward - mine.reward, 9)
            if pair and abs(gap) >= LEAST_GAP and (gap > 0) == (pair.winner is expert):
                yield pair


def moves(episode: Episode, count: int) -> tuple[Move, ...]:
    """The first ones, with the plan."""
    return tuple(Move(step.action, thought) for thought, step in turns_of(episode)[-1].past[:count])
