"""Programs that rank their plans, and programs that remember."""

import runpy

import pytest
from boxes import RANKED, Boxes, write_programs

from copic import Config, CoPiCAgent, export
from copic.core.config import SandboxConfig
from copic.core.records import Program
from copic.play.decision import has_choice
from copic.sandbox.host import Sandbox

COUNTING = """
def plan(task, state, memory):
    memory["tries"] = memory.get("tries", 0) + 1
    yield ["open " + ["red", "green", "blue"][memory["tries"] - 1]]
    memory["tries"] = 99
    yield ["wait"]
"""


def answer(*lines, count=16, head="def plan(task, state):"):
    source = "\n    ".join([head, *lines]) + "\n"
    plans, fault = Sandbox(Program(name="p", source=source), SandboxConfig()).plans(
        "[{},{}]", 0, count
    )
    return [" ".join(plan) for plan in plans], fault and str(fault)


def test_plans_come_best_first_without_repeats_and_up_to_the_count():
    assert answer("yield []", "yield ['a']", "yield ('a',)", "yield ['b']", "return ['c']") == (
        list("abc"),
        None,
    )
    assert answer("for n in range(10**9): yield [str(n)]", count=3) == (list("012"), None)
    assert answer("return", "yield") == ([], None)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("1 / 0", "line 3: ZeroDivision"),
        ("while True: pass", "out of fuel"),
        ("yield 'b'", "not str"),
        ("yield ['']", "not empty"),
    ],
)
def test_a_fault_in_an_alternative_never_costs_the_first_plan(line, fault):
    assert answer("yield ['a']", line, count=1) == (["a"], None)
    plans, said = answer("yield ['a']", line)
    assert (plans, fault in said) == (["a"], True)


@pytest.mark.parametrize(
    ("source", "ranks"),
    [
        (RANKED, True),
        ("def plan(\n  task, state\n):\n\n# a note\n  yield []\n", True),
        (
            "def a():\n  yield 'a'\ndef plan(t, s):\n  return [*a()]\ndef z():\n  yield\n",
            False,
        ),
    ],
)
def test_a_lone_program_is_a_choice_only_if_it_yields(source, ranks):
    assert has_choice((Program(name="p", source=source),)) == ranks


def test_memory_is_bounded_json_and_no_option_of_the_programs_own():
    head = "def plan(task, state, memory):"
    assert "JSON values only" in answer("memory['a'] = {1}", "return ['a']", head=head)[1]
    assert "over 100000 bytes" in answer("memory['a'] = 'a' * 10**5", "return ['a']", head=head)[1]
    assert answer("return [str(depth)]", head="def plan(task, state, depth=3):") == (["3"], None)


def test_memory_lasts_for_one_episode_in_training_in_plan_and_in_an_export(tmp_path):
    programs = write_programs(tmp_path / "given", counting=COUNTING)
    config = Config(practice={"episodes": 32})
    agent = CoPiCAgent(Boxes(), programs=programs, selector="features", config=config)
    assert agent.learn(tmp_path / "run").evaluate().mean_steps == 2
    choosing = CoPiCAgent.load(tmp_path / "run", Boxes(), selector="trained")
    exported = runpy.run_path(export(tmp_path / "run", tmp_path / "agent.py"))["plan"]
    for plan in (agent.plan, choosing.plan, exported):
        memory = {}
        assert [plan({}, {}, memory) for _ in range(2)] == [["open red"], ["open green"]]
        assert (memory, plan({}, {})) == ({"round0-counting": {"tries": 2}}, ["open red"])
