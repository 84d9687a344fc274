import random
import time
from types import MappingProxyType

import gymnasium as gym
import numpy as np
import pytest
from boxes import STUBBORN, Boxes, BoxesEnv, program, write_programs
from custom_domain import Taxi

from copic import Config, GymDomain, Task, check


class Sound(Boxes):
    description = 'Open boxes with `open red`, `open green` or `open blue`. "shut", "steps".'

    def tasks(self, split, seed=0):
        first = 0 if split == "train" else 100
        return [Task(f"box-{n}", "coin", n) for n in range(first, first + 12)]

    def build_env(self):
        env, flaw = NumberedEnv(), self.flaw
        step = env.step
        env.step = lambda action: flaw(action, *step(action))
        return env

    @staticmethod
    def flaw(action, *outcome):
        return outcome


class NumberedEnv(BoxesEnv):
    def reset(self, *, seed=None, options=None):
        observation, info = super().reset(seed=seed, options={"task": Task("", "coin", "blue")})
        self.task["number"] = options["task"].data
        return observation, info


def with_state(**more):
    def flaw(action, observation, *rest):
        observation["state"] |= {key: make() for key, make in more.items()}
        return observation, *rest

    return {"flaw": staticmethod(flaw)}


def with_step(flaw):
    return {"flaw": staticmethod(flaw)}


def tasks(make):
    return {"tasks": lambda self, split, seed=0: [make(split, n) for n in range(12)]}


FLAWS = {
    "state is not JSON: it holds a value of type set": with_state(steps=lambda: {1}),
    "Seeds are ignored": with_state(steps=lambda: random.SystemRandom().random()),
    "12 of 12 held-out tasks are training tasks": tasks(lambda s, n: Task(f"{s}{n}", "coin", n)),
    "ids occur twice": tasks(lambda split, n: Task(split, "coin", f"{split}{n}")),
    "other tasks at each call": tasks(lambda s, n: Task(f"{s}{n}", "coin", random.random())),
    "No category 'gem'": tasks(lambda split, n: Task(f"{split}{n}", "gem", n)),
    "never ends: the env hung": with_step(lambda *_: time.sleep(600)),
    "never ends: its actions cost no steps": with_step(
        lambda action, observation, *_: (observation, 1, False, False, {"steps": 0})
    ),
    "breaks on an action that it does not know": with_step(
        lambda action, *outcome: {"open": outcome}[action.split()[0]]
    ),
    r"but category() says 'gem'": {"category": lambda self, task: "gem"},
}


def test_a_sound_domain_has_no_findings():
    assert check(Sound()) == []


@pytest.mark.parametrize("expected", FLAWS)
def test_each_mistake_is_named_with_a_remedy(expected):
    findings = check(type("Flawed", (Sound,), FLAWS[expected])(), config=Config(episode_timeout=3))
    finding, *_ = (finding for finding in findings if expected in finding.problem)
    assert finding.fatal
    assert finding.remedy


def test_a_prompt_too_long_for_the_selector(tiny_model):
    wordy = type("Wordy", (Sound,), {"describe": lambda self, task, state: "box " * 300})
    [finding] = check(wordy(), config=Config(selector={"name": tiny_model}))
    assert "is cut to 256" in finding.problem
    assert "describe" in finding.remedy
    assert check(Sound(), config=Config(selector={"name": tiny_model})) == []


def test_doubts_are_advice(tmp_path):
    silent = type("Silent", (Sound,), {"description": "Boxes."})
    findings = check(silent(), programs=write_programs(tmp_path, red=STUBBORN))
    assert [(finding.problem[:22], finding.fatal) for finding in findings] == [
        ("Your programs won none", False),
        ("The description does n", False),
    ]


def test_different_seeds_that_give_the_same_start_are_noticed():
    by_seed = type("BySeed", (Taxi,), {"tasks": GymDomain.tasks})
    config = Config(selector={"name": "random"})
    [finding] = check(by_seed(), config=config)
    assert "start just as a training task does" in finding.problem
    assert check(Taxi(), config=config) == []


class Pole(GymDomain):
    name, description = "pole", "`left` or `right`. The state has angle, spin and pushes."
    categories = MappingProxyType({"balance": "Keep the pole up."})
    actions = MappingProxyType({"right": 1, "left": 0})
    max_steps = 500
    settings = MappingProxyType({"selector": {"name": "random"}})

    def make_gym(self, task):
        return gym.make("CartPole-v1", max_episode_steps=50)

    def state(self, observation, info, previous):
        pushes = previous["pushes"] + 1 if previous else 0
        return {"angle": observation[2], "spin": (observation[3:], np.bool_(1)), "pushes": pushes}

    def won(self, observation, reward, terminated, info):
        return False


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"won": GymDomain.won}, "does not say when a task is won"),
        ({"actions": ()}, "has no actions"),
        ({"actions": ["left"]}, "has 1 names, but the env's action space is Discrete(2)"),
        ({"action": lambda self, name: int(name.split()[1])}, "Every action that was tried"),
        ({"state": lambda self, o, i, previous: {"n": 1 / (previous is None)}}, "The action was"),
    ],
)
def test_mistakes_in_wrapping_a_gym_env(change, expected):
    assert any(expected in finding.problem for finding in check(type("Own", (Pole,), change)()))


def test_a_gym_env_takes_named_actions_and_gives_plain_states():
    env, raw, task = Pole().make_env(), gym.make("CartPole-v1"), Pole().tasks("test")[3]
    raw.reset(seed=task.data)
    env.reset(options={"task": task})
    assert env.step("up")[4]["rejected"] == "the actions are right, left"
    angle, spin = raw.step(1)[0][2:].tolist()
    assert env.step("right")[0]["state"] == {"angle": angle, "spin": [[spin], True], "pushes": 1}


def test_a_reward_without_a_success_is_pointed_out(tmp_path):
    [finding] = check(Pole())
    assert "open_ended" in finding.remedy
    steady = program('["right" if state["angle"] + state["spin"][0][0] > 0 else "left"]')
    endless = type("Endless", (Pole,), {"open_ended": ("balance",)})
    assert check(endless(), programs=write_programs(tmp_path, steady=steady)) == []
