"""The rules by which two trajectories on one task make a pair."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple, Self

from copic.core.records import Episode, Record
from copic.pgpo.plans import WORKING
from copic.pgpo.shapes import shared_start
from copic.play.contracts import Move
from copic.play.episode import turns_of
from copic.runs.formats import Manifest

LEAST_GAP = 0.01
PREFIX = 2  # actions
_SCORE, _FULL_SCORE = "score", 100  # the metric in which an env gives partial credit

Side = Literal["expert", "agent"]


class Prefix(Record):
    """The first actions of a trajectory, as the scorer and the rule judge them."""

    id: str
    side: Side
    reward: float  # the mean outcome of the scorer's rollouts from there
    adherence: dict[str, float]  # of the prefix, of its trajectory, and of those rollouts


class Fork(NamedTuple):
    """The agent's trajectory, which has the expert's first `shared` moves."""

    expert: Episode
    agent: Episode
    shared: int

    @classmethod
    def of(cls, expert: Episode, agent: Episode) -> Self:
        return cls(expert, agent, shared_start(moves(expert), moves(agent)))

    @property
    def parts(self) -> bool:
        """Whether each side has a next move."""
        return self.shared < min(len(self.expert.trail), len(self.agent.trail))


@dataclass(frozen=True)
class Pair:
    """Only the moves from `start` up to `stop` carry a loss."""

    winner: Episode
    loser: Episode
    start: int = 0
    stop: int | None = None

    def brief_loser(self) -> int:
        """The loser's moves up to its first rejected one after the two part.

        A lost game mostly goes on to the step limit, in a loop that is costly to read and that
        any margin tells from a win. So it also has no more moves than the winner.
        """
        parted, trail = Fork.of(self.winner, self.loser).shared, self.loser.trail
        rejected = (n for n, step in enumerate(trail, 1) if step.rejected and n > parted)
        return min(next(rejected, len(trail)), max(len(self.winner.trail), parted + 1), len(trail))


@dataclass(frozen=True)
class Pairing:
    open_ended: Collection[str]
    partial_scores: bool = False
    shorter_wins: bool = False

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        config = manifest.config.pgpo
        return cls(manifest.open_ended, config.partial_scores, config.shorter_wins)

    def outcome(self, episode: Episode) -> float:
        """1 for a win, and for a loss its share of the score. With nothing to win, the reward."""
        if episode.category in self.open_ended:
            return episode.reward
        if episode.success or not self.partial_scores:
            return float(episode.success)
        return min(max(episode.metrics.get(_SCORE, 0) / _FULL_SCORE, 0), 1 - LEAST_GAP)

    def reward(self, rollouts: Sequence[Episode]) -> float:
        return fmean(map(self.outcome, rollouts))

    def lost(self, expert: Episode, agent: Episode) -> bool:
        return tells(agent) and self.outcome(agent) < self.outcome(expert)

    def by_outcome(self, expert: Episode, agent: Episode) -> Pair | None:
        return _paired(expert, agent, _gap(self.outcome(expert), self.outcome(agent)))

    def plan_driven(self, played: Sequence[tuple[Episode, Episode]]) -> list[Pair]:
        """From the expert's trajectory and the agent's.

        Length counts only if no outcomes differ: in a search, the shorter win is mostly luckier.
        """
        pairs = [pair for both in played if (pair := self.by_outcome(*both))]
        if pairs or not self.shorter_wins:
            return pairs
        wins = [(expert, agent) for expert, agent in played if expert.success and agent.success]
        return [pair for e, a in wins if (pair := _paired(e, a, a.steps - e.steps))]

    def worth_scoring(self, expert: Episode, agent: Episode) -> bool:
        """Equal outcomes or equal prefixes give no pair, whatever the scorer would find."""
        start_alike = moves(expert, PREFIX) == moves(agent, PREFIX)
        return bool(self.by_outcome(expert, agent)) and not start_alike

    def plan_following(self, forks: Sequence[Fork], prefixes: Sequence[Prefix]) -> Iterator[Pair]:
        """Whole trajectories, if the scorer and the outcome agree."""
        for (expert, agent, _), gap in zip(forks, _gaps(prefixes), strict=True):
            pair = self.by_outcome(expert, agent)
            if pair and gap and (gap > 0) == (pair.winner is expert):
                yield pair

    def recovery(self, lost: Episode, recovered: Episode, taken_over: int) -> Pair | None:
        """The moves that led into trouble are not taught."""
        better = _gap(self.outcome(recovered), self.outcome(lost)) > 0
        acted = len(recovered.trail) > taken_over and not recovered.given_up
        return Pair(recovered, lost, taken_over) if better and acted else None


def by_loser(pairs: Iterable[Pair]) -> list[list[Pair]]:
    groups: dict[int, list[Pair]] = {}
    for pair in pairs:
        groups.setdefault(id(pair.loser), []).append(pair)
    return list(groups.values())


def step_pairs(forks: Sequence[Fork], prefixes: Sequence[Prefix]) -> Iterator[Pair]:
    """IPR's: the two moves at each fork, as the scorer ranks them."""
    for (expert, agent, shared), gap in zip(forks, _gaps(prefixes), strict=True):
        if gap:
            winner, loser = (expert, agent) if gap > 0 else (agent, expert)
            yield Pair(winner, loser, shared, shared + 1)


def takeover(lost: Episode, spare: int) -> int:
    """The moves after which the expert goes on: up to the first rejected one, or else half.

    `spare` is how many the step limit leaves beside the expert's own. 0 is no takeover.
    """
    trail = lost.trail
    trouble = next((n for n, step in enumerate(trail, 1) if step.rejected), len(trail) // 2)
    return max(0, min(trouble, spare, len(trail) - 1))


def troubles(episode: Episode, lost: bool) -> list[int]:
    """The numbers of moves made just before and just after each one that went wrong.

    That is a rejected move, and in a lost game also one made before. The first move is left out,
    as its plan comes with it.
    """
    made, found = set[str](), set[int]()
    for number, step in enumerate(episode.trail):
        if step.rejected or (lost and step.action in made):
            found |= {number, number + 1}
        made.add(step.action)
    return sorted(found - {0, len(episode.trail)})


def correction(agent: Episode, corrected: Episode, kept: int) -> Pair | None:
    """The expert's next move against the agent's, if it is another and the env accepts it."""
    if len(corrected.trail) <= kept or Fork.of(corrected, agent).shared != kept:
        return None
    return None if corrected.trail[kept].rejected else Pair(corrected, agent, kept, kept + 1)


def worked_out_alike(one: Episode, other: Episode) -> bool:
    """Whether their plans end with the same working, or both with none."""
    return len({moves(e, 1)[0].thought.partition(WORKING)[2] for e in (one, other)}) == 1


def tells(episode: Episode) -> bool:
    """An episode that broke, or in which nothing was done, says nothing about the model."""
    return bool(episode.trail) and not episode.error


def moves(episode: Episode, count: int | None = None) -> tuple[Move, ...]:
    """The first ones, with the plan."""
    return tuple(Move(step.action, thought) for thought, step in turns_of(episode)[-1].past[:count])


def _paired(expert: Episode, agent: Episode, lead: float) -> Pair | None:
    """By the expert's `lead`."""
    if not (lead and tells(agent)):
        return None
    return Pair(expert, agent) if lead > 0 else Pair(agent, expert)


def _gap(one: float, other: float) -> float:
    gap = round(one - other, 9)
    return gap if abs(gap) >= LEAST_GAP else 0


def _gaps(prefixes: Sequence[Prefix]) -> list[float]:
    """`prefixes` has the expert's and then the agent's, for each fork."""
    return [_gap(a.reward, b.reward) for a, b in zip(prefixes[::2], prefixes[1::2], strict=True)]
