"""The docs' snippets run, with fewer episodes and a small model, against a server on loopback."""

import inspect
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import pgpo_agent
import pytest
from boxes import program, reply
from chat_server import completion
from folders import ROOT
from safetensors.torch import load_file
from typer.testing import CliRunner

import copic
from copic import Config, CoPiCAgent, PGPOAgent, load_domain
from copic.cli import app
from copic.runs.in_force import InForce
from copic.runs.run import Run

PAGES = [ROOT / "README.md", ROOT / "ARCHITECTURE.md", *sorted((ROOT / "docs").glob("*.md"))]
SHORT = {"episodes": 2, "validation_tasks": 2, "evolution": {"rounds": 1, "programs": 1}}
SHORT |= {"confirming_tasks": 2, "tuning": {"episodes": 0}}
SHORT["practice"] = {"episodes": 8, "replays": 2, "imitated": 4}
SHORT["pgpo"] = {"trajectories": 3, "iterations": 1, "exploration_tasks": 1, "validation_tasks": 1}
SHORT["pgpo"] |= {"scorer_rollouts": 1, "max_plan_tokens": 160, "max_action_tokens": 40}
SHORT["pgpo"] |= {"pairs": 0, "samples": 0, "working": False, "corrections": 0, "rehearsal": False}


def programs_for(request):
    prompt = request["messages"][0]["content"]
    domains = [load_domain(name) for name in ("alfworld", "nethack", "sc2", "textcraft")]
    folders = [each.bundle / "programs" for each in domains if each.description.strip() in prompt]
    category = re.search(r"# The categor(?:y: (\w+)|ies)", prompt)[1] or ""
    bundled = [path for folder in folders for path in (folder / category).glob("*.py")]
    return completion(reply(*[path.read_text() for path in bundled] or [program('["down"]')]))


@pytest.fixture
def reader(server, tiny_model, tmp_path, monkeypatch):
    """Somebody in an empty folder, with an LLM and little time."""
    fresh, evaluate = InForce.fresh, copic.runs.method.evaluate

    def short(in_force):
        small = {
            "selector": {"name": in_force.domain.selector or tiny_model},
            "pgpo": {"model": tiny_model},
            "max_steps": 100 if in_force.domain.name == "nethack" else None,
        }
        return fresh(replace(in_force, asked=Config.layered(SHORT, small, in_force.asked.given())))

    def brief(player, config, split, limit, *others):
        return evaluate(player, config, split, len(player.domain.categories), *others)

    def few_steps(config):
        return config.updated({"max_steps": 2, "workers": 1})

    server.respond = programs_for
    monkeypatch.setattr(InForce, "fresh", short)
    for module in ("player", "stages"):
        monkeypatch.setattr(f"copic.pgpo.{module}.for_rollouts", few_steps)
    monkeypatch.setattr(copic.runs.method, "evaluate", brief)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("reader")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda page: page.name
)
def test_the_snippets_run(page, monkeypatch, request):
    if "copic pgpo alfworld" in page.read_text():
        request.getfixturevalue("official_games")
    monkeypatch.setattr("logging.root.handlers", [])
    notebook = {"__name__": "__main__"}
    for language, source in re.findall(r"```(python|bash)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "bash":
            for command in re.findall(r"^copic (.*)", source, re.MULTILINE):
                done = CliRunner().invoke(
                    app, shlex.split(command, comments=True), catch_exceptions=False
                )
                assert done.exit_code == 0, done.output
        elif saved_as := re.match(r"# (\S+\.py)\n", source):
            Path(saved_as[1]).parent.mkdir(exist_ok=True)
            Path(saved_as[1]).write_text(source)
        else:
            exec(source, notebook)


@pytest.mark.usefixtures("reader")
def test_the_pgpo_example_trains_and_plays(capsys, monkeypatch, tiny_model):
    monkeypatch.setattr("logging.root.handlers", [])
    monkeypatch.setattr("copic_envs.textcraft.TextCraft.max_steps", 12)
    pgpo_agent.main("textcraft")
    shown, run = capsys.readouterr().out, Run(Path("runs/pgpo"))
    assert re.search(r"Held-out tasks: reward \S+ won \d of 3.*Goal: craft.*\n> ", shown, re.S)
    assert [(entry["iteration"], bool(entry["losses"])) for entry in run.metrics()] == [
        (0, True),
        (1, True),
    ]
    trained, base = (
        load_file(Path(f, "model.safetensors")) for f in (run.folder / "model", tiny_model)
    )
    assert any(not weight.equal(base[name]) for name, weight in trained.items())
    assert Config.load(ROOT / "examples/pgpo_7b.toml").updated().pgpo.rate(4) == 5e-7


def test_the_reference_covers_the_public_interface():
    reference = (ROOT / "docs/api.md").read_text()
    assert [name for name in copic.__all__ if not re.search(rf"\b{name}\b", reference)] == []
    agents = CoPiCAgent, PGPOAgent
    methods = (getattr(agent, n) for agent in agents for n in dir(agent) if not n.startswith("_"))
    for function in (
        *agents,
        copic.check,
        copic.write_report,
        copic.benchmark,
        copic.export,
        load_domain,
        *methods,
    ):
        if callable(function):
            names = [name for name in inspect.signature(function).parameters if name != "self"]
            assert f"`{function.__name__}({', '.join(names)})`" in reference


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
