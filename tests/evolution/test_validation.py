import pytest
from hypothesis import given, strategies as st

from copic.core.records import Episode
from copic.core.results import Score, improves, is_confirmed, wilson_interval
from copic.evolution.validation import Standing


def episodes(*steps):
    """None is a loss."""
    lost = Episode(id="", category="c", seed=0, ending="no progress", horizon=50, reward=-1)
    won = {"ending": "success", "success": True, "horizon": None}
    return [
        lost.model_copy(update=won | {"steps": s, "reward": 1 - s / 50}) if s else lost
        for s in steps
    ]


@pytest.mark.parametrize(
    ("new", "old", "better"),
    [
        ((40, 40, 40, 40), (4, 4, 4, None), True),  # success comes before speed
        ((4, 4, 4, None), (40, 40, 40, 40), False),
        ((4, 5, 6, 7), (5, 6, 7, 9), True),
        ((4, 5, 6, 7), (4, 5, 6, 7), False),
        ((4, 5, 6, 7), (4, 5, 6, 9), False),  # on one task only
        ((2, 19, 2, 15), (10, 10, 10, 10), False),  # ahead, but by less than the noise
    ],
)
def test_the_margin(new, old, better):
    assert improves(episodes(*new), episodes(*old), margin=1) == better


outcomes = st.lists(st.none() | st.integers(1, 50), min_size=5, max_size=5).map(
    lambda steps: episodes(*steps)
)
standings = st.builds(Standing, outcomes, st.dictionaries(st.sampled_from("abc"), outcomes))


def standing_of(played):
    """Wins, then fewer steps, which is what the reward measures: worked out without CoPiC."""
    return sum(e.success for e in played), -sum(e.steps for e in played if e.success)


@given(standings)
def test_selection_cannot_hurt(standing):
    options = [standing.together, *standing.alone.values()]
    assert standing_of(standing.served) == max(map(standing_of, options))


@given(standings, standings, st.sampled_from([0, 1]))
def test_a_pool_that_does_worse_never_passes(new, old, margin):
    if standing_of(new.served) < standing_of(old.served):
        assert not new.beats(old, margin)
    assert not new.beats(new, margin)


@given(st.lists(st.none() | st.integers(2, 50), min_size=5, max_size=5))
def test_a_pool_that_does_better_on_every_task_passes(steps):
    better = [count - 1 if count else 50 for count in steps]
    assert Standing(episodes(*better), {}).beats(Standing(episodes(*steps), {}), margin=1)


def test_an_episode_given_up_counts_as_the_step_limit():
    assert Score.of(episodes(10, None)).mean_steps == 30


@given(st.integers(1, 500), st.floats(0, 1))
def test_the_intervals_ends_lie_two_standard_errors_from_the_rate(trials, share):
    rate = round(share * trials) / trials
    for end in wilson_interval(round(share * trials), trials):
        assert (rate - end) ** 2 == pytest.approx(1.96**2 * end * (1 - end) / trials, abs=1e-4)


@pytest.mark.parametrize(("lost", "confirmed"), [(0, True), (1, True), (2, False)])
def test_a_much_quicker_selector_may_lose_one_task_but_not_two(lost, confirmed):
    quick = episodes(*[None] * lost, *[5] * (64 - lost))
    assert is_confirmed(quick, episodes(*[20] * 64), margin=1.65) == confirmed
    assert not is_confirmed(quick, episodes(*[5] * 64), margin=1.65)
