"""What each choice of an episode was worth, whatever the reward's scale and sign."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from copic.core.records import Episode
from copic.core.tasks import grouped

Floats = NDArray[np.floating]

# For a game of fixed length that pays at every step. Any other is judged by its whole outcome.
_STEADY_GAMMA, _STEADY_LAMBDA = 0.95, 0.4


class Transition(NamedTuple):
    """A choice among plans, with all the reward that followed it up to the next one."""

    memo: Any  # what its selector needs to score it again
    choice: int
    log_probability: float
    reward: float
    first: bool  # of its episode


def transitions_of(episode: Episode) -> list[Transition]:
    rewards, picks = [*episode.tally.rewards, episode.forfeit], episode.tally.picks
    ends = [*(pick.action for pick in picks[1:]), len(rewards)]
    return [
        Transition(*pick[:3], sum(rewards[pick.action : end]), pick is picks[0])
        for pick, end in zip(picks, ends, strict=False)
    ]


class Replays:
    """A batch in which each game was played several times, with other choices."""

    def __init__(self, episodes: Sequence[Episode]) -> None:
        self._categories = [_games(its) for its in grouped(episodes).values()]
        self._categories = [games for games in self._categories if games]
        games = [tries for category in self._categories for tries in category]
        self._steady = 2 * sum(map(_is_steady, games)) > len(games)
        self.gamma = _STEADY_GAMMA if self._steady else 1.0
        self.gae_lambda = _STEADY_LAMBDA if self._steady else 1.0
        self.transitions = [t for games in self._categories for t in self._standardised(games)]

    def without_luck(self, advantages: Floats) -> Floats:
        """Less what the other tries at each game foretell, and with a spread of 1 a category."""
        parts, start = [], 0
        for games in self._categories:
            outcomes, guesses = [], []
            for tries in games:
                each = []
                for episode in tries:
                    each.append(advantages[start : (start := start + len(episode.tally.picks))])
                outcomes += each
                guesses += _guesses(tries, each)
            parts.append(_unexplained(np.concatenate(outcomes), np.concatenate(guesses)))
        return np.concatenate(parts)

    def _standardised(self, games: Sequence[Sequence[Episode]]) -> list[Transition]:
        """With rewards whose returns are near 0 and 1 in size, which a critic can learn."""
        each = [transitions_of(episode) for tries in games for episode in tries]
        transitions = [transition for its in each for transition in its]
        rewards = np.array([transition.reward for transition in transitions])
        if self._steady:
            rewards, spread = rewards - rewards.mean(), rewards.std() / np.sqrt(1 - self.gamma**2)
        else:
            lasts = np.cumsum([len(its) for its in each if its]) - 1
            returns = np.array([sum(t.reward for t in its) for its in each if its])
            rewards[lasts] -= returns.mean()
            spread = returns.std()
        rewards = np.round(rewards / (spread if spread > 1e-9 * abs(rewards).max() else np.inf), 9)
        return [t._replace(reward=r) for t, r in zip(transitions, rewards.tolist(), strict=True)]


def _games(episodes: Sequence[Episode]) -> list[list[Episode]]:
    """Those that were played more than once, and had a choice."""
    games: dict[tuple[str, int], list[Episode]] = {}
    for episode in episodes:
        games.setdefault((episode.id, episode.seed), []).append(episode)
    return [its for its in games.values() if len(its) > 1 and any(e.tally.picks for e in its)]


def _is_steady(tries: Sequence[Episode]) -> bool:
    sizes = np.abs([*tries[0].tally.rewards, 0])
    return len({episode.steps for episode in tries}) == 1 and sizes.max() < sizes.sum() / 5


def _guesses(tries: Sequence[Episode], advantages: Sequence[Floats]) -> list[Floats]:
    """For each choice, three signs of its advantage in which it has no part: the other tries'
    advantage at that step, their whole reward, and its own reward so far."""
    steps = [[pick.action for pick in episode.tally.picks] for episode in tries]
    by_step = np.zeros((len(tries), 1 + max(step for its in steps for step in its)))
    for row, its, values in zip(by_step, steps, advantages, strict=True):
        row[its] = values
    totals = np.array([episode.reward for episode in tries])
    others, their_totals = ((each.sum(0) - each) / (len(tries) - 1) for each in (by_step, totals))
    guesses = []
    for number, (episode, its) in enumerate(zip(tries, steps, strict=True)):
        so_far = np.cumsum([0, *episode.tally.rewards])[its]
        columns = others[number, its], np.full(len(its), their_totals[number]), so_far
        guesses.append(np.stack(columns, -1))
    return guesses


def _unexplained(outcomes: Floats, guesses: Floats) -> Floats:
    outcomes, guesses = outcomes - outcomes.mean(), guesses - guesses.mean(0)
    guesses = guesses / np.where(guesses.std(0) > 0, guesses.std(0), 1)
    rest: Floats = outcomes - guesses @ np.linalg.lstsq(guesses, outcomes, rcond=1e-9)[0]
    # Where no choice made a difference, only rounding is left, and that must not be scaled up.
    return rest / rest.std() if rest.std() > 1e-5 else 0 * rest
