import pytest
from boxes import FIRST, Boxes, write_programs
from hypothesis import given, strategies as st
from shop import Shop

from copic import Config, CoPiCAgent
from copic.evolution.marks import marks_in, with_values
from copic.runs.run import Run

ORDERING = (
    'COUNT = 8  # tune 0..8\n\n\ndef plan(task, state):\n    return [f"order {COUNT}"] * 25\n'
)


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("LEVEL = 30  # tune 20..40", ("LEVEL", 30, 20, 40, True)),
        ("LEVEL = 30  # days of stock; Tune 20 .. 40.5", ("LEVEL", 30, 20, 40.5, False)),
        ("RATE: float = -1e-3 # tune -.5..0.5, gently\r", ("RATE", -0.001, -0.5, 0.5, False)),
        ("BIG = 1_000  # tune 5_000..10", ("BIG", 1000, 10, 5000, True)),
        ("    inner = 3  # tune 1..5", None),
        ("A, B = 1, 2  # tune 1..5", None),
        ("SAME = 3  # tune 3..3", None),
        ("PLAIN = 3  # fortune 1..5", None),
    ],
)
def test_a_mark_is_read(line, found):
    assert [mark[:5] for mark in marks_in(f'"""Doc."""\n{line}\n')] == ([found] if found else [])


@given(st.lists(st.floats(-1, 2), min_size=2, max_size=2))
def test_tuning_changes_only_the_values_and_keeps_them_in_range(shares):
    source = "A = 30  # tune 20..40\nB = 1.0  # tune 0..2\nC = 5\n"
    tuned, values = with_values(source, marks_in(source), shares), {}
    exec(tuned, values)
    wanted = [min(1, max(0, share)) for share in shares]
    assert (type(values["A"]), type(values["B"])) == (int, float)
    assert values["A"] == pytest.approx(20 + 20 * wanted[0], abs=0.5)
    assert values["B"] == pytest.approx(2 * wanted[1], abs=0.006)
    assert tuned == source.replace("30", str(values["A"])).replace("1.0", str(values["B"]))


def train(tmp_path, domain, source, **settings):
    programs, config = write_programs(tmp_path / "given", mine=source), Config(**settings)
    CoPiCAgent(domain, programs=programs, selector="first", config=config).learn(tmp_path / "run")
    return Run(tmp_path / "run")


def test_constants_are_tuned_with_no_planner_where_there_are_only_costs(tmp_path):
    run = train(tmp_path, Shop(), ORDERING, tuning={"episodes": 480})
    assert [program.source for program in run.served("run")] == [ORDERING.replace("= 8", "= 4")]
    tuned = run.progress.categories["run"].revisions[-1]
    assert (tuned.parent, tuned.idea) == ("round0-mine", "Tuned: COUNT 8 to 4.")
    assert tuned.reason == "better than round0-mine on 12 other tasks"
    assert run.ledger.tokens() == 0


def test_a_constant_that_changes_nothing_leaves_the_program_as_it_was(tmp_path):
    source = f"IDLE = 0.5  # tune 0..1\n{FIRST}"
    assert [program.source for program in train(tmp_path, Boxes(), source).served("coin")] == [
        source
    ]


def test_slow_episodes_are_not_tuned_and_the_run_says_so(tmp_path):
    run = train(tmp_path, Shop(), ORDERING, tuning={"minutes": 1e-6})
    assert "too slow to tune" in run.progress.categories["run"].revisions[-1].reason
