import numpy as np
import psutil
import pytest
from boxes import BROKEN, FIRST, LAST, Boxes, BoxesEnv, program

from copic import Config, CoPiCError
from copic.core.env import as_json
from copic.core.records import Program
from copic.play.contracts import Job
from copic.play.episode import play
from copic.play.workers.crew import Workers
from copic.selectors.blind import Chance

TASKS = Boxes().tasks("test")
RED, GREEN, BLUE = TASKS[:3]


def pool(*sources):
    return tuple(Program(name=f"p{n}", source=source) for n, source in enumerate(sources))


def played(*sources, max_steps=None):
    job = Job(BLUE, pool(*sources), seed=0, trace=True)
    return play(Boxes().make_env(max_steps), job, Chance(Boxes(), Config()), Config())


def test_a_plan_runs_until_an_action_is_rejected_or_the_episode_ends():
    plan = (
        '["open red", "open pink", "open green"] if not state["steps"] else ["open blue", "wait"]'
    )
    episode = played(program(plan))
    actions = [[step.action for step in decision.steps] for decision in episode.decisions]
    assert actions == [["open red", "open pink"], ["open blue"]]
    assert episode.decisions[0].steps[1].rejected == "no such box"
    assert (episode.success, episode.steps, episode.reward) == (True, 3, pytest.approx(0.4))


def test_a_broken_program_abstains_while_the_others_play():
    episode = played(BROKEN, FIRST)
    assert episode.success
    assert str(episode.decisions[0].faults[0]) == "line 2: KeyError: 'boxes'"


@pytest.mark.parametrize(
    ("sources", "max_steps", "ending", "steps"),
    [
        ([BROKEN, program("[]")], None, "every program abstained", 0),
        ([program('["open pink"]')], None, "no progress", 16),
        ([program('["wait"]')], None, "step limit", 30),
        ([FIRST], 2, "step limit", 2),
        ([FIRST], 3, "success", 3),
    ],
)
def test_an_episode_ends_with_its_reason(sources, max_steps, ending, steps):
    episode = played(*sources, max_steps=max_steps)
    assert (episode.ending, episode.steps, episode.success) == (ending, steps, ending == "success")


def test_states_become_plain_json():
    state = {"grid": np.eye(2, dtype=int), "at": (np.int64(1), np.float32(0.5))}
    assert as_json(state, "state") == {"grid": [[1, 0], [0, 1]], "at": [1, 0.5]}
    with pytest.raises(CoPiCError, match="state is not JSON: it holds a value of type set"):
        as_json({"seen": {1}}, "state")


def test_results_do_not_depend_on_the_workers_and_none_is_left_behind():
    gambler = "import random\n" + program('["open " + random.choice(state["shut"])]')
    jobs = [Job(task, pool(gambler, LAST), seed, trace=True) for seed, task in enumerate(TASKS)]
    results, children = [], set(psutil.Process().children())
    for count in (1, 3):
        with Workers(Boxes(), Config(workers=count)) as workers:
            results.append(workers.play(jobs, Chance(Boxes(), Config()), ""))
    assert results[0] == results[1]
    assert len({episode.steps for episode in results[0]}) > 1
    assert set(psutil.Process().children()) <= children


@pytest.mark.parametrize(
    ("action", "error"),
    [("raise", "the lid came off"), ("die", "exit code 7"), ("hang", "hung for 1 seconds")],
)
def test_an_env_that_breaks_loses_one_episode(action, error):
    risky = pool(program(f'["{action}" if task["hint"] == "red" else "open " + task["hint"]]'))
    with Workers(Boxes(), Config(workers=1, episode_timeout=1)) as workers:
        episodes = workers.play([Job(task, risky, 0) for task in (GREEN, RED, BLUE)], None, "")
    assert [episode.success for episode in episodes] == [True, False, True]
    assert error in episodes[1].error


def test_an_env_that_always_breaks_is_an_error():
    env = type("Broken", (BoxesEnv,), {"step": lambda self, action: 1 / 0})
    domain = type("Own", (Boxes,), {"build_env": lambda self: env()})()
    with Workers(domain, Config(workers=2)) as workers, pytest.raises(CoPiCError, match="by zero"):
        workers.play([Job(task, pool(FIRST), 0) for task in (RED, BLUE)], None, "")
