import pytest
from hypothesis import given, strategies as st

from copic.core.records import Episode
from copic.core.results import Score, wilson_interval
from copic.evolution.validation import Standing


def episodes(*steps):
    """None is a loss."""
    lost = Episode(id="", category="c", seed=0, ending="no progress", horizon=50, reward=-1)
    won = {"ending": "success", "success": True, "horizon": None}
    return [
        lost.model_copy(update=won | {"steps": s, "reward": 1 - s / 50}) if s else lost
        for s in steps
    ]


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


def test_a_champion_leads_whatever_the_validation_tasks_say():
    alone = {"lucky": episodes(1, 1), "old": episodes(2, 2), "new": episodes(3, 3)}
    assert Standing((), alone).served_by == "lucky"
    assert Standing((), alone, ["old", "new"]).served_by == "new"


def test_an_episode_given_up_counts_as_the_step_limit():
    assert Score.of(episodes(10, None)).mean_steps == 30


@given(st.integers(1, 500), st.floats(0, 1))
def test_the_intervals_ends_lie_two_standard_errors_from_the_rate(trials, share):
    rate = round(share * trials) / trials
    for end in wilson_interval(round(share * trials), trials):
        assert (rate - end) ** 2 == pytest.approx(1.96**2 * end * (1 - end) / trials, abs=1e-4)
