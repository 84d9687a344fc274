import pytest
from hypothesis import given, strategies as st
from search import LOST, adopted

from copic.core.comparison import confirm, evidence, worths


def episode(reward, success=False, steps=1):
    return LOST.model_copy(update={"reward": reward, "success": success, "steps": steps})


def test_a_revision_that_is_no_better_is_seldom_adopted():
    assert adopted(0.8, revisions=1, runs=2_000) <= 0.05


def test_a_revision_that_is_ten_points_better_mostly_is():
    assert adopted(0.9, revisions=1, runs=1_000) >= 0.85


def test_nine_worse_revisions_seldom_leave_a_run_worse():
    assert adopted(0.75, revisions=9, runs=400) <= 0.02


@pytest.mark.parametrize(("gain", "finding"), [(1, "better"), (-1, "worse")])
def test_with_no_luck_the_first_look_settles_it(gain, finding):
    old = [episode(n * n) for n in range(400)]
    new = [episode(each.reward + gain) for each in old]
    found = confirm(lambda count: (new[:count], old[:count]), 400, 2)
    assert (found.finding, len(found.new)) == (finding, 32)


def test_one_task_is_never_worth_more_than_one_standard_error():
    assert evidence([episode(1e9), episode(0)], [episode(0), episode(0)]) == 1


def test_steps_decide_only_between_wins_that_pay_alike():
    assert evidence([episode(1, True, 3)] * 9, [episode(1, True, 4)] * 9) == 3
    assert evidence([episode(0, False, 3)] * 9, [episode(0, False, 4)] * 9) == 0


outcomes = st.lists(st.builds(episode, st.integers(-50, 50), st.booleans()), min_size=6, max_size=6)


@given(outcomes)
def test_every_win_is_worth_more_than_any_loss(played):
    worth = dict(zip(worths(played), played, strict=True))
    assert [worth[key].success for key in sorted(worth)] == sorted(
        e.success for e in worth.values()
    )


@given(outcomes, outcomes, st.sampled_from([1e-6, 1_500]), st.sampled_from([0, -64]))
def test_the_scale_and_sign_of_rewards_do_not_matter(new, old, scale, shift):
    moved = ([episode((e.reward + shift) * scale, e.success) for e in each] for each in (new, old))
    assert evidence(*moved) == pytest.approx(evidence(new, old), abs=1e-6)
    assert evidence(old, new) == pytest.approx(-evidence(new, old))
