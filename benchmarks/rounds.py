"""What each part of training added, for one category of a finished run, on the same tasks.

Prints a Markdown table: the pool after each round with random choice, each final program alone,
and the run's trained selector if it has one.
"""

import tempfile
from pathlib import Path

import typer

from copic import CoPiCAgent, Result
from copic.records import Pool, Program
from copic.run import Run


def pools_by_round(run: Run, category: str) -> dict[int, Pool]:
    """Only for the rounds that changed the pool."""
    names: list[str] = []
    pools = {}
    for revision in run.progress.categories[category].revisions:
        if revision.kept:
            names = [name for name in names if name != revision.parent] + [revision.name]
            pools[revision.round] = tuple(run.program(category, name) for name in names)
    return pools


def main(folder: Path, category: str, split: str | None = None, first_only: bool = False) -> None:
    run, trained = Run(folder), CoPiCAgent.load(folder)

    def row(label: str, result: Result) -> None:
        low, high = result.success_interval
        won = f"{result.successes} of {result.episodes} ({low:.0%} to {high:.0%})"
        cells = [label, won, *(f"{value:.4g}" for value in result.metrics.values())]
        print(f"| {' | '.join(cells)} |", flush=True)

    def at_random(*pool: Program) -> Result:
        with tempfile.TemporaryDirectory() as programs:
            for program in pool:
                Path(programs, f"{program.name}.py").write_text(program.source, encoding="utf-8")
            agent = CoPiCAgent(trained.domain, programs=programs, selector="random")
            return agent.evaluate(split, categories=[category])

    for round, pool in pools_by_round(run, category).items():
        row(f"after round {round}, random choice", at_random(*pool))
        if first_only:
            return
    for program in run.pool(category):
        row(f"{program.name} alone", at_random(program))
    if run.progress.best:
        agent = CoPiCAgent.load(folder, selector="trained")
        row("trained selector", agent.evaluate(split, categories=[category]))


if __name__ == "__main__":
    typer.run(main)
