"""The rows that a benchmark can have. Each is some settings, and a view of what they train."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from copic.baselines import TITLES
from copic.core.config import PUBLISHED_PAIRS
from copic.core.errors import CoPiCError
from copic.core.records import Pool
from copic.evolution.validation import best_alone
from copic.pgpo.player import ModelPlayer
from copic.play.player import Player
from copic.runs.run import Run
from copic.selectors.player import ProgramPlayer


@dataclass(frozen=True)
class Row:
    label: str
    player: Player
    categories: Sequence[str]
    round: int | None = None  # the last whose tokens it needed


View = Callable[[Row, Run], Iterable[Row]]  # from the run as it is served


@dataclass(frozen=True)
class Variant:
    label: str
    training: Mapping[str, Any] | None = field(default_factory=dict)  # None if it needs no run
    playing: Mapping[str, Any] = field(default_factory=dict)
    view: View = lambda row, run: [row]
    live: bool = False  # whether it asks the LLM what no recording of another variant has answered
    method: str = "CoPiC"


def _with_pool(row: Row, label: str, category: str, pool: Pool, round: int | None = None) -> Row:
    assert isinstance(row.player, ProgramPlayer)
    alone = [category] if len(pool) == 1 else []
    return Row(label, replace(row.player, pools={category: pool}, alone=alone), [category], round)


def _best_alone(row: Row, run: Run) -> Iterator[Row]:
    for category in row.categories:
        best, _ = best_alone(run, category, run.pool(category))
        yield _with_pool(row, row.label, category, (best,))


def _each_alone(row: Row, run: Run) -> Iterator[Row]:
    for category in row.categories:
        for number, program in enumerate(run.pool(category), 1):
            yield _with_pool(row, f"final program {number} alone", category, (program,))


def _first_drafts(row: Row, run: Run) -> Iterator[Row]:
    for category in row.categories:
        yield _with_pool(row, row.label, category, run.first_pool(category), 0)


def _rounds(row: Row, run: Run) -> Iterator[Row]:
    last = max(progress.evolved for progress in run.progress.categories.values())
    for category in row.categories:
        pools = [
            run.first_pool(category),
            *(run.pools_by_round(category)[1:] or [run.pool(category)]),
        ]
        for round in range(last + 1):
            label = f"best program after round {round}" if round else "best first draft"
            best, _ = best_alone(run, category, pools[min(round, len(pools) - 1)])
            yield _with_pool(row, label, category, (best,), round)


def _at_iteration(row: Row, run: Run, iteration: int) -> Row:
    player = ModelPlayer.of_run(row.player.domain, row.player.config, run, iteration)
    label = f"{row.label}, iteration {iteration}" if iteration else row.label
    return Row(label, player, row.categories)


def _iterations(row: Row, run: Run) -> list[Row]:
    if not run.progress.validated:
        raise CoPiCError(f"{run.folder} has no iteration after SFT.")
    return [_at_iteration(row, run, n) for n in range(1, run.progress.validated + 1)]


def _selector(label: str, name: str, **others: Any) -> Variant:
    return Variant(label, playing={"selector": {"name": name}}, **others)


def _pgpo(label: str, **settings: object) -> Variant:
    return Variant(label, {"pgpo": settings}, method="PGPO")


BOUND = "react-bound"
VARIANTS = {
    "copic": Variant("CoPiC, as served"),
    "bundled": Variant("bundled programs", training=None),
    "first-drafts": _selector("first drafts, random choice", "random", view=_first_drafts),
    "rounds": Variant("each round", view=_rounds),
    "each-alone": Variant("each program", view=_each_alone),
    "best-alone": Variant("best program alone", view=_best_alone),
    "random": _selector("random choice", "random"),
    "first": _selector("the leading program's first plan", "first"),
    "untrained": _selector("untrained selector", "untrained"),
    "trained": _selector("trained selector", "trained"),
    "judge": _selector("the LLM as judge", "judge", live=True),
    "no-evolution": Variant("no evolution", {"evolution": {"enabled": False}}),
    **{f"n{n}": Variant(f"n = {n}", {"evolution": {"programs": n}}, live=True) for n in (1, 3, 5)},
    "tsl": Variant("TSL (learns on these tasks)", {"tsl": True}, live=True),
    **{name: Variant(title, None, {"baseline": name}, live=True) for name, title in TITLES.items()},
    BOUND: Variant("ReAct on CoPiC's wins (lower bound)"),
    "base": Variant("the base model", None, method="PGPO"),
    "sft": Variant(
        "SFT with plans", view=lambda row, run: [_at_iteration(row, run, 0)], method="PGPO"
    ),
    "sft-no-plan": _pgpo("SFT without plans", plan="none", iterations=0),
    "pgpo": Variant("PGPO, as validation chose", method="PGPO"),
    "iterations": Variant("PGPO", view=_iterations, method="PGPO"),
    "pgpo-no-plan": _pgpo("PGPO without plans", plan="none"),
    "pgpo-prose": _pgpo("PGPO with plans in prose", plan="prose"),
    "pgpo-no-following": _pgpo("PGPO without plan-following pairs", following=False),
    "pgpo-no-sft": _pgpo("PGPO without the SFT term", sft_weight=0),
    "pgpo-published": _pgpo("PGPO with the paper's pairs", **PUBLISHED_PAIRS),
    "pgpo-one-wave": _pgpo("PGPO without exploring on", pairs=0),
    "pgpo-no-samples": _pgpo("PGPO without samples", samples=0),
    "pgpo-no-shorter": _pgpo("PGPO without shorter wins", shorter_wins=False),
    "pgpo-no-partial": _pgpo("PGPO without partial scores", partial_scores=False),
    "pgpo-no-recoveries": _pgpo("PGPO without recoveries", recoveries=False),
    "pgpo-no-corrections": _pgpo("PGPO without corrections", corrections=0),
    "pgpo-unaided": _pgpo("PGPO without the expert's help", recoveries=False, corrections=0),
    "pgpo-no-rehearsal": _pgpo("PGPO without rehearsal", rehearsal=False),
    "pgpo-whole-losers": _pgpo("PGPO with whole losing games", whole_losers=True),
    "pgpo-repeats": Variant(
        "PGPO, left to repeat itself", playing={"pgpo": {"repeats": True}}, method="PGPO"
    ),
    "sft-no-working": _pgpo("SFT without the working", working=False, iterations=0),
    "eto": _pgpo("ETO", method="eto"),
    "ipr": _pgpo("IPR", method="ipr"),
}
