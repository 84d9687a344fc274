"""Training and playing one table with one seed. Whatever is finished is read, not done again."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from copic.core.config import Config
from copic.core.domain import Domain, Task
from copic.core.env import Json
from copic.core.errors import for_each
from copic.core.registry import load_domain
from copic.core.tasks import evaluation_tasks, grouped, split_name
from copic.llm.calls import SHARED
from copic.llm.ledger import tokens_by_round
from copic.llm.planners import ReplayPlanner, choose_planner
from copic.methods import find_method
from copic.play.player import Player
from copic.play.workers.crew import Workers
from copic.runs.in_force import MACHINE, InForce
from copic.runs.run import Run
from copic.tools.bench.grid import Table
from copic.tools.bench.outcomes import Outcome, Outcomes
from copic.tools.bench.variants import VARIANTS, Row, Variant

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cell:
    variant: str
    label: str
    category: str
    outcome: Outcome | None  # None if it needs a live planner, and there is none
    training_tokens: Mapping[str, int] = field(default_factory=dict)  # its own, and any shared
    caveats: tuple[str, ...] = ()


@dataclass(frozen=True)
class SeedResults:
    """A table's cells for one seed."""

    cells: list[Cell]
    metrics: list[Json]  # of its main run, if it has one
    open_ended: tuple[str, ...]


def run_seed(table: Table, seed: int, out: Path, overrides: Config, bars: bool) -> SeedResults:
    domain, asked = (
        load_domain(table.domain),
        table.config.updated(overrides.given(), {"seed": seed}),
    )
    split, config = table.split or split_name(domain.test_split), InForce(domain, asked).fresh()
    tasks = grouped(evaluation_tasks(domain, config, split, table.task_seed, table.limit))
    entry = _Entry(table, domain, asked, tasks, out, bars)
    cells: list[Cell] = []
    for_each(table.variants, lambda name: cells.extend(entry.cells(name)))
    main = entry.run_folder("copic")
    return SeedResults(
        cells, Run(main).metrics() if Run.exists(main) else [], tuple(domain.open_ended)
    )


@dataclass(frozen=True)
class _Entry:
    table: Table
    domain: Domain
    asked: Config
    tasks: Mapping[str, Sequence[Task]]
    out: Path
    bars: bool

    def run_folder(self, name: str) -> Path:
        """Variants that train alike share a run."""
        variant = VARIANTS[name]
        own = name if variant.training or "baseline" in variant.playing else variant.method.lower()
        return self.out / "runs" / (self.table.run or self.table.name) / f"{own}-{self.asked.seed}"

    def cells(self, name: str) -> Iterator[Cell]:
        variant = VARIANTS[name]
        if variant.live and not self._can_ask(variant):
            yield from (Cell(name, variant.label, category, None) for category in self.tasks)
            return
        player, run = self._player(name, variant)
        usages = run.ledger.usages() if run else {}
        estimates = ["tokens are estimates"] if any(u.estimated for u in usages.values()) else []
        served = Row(variant.label, player, list(self.tasks))
        outcomes = Outcomes(self.table, self.out / "outcomes")
        with Workers(self.domain, player.config, self.bars) as workers:
            for row in variant.view(served, run) if run else [served]:
                tasks = {category: self.tasks[category] for category in row.categories}
                for category, outcome in outcomes.of(row, workers, tasks).items():
                    spent = Counter[str]()
                    for (owner, round), count in tokens_by_round(usages).items():
                        spent[owner] += count if row.round is None or round <= row.round else 0
                    tokens = {owner: spent[owner] for owner in (category, SHARED)}
                    caveats = (*row.player.all_caveats, *estimates, *outcome.caveats)
                    yield Cell(name, row.label, category, outcome, tokens, caveats)

    def _player(self, name: str, variant: Variant) -> tuple[Player, Run | None]:
        method, folder = find_method(variant.method), self.run_folder(name)
        if variant.training is None:
            player = method(self.domain, config=self.asked.updated(variant.playing)).player
            by_hand = player.config.baseline and self.asked.planner.name == "manual"
            return player.recording(folder) if by_hand else player, None
        if not (Run.exists(folder) and Run(folder).progress.finished):
            logger.info("%s: training %s.", self.table.name, folder.name)
        config = self.asked.updated(variant.training)
        others = sorted(folder.parent.glob(f"*-{self.asked.seed}"))
        learner = method(self.domain, config=config, progress=self.bars).reusing(*others)
        learner.learn(folder, resume=True)
        here = self.asked.model_dump(include=MACHINE | {"planner": True}, exclude_unset=True)
        agent = method.load(folder, self.domain, config=Config.layered(here, variant.playing))
        return agent.player, Run(folder)

    def _can_ask(self, variant: Variant) -> bool:
        planner = self.asked.planner.name or ""
        if planner and (baseline := variant.playing.get("baseline")):
            chosen = choose_planner(self.domain, self.asked)
            return not isinstance(chosen, ReplayPlanner) or chosen.knows(baseline)
        if variant.playing:
            return planner.startswith("openai:")
        keeps_programs = "tsl" in (variant.training or ()) and self.asked.programs and not planner
        return bool(planner.startswith(("openai:", "manual")) or keeps_programs)
