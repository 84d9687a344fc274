import ast
import os
import random
import subprocess
import sys
from collections import Counter

import copic
from copic import CoPiCAgent, Task, load_domain

DOMAIN = load_domain("textcraft")


def test_goals_are_split_by_goal_at_every_depth():
    training, held_out = DOMAIN.tasks("train"), DOMAIN.tasks("test")
    assert not {task.data for task in training} & {task.data for task in held_out}
    depths = Counter(task.category for task in (*training, *held_out))
    assert depths == {"depth2": 291, "depth3": 117, "depth4": 11}
    assert {task.category for task in held_out} == set(depths)


def test_crafting_by_hand(capsys):
    env = DOMAIN.make_env()
    task = env.reset(options={"task": Task("", "depth2", "oak button")})[0]["task"]
    assert {"item": "oak planks", "count": 4, "using": {"oak logs": 1}} in task["recipes"]
    assert env.step("get 1 oak planks")[4]["rejected"] == "Could not find oak planks"
    env.step("get 2 oak logs")
    wrong = env.step("craft 8 oak planks using 2 oak logs")[4]["rejected"]
    assert wrong == "Could not find a valid recipe"
    state = env.step("craft 4 oak planks using 1 oak logs")[0]["state"]
    assert (state["inventory"], len(state["failed"])) == ({"oak logs": 1, "oak planks": 4}, 2)
    _, reward, terminated, _, info = env.step("craft 1 oak button using 1 oak planks")
    assert (reward, terminated, info["success"]) == (0.99, True, True)
    assert capsys.readouterr().out == ""


def test_the_working_goes_from_the_goal_down_and_adds_up_what_two_recipes_need():
    planks, sticks = "craft 4 oak planks using 1 oak logs", "craft 4 stick using 2 oak planks"
    sign = "craft 3 oak sign using 6 oak planks, 1 stick"
    actions = ["get 2 oak logs", planks, planks, sticks, sign]
    assert DOMAIN.working({"goal": "oak sign"}, actions).splitlines() == [
        "oak sign using 6 oak planks, 1 stick",
        "stick using 2 oak planks: 1 x 1 = 1, 4 a batch, x1",
        "oak planks using 1 oak logs: 1 x 6 + 1 x 2 = 8, 4 a batch, x2",
        "oak logs is raw: 2 x 1 = 2",
        "Crafts:",
        *(f"{planks} x2", f"{sticks} x1", f"{sign} x1"),
    ]


def test_a_reset_changes_neither_the_recipes_nor_the_global_random_state():
    env, tasks, before = DOMAIN.make_env(), DOMAIN.tasks("train")[-20:], random.getstate()
    first, second = ([env.reset(seed=1, options={"task": t}) for t in tasks] for _ in range(2))
    assert first == second
    assert random.getstate() == before


def test_neither_the_hash_seed_nor_the_order_of_files_matters():
    script = """
import os, sys, copic
listdir = os.listdir
os.listdir = lambda *folder: sorted(listdir(*folder), reverse=sys.argv[1] == "2")
domain = copic.load_domain("textcraft")
env = domain.make_env()
print([env.reset(seed=0, options={"task": task}) for task in domain.tasks("train")[::9]])
"""
    one, two = (
        subprocess.check_output(
            [sys.executable, "-c", script, seed], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert one == two


def test_it_uses_the_public_interface_alone():
    nodes = (
        n for path in DOMAIN.bundle.glob("*.py") for n in ast.walk(ast.parse(path.read_text()))
    )
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    used = {
        (n.module, a.name) for n in imports for a in n.names if n.module.split(".")[0] == "copic"
    }
    assert used
    assert used <= {("copic", name) for name in copic.__all__}


def test_the_bundled_programs_win():
    assert CoPiCAgent("textcraft").evaluate("validation", limit=15).successes == 15
