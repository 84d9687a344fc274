"""CoPiC's evolution beside GEPA and OpenEvolve: held-out score against tokens.

pip install gepa==0.1.4 openevolve==0.4.0
python benchmarks/peers/compare.py search packing GEPA runs/peers   # for each of the three
python benchmarks/peers/compare.py show packing runs/peers          # plays the held-out tasks
"""

import json
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import typer
from bench import Bench, Point
from packing import BEST_FIT, Packing
from searches import SEARCHES

from copic import Config, Domain, load_domain
from copic.core.comparison import Interval
from copic.core.records import Program, derive_seed
from copic.core.tasks import evaluation_tasks
from copic.llm.calls import SHARED, Call
from copic.llm.ledger import Ledger
from copic.llm.replies import extract_programs
from copic.play.contracts import Job
from copic.play.workers.crew import Workers
from copic.tools.report.charts import Chart, picture

# The category, the token budget and the metric, of which less is better.
PROBLEMS = {"packing": ("pack", 50_000, "excess %"), "sc2": ("hard", 100_000, "time / reference")}

app = typer.Typer(pretty_exceptions_enable=False)


@app.command()
def search(problem: str, name: str, out: Path, planner: str = "manual") -> None:
    domain, config = _setting(problem)
    first = BEST_FIT if problem == "packing" else _first_draft(domain)
    config, folder = config.updated({"planner": {"name": planner}}), out / problem / name
    episodes, play = 0, Workers.play

    def counting(workers: Workers, jobs: list[Job], *others: Any) -> Any:
        nonlocal episodes
        episodes += len(jobs)
        return play(workers, jobs, *others)

    with patch.object(Workers, "play", counting), Workers(domain, config, tolerant=True) as workers:
        points = SEARCHES[name](Bench(domain, config, first, folder, workers))
    tokens = Ledger(next(folder.rglob("replies"))).tokens()
    found = {"points": points, "episodes": episodes, "tokens": tokens}
    (folder / "found.json").write_text(json.dumps(found), encoding="utf-8")


@app.command()
def show(problem: str, out: Path, limit: int | None = None) -> None:
    (domain, config), metric = _setting(problem), PROBLEMS[problem][2]
    tasks, lines, finals = evaluation_tasks(domain, config, "test", 0, limit), {}, {}

    @cache
    def measured(source: str) -> list[float]:
        pool = (Program(name="program", source=source),)
        played = workers.play([Job(t, pool, derive_seed(0, t.id)) for t in tasks], None, "")
        return [episode.metrics[metric] for episode in played]

    with Workers(domain, config) as workers:
        for name in SEARCHES:
            found = json.loads((out / problem / name / "found.json").read_text(encoding="utf-8"))
            line = []
            for tokens, source in map(Point._make, found["points"]):
                finals[name] = measured(source)
                line.append((tokens, fmean(finals[name])))
            lines[name] = [(round(x / 1000), y) for x, y in [*line, (found["tokens"], line[-1][1])]]
            gap = Interval.of([a - b for a, b in zip(finals[name], finals["CoPiC"], strict=True)])
            print(f"{name}: {found['tokens']:,} tokens, {found['episodes']:,} episodes")
            print("  " + ", ".join(f"{score:.4f} after {tokens:,}" for tokens, score in line))
            print("  at the end, less CoPiC's: {:+.4f} ({:+.4f} to {:+.4f})".format(*gap))
    chart = Chart(f"{problem}: {metric}, held out", "", "thousands of tokens", lines)
    (out / f"peers-{problem}.svg").write_text(picture(chart), encoding="utf-8")


def _setting(problem: str) -> tuple[Domain, Config]:
    category, budget, _ = PROBLEMS[problem]
    domain = Packing() if problem == "packing" else load_domain(problem)
    own = {"categories": [category], "selector": {"name": "first"}}
    limits = {"planner": {"token_budget": budget}, "evolution": {"shared": False}}
    return domain, Config.layered(domain.settings, own, limits)


def _first_draft(domain: Domain) -> str:
    """The first program of the domain's first recorded reply."""
    assert domain.bundle
    reply = Ledger(domain.bundle / "replies").reply(Call(SHARED, 0))
    assert reply
    return extract_programs(reply.text)[0]


if __name__ == "__main__":
    app()
