import random
import re
from xml.etree import ElementTree

import pytest
from boxes import FIRST, HINTED, LAST, PATIENT, PLAN, QUICK, reply, write_programs
from chat_server import completion
from folders import ROOT
from scipy.stats import ttest_1samp

from copic import Config, CoPiCError, benchmark
from copic.core.comparison import Interval
from copic.core.errors import AwaitingReplies
from copic.play.workers.crew import Workers
from copic.runs.run import Run
from copic.tools.bench.grid import Grid
from copic.tools.bench.variants import VARIANTS


def write_grid(folder, variants, more="", domain="Boxes"):
    path = folder / "grid.toml"
    head = f'[[tables]]\nname = "boxes"\ndomain = "boxes:{domain}"'
    path.write_text(f"{head}\nvariants = {variants}\n{more}", encoding="utf-8-sig", newline="\r\n")
    return path


def rows_of(path):
    lines = [line for line in path.read_text().splitlines() if line.startswith("|")]
    head, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in lines)
    return {row[0]: dict(zip(head[1:], row[1:], strict=True)) for row in rows}


def variants_of(method):
    return [name for name, variant in VARIANTS.items() if variant.method == method]


def llm(request):
    prompt = request["messages"][0]["content"]
    if "Which plan" in prompt:
        return completion("1")
    if prompt.startswith("You solve a task"):
        return completion("```python\nact('open ' + task['hint'])\n```")
    if "one action at a time" in prompt:
        return completion("Action: open " + re.search(r'"hint": "(\w+)', prompt)[1])
    count = int(re.search(r"Write (\d)", prompt)[1])
    return completion(
        reply(*[HINTED if "# Sample tasks" not in prompt else FIRST, *[LAST] * (count - 1)])
    )


def test_every_variant_with_a_live_planner(server, tiny_model, tmp_path, monkeypatch):
    server.respond = llm
    more = f'config.selector.name = "{tiny_model}"\nconfig.selector.anchored = false\n'
    more += 'published.react.coin = "12%"'
    grid = write_grid(tmp_path, [n for n in variants_of("CoPiC") if n != "bundled"], more)
    [table] = benchmark(grid, tmp_path / "out", planner="openai:m")
    rows, text = rows_of(table), table.read_text()
    steps = {label: row["steps"] for label, row in rows.items()}
    assert steps["CoPiC, as served"] == steps["best program after round 1"] == "1.0"
    assert steps["best first draft"] == steps["final program 2 alone"] == "2.0"
    assert steps["n = 1"] == steps["n = 5"] == steps["ReAct"] == steps["Reflexion"] == "1.0"
    assert steps["ADaPT"] == steps["AdaPlanner"] == steps["REPL-Plan"] == "1.0"
    assert rows["CoPiC, as served"]["won"] == "100% (76 to 100)"
    # A third of the tasks each take 0, 1 and 2 steps more, at 0.2 a step.
    assert rows["best first draft"]["Δ reward"] == "-0.2000 (-0.3084 to -0.0916)"
    tokens = [rows[label]["tokens"] for label in ("no evolution", "CoPiC, as served", "ReAct")]
    assert tokens == ["120", "240", "1,440"]
    assert rows["ReAct"]["published, not ours"] == "12%"
    assert rows["ReAct on CoPiC's wins (lower bound)"]["tokens"].startswith("at least")
    assert "TSL: it learned on the held-out tasks" in text
    assert len(ElementTree.parse(table.with_suffix(".svg")).findall(".//{*}circle")) == 2

    server.requests.clear()
    monkeypatch.setattr(Workers, "play", lambda *_: pytest.fail("it was played again"))
    assert benchmark(grid, tmp_path / "out", planner="openai:m")[0].read_text() == text
    assert server.requests == []


def test_without_a_live_planner_its_variants_get_no_figure(tmp_path):
    write_programs(tmp_path / "given", first=FIRST, last=LAST)
    more = 'seeds = [0, 1]\nconfig.programs = "given"'
    grid = write_grid(tmp_path, ["random", "n5", "judge", "react"], more)
    [table] = benchmark(grid, tmp_path / "out")
    assert [row["won"] for row in rows_of(table).values()] == [
        "100% (76 to 100)",  # two seeds on the same 12 tasks are still 12 tasks
        *["needs a live LLM"] * 3,
    ]
    with pytest.raises(CoPiCError, match="started with validation_tasks = 12, not 7"):
        benchmark(
            write_grid(tmp_path, ["random"], more + "\nconfig.validation_tasks = 7"), table.parent
        )


def test_baselines_are_answered_by_hand_together_and_replayed(tmp_path):
    grid = write_grid(tmp_path, ["react", "adaplanner"], "limit = 1")
    with pytest.raises(AwaitingReplies) as pause:
        benchmark(grid, tmp_path / "out", planner="manual")
    react, adaplanner = pause.value.files.values()
    react.write_text("Action: open red\n")
    adaplanner.write_text("act('open red')\n")
    [table] = benchmark(grid, tmp_path / "out", planner="manual")
    [again] = benchmark(grid, tmp_path / "again", planner=f"replay:{react.parents[3]}")
    assert [row["steps"] for row in rows_of(table).values()] == ["1.0", "1.0"]
    assert rows_of(again)["ReAct"] == {
        k: v for k, v in rows_of(table)["ReAct"].items() if k in rows_of(again)["ReAct"]
    }
    assert rows_of(again)["AdaPlanner"]["won"] == "needs a live LLM"
    assert "replayed; tokens are estimates" in again.read_text()


def test_tokens_that_categories_share_count_once(server, tmp_path):
    server.script(reply(HINTED))
    more = "pooled = true\nconfig.evolution = { shared = true, programs = 1 }"
    grid = write_grid(tmp_path, ["copic"], more, "TwoBoxes")
    [table] = benchmark(grid, tmp_path / "out", planner="openai:m")
    assert rows_of(table)["CoPiC, as served"]["tokens"] == "120"


def test_a_bad_grid_or_folder_is_refused(tmp_path):
    with pytest.raises(CoPiCError, match="no variant 'best'; there are copic"):
        benchmark(write_grid(tmp_path, ["best"]), tmp_path / "out")
    with pytest.raises(CoPiCError, match="has no table 'box'"):
        benchmark(write_grid(tmp_path, ["copic"]), tmp_path / "out", tables=["box"])
    with pytest.raises(CoPiCError, match="is not a benchmark's"):
        benchmark(write_grid(tmp_path, ["copic"]), tmp_path)


def test_the_paired_interval_is_students():
    rng = random.Random(0)
    for count in (2, 5, 100):
        gains = [rng.gauss(0.1, 1) for _ in range(count)]
        assert Interval.of(gains)[1:] == pytest.approx(ttest_1samp(gains, 0).confidence_interval())


def test_the_projects_grids_load():
    for path in (ROOT / "benchmarks").glob("*.toml"):
        folders = [table.config.programs for table in Grid.load(path).tables]
        assert all(folder.is_dir() for folder in folders if folder)


def test_every_pgpo_variant(server, chat_model, tmp_path):
    server.respond = lambda request: completion(PLAN)
    write_programs(tmp_path / "given", patient=PATIENT)
    settings = QUICK | {"model": chat_model, "expert": "given", "trajectories": 2, "iterations": 1}
    settings |= {"sft_epochs": 1, "validation_tasks": 1, "scorer_rollouts": 1, "corrections": 0}
    more = "".join(f"config.pgpo.{key} = {value!r}\n" for key, value in settings.items())
    more += 'config.workers = 1\nlimit = 2\nmetrics = ["invalid_actions", "adherence"]'
    # These differ from `pgpo` in one setting, whose effect tests/pgpo checks at less cost.
    alike = {f"pgpo-no-{name}" for name in ("samples", "shorter", "partial", "recoveries")}
    alike |= {"pgpo-no-corrections", "pgpo-unaided", "pgpo-no-rehearsal", "pgpo-whole-losers"}
    alike |= {"pgpo-one-wave", "sft-no-working"}
    assert all(Config.layered(VARIANTS[name].training).given() for name in alike)
    grid = write_grid(tmp_path, [v for v in variants_of("PGPO") if v not in alike], more, "Blind")
    [table] = benchmark(grid, tmp_path / "out", planner="openai:m")
    rows = rows_of(table)
    assert [label for label, row in rows.items() if not row["adherence"]] == [
        "the base model",
        "SFT without plans",
        "PGPO without plans",
        "PGPO with plans in prose",
        "ETO",
        "IPR",
    ]
    assert (rows["PGPO, iteration 1"]["tokens"], rows["SFT without plans"]["tokens"]) == ("120", "")
    runs = {path.name: Run(path) for path in (tmp_path / "out/runs/boxes").iterdir()}
    assert len(runs) == 9  # `base` needs none, and `sft` and `iterations` share that of `pgpo`
    assert runs["pgpo-no-sft-0"].manifest.config.pgpo.sft_weight == 0
    assert runs["pgpo-no-following-0"].metrics()[1]["prefixes"] == 0
