"""The selector `features`, from its start at the best program to being served."""

import contextlib
import runpy
from pathlib import Path

import pytest
from boxes import FIRST, HINTED, LAST, RANKED, Boxes, BoxesEnv, TwoBoxes, reply, write_programs
from commands import copic, python
from folders import Killed, contents
from shop import Shop

from copic import Config, CoPiCAgent, export, write_report
from copic.play.workers.crew import Workers
from copic.runs.run import Run

SHUT = {"shut": ["red", "green", "blue"], "steps": 0}


def train(folder, domain=None, episodes=1_500, **sources):
    programs = write_programs(folder / "given", **sources or {"ranked": RANKED})
    config = Config(practice={"episodes": episodes}, evolution={"rounds": 0})
    agent = CoPiCAgent(domain or Boxes(), programs=programs, selector="features", config=config)
    return agent.learn(folder / "run", resume=True)


class Halved(TwoBoxes):
    """A gem's task gives no hint, so there is nothing to learn about gems."""

    def build_env(self):
        class Env(BoxesEnv):
            def observe(self, text):
                if self.task["kind"] == "gem":
                    self.task = {"kind": "gem", "text": "find it"}
                return super().observe(text)

        return Env()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("practised")
    train(folder, Halved(), episodes=3_000)
    return folder


def test_it_serves_only_where_it_beats_the_best_program(folder):
    coin, gem = Run(folder / "run").progress.categories.values()
    assert (coin.served_by, gem.served_by) == (None, "round0-ranked")
    result = CoPiCAgent.load(folder / "run", Halved()).evaluate()
    assert [score.mean_steps for score in result.categories.values()] == [1, 2]
    assert result.selector == "features, trained; one program alone in gem"
    page = write_report(folder / "run").read_text()
    assert "coin</b>: The selector serves" in page
    assert "gem</b>: round0-ranked serves alone" in page


@pytest.mark.parametrize("selector", ["first", "untrained"])
def test_untrained_it_is_the_best_program(folder, selector):
    assert CoPiCAgent.load(folder / "run", Halved(), selector=selector).evaluate().mean_steps == 2


def test_more_episodes_extend_the_practice_and_a_later_prompt_hears_what_it_found(server, tmp_path):
    def learn(**settings):
        programs, config = write_programs(tmp_path / "given", ranked=RANKED), Config(**settings)
        agent = CoPiCAgent(
            Boxes(), planner="openai:m", programs=programs, selector="features", config=config
        )
        return agent.learn(tmp_path / "run", resume=True).evaluate().mean_steps

    assert learn(practice={"episodes": 8}, evolution={"rounds": 0}) == 2
    assert learn(practice={"episodes": 1_500}) == 1
    server.script(reply(HINTED))
    assert learn(evolution={"rounds": 1}) == 1
    assert "- `open blue` for `open red`, " in server.prompts[0].partition("selector overruled")[2]


def test_the_leader_is_the_best_program_wherever_it_stands(tmp_path):
    train(tmp_path, episodes=32, a=FIRST, b=HINTED, c=LAST)
    shown = copic("eval", "boxes:Boxes", "--run", tmp_path / "run", "--selector", "first", "--json")
    assert '"mean_steps":1.0' in shown.stdout


def test_it_is_confirmed_on_tasks_that_it_never_practised_on(tmp_path, monkeypatch):
    play, practised, judged = Workers.play, set(), set()

    def noting(workers, jobs, adviser, title):
        if jobs[0].draw or title.startswith("Judging"):
            (practised if jobs[0].draw else judged).update(job.task.id for job in jobs)
        return play(workers, jobs, adviser, title)

    monkeypatch.setattr(Workers, "play", noting)
    train(tmp_path, episodes=600)
    assert (len(practised), len(judged), practised & judged) == (12, 12 + 18 + 6, set())


def test_it_plays_without_torch_and_is_exported(folder):
    task = {"kind": "coin", "text": "the coin is blue", "hint": "blue"}
    script = f"""
import sys, copic, boxes
print(copic.CoPiCAgent.load({str(folder / "run")!r}, boxes.TwoBoxes()).plan({task}, {SHUT}))
assert "torch" not in sys.modules
"""
    assert python(script) == "['open blue']\n"
    path = export(folder / "run", folder / "agent.py", domain=Halved())
    script = f"import runpy; print(runpy.run_path({str(path)!r})['plan']({task}, {SHUT}))"
    assert python(script, "-I", "-S") == "['open blue']\n"


def test_it_reads_numbers_and_costs_by_default_and_the_export_agrees(tmp_path):
    source = (
        'def plan(task, state):\n    for count in (5, 3, 4):\n        yield [f"order {count}"]\n'
    )
    domain = type("Own", (Shop,), {"settings": {"validation_tasks": 4, "episodes": 1}})()
    programs = write_programs(tmp_path / "given", more=source)
    agent = CoPiCAgent(domain, programs=programs, config=Config(practice={"episodes": 400}))
    before, after = agent.evaluate(limit=2), agent.learn(tmp_path / "run").evaluate(limit=2)
    assert (before.mean_reward, after.selector) == (pytest.approx(-60.5), "features, trained")
    assert after.mean_reward > -15
    exported = runpy.run_path(export(tmp_path / "run", tmp_path / "agent.py"))
    task = {"kind": "run", "text": "Keep costs low."}
    for state in ({"stock": stock} for stock in range(0, 30, 3)):
        decision, score = (
            agent.decide(task, state),
            exported["_scorer"](exported["MODELS"]["run"], task, state),
        )
        scores = [score(each.plan, {each.programs[0]: each.rank}) for each in decision.candidates]
        assert scores == pytest.approx(decision.scores, abs=1e-4)
        assert exported["plan"](task, state) == decision.plan


def test_practice_stops_by_itself_and_keeps_only_a_sample(tmp_path):
    train(tmp_path, episodes=10**6)
    run = Run(tmp_path / "run")
    assert 3_000 < run.progress.practice.episodes < 40_000
    assert sum(len(content) for content in contents(run.folder / "episodes").values()) < 50_000
    assert len(list((run.folder / "selector").iterdir())) <= 2


def test_with_nothing_to_choose_there_is_no_practice(tmp_path):
    train(tmp_path, a=FIRST, b=FIRST + "# the same\n")
    assert Run(tmp_path / "run").progress.practice.episodes < 400


def test_a_stop_during_practice_resumes_to_the_same_run(tmp_path, monkeypatch):
    monkeypatch.setattr("copic.training.practice._STINT", 1)
    train(tmp_path, episodes=700)
    (tmp_path / "run").rename(tmp_path / "whole")
    rename, stopped_at = Path.replace, set()

    def stop_once_after_each_file(draft, path):
        rename(draft, path)
        if path not in stopped_at and ("selector" in path.parts or "confirming" in path.name):
            stopped_at.add(path)
            raise Killed

    monkeypatch.setattr(Path, "replace", stop_once_after_each_file)
    while not (Run.exists(tmp_path / "run") and Run(tmp_path / "run").progress.finished):
        with contextlib.suppress(Killed):
            train(tmp_path, episodes=700)
    assert len(stopped_at) > 6
    assert contents(tmp_path / "run") == contents(tmp_path / "whole")
