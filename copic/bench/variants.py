"""The rows that a benchmark can have. Each is some settings, and a choice of programs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from copic.errors import CoPiCError
from copic.records import Pool
from copic.run import Run
from copic.validation import best_alone

# From a run and a category: for each row, its label, its pool, and the last round that it needed.
Pools = Callable[[Run, str], Iterator[tuple[str, Pool, int | None]]]


@dataclass(frozen=True)
class Variant:
    label: str
    training: Mapping[str, Any] | None = field(default_factory=dict)  # None if it needs no run
    playing: Mapping[str, Any] = field(default_factory=dict)
    pools: Pools | None = None  # by default, those that the run serves
    live: bool = False  # whether it asks the LLM what no recording of another variant has answered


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
}
