import random

import numpy as np
import pytest
import torch
from boxes import FIRST, LAST, MIDDLE, Boxes, program, write_programs
from conftest import SMOLLM

from copic import Config, CoPiCAgent
from copic.core.records import Program
from copic.play.contracts import Job
from copic.play.episode import play
from copic.play.workers.crew import Workers
from copic.runs.run import Run
from copic.selectors.language.model import PlanScorer
from copic.selectors.language.ppo import Rollout, SelectorPPO, Transition


def collect(selector, config, sources=(FIRST, LAST)):
    domain, rollout = Boxes(), Rollout(Boxes(), config, selector)
    pool = tuple(Program(name=str(n), source=source) for n, source in enumerate(sources))
    temperature = config.selector.temperature
    jobs = [Job(task, pool, n, temperature, True) for n, task in enumerate(domain.tasks("test"))]
    episodes = [play(domain.make_env(), job, rollout, config) for job in jobs]
    return episodes, [rollout.transitions(e) for e in episodes]


@pytest.fixture
def config(tiny_model):
    return Config(selector={"name": tiny_model, "temperature": 2}, ppo={"gamma": 0.9})


def test_advantages_equal_a_second_derivation(config):
    rng = random.Random(0)
    episodes = [[(rng.random(), rng.random()) for _ in range(n)] for n in (3, 1, 5)]
    transitions = [
        Transition(None, value, 0, 0.0, reward, first=index == 0)
        for episode in episodes
        for index, (value, reward) in enumerate(episode)
    ]
    expected = []
    for episode in episodes:
        following = [value for value, _ in episode[1:]] + [0]
        deltas = [r + 0.9 * v2 - v for (v, r), v2 in zip(episode, following, strict=True)]
        for start in range(len(episode)):
            expected.append(sum((0.9 * 0.5) ** k * d for k, d in enumerate(deltas[start:])))
    buffer = SelectorPPO(PlanScorer(config.selector), config).buffer_of(transitions)
    assert buffer.advantages.flatten() == pytest.approx(expected, abs=1e-5)


def test_uncontested_rewards_go_to_the_decision_before(config):
    episodes, transitions = collect(PlanScorer(config.selector), config)
    assert any(len(t) < len(e.decisions) for e, t in zip(episodes, transitions, strict=True))
    for episode, steps in zip(episodes, transitions, strict=True):
        assert sum(step.reward for step in steps) == pytest.approx(episode.reward)
        assert [step.first for step in steps] == [True] + [False] * (len(steps) - 1)


def test_a_forfeit_is_part_of_the_last_decisions_reward(config):
    rollout = Rollout(Boxes(), config, PlanScorer(config.selector))
    once = '["open {}"] if not state["steps"] else []'
    pool = tuple(Program(name=c, source=program(once.format(c))) for c in ("red", "green"))
    with Workers(Boxes(), Config(workers=1)) as workers:
        [episode] = workers.play([Job(Boxes().tasks("test")[2], pool, 0, trace=True)], rollout, "")
    [transition] = rollout.transitions(episode)
    assert transition.reward == pytest.approx(30 * -0.2)


def test_equal_plans_cost_no_forward_pass(config, monkeypatch):
    selector = PlanScorer(config.selector)
    monkeypatch.setattr(selector, "encode", lambda question: pytest.fail("the model ran"))
    episodes, _ = collect(selector, config, (FIRST, FIRST, program("[]")))
    assert all(episode.success for episode in episodes)
    assert episodes[0].decisions[0].candidates[0].programs == ("0", "1")


def test_an_update_moves_the_last_blocks_lora_and_the_critic_alone(config):
    selector = PlanScorer(config.selector)
    ppo = SelectorPPO(selector, config)
    transitions = [step for steps in collect(selector, config)[1] for step in steps]

    ppo.policy.stored = [step.activations for step in transitions]
    choices = torch.tensor([step.choice for step in transitions], device=selector.device)
    _, log_probabilities, _ = ppo.policy.evaluate_actions(torch.arange(len(choices)), choices)
    played = [step.log_probability for step in transitions]
    assert log_probabilities.tolist() == pytest.approx(played, abs=1e-4)

    before = {name: weight.clone() for name, weight in selector.named_parameters()}
    global_state = np.random.get_state()[1].copy()
    ppo.update(transitions, remaining=0.5, seed=0)
    moved = {name for name, w in selector.named_parameters() if not torch.equal(w, before[name])}
    assert moved == {n for n in before if n.startswith("critic") or "lora" in n}
    assert all("layers.2." in name for name in moved if "lora" in name)
    assert [group["lr"] for group in ppo.policy.optimizer.param_groups] == [1.5e-3, 5e-4]
    assert (np.random.get_state()[1] == global_state).all()


def test_the_real_model_learns_to_follow_the_hint(tmp_path):
    """No program reads the hint, so each takes two steps on average. Choosing well takes one."""
    programs = write_programs(tmp_path / "programs", first=FIRST, middle=MIDDLE, last=LAST)
    ppo = {"updates": 8, "minibatch": 16, "epochs": 4, "actor_rate": 0.01, "target_kl": 0.2}
    config = Config(episodes=256, ppo=ppo, evolution={"rounds": 0})
    CoPiCAgent(Boxes(), programs=programs, selector=SMOLLM, config=config).learn(tmp_path / "run")

    batches = [entry for entry in Run(tmp_path / "run").metrics() if entry["kind"] == "batch"]
    assert batches[0]["mean_steps"] > 1.7 > batches[-1]["mean_steps"]
    agent = CoPiCAgent.load(tmp_path / "run", Boxes())
    result = agent.evaluate()
    assert (result.mean_steps, result.selector) == (1, f"{SMOLLM}, trained")
    task = {"text": "the coin is blue"}
    assert agent.plan(task, {"shut": ["red", "green", "blue"]}) == ["open blue"]
