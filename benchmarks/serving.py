"""The time of one decision: through `agent.plan`, in a bare guest, in plain Python and exported."""

import runpy
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import typer

from copic import export
from copic.agent import CoPiCAgent
from copic.core.config import Config, SandboxConfig
from copic.core.env import Json
from copic.core.programs import read_pools
from copic.core.records import Program
from copic.core.registry import load_domain
from copic.core.tasks import evaluation_tasks
from copic.evolution.drafting import situations_in
from copic.play.workers.crew import Workers
from copic.sandbox.guests import Guest
from copic.sandbox.host import packed

Situation = tuple[Json, Json]

DOMAINS = {"custom_domain:Taxi": "ride", "nethack": "score", "textcraft": "depth3", "sc2": "hard"}


def situations(agent: CoPiCAgent, category: str) -> list[Situation]:
    """From the agent's own games on validation tasks."""
    config = agent.player.config.updated({"categories": [category]})
    tasks = evaluation_tasks(agent.domain, config, "validation", 0, 8)
    with Workers(agent.domain, config) as workers:
        return situations_in(agent.player.attempt(workers, tasks, 0, trace=True))


def milliseconds(ways: Sequence[Callable[..., object]], met: Sequence[Situation]) -> list[float]:
    """The best of five passes, in which the ways take turns."""
    best = [float("inf")] * len(ways)
    for _ in range(5):
        for number, way in enumerate(ways):
            start = time.perf_counter()
            for situation in met:
                way(*situation)
            best[number] = min(best[number], (time.perf_counter() - start) * 1000 / len(met))
    return best


def warm_guest(program: Program, limits: SandboxConfig) -> Callable[[Json, Json], str]:
    """One instance for all calls, which checks no answer and is never rewound."""
    guest = Guest(program.source, limits)
    guest._rewinds = False
    return lambda task, state: guest.call(f"[{packed(task, state, limits)},{{}},0,0,1,32]")


def thread_gain(agent: CoPiCAgent, met: Sequence[Situation]) -> float:
    def together(count: int) -> Callable[[], object]:
        def serve() -> None:
            with ThreadPoolExecutor(count) as threads:
                list(threads.map(lambda situation: agent.plan(*situation), met))

        return serve

    one, two = together(1), together(2)
    times = milliseconds([lambda *_: one(), lambda *_: two()], met[:1])
    return times[0] / times[1]


def main() -> None:
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    print("| ms a call | `plan` | a warm guest | plain Python | exported | two threads |")
    for name, category in DOMAINS.items():
        bundle = load_domain(name).bundle
        assert bundle
        [program] = read_pools(bundle / "programs", [category])[category]
        small = {"episodes": 1, "validation_tasks": 8, "confirming_tasks": 1}
        config = Config.layered(small, {"categories": [category], "tuning": {"episodes": 0}})
        agent = CoPiCAgent(name, programs=bundle / "programs", selector="random", config=config)
        with tempfile.TemporaryDirectory() as folder:
            agent.learn(Path(folder, "run"))
            exported = runpy.run_path(str(export(Path(folder, "run"), Path(folder, "agent.py"))))
        plain: dict[str, Any] = {}
        exec(program.source, plain)  # a bundled program, which we have read
        met, guest = situations(agent, category), warm_guest(program, agent.player.config.sandbox)
        times = milliseconds([agent.plan, guest, plain["plan"], exported["plan"]], met)
        same = sum(agent.plan(*each) == exported["plan"](*each) for each in met)
        cells = " | ".join(f"{each:.3g}" for each in times)
        print(f"| {agent.domain.name} | {cells} | {thread_gain(agent, met):.2f} |", end=" ")
        print(f"plan / guest {times[0] / times[1]:.2f}; {same} of {len(met)} exported plans equal")


if __name__ == "__main__":
    typer.run(main)
