"""Training's peak memory with the usual number of episodes and with ten times as many."""

import tempfile
from functools import partial
from pathlib import Path

import typer
from processes import apart

from copic import Config, CoPiCAgent, load_domain, settings, write_report


def train(domain: str, config: Config, report: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        CoPiCAgent(domain, config=config).learn(folder)
        write_report(folder, report)


def main(
    domain: str = "nethack", category: str = "drink", report: Path = Path("runs/report.html")
) -> None:
    usual = settings.for_domain(load_domain(domain), Config()).episodes
    peaks = []
    for episodes in (usual, 10 * usual):
        config = Config.layered(
            {"categories": [category], "episodes": episodes, "validation_tasks": 4},
            {"evolution": {"rounds": 0}},
        )
        peaks.append(apart(partial(train, domain, config, report))[1].resident)
        size = report.stat().st_size / 1e6
        print(f"{episodes} episodes: {peaks[-1]:.2f} GB, and a report of {size:.1f} MB")
    print(f"{peaks[1] / peaks[0]:.2f} times the memory")


if __name__ == "__main__":
    typer.run(main)
