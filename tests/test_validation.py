import pytest
from hypothesis import given, strategies as st

from copic.records import Episode
from copic.results import Score, wilson_interval
from copic.validation import Standing, improves, mean_merit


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


@given(standings)
def test_selection_cannot_hurt(standing):
    options = [standing.together, *standing.alone.values()]
    assert mean_merit(standing.served) == max(map(mean_merit, options))


@given(standings, standings, st.sampled_from([0, 1]))
def test_evolution_cannot_regress(new, old, margin):
    if new.beats(old, margin):
        assert mean_merit(new.served) >= mean_merit(old.served)
        assert not old.beats(new, margin)
    assert not new.beats(new, margin)


def test_an_episode_given_up_counts_as_the_step_limit():
    assert Score.of(episodes(10, None)).mean_steps == 30


@given(st.integers(1, 500), st.floats(0, 1))
def test_the_intervals_ends_lie_two_standard_errors_from_the_rate(trials, share):
    rate = round(share * trials) / trials
    for end in wilson_interval(round(share * trials), trials):
        assert (rate - end) ** 2 == pytest.approx(1.96**2 * end * (1 - end) / trials, abs=1e-4)
