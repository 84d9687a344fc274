"""The language model as a learner: the paper's, and anchored at the best program."""

import numpy as np
import pytest
import torch
from boxes import FIRST, LAST, MIDDLE, RANKED, Boxes, program, write_programs
from conftest import SMOLLM

from copic import Config, CoPiCAgent
from copic.core.records import Program
from copic.play.contracts import Job
from copic.play.episode import play
from copic.runs.run import Run
from copic.selectors.language.learner import LanguageModel


def collect(learner, sources=(FIRST, LAST), temperature=2):
    domain, selector = Boxes(), learner.frozen()
    pool = tuple(Program(name=str(n), source=source) for n, source in enumerate(sources))
    tasks = domain.tasks("test")[:4]
    jobs = [Job(task, pool, 0, temperature, True, draw=n) for task in tasks for n in range(4)]
    return [play(domain.make_env(), job, selector, learner.config) for job in jobs]


@pytest.fixture(params=[True, False], ids=["anchored", "paper"])
def learner(tiny_model, request):
    selector = {"name": tiny_model, "temperature": 2, "anchored": request.param}
    return LanguageModel(Boxes(), Config(selector=selector, ppo={"epochs": 1, "minibatch": 99}))


def test_equal_plans_cost_no_forward_pass(learner, monkeypatch):
    monkeypatch.setattr(learner.scorer, "encode", lambda question: pytest.fail("the model ran"))
    episodes = collect(learner, (FIRST, FIRST, program("[]")))
    assert all(episode.success for episode in episodes)
    assert episodes[0].decisions[0].candidates[0].programs == ("0", "1")


def test_untrained_only_the_anchored_one_plays_just_as_its_leader(learner):
    decisions = [d for e in collect(learner, (RANKED, LAST), temperature=0) for d in e.decisions]
    scored = [candidate for d in decisions for candidate in d.candidates if d.scores[0] is not None]
    priors = [pytest.approx(-1.5 * np.log(1 + candidate.rank), abs=1e-5) for candidate in scored]
    assert ([candidate.logit for candidate in scored] == priors) == learner.config.selector.anchored


def test_an_update_moves_the_last_blocks_lora_and_the_critic_alone(learner):
    scorer, episodes, earlier = learner.scorer, collect(learner), learner.frozen()
    before = {name: weight.clone() for name, weight in scorer.named_parameters()}
    global_state = np.random.get_state()[1].copy()
    metrics = learner.learn(episodes, 0.5, seed=0)
    assert metrics["approx_kl"] == pytest.approx(0, abs=1e-6)  # it began as the one that played
    learner.learn(episodes, 0.5, seed=0)
    moved = {name for name, w in scorer.named_parameters() if not torch.equal(w, before[name])}
    assert moved == {n for n in before if n.startswith("critic") or "lora" in n}
    assert all("layers.2." in name for name in moved if "lora" in name)
    assert (np.random.get_state()[1] == global_state).all()
    assert collect(learner)[0].decisions[0].scores != episodes[0].decisions[0].scores
    learner.frozen = lambda: earlier
    assert collect(learner)[0].decisions[0].scores == episodes[0].decisions[0].scores


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_real_model_learns_to_follow_the_hint(tmp_path, preset):
    """No program reads the hint, so each takes two steps on average. Choosing well takes one."""
    programs = write_programs(tmp_path / "programs", first=FIRST, middle=MIDDLE, last=LAST)
    config = Config(practice={"episodes": 1_500, "imitated": 150}, evolution={"rounds": 0})
    if preset == "paper":
        ppo = {"updates": 8, "minibatch": 16, "epochs": 4, "actor_rate": 0.01, "target_kl": 0.2}
        config = Config(preset=preset, episodes=256, ppo=ppo, evolution={"rounds": 0})
    CoPiCAgent(Boxes(), programs=programs, selector=SMOLLM, config=config).learn(tmp_path / "run")

    batches = [entry for entry in Run(tmp_path / "run").metrics() if entry["kind"] == "batch"]
    assert batches[0]["mean_steps"] > 1.6 > batches[-1]["mean_steps"]
    agent = CoPiCAgent.load(tmp_path / "run", Boxes())
    result = agent.evaluate()
    assert (result.mean_steps, result.selector) == (1, f"{SMOLLM}, trained")
    task = {"text": "the coin is blue"}
    assert agent.plan(task, {"shut": ["red", "green", "blue"]}) == ["open blue"]
