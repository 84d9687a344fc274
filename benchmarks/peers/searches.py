"""CoPiC, GEPA and OpenEvolve, each with its own defaults."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import accumulate
from statistics import fmean
from typing import Any

from bench import Bench, Point, patiently

from copic import CoPiCAgent, Json, Task
from copic.llm.calls import BudgetSpent
from copic.runs.run import Run

_GOAL = "Improve the program, so that it gets the highest mean reward."
_MOST_CALLS = 40
_EVALUATOR = """
import json, pathlib, urllib.request
from openevolve.evaluation_result import EvaluationResult

def evaluate(path):
    body = json.dumps({{"source": pathlib.Path(path).read_text()}}).encode()
    return EvaluationResult(**json.load(urllib.request.urlopen("{url}/evaluate", body)))
"""


def copic(bench: Bench) -> list[Point]:
    (given := bench.folder / "given").mkdir(parents=True, exist_ok=True)
    (given / "first.py").write_text(bench.first, encoding="utf-8")
    agent = CoPiCAgent(bench.domain, programs=given, config=bench.config)
    patiently(lambda: agent.learn(bench.folder / "run", resume=True))
    run = Run(bench.folder / "run")
    its, usages = run.progress.categories[bench.category], run.ledger.usages()
    rounds = {revision.name: revision.round for revision in its.revisions}
    spent = [
        *accumulate(
            sum(u.tokens for call, u in usages.items() if call.round == round)
            for round in range(its.evolved + 2)
        )
    ]
    return [Point(spent[rounds[n]], run.program(bench.category, n).source) for n in its.champions]


def gepa(bench: Bench) -> list[Point]:
    from gepa.optimize_anything import (
        EngineConfig,
        GEPAConfig,
        ReflectionConfig,
        optimize_anything,
    )

    spent = threading.Event()

    def reflect(prompt: Any) -> str:
        try:
            return bench.ask(prompt)
        except BudgetSpent:
            spent.set()
            raise

    def evaluate(candidate: str, example: Task) -> tuple[float, Json]:
        [episode] = bench.play(candidate, [example])
        # It reflects on three examples at a time.
        told = bench.feedback([episode], bench.config.evolution.history_tokens // 3)
        return episode.reward, {"Feedback": told}

    found = optimize_anything(
        bench.first,
        evaluator=evaluate,
        dataset=list(bench.tasks.training),
        valset=list(bench.tasks.validation),
        objective=_GOAL,
        background=bench.description,
        config=GEPAConfig(
            engine=EngineConfig(max_candidate_proposals=_MOST_CALLS, raise_on_exception=False),
            reflection=ReflectionConfig(reflection_lm=reflect),
            stop_callbacks=lambda state: spent.is_set(),
        ),
    )
    sources = [next(iter(candidate.values())) for candidate in found.candidates]
    return bench.records([*zip(sources, found.val_aggregate_scores, strict=True)])


def openevolve(bench: Bench) -> list[Point]:
    """It works in other processes, so it reaches the replies and the sandbox over loopback."""
    from openevolve import run_evolution
    from openevolve.config import Config

    scored: list[tuple[str, float]] = []

    def evaluate(body: Json) -> Json:
        episodes = bench.play(body["source"], bench.tasks.validation)
        scored.append((body["source"], score := fmean(episode.reward for episode in episodes)))
        told = bench.feedback(episodes, bench.config.evolution.history_tokens)
        return {"metrics": {"combined_score": score}, "artifacts": {"feedback": told}}

    def complete(body: Json) -> Json:
        reply = bench.ask("\n\n".join(message["content"] for message in body["messages"]))
        return {"choices": [{"message": {"role": "assistant", "content": reply}}]}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                status, answer = 200, (evaluate if self.path == "/evaluate" else complete)(body)
            except BudgetSpent as error:
                status, answer = 400, {"error": str(error)}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, hours = f"http://127.0.0.1:{server.server_port}", 10 * 3600
        bench.folder.mkdir(parents=True, exist_ok=True)
        first, evaluator = bench.folder / "first.py", bench.folder / "evaluator.py"
        first.write_text(bench.first, encoding="utf-8")
        evaluator.write_text(_EVALUATOR.format(url=url), encoding="utf-8")
        llm = {"api_base": url, "api_key": "none", "timeout": hours, "retries": 0}
        settings = {
            "llm": llm | {"models": [{"name": "planner"}]},
            "prompt": {"system_message": f"{bench.description}\n\n{_GOAL}"},
            "evaluator": {"timeout": hours},
            "max_code_length": bench.config.sandbox.max_source_bytes,
        }
        out = str(bench.folder / "out")
        run_evolution(first, evaluator, Config.from_dict(settings), _MOST_CALLS, out, cleanup=False)
        server.shutdown()
    return bench.records(scored)


SEARCHES = {"CoPiC": copic, "GEPA": gepa, "OpenEvolve": openevolve}
