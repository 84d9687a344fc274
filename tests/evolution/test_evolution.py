"""Whole trainings, with a real server as the planner."""

from pathlib import Path

import pytest
import torch
from boxes import BROKEN, FIRST, HINTED, LAST, STUBBORN, Boxes, program, reply, write_programs

from copic import Config, CoPiCAgent, CoPiCError
from copic.core.prompts import estimate_tokens
from copic.runs.run import Run
from copic.selectors.language.learner import LanguageModel

ONE = {"programs": 1}


@pytest.fixture
def train(tmp_path, server):
    def train(*replies, given=None, **settings):
        server.script(*replies)
        programs = given and write_programs(tmp_path / "given", **given)
        agent = CoPiCAgent(
            Boxes(), planner="openai:m", programs=programs, config=Config(**settings)
        )
        agent.learn(tmp_path / "run")
        return agent, Run(tmp_path / "run").progress.categories["coin"]

    return train


def verdicts(progress):
    return {revision.name: revision.kept for revision in progress.revisions}


def test_a_better_revision_is_kept_and_a_worse_one_turned_down(train):
    revisions = reply(HINTED, program('["wait"]'))
    agent, progress = train(reply(FIRST, LAST), revisions, evolution={"programs": 2})
    assert progress.pool == ["round1-1", "round0-2"]
    assert not verdicts(progress)["round1-2"]
    assert progress.revisions[-1].parent == "round0-1"
    assert progress.served_by == "round1-1"
    result = agent.evaluate()
    assert (result.successes, result.mean_steps, result.llm_tokens) == (12, 1, 0)


def test_a_category_that_stops_improving_stops_costing_tokens(train, server):
    _, progress = train(reply(FIRST), reply(STUBBORN), evolution=ONE | {"rounds": 9})
    assert (progress.pool, progress.stopped) == (["round0-1"], "it stopped improving")
    assert len(server.requests) == 1 + Config().evolution.patience


def test_the_paper_preset_has_no_gate_and_no_guarantee(train):
    replies = reply(FIRST, LAST), reply(HINTED, STUBBORN)
    _, progress = train(*replies, preset="paper", evolution={"programs": 2})
    assert (progress.pool, progress.served_by) == (["round1-1", "round1-2"], None)


def test_a_program_that_fails_goes_back_with_its_error(train, server):
    _, progress = train(reply(BROKEN), reply(FIRST), evolution=ONE | {"rounds": 0})
    assert "line 2: KeyError: 'boxes', at `return [" in server.prompts[1]
    assert verdicts(progress) == {"round0-1": False, "round0-1-repair1": True}


@pytest.mark.parametrize("useless", [reply(BROKEN), reply(program("[]")), "I would rather not."])
def test_repair_is_bounded_and_nothing_unfit_is_adopted(train, server, useless):
    with pytest.raises(CoPiCError, match="the planner wrote no program that runs"):
        train(useless, evolution=ONE)
    assert len(server.requests) == 3


def test_the_history_leads_with_what_went_wrong_and_fits_its_budget(train, server):
    given = {"a": program('["open " + state["box" if task["hint"] == "blue" else "shut"][0][:3]]')}
    evolution = {"history_tokens": 400}
    train(reply(HINTED, FIRST), given=given, evolution=evolution)
    history = server.prompts[0].partition("In all")[2].partition("# Your answer")[0]
    order = ["with line 2: KeyError", "`open gre` was rejected", "The worst", "The best"]
    places = [history.index(part) for part in order]
    assert places == sorted(places)
    assert estimate_tokens(history) <= 400


def test_a_spent_budget_ends_evolution_but_not_training(train, server):
    planner = {"token_budget": 1300, "max_reply_tokens": 400}
    agent, progress = train(reply(FIRST), planner=planner, evolution=ONE)
    assert "token_budget" in progress.stopped
    assert len(server.requests) == 1
    assert agent.evaluate().successes == 12


def test_a_budget_too_small_to_start_can_be_raised(train, tmp_path):
    with pytest.raises(CoPiCError, match="Raise it and resume"):
        train(reply(FIRST), planner={"token_budget": 10}, evolution=ONE)
    agent = CoPiCAgent(Boxes(), config=Config(planner={"token_budget": 50_000}))
    assert agent.learn(tmp_path / "run", resume=True).evaluate().successes == 12


def test_a_replay_gives_the_same_programs_and_stops_where_the_recording_ends(train, tmp_path):
    train(reply(STUBBORN), reply(FIRST), evolution=ONE)
    config = Config(evolution=ONE | {"rounds": 3})
    agent = CoPiCAgent(Boxes(), planner=f"replay:{tmp_path / 'run'}", config=config)
    assert agent.learn(tmp_path / "again").evaluate().caveats == ("trained on replayed replies",)
    again = Run(tmp_path / "again")
    assert [p.source for p in again.pool("coin")] == [FIRST]
    assert again.progress.categories["coin"].stopped == "the recording ends"
    assert [usage.prompt_differs for usage in again.ledger.usages().values()] == [False, False]


def test_the_best_checkpoint_is_kept_when_training_goes_astray(tiny_model, tmp_path, monkeypatch):
    def wander(learner, episodes, rate, seed):
        generator = torch.Generator().manual_seed(seed)
        for weight in learner.scorer.actor.parameters():
            if weight.requires_grad:
                weight.data.copy_(torch.randn(weight.shape, generator=generator))
        return {"decisions": 2}

    monkeypatch.setattr(LanguageModel, "learn", wander)
    programs = write_programs(tmp_path / "given", first=FIRST, last=LAST)
    config = Config(
        preset="paper", selector={"guarantee": True}, ppo={"updates": 1}, evolution={"rounds": 3}
    )
    CoPiCAgent(Boxes(), programs=programs, selector=tiny_model, config=config).learn(tmp_path / "r")
    run = Run(tmp_path / "r")
    rounds = [entry for entry in run.metrics() if entry["kind"] == "validation"]
    tried = [entry["latest"]["mean_steps"] for entry in rounds]
    assert tried[-1] > min(tried)
    kept = CoPiCAgent.load(run.folder, Boxes(), selector="trained").evaluate("validation")
    assert kept.mean_steps == min(tried)


def test_what_a_training_reads_grows_no_faster_than_its_categories(server, tmp_path, monkeypatch):
    read_text, sizes = Path.read_text, []
    server.script(reply(FIRST))

    def counted(path, **options):
        sizes[-1] += len(text := read_text(path, **options)) if tmp_path in path.parents else 0
        return text if tmp_path in path.parents else read_text(path, **options)

    monkeypatch.setattr(Path, "read_text", counted)
    for count in (2, 20):
        sizes.append(0)
        domain = type("Many", (Boxes,), {"categories": dict.fromkeys(map(str, range(count)), "")})
        config = Config(evolution=ONE, validation_tasks=2)
        CoPiCAgent(domain(), planner="openai:m", config=config).learn(tmp_path / str(count))
    assert sizes[1] < 11 * sizes[0]
