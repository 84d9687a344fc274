"""Training and playing one table with one seed. Whatever is finished is read, not done again."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from copic import settings
from copic.agent import CoPiCAgent
from copic.bench.grid import Table
from copic.bench.outcomes import Outcome, Outcomes
from copic.bench.variants import BOUND, VARIANTS, Variant
from copic.config import Config
from copic.domain import Domain, Task
from copic.env import Json
from copic.evaluation import caveats_of
from copic.pgpo.agent import PGPOAgent
from copic.pgpo.policy import ModelPolicy
from copic.policy import Policy
from copic.registry import load_domain
from copic.run import Run
from copic.tasks import evaluation_tasks, grouped, split_name
from copic.workers import Workers

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cell:
    variant: str
    label: str
    category: str
    outcome: Outcome | None  # None if it needs a live planner, and there is none
    training_tokens: int = 0
    caveats: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sample:
    """A table's cells for one seed."""

    cells: list[Cell]
    metrics: list[Json]  # of its main run, if it has one
    open_ended: tuple[str, ...]


def sample(table: Table, seed: int, out: Path, overrides: Config, progress: bool) -> Sample:
    domain = load_domain(table.domain)
    chosen = Config.layered(table.config.chosen(), overrides.chosen(), {"seed": seed})
    config = settings.for_domain(domain, chosen)
    split = table.split or split_name(domain.test_split)
    tasks = grouped(evaluation_tasks(domain, config, split, table.task_seed, table.limit))
    cells: list[Cell] = []
    with Workers(domain, config, progress) as workers:
        player = _Player(table, domain, chosen, out, workers, progress)
        for name in table.variants:
            cells += player.cells(name, tasks)
    main = player.run_folder("copic")
    metrics = Run(main).metrics() if Run.exists(main) else []
    return Sample(cells, metrics, tuple(domain.open_ended))


@dataclass(frozen=True)
class _Row:
    label: str
    policy: Policy | ModelPolicy
    workers: Workers
    categories: list[str]
    round: int | None = None  # the last whose tokens it needed


@dataclass(frozen=True)
class _Player:
    table: Table
    domain: Domain
    chosen: Config
    out: Path
    workers: Workers
    progress: bool

    def run_folder(self, name: str) -> Path:
        """Variants that train alike share a run."""
        variant = VARIANTS[name]
        own = name if variant.training else variant.method.lower()
        return self.out / "runs" / (self.table.run or self.table.name) / f"{own}-{self.chosen.seed}"

    def cells(self, name: str, tasks: dict[str, list[Task]]) -> Iterator[Cell]:
        variant = VARIANTS[name]
        if variant.live and not self._can_ask(variant):
            yield from (Cell(name, variant.label, category, None) for category in tasks)
            return
        run = None if variant.training is None else self._trained(name, variant)
        usages = run.ledger.usages() if run else {}
        estimates = ("tokens are estimates",) * any(usage.estimated for usage in usages.values())
        outcomes = Outcomes(self.table, self.chosen.seed, self.out / "outcomes")
        rows = self._model_rows if variant.method == "PGPO" else self._program_rows
        for row in rows(variant, run, list(tasks)):
            its = {category: tasks[category] for category in row.categories}
            for category, outcome in outcomes.of(row.policy, row.workers, its, row.label).items():
                tokens = (name != BOUND) * sum(
                    usage.tokens
                    for call, usage in usages.items()
                    if call.category == category and (row.round is None or call.round <= row.round)
                )
                caveats = caveats_of(row.policy) + estimates
                yield Cell(name, row.label, category, outcome, tokens, caveats)

    def _program_rows(
        self, variant: Variant, run: Run | None, categories: list[str]
    ) -> Iterator[_Row]:
        if run:
            policy = Policy.of_run(self.domain, self._playing(variant, run), run)
        else:
            chosen = Config.layered(self.chosen.chosen(), variant.playing)
            policy = Policy.of_programs(self.domain, settings.for_domain(self.domain, chosen))
        for category in categories:
            if run and variant.pools:
                for label, pool, round in variant.pools(run, category):
                    its = replace(policy, pools={category: pool})
                    yield _Row(label, its, self.workers, [category], round)
            else:
                yield _Row(variant.label, policy, self.workers, [category])

    def _model_rows(
        self, variant: Variant, run: Run | None, categories: list[str]
    ) -> Iterator[_Row]:
        for label, iteration in variant.iterations(run) if run else [("", None)]:
            if run:
                config = self._playing(variant, run)
                policy = ModelPolicy.of_run(self.domain, config, run, iteration)
            else:
                policy = ModelPolicy.untrained(self.domain, self.chosen)
            with Workers(self.domain, policy.config, self.progress) as workers:
                yield _Row(variant.label + label, policy, workers, categories)

    def _playing(self, variant: Variant, run: Run) -> Config:
        planner = {"planner": self.chosen.planner.model_dump(exclude_unset=True)}
        chosen = Config.layered(settings.of_machine(self.chosen), planner, variant.playing)
        return settings.for_playing(self.domain, chosen, run)

    def _can_ask(self, variant: Variant) -> bool:
        planner = self.chosen.planner.name or ""
        if variant.playing:
            return planner.startswith("openai:")
        keeps_programs = "tsl" in (variant.training or ()) and self.chosen.programs and not planner
        return bool(planner.startswith(("openai:", "manual")) or keeps_programs)

    def _trained(self, name: str, variant: Variant) -> Run:
        folder = self.run_folder(name)
        chosen = Config.layered(self.chosen.chosen(), variant.training or {})
        if not (Run.exists(folder) and Run(folder).progress.finished):
            logger.info("%s: training %s.", self.table.name, folder.name)
        agent = PGPOAgent if variant.method == "PGPO" else CoPiCAgent
        agent(self.domain, config=chosen, progress=self.progress).learn(folder, resume=True)
        return Run(folder)
