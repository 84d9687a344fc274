"""What the gate, tuning and concurrent requests achieve."""

import json
import random
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from types import MappingProxyType
from unittest.mock import patch

sys.path.append(str(Path(__file__).parents[1] / "examples"))

from inventory import Inventory

from copic import Config, CoPiCAgent, Episode
from copic.core.comparison import confirm, evidence
from copic.core.records import Program, derive_seed
from copic.core.tasks import evaluation_tasks
from copic.evolution.gates import HOPELESS
from copic.play.contracts import Job
from copic.play.workers.crew import Workers
from copic.runs.run import Run

CAPPED = """LEVEL = {}  # tune 10..60
CAP = {}  # tune 1..12


def plan(task, state):
    short = LEVEL - state["stock"] - sum(state["arriving"])
    return [f"order {{max(0, min(CAP, short))}}"]
"""
WON, LOST = (
    Episode(id="", category="c", seed=0, ending="", success=won, reward=won)
    for won in (True, False)
)


class Lucky:
    """A program in a game of pure luck. As in a run, it plays no task twice."""

    def __init__(self, rate: float, rng: random.Random) -> None:
        self._config = config = Config()
        self.validation, self.confirming = (
            rng.choices([WON, LOST], [rate, 1 - rate], k=count)
            for count in (config.validation_tasks, config.confirming_tasks)
        )

    def beats(self, champion: "Lucky") -> bool:
        if evidence(self.validation, champion.validation) < HOPELESS:
            return False
        found = confirm(
            lambda count: (self.confirming[:count], champion.confirming[:count]),
            len(self.confirming),
            self._config.evolution.margin,
        )
        return found.finding == "better"


def adopted(rate: float, revisions: int, runs: int) -> float:
    """The share of runs in which any of the revisions replaces a champion that wins 80%."""
    rng, count = random.Random(0), 0
    for _ in range(runs):
        champion = Lucky(0.8, rng)
        count += any(Lucky(rate, rng).beats(champion) for _ in range(revisions))
    return count / runs


def tuning(folder: Path) -> None:
    domain, config = Inventory(), Config()
    (folder / "capped.py").write_text(CAPPED.format(15, 11), encoding="utf-8")
    tasks = evaluation_tasks(domain, config, "test", 0, None)

    def cost(source: str) -> float:
        jobs = [Job(t, (Program(name="p", source=source),), derive_seed(t.id)) for t in tasks]
        return -fmean(episode.reward for episode in workers.play(jobs, None, ""))

    with Workers(domain, config) as workers:
        best = min(cost(CAPPED.format(level, cap)) for level in range(26, 33) for cap in (5, 6, 7))
        print(
            f"The start is {cost(CAPPED.format(15, 11)) / best - 1:.1%} above the best constants."
        )
        for seed in range(3):
            began, out = time.perf_counter(), folder / f"run-{seed}"
            CoPiCAgent(domain, programs=folder, seed=seed).learn(out)
            seconds, [program] = time.perf_counter() - began, Run(out).served("shop")
            print(f"Seed {seed}: {cost(program.source) / best - 1:.2%} above, in {seconds:.0f} s.")


class _Slow(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(5)
        source = f"def plan(task, state):\n    return ['order {random.randrange(9)}'] * 32\n"
        reply = f"```python\n{source}```"
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


class _SixShops(Inventory):
    categories = MappingProxyType({f"shop{n}": "Keep the costs low." for n in range(6)})  # type: ignore[assignment]
    open_ended = tuple(categories)  # type: ignore[assignment]
    max_steps = 20


def concurrency(folder: Path) -> None:
    """A round is what a run of three takes beyond a run of one, halved."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Slow)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def seconds(at_once: int, rounds: int) -> float:
        config = Config(
            evolution={"rounds": rounds, "programs": 1}, planner={"concurrency": at_once}
        )
        agent = CoPiCAgent(_SixShops(), planner="openai:slow", selector="first", config=config)
        began = time.perf_counter()
        agent.learn(folder / f"{at_once}-{rounds}")
        return time.perf_counter() - began

    with patch.dict("os.environ", OPENAI_BASE_URL=f"http://127.0.0.1:{server.server_port}/v1"):
        seconds(8, 0)  # for the imports
        one, all_six = ((seconds(n, 3) - seconds(n, 1)) / 2 for n in (1, 8))
    print(f"A round takes {all_six:.1f} s, and {one / all_six:.1f} times that one call at a time.")


if __name__ == "__main__":
    parts = sys.argv[1:] or ["gate", "tuning", "concurrency"]
    if "gate" in parts:
        print(f"No better: adopted in {adopted(0.8, 1, 20_000):.1%}.")
        print(f"Nine that are 5 points worse: {adopted(0.75, 9, 5_000):.1%} end worse.")
        print(f"10 points better: adopted in {adopted(0.9, 1, 20_000):.1%}.")
    for part in (tuning, concurrency):
        if part.__name__ in parts:
            with TemporaryDirectory() as scratch:
                part(Path(scratch))
