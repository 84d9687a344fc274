"""A new kind is one class and one line in a table."""

from boxes import FIRST, LAST, MIDDLE, Boxes, write_programs
from commands import copic

from copic import Config, CoPiCAgent
from copic.baselines import BASELINES
from copic.methods import METHODS
from copic.play.contracts import Actor, Choice, Job, Move, Selector
from copic.play.player import Player
from copic.selectors import SELECTORS


class Hinted(Selector):
    label = "the hint"

    def choose(self, offer):
        wanted = (f"open {offer.task['hint']}",)
        return Choice(
            max(range(len(offer.candidates)), key=lambda n: offer.candidates[n].plan == wanted)
        )


class Oracle(Player, Actor):
    def act(self, turn):
        return Move(f"open {turn.task['hint']}")

    def attempt(self, workers, tasks, seed, trace):
        return workers.play([Job(task, None, seed) for task in tasks], self, "")

    def label(self, categories):
        return "an oracle"

    identity = label


class Twin(CoPiCAgent):
    name = "Twin"


def test_a_selector(tmp_path, monkeypatch):
    monkeypatch.setitem(SELECTORS, "hinted", "test_kinds:Hinted")
    programs = write_programs(tmp_path / "given", first=FIRST, middle=MIDDLE, last=LAST)
    CoPiCAgent(Boxes(), programs=programs, selector="hinted").learn(tmp_path / "run")
    agent = CoPiCAgent.load(tmp_path / "run", Boxes())
    result = agent.evaluate()
    assert (result.selector, result.mean_steps) == ("the hint", 1)
    assert agent.plan({"hint": "green"}, {"shut": ["red", "green", "blue"]}) == ["open green"]


def test_a_baseline(monkeypatch):
    monkeypatch.setitem(BASELINES, "oracle", "test_kinds:Oracle")
    result = CoPiCAgent(Boxes(), config=Config(baseline="oracle")).evaluate()
    assert (result.selector, result.mean_steps) == ("an oracle", 1)


def test_a_method(tmp_path, monkeypatch):
    monkeypatch.setitem(METHODS, "Twin", "test_kinds:Twin")
    Twin(Boxes(), programs=write_programs(tmp_path / "given", first=FIRST)).learn(tmp_path / "run")
    assert "12/12" in copic("eval", "boxes:Boxes", "--run", tmp_path / "run").stdout
    assert copic("report", tmp_path / "run").exit_code == 0
    assert "a Twin run on boxes" in (tmp_path / "run/report.html").read_text()
