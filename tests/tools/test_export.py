import json
import runpy

import pytest
from boxes import FIRST, HINTED, LAST, MIDDLE, Boxes, TwoBoxes, program, write_programs
from commands import copic, python
from folders import edit, saved_run

from copic import Config, CoPiCAgent, CoPiCError, export, load_domain

STATES = [{"shut": ["red", "green", "blue"][n % 2 :], "steps": n} for n in range(20)]
TASK = {"kind": "coin", "text": "the coin is blue", "hint": "blue"}


@pytest.fixture
def trained(tmp_path):
    def trained(domain=None, preset="default", **sources):
        config = Config(preset=preset, episodes=2, validation_tasks=3, seed=5)
        programs = write_programs(tmp_path / "given", **sources)
        return CoPiCAgent(domain or Boxes(), programs=programs, config=config).learn(
            tmp_path / "run"
        )

    return trained


def exported(tmp_path, **options):
    return runpy.run_path(export(tmp_path / "run", tmp_path / "agent.py", **options))["plan"]


def test_the_file_needs_only_the_standard_library_and_says_what_it_is(trained, tmp_path):
    trained(first=FIRST, hinted=HINTED)
    assert copic("export", tmp_path / "run", "--out", tmp_path / "agent.py").exit_code == 0
    script = (
        f"import runpy; print(runpy.run_path({str(tmp_path / 'agent.py')!r})['plan']({TASK}, {{}}))"
    )
    assert python(script, "-I", "-S") == "['open blue']\n"
    text = (tmp_path / "agent.py").read_text()
    for part in (
        '"run" on boxes',
        "coin: reward 0.8, won 3 of 3",
        "outside CoPiC's sandbox",
        HINTED,
    ):
        assert part in text
    assert FIRST not in text


@pytest.mark.parametrize(
    "source",
    [
        "import random\n"
        + program('["open " + random.choice(state["shut"]), str(random.random())]'),
        "from random import Random\n" + program("[str(Random().random())]"),
        "import math\nmath.n = getattr(math, 'n', 0) + 1\n" + program("[f' {math.n} ']"),
        "import dataclasses\n@dataclasses.dataclass\nclass P:\n  x: 'int'\n"
        + program("[str(P(1).x)]"),
        "'''a \"\"\" \\\\ \\x00 {{ 7*7 }} \x0c é'''\n"
        + program("[__doc__[:5], state['shut'].pop()]"),
        program("['wait'] * 40 if state['steps'] % 2 else [str(1 / (state['steps'] % 4))]"),
        "def plan(task: Dict[str, Any], state) -> Plan:\n    return ['wait']\n",
        "from __future__ import annotations\nfrom dataclasses import *\n"
        "from typing import ClassVar\n"
        "@dataclass\nclass P:\n  N: ClassVar[int] = 1\n  x: int\n" + program("[str(P(2).x)]"),
        "def plan(task, state):\n    yield []\n    yield [state['shut'][0]]\n    yield 1 / 0\n",
    ],
    ids=["random", "generator", "module", "class", "quotes", "faults", "hints", "later", "ranked"],
)
def test_it_gives_the_plans_that_the_agent_gives(trained, tmp_path, source):
    agent, plan = trained(only=source), exported(tmp_path)
    expected = [agent.plan(TASK, state) for state in STATES]
    assert [plan(TASK, state) for state in STATES] == expected
    assert any(expected)


def test_random_choice_is_exported_too(trained, tmp_path):
    agent, plan = trained(preset="paper", a=FIRST, b=MIDDLE, c=LAST), exported(tmp_path)
    expected = [agent.plan(TASK, state) for state in STATES]
    assert [plan(TASK, state) for state in STATES] == expected
    assert len(set(map(tuple, expected))) == 3


def test_the_bundled_programs_of_a_real_domain(tmp_path):
    domain = load_domain("textcraft")
    config = Config(episodes=1, validation_tasks=2, confirming_tasks=2, tuning={"episodes": 0})
    agent = CoPiCAgent(
        domain, programs=domain.bundle / "programs", selector="random", config=config
    )
    agent.learn(tmp_path / "run")
    plan, env = exported(tmp_path), domain.make_env()
    for task in domain.tasks("train")[::40]:
        start, _ = env.reset(seed=0, options={"task": task})
        assert (
            plan(start["task"], start["state"]) == agent.plan(start["task"], start["state"]) != []
        )


def test_a_language_model_cannot_be_exported_but_its_best_program_can(tmp_path):
    folder = saved_run(2, tmp_path)
    categories = json.loads((folder / "progress.json").read_text())["categories"]
    edit(folder / "progress.json", categories={"coin": categories["coin"] | {"served_by": None}})
    with pytest.raises(CoPiCError, match=r"selector .*Instruct picks.*--best-program"):
        exported(tmp_path)
    with pytest.raises(CoPiCError, match="no validation results for single programs"):
        exported(tmp_path, best_program=True)


def test_a_domains_own_category_cannot_be_exported_but_one_category_can(trained, tmp_path):
    own = type("Own", (TwoBoxes,), {"category": lambda self, task: task["kind"]})()
    trained(own, only=HINTED)
    with pytest.raises(CoPiCError, match="Name it with --domain"):
        exported(tmp_path)
    with pytest.raises(CoPiCError, match=r"by code of its own.*--category"):
        exported(tmp_path, domain=own)
    assert exported(tmp_path, categories=["gem"])({"hint": "red"}, {}) == ["open red"]
    with pytest.raises(ValueError, match="no programs for 'coin'"):
        exported(tmp_path, categories=["gem"])(TASK, {})
    assert exported(tmp_path, domain=TwoBoxes())(TASK, {}) == ["open blue"]


def test_it_replaces_only_an_export_and_a_name_stays_text(trained, tmp_path):
    trained(type("Own", (Boxes,), {"name": '"""; raise SystemExit; """'})(), only=HINTED)
    assert exported(tmp_path)(TASK, {}) == exported(tmp_path)(TASK, {}) == ["open blue"]
    with pytest.raises(CoPiCError, match="is not an exported agent"):
        export(tmp_path / "run", tmp_path / "given" / "only.py")
