"""The rows that a benchmark can have. Each is some settings, and a choice of programs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from copic.errors import CoPiCError
from copic.records import Pool
from copic.run import Method, Run
from copic.validation import best_alone

# From a run and a category: for each row, its label, its pool, and the last round that it needed.
Pools = Callable[[Run, str], Iterator[tuple[str, Pool, int | None]]]
# From a PGPO run: for each row, what its label adds, and its iteration.
Iterations = Callable[[Run], Iterable[tuple[str, int]]]


def _chosen(run: Run) -> list[tuple[str, int]]:
    return [("", run.progress.best)]


@dataclass(frozen=True)
class Variant:
    label: str
    training: Mapping[str, Any] | None = field(default_factory=dict)  # None if it needs no run
    playing: Mapping[str, Any] = field(default_factory=dict)
    pools: Pools | None = None  # by default, those that the run serves
    live: bool = False  # whether it asks the LLM what no recording of another variant has answered
    method: Method = "CoPiC"
    iterations: Iterations = _chosen


def _best(run: Run, category: str, pool: Pool) -> Pool:
    program = best_alone(run, category, pool)
    if program is None:
        raise CoPiCError(f"{run.folder} has no validation results for single programs.")
    return (program,)


def _best_alone(run: Run, category: str) -> Iterator[tuple[str, Pool, None]]:
    yield "best program alone", _best(run, category, run.pool(category)), None


def _each_alone(run: Run, category: str) -> Iterator[tuple[str, Pool, None]]:
    for number, program in enumerate(run.pool(category), 1):
        yield f"final program {number} alone", (program,), None


def _first_drafts(run: Run, category: str) -> Iterator[tuple[str, Pool, int]]:
    yield "first drafts, random choice", run.pools_by_round(category)[0], 0


def _rounds(run: Run, category: str) -> Iterator[tuple[str, Pool, int]]:
    pools = run.pools_by_round(category)
    for round in range(max(progress.evolved for progress in run.progress.categories.values()) + 1):
        label = f"best program after round {round}" if round else "best first draft"
        yield label, _best(run, category, pools[min(round, len(pools) - 1)]), round


def _selector(name: str) -> dict[str, Any]:
    return {"selector": {"name": name}}


def _each_iteration(run: Run) -> Iterator[tuple[str, int]]:
    if not run.progress.validated:
        raise CoPiCError(f"{run.folder} has no iteration after SFT.")
    for iteration in range(1, run.progress.validated + 1):
        yield f", iteration {iteration}", iteration


def _pgpo(label: str, **settings: object) -> Variant:
    return Variant(label, {"pgpo": settings}, method="PGPO")


BOUND = "react-bound"
VARIANTS = {
    "copic": Variant("CoPiC, as served"),
    "bundled": Variant("bundled programs", training=None),
    "first-drafts": Variant("", playing=_selector("random"), pools=_first_drafts),
    "rounds": Variant("", pools=_rounds),
    "each-alone": Variant("", pools=_each_alone),
    "best-alone": Variant("", pools=_best_alone),
    "random": Variant("random choice", playing=_selector("random")),
    "untrained": Variant("untrained selector", playing=_selector("untrained")),
    "trained": Variant("trained selector", playing=_selector("trained")),
    "judge": Variant("the LLM as judge", playing=_selector("judge"), live=True),
    "no-evolution": Variant("no evolution", {"evolution": {"enabled": False}}),
    **{f"n{n}": Variant(f"n = {n}", {"evolution": {"programs": n}}, live=True) for n in (1, 3, 5)},
    "tsl": Variant("TSL (learns on these tasks)", {"tsl": True}, live=True),
    "react": Variant("ReAct", None, {"baseline": "react"}, live=True),
    "reflexion": Variant("Reflexion", None, {"baseline": "reflexion"}, live=True),
    BOUND: Variant("ReAct on CoPiC's wins (lower bound)"),
    "base": Variant("the base model", None, method="PGPO"),
    "sft": Variant("SFT with plans", method="PGPO", iterations=lambda run: [("", 0)]),
    "sft-no-plan": _pgpo("SFT without plans", plan="none", iterations=0),
    "pgpo": Variant("PGPO, as validation chose", method="PGPO"),
    "iterations": Variant("PGPO", method="PGPO", iterations=_each_iteration),
    "pgpo-no-plan": _pgpo("PGPO without plans", plan="none"),
    "pgpo-prose": _pgpo("PGPO with plans in prose", plan="prose"),
    "pgpo-no-following": _pgpo("PGPO without plan-following pairs", following=False),
    "pgpo-no-sft": _pgpo("PGPO without the SFT term", sft_weight=0),
}
