"""Advantages do not depend on a reward's scale, sign or luck."""

import random

import numpy as np
import pytest
import torch

from copic.core.config import PPOConfig
from copic.core.records import Episode, Pick, Tally
from copic.selectors.credit import Replays, Transition, transitions_of
from copic.selectors.ppo import ChoicePPO


def episode(game, choices, rewards, category="c", forfeit=0.0):
    tally = Tally(rewards=rewards, picks=[Pick(None, c, 0.0, n) for n, c in enumerate(choices)])
    facts = {"steps": len(rewards), "reward": sum(rewards) + forfeit, "forfeit": forfeit}
    return Episode(id=str(game), category=category, seed=0, ending="", tally=tally, **facts)


def ppo(**settings):
    groups = [{"params": [torch.zeros(1, requires_grad=True)], "lr": 0.1}]
    return ChoicePPO(groups, PPOConfig(**settings), 1, torch.device("cpu"))


def advantages(episodes):
    replays = Replays(episodes)
    buffer = ppo().buffer_of(replays, [0.0] * len(replays.transitions))
    return buffer.advantages.flatten(), np.array([each.choice for each in replays.transitions])


def games(steps, scale=1.0, shift=0.0, luck=0.0, category="c"):
    """Choice 1 earns one more than choice 0, beside each game's own luck."""
    rng, played = random.Random(0), []
    for game in range(12):
        fortunes = [rng.gauss(0, 1) for _ in range(steps)]
        for _ in range(8):
            choices = [rng.randrange(2) for _ in range(steps)]
            rewards = [
                scale * (c + luck * f) + shift for c, f in zip(choices, fortunes, strict=True)
            ]
            played.append(episode(game, choices, rewards, category))
    return played


def test_advantages_equal_a_second_derivation():
    rng = random.Random(0)
    episodes = [[(rng.random(), rng.random()) for _ in range(n)] for n in (3, 1, 5)]
    transitions = [
        Transition(None, 0, 0.0, r, n == 0) for e in episodes for n, (_, r) in enumerate(e)
    ]
    expected = []
    for steps in episodes:
        following = [value for value, _ in steps[1:]] + [0]
        deltas = [r + 0.9 * v2 - v for (v, r), v2 in zip(steps, following, strict=True)]
        for start in range(len(steps)):
            expected.append(sum((0.9 * 0.5) ** k * d for k, d in enumerate(deltas[start:])))
    buffer = ppo(gamma=0.9).buffer_of(transitions, [value for e in episodes for value, _ in e])
    assert buffer.advantages.flatten() == pytest.approx(expected, abs=1e-5)


def test_uncontested_rewards_and_the_forfeit_go_to_the_choice_before():
    played = episode(0, [], [1.0, 2.0, 4.0, 8.0], forfeit=-100)
    played.tally.picks += [Pick(None, 0, 0.0, 1), Pick(None, 0, 0.0, 3)]
    assert [(t.reward, t.first) for t in transitions_of(played)] == [(6, True), (-92, False)]


@pytest.mark.parametrize("steps", [1, 40])
@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-6, 0), (1, -1500), (3, 1500)])
def test_scale_and_sign_change_nothing(steps, scale, shift):
    plain, scaled = advantages(games(steps))[0], advantages(games(steps, scale, shift))[0]
    assert np.corrcoef(plain, scaled)[0, 1] > 0.95
    assert scaled.std() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("steps", [1, 40])
def test_luck_thirty_times_the_signal_is_removed(steps):
    assert np.corrcoef(*advantages(games(steps, luck=30)))[0, 1] > 0.75


def test_a_category_with_small_rewards_counts_as_much_as_one_with_large():
    values, _ = advantages(games(1, 1e-3, category="a") + games(1, 1e3, category="b"))
    assert values[:96] == pytest.approx(values[96:], abs=1e-3)


@pytest.mark.parametrize("reward", [0.0, -0.1, 1e9])
def test_where_no_choice_matters_nothing_is_learned(reward):
    assert not advantages(games(7, scale=0, shift=reward))[0].any()
