"""The simulator, its goals and the reference search."""

import json
import random

import pytest
from hypothesis import given, settings, strategies as st

from copic import CoPiCError, Task, load_domain
from copic_envs.sc2 import goals, reference, task_for
from copic_envs.sc2.base import QUEUE, Base
from copic_envs.sc2.economy import SCALE
from copic_envs.sc2.env import RATIO
from copic_envs.sc2.orders import MAKE, Refused, parse
from copic_envs.sc2.search import search
from copic_envs.sc2.state import state_of
from copic_envs.sc2.tech import ITEMS, LOOPS_A_SECOND

DOMAIN = load_domain("sc2")
ACTIONS = [
    *map(str, MAKE.values()),
    *(f"queue {name}" for name, item in ITEMS.items() if item.supply),
    *["build SupplyDepot", "call MULE", "wait", "wait 7", "gas 0", "gas 2", "gas 18"] * 2,
]


def after(actions, base=None):
    base = base or Base.opening()
    for action in actions.split(","):
        base.do(parse(action))
    return base


def play(goal, actions):
    with DOMAIN.make_env() as env:
        observation, _ = env.reset(options={"task": Task("goal", "easy", goal)})
        for action in [*actions, *["wait"] * 20]:
            observation, reward, terminated, truncated, info = env.step(action)
            if terminated or truncated:
                break
    return observation, reward, info


@given(st.integers(0, 2**32))
@settings(max_examples=60)
def test_random_orders_never_break_the_rules(seed):
    rng, base = random.Random(seed), Base.opening()
    for action in rng.choices(ACTIONS, k=400):
        before, order = state_of(base), parse(action)
        try:
            assert base.do(order)
        except Refused:
            assert state_of(base) == before
            continue
        economy, item = base.economy, order.item
        assert min(economy.minerals, economy.gas, economy.gatherers) >= 0
        assert base.loop < 10**6
        if item is None:
            continue
        job = base.jobs[-1]
        finished = [other for other in base.jobs if other.end <= base.loop]
        assert item.requires is None or item.requires in {other.name for other in finished}
        if item.supply:
            cap = min(200, sum(ITEMS[j.name].provides for j in finished if j.name in ITEMS))
            assert sum(ITEMS[j.name].supply for j in base.jobs if j.name in ITEMS) <= cap
        if job.producer is not None:
            kinds = [producer.name for producer in base.producers[: job.producer + 1]]
            own = [j for j in base.jobs if j.name == item.producer][kinds.count(item.producer) - 1]
            assert (kinds[-1], own.end <= base.loop) == (item.producer, True)
            there = [other for other in base.jobs[:-1] if other.producer == job.producer]
            upgrades = "".join(j.name for j in there if j in finished and not ITEMS[j.name].supply)
            assert "TechLab" in upgrades or not item.tech_lab
            slots = 2 if "Reactor" in upgrades else 1
            assert sum(other.end > job.start for other in there) < slots
            assert sum(other.end > base.loop for other in there) < QUEUE


@given(st.integers(0, 2**32))
@settings(max_examples=20)
def test_waiting_in_one_jump_equals_waiting_loop_by_loop(seed):
    jumping, crawling = Base.opening(), Base.opening()
    for order in map(parse, random.Random(seed).choices(ACTIONS, k=40)):
        try:
            jumping.do(order)
        except Refused:
            continue
        if order.verb == "wait":
            crawling.do(order)
        while order.verb != "wait" and not crawling.do(order, crawling.loop + 1):
            pass
        assert state_of(crawling) == state_of(jumping)


def test_mining_saturates_and_a_builder_does_not_mine():
    base = after("build SupplyDepot, build SupplyDepot")
    assert state_of(base)["workers"] == {"minerals": 10, "gas": 0, "building": 2}
    for more, income in [(4, 16 * 0.98), (8, 16 * 0.98 + 8 * 0.42), (2, 16 * 0.98 + 8 * 0.42)]:
        after("train SCV," * more + "wait 30", base)
        bank = base.economy.minerals
        after("wait 10", base)
        assert (base.economy.minerals - bank) / SCALE == pytest.approx(10 * income)
    after("expand, build Refinery, wait 90", base)
    assert state_of(base)["income"] == pytest.approx({"minerals": 23 * 0.98, "gas": 3 * 0.89})


def test_a_mule_brings_225_minerals_and_the_next_takes_energy():
    base = after("build SupplyDepot, build Barracks, morph OrbitalCommand, wait")
    called, idle = after("call MULE, wait 70", base.copy()), after("wait 70", base.copy())
    assert (called.economy.minerals - idle.economy.minerals) / SCALE == 225
    assert after("call MULE, call MULE", base.copy()).loop - base.loop == 1422
    rested = after("wait 900", base)
    assert after("call MULE," * 3 + "call MULE", rested.copy()).loop == rested.loop
    assert after("call MULE," * 4 + "call MULE", rested.copy()).loop > rested.loop


@pytest.mark.parametrize(
    ("before", "action", "reason"),
    [
        ("gas 3", "build Barracks", "needs a SupplyDepot"),
        ("gas 3", "train Marine", "needs a Barracks"),
        ("build SupplyDepot, build Barracks", "train Marauder", "needs a BarracksTechLab"),
        ("build SupplyDepot, build Barracks", "train Reaper", "no Refinery"),
        ("build SupplyDepot, build Barracks, gas 0, build Refinery", "train Reaper", "no worker"),
        ("queue SCV, queue SCV, queue SCV", "train SCV", "more supply"),
        ("build Refinery, build Refinery", "build Refinery", "every geyser"),
        ("expand, expand", "expand", "room for 3"),
        ("gas 3", "call MULE", "OrbitalCommand"),
        ("gas 3", "wait", "nothing is under way"),
        ("gas 3", "build Marine", "'train Marine'"),
        ("gas 3", "wait \u0661", "no such action"),
    ],
)
def test_an_impossible_order_is_refused_with_its_reason(before, action, reason):
    with pytest.raises(Refused, match=reason):
        after(action, after(before))


def test_goals_fit_their_category_and_held_out_ones_are_new():
    types = {"easy": {1}, "medium": {2, 3}, "hard": {4, 5}}
    training = {task.id for task in DOMAIN.tasks("train")}
    for seed in range(3):
        tasks = DOMAIN.tasks("test", seed)
        assert len({task.id for task in tasks} - training) == 300
        for task in tasks:
            assert len(task.data) in types[task.category]
            assert bool({"Thor", "Battlecruiser"} & set(task.data)) == (task.category == "hard")
    assert DOMAIN.tasks("test", 1) != DOMAIN.tasks("test", 0)


def test_a_goal_of_ones_own():
    assert all(task_for(task.data) == task for task in DOMAIN.tasks("train"))
    assert task_for({"medivac": 1, "MARINE": 8}).id == "8Marine-1Medivac"
    for goal in ({}, {"Zergling": 1}, {"Marine": 0}, {"Thor": 17}):
        with pytest.raises(CoPiCError):
            task_for(goal)


def test_every_default_goal_has_a_bundled_reference_time():
    times = json.loads((DOMAIN.bundle / "reference_times.json").read_text())
    assert set(times) == {task.id for split in DOMAIN.splits for task in DOMAIN.tasks(split)}


@pytest.mark.parametrize("category", DOMAIN.categories)
def test_the_search_repeats_its_bundled_time_with_ordinary_actions(category):
    goal = min(goals.goals(category, "train"), key=lambda goal: sum(goal.values()))
    observation, reward, info = play(goal, map(str, search(goal)))
    assert (info["success"], info["metrics"][RATIO], reward) == (True, 1, 1)
    deadline = 1.2 * observation["state"]["time"]
    assert observation["task"]["deadline"] == pytest.approx(deadline, abs=0.2)


def test_the_search_finds_the_known_best_for_one_marine(monkeypatch, tmp_path):
    monkeypatch.setattr(reference, "_bundled", lambda: ({}, "test"))
    monkeypatch.setattr(reference, "cache_folder", lambda: tmp_path)
    # 50 more minerals for the depot, two walks, and three things one after the other.
    best = 90 + 50 / (12 * 0.98) * LOOPS_A_SECOND + 2 * 67 + 480 + 1040 + 400
    assert reference.reference_time({"Marine": 1}) == pytest.approx(best, abs=1)
    assert len(list(tmp_path.rglob("1Marine"))) == 1


def test_the_search_copes_with_a_sketch_that_goes_on_past_the_goal():
    assert play({"Reaper": 2}, map(str, search({"Reaper": 2})))[2]["metrics"][RATIO] == 1


def test_a_late_game_is_lost_but_measured():
    order = ["build SupplyDepot", "build Barracks", "train Marine"]
    _, late_reward, late = play({"Marine": 1}, ["wait 40", *order])
    assert (late["success"], late["ending"]) == (False, "late")
    assert 1.2 < late["metrics"][RATIO] < 1.5
    _, reward, never = play({"Marine": 1}, ["wait 999"])
    assert (never["ending"], reward) == ("unfinished", 0)
    assert 0 < late_reward < 0.5


def test_the_game_ends_when_the_goal_is_met_even_inside_a_wait():
    actions = ["build SupplyDepot", "build Barracks", "TRAIN  marine", "wait 500"]
    assert play({"Marine": 1}, actions)[2]["metrics"][RATIO] == 1


def test_the_description_names_every_key_of_the_state():
    state = play({"Marine": 1}, [])[0]["state"]
    assert [key for key in state if f'"{key}"' not in DOMAIN.description] == []
