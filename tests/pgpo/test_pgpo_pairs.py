"""The rules for the sets of pairs."""

import pytest

from copic.core.records import Decision, Episode, Step
from copic.pgpo.exploration import correlations
from copic.pgpo.pairs import Fork, Pair, Pairing, Prefix, correction, step_pairs, takeover, troubles

PAIRING = Pairing(open_ended=["score"])


def episode(actions, success=False, category="coin", **more):
    steps = [
        Step(action=action, text="", reward=0, rejected="no" if action == "!" else None)
        for action in actions
    ]
    decisions = [Decision(state={}, steps=[step]) for step in steps]
    more["steps"] = len(steps)
    return Episode(
        id="t", category=category, seed=0, ending="", success=success, decisions=decisions, **more
    )


def prefixes(*rewards, **adherence):
    return [
        Prefix(id="t", side="agent", reward=r, adherence={k: v[n] for k, v in adherence.items()})
        for n, r in enumerate(rewards)
    ]


WON, LOST = episode("abc", True), episode("axy")


def test_the_higher_outcome_wins_whoever_played():
    assert PAIRING.plan_driven([(WON, LOST), (LOST, WON)]) == [Pair(WON, LOST)] * 2


def test_two_wins_are_no_pair_however_long():
    assert PAIRING.by_outcome(WON, episode("abxyzc", True, reward=-0.5)) is None


def test_if_asked_the_shorter_of_two_wins_is_the_winner_but_never_of_two_losses():
    pairing, longer = Pairing([], shorter_wins=True), episode("abxc", True)
    assert pairing.plan_driven([(WON, longer), (longer, WON)]) == [Pair(WON, longer)] * 2
    assert not pairing.plan_driven([(WON, episode("xyz", True)), (LOST, episode("a"))])
    assert pairing.plan_driven([(WON, longer), (longer, LOST)]) == [Pair(longer, LOST)]


@pytest.mark.parametrize(("score", "outcome"), [(40, 0.4), (-100, 0), (100, 0.99), (3_000, 0.99)])
def test_a_loss_counts_for_its_score_and_never_as_much_as_a_win(score, outcome):
    pairing, lost = Pairing([], partial_scores=True), episode("a", metrics={"score": score})
    assert (pairing.outcome(lost), PAIRING.outcome(lost)) == (outcome, 0)
    assert pairing.by_outcome(WON, lost) == Pair(WON, lost)
    assert pairing.outcome(LOST) == 0


@pytest.mark.parametrize(
    ("actions", "spare", "kept"),
    [
        ("a!b!cd", 9, 2),
        ("abcdef", 9, 3),
        ("abcdef", 1, 1),
        ("ab!", 9, 2),
        ("!", 9, 0),
        ("ab", -1, 0),
    ],
)
def test_where_the_expert_takes_over(actions, spare, kept):
    assert takeover(episode(actions), spare) == kept


def test_a_recovery_must_do_better_and_teaches_only_the_experts_moves():
    assert PAIRING.recovery(LOST, WON, 1) == Pair(WON, LOST, start=1)
    assert PAIRING.recovery(LOST, episode("abz"), 1) is None


@pytest.mark.parametrize(
    ("actions", "lost", "places"),
    [("ab!cd", False, [2, 3]), ("!a!", True, [1, 2]), ("abac", True, [2, 3]), ("abac", False, [])],
)
def test_the_expert_is_asked_before_and_after_a_move_that_went_wrong(actions, lost, places):
    assert troubles(episode(actions), lost) == places


@pytest.mark.parametrize(
    ("experts", "differs"), [("abc", True), ("axc", False), ("a!c", False), ("a", False)]
)
def test_a_correction_is_one_move_that_is_another_and_was_accepted(experts, differs):
    corrected = episode(experts)
    assert correction(LOST, corrected, 1) == (Pair(corrected, LOST, 1, 2) if differs else None)


@pytest.mark.parametrize(("loser", "read"), [("a!!!!", 2), ("axyxy", 3), ("abcxy", 4), ("ax", 2)])
def test_a_loser_is_read_up_to_its_first_rejection_and_no_further_than_the_winner(loser, read):
    assert Pair(WON, episode(loser)).brief_loser() == read


def test_a_step_pair_is_the_two_moves_at_a_fork_whatever_came_of_them():
    forks = [Fork.of(WON, LOST)] * 3
    pairs = step_pairs(forks, prefixes(0.6, 0.4, 0.4, 0.4, 0.2, 0.4))
    assert list(pairs) == [Pair(WON, LOST, 1, 2), Pair(LOST, WON, 1, 2)]


@pytest.mark.parametrize(("reward", "paired"), [(0.309, False), (0.291, False), (0.31, True)])
def test_a_gap_under_a_hundredth_gives_no_pair(reward, paired):
    expert, agent = (episode("ab", category="score", reward=r) for r in (0.3, reward))
    assert PAIRING.by_outcome(expert, agent) == (Pair(agent, expert) if paired else None)


def test_an_episode_that_broke_is_no_loser():
    assert PAIRING.by_outcome(WON, episode("ax", error="the env died")) is None
    assert PAIRING.by_outcome(WON, episode("")) is None


@pytest.mark.parametrize(
    ("expert", "agent", "rewards", "kept"),
    [
        (WON, LOST, (0.6, 0.4), True),
        (WON, LOST, (0.4, 0.6), False),
        (WON, LOST, (0.4, 0.4), False),
        (LOST, WON, (0.4, 0.6), True),
        (LOST, WON, (0.6, 0.4), False),
        (WON, episode("axy", True), (0.6, 0.4), False),
    ],
)
def test_a_plan_following_pair_needs_both_gaps_to_agree(expert, agent, rewards, kept):
    pairs = PAIRING.plan_following([Fork.of(expert, agent)], prefixes(*rewards))
    assert list(pairs) == [Pair(WON, LOST)] * kept


def test_only_prefixes_that_can_give_a_pair_are_scored():
    agents = LOST, episode("abz"), episode("axy", True)
    assert [PAIRING.worth_scoring(WON, agent) for agent in agents] == [True, False, False]


def test_the_reward_of_a_prefix_is_the_mean_outcome():
    assert PAIRING.reward([WON, LOST, LOST, WON, LOST]) == 0.4


def test_a_measure_that_never_varies_has_no_correlation():
    found = correlations(prefixes(0, 0.2, 1, flat=[1, 1, 1], mixed=[0.1, 0.9, 0.5]))
    assert found == {"mixed": pytest.approx(1 - 6 * 2 / (3 * 8))}
