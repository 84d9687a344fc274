"""One real training round on ALFWorld, with the plain recipe and with CoPiC's.

Both play the same tasks with the recorded first drafts, update after each batch, and validate. Each
runs in a new process, with the model already loaded when its clock starts. Scoring is then timed
once more by itself, on the very decisions that the plain round met.
"""

import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby, product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import typer
from alfworld_engine import StockEngine
from plain_recipe import plain_logits, plain_update
from processes import apart

from copic import Config, Task, load_domain
from copic.core.config import PRESETS
from copic.core.records import Candidate, Program
from copic.core.tasks import training_tasks
from copic.llm.calls import SHARED, Call
from copic.llm.ledger import Ledger
from copic.llm.replies import extract_programs
from copic.models import sharing_cores
from copic.play.contracts import Offer
from copic.play.decision import sample
from copic.play.workers.crew import default_workers
from copic.runs.in_force import InForce
from copic.sandbox.host import Sandbox, packed
from copic.selectors.language.model import PlanScorer
from copic.selectors.ppo import ChoicePPO
from copic.selectors.question import Question
from copic.training.start import start_training

DOMAIN = load_domain("alfworld")
Met = list[tuple[Question, Question]]  # each decision with a plan a program, and with them merged


class Clock(Counter[str]):
    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        start = time.perf_counter_ns()
        yield
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        self[name] += time.perf_counter_ns() - start


def first_drafts() -> list[Program]:
    assert DOMAIN.bundle
    reply = Ledger(DOMAIN.bundle / "replies").reply(Call(SHARED, 0))
    assert reply
    return [Program(name=str(n), source=s) for n, s in enumerate(extract_programs(reply.text))]


def plain_round(config: Config) -> tuple[Clock, Met]:
    [tasks] = training_tasks(DOMAIN, config).values()
    with patch("copic.selectors.language.model.pack"):  # the stock layers
        selector = PlanScorer(config.selector)
    env, rng, clock = DOMAIN.make_env(), random.Random(0), Clock()
    met: Met = []

    def play(task: Task, temperature: float) -> list[tuple[Question, int, float, float]]:
        observation, _ = env.reset(options={"task": task})
        decisions, total, ended = [], 0.0, False
        pool = [Sandbox(program, config.sandbox) for program in first_drafts()]
        while not ended:
            seen = observation["task"], observation["state"]
            answers = [sandbox.plans(packed(*seen, config.sandbox), 0) for sandbox in pool]
            if not (plans := [plan for answer in answers for plan in answer.plans]):
                break
            each, merged = (
                Question.of(DOMAIN, Offer(*seen, [Candidate(plan=p, programs=()) for p in some]))
                for some in (plans, sorted(set(plans)))
            )
            with torch.no_grad(), clock.timing("scoring"):
                logits = plain_logits(selector, each)
            offer = Offer(*seen, (), temperature, rng.getrandbits(32))
            choice = sample(logits.tolist(), offer).candidate
            met.append((each, merged))
            decisions.append((each, choice, logits.log_softmax(-1)[choice].item()))
            for action in plans[choice]:
                observation, reward, terminated, truncated, info = env.step(action)
                total, ended = total + float(reward), terminated or truncated
                if ended or info["rejected"]:
                    break
        return [(*decision, total) for decision in decisions]

    with patch("copic_envs.alfworld.env.Engine", StockEngine), clock.timing("round"):
        for batch in range(config.batches):
            first, last = (n * config.episodes // config.batches for n in (batch, batch + 1))
            played = [step for n in range(first, last) for step in play(tasks.nth(n), 1)]
            with clock.timing("PPO updates"):
                plain_update(selector, config, played)
        for task in tasks.validation:
            play(task, 0)
    return clock, met


def copic_round(config: Config) -> Clock:
    clock, update = Clock(), ChoicePPO.update

    def timed_update(*arguments: Any) -> dict[str, float]:
        with clock.timing("PPO updates"):
            return update(*arguments)

    with (
        tempfile.TemporaryDirectory() as folder,
        start_training(InForce(DOMAIN, config), Path(folder, "run"), False, False) as training,
        patch.object(ChoicePPO, "update", timed_update),
    ):
        training.generate()
        with clock.timing("round"):
            training.practise(0)
            training.validate(0)
    return clock


def copic_scoring(config: Config, met: Met) -> tuple[Clock, list[int]]:
    """As in training: a thread for each worker, with its own episodes and its share of cores."""
    selector, workers, clock = PlanScorer(config.selector), config.workers or 1, Clock()
    contested = [merged for _, merged in met if len(merged.plans) > 1]
    episodes = [list(its) for _, its in groupby(contested, lambda question: question.task)]
    with (
        sharing_cores(workers),
        ThreadPoolExecutor(workers) as threads,
        clock.timing("scoring"),
    ):
        scores = [*chain(*threads.map(lambda its: [*map(selector.logits, its)], episodes))]
    return clock, [logits.index(max(logits)) for logits in scores]


def main(
    category: str = "heat", episodes: int = 16, validation: int = 16, model: str | None = None
) -> None:
    def configured(precision: str, workers: int) -> Config:
        # Each way does the same work: no program is validated alone, and no update stops early.
        return Config.layered(
            PRESETS["paper"],
            {"categories": [category], "episodes": episodes, "validation_tasks": validation},
            {"selector": {"name": model, "precision": precision}},
            {"ppo": {"target_kl": 1e9}, "sandbox": {"max_plans": 1}, "workers": workers},
        )

    (plain, met), memory = apart(partial(plain_round, configured("float32", 1)))
    print(f"{len(met)} decisions, {sum(len(merged.plans) > 1 for _, merged in met)} contested")
    print("plain:", *(f"{name} {ns / 1e9:.1f} s," for name, ns in plain.items()), memory)
    exact: list[int] = []
    for precision, workers in product(("float32", "bfloat16"), (default_workers(), 1)):
        config = configured(precision, workers)
        clock, memory = apart(partial(copic_round, config))
        (scoring, choices), _ = apart(partial(copic_scoring, config, met))
        clock, exact = Clock(clock + scoring), exact or choices
        ratios = (f"{name} {plain[name] / clock[name]:.1f} times faster," for name in plain)
        same = sum(one == other for one, other in zip(exact, choices, strict=True))
        print(f"{precision}, {workers} workers:", *ratios, f"{memory},", end=" ")
        print(f"{len(met) / clock['scoring'] * 1e9:.1f} decisions a second,", end=" ")
        print(f"{same} of {len(exact)} choices as in float32")


if __name__ == "__main__":
    typer.run(main)
