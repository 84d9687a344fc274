"""Training and playing one table with one seed. Whatever is finished is read, not done again."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from copic import settings
from copic.agent import CoPiCAgent
from copic.baselines import least_tokens
from copic.bench.grid import Table
from copic.bench.variants import BOUND, VARIANTS, Variant
from copic.config import Config
from copic.domain import Domain, Json, Task
from copic.evaluation import play_tasks
from copic.files import read_record, write_atomically
from copic.policy import Policy
from copic.records import Episode, Record
from copic.registry import load_domain
from copic.run import Run
from copic.tasks import evaluation_tasks, grouped
from copic.validation import digest
from copic.workers import Workers

logger = logging.getLogger(__name__)


class Outcome(Record):
    """A policy on the tasks of one category."""

    episodes: list[Episode]
    llm_tokens: int
    react_tokens: int  # the least that ReAct would spend on the episodes that were won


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
    max_steps: int
    open_ended: tuple[str, ...]


def sample(table: Table, seed: int, out: Path, overrides: Config, progress: bool) -> Sample:
    domain = load_domain(table.domain)
    chosen = Config.layered(table.config.chosen(), overrides.chosen(), {"seed": seed})
    config = settings.for_domain(domain, chosen)
    split = table.split or domain.test_split
    tasks = grouped(evaluation_tasks(domain, config, split, table.task_seed, table.limit))
    cells: list[Cell] = []
    with Workers(domain, config, progress) as workers:
        player = _Player(table, domain, chosen, out, workers, progress)
        for name in table.variants:
            cells += player.cells(name, tasks)
    main = player.run_folder("copic")
    metrics = Run(main).metrics() if Run.exists(main) else []
    return Sample(cells, metrics, config.max_steps or domain.max_steps, tuple(domain.open_ended))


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
        own = name if VARIANTS[name].training else "copic"
        return self.out / "runs" / (self.table.run or self.table.name) / f"{own}-{self.chosen.seed}"

    def cells(self, name: str, tasks: dict[str, list[Task]]) -> Iterator[Cell]:
        variant = VARIANTS[name]
        if variant.live and not self._can_ask(variant):
            yield from (Cell(name, variant.label, category, None) for category in tasks)
            return
        run = None if variant.training is None else self._trained(name, variant)
        if run:
            local = {"planner": self.chosen.planner.model_dump(exclude_unset=True)}
            chosen = Config.layered(local, variant.playing)
            policy = Policy.of_run(self.domain, settings.for_playing(self.domain, chosen, run), run)
        else:
            chosen = Config.layered(self.chosen.chosen(), variant.playing)
            policy = Policy.of_programs(self.domain, settings.for_domain(self.domain, chosen))
        caveats = tuple(filter(None, (self.domain.caveat, *policy.caveats)))
        usages = run.ledger.usages() if run else {}
        if any(usage.estimated for usage in usages.values()):
            caveats += ("tokens are estimates",)
        for category, its_tasks in tasks.items():
            rows = (
                [(variant.label, policy, None)]
                if not (run and variant.pools)
                else [
                    (label, replace(policy, pools={category: pool}), round)
                    for label, pool, round in variant.pools(run, category)
                ]
            )
            for label, its_policy, round in rows:
                tokens = sum(
                    usage.tokens
                    for call, usage in usages.items()
                    if call.category == category and (round is None or call.round <= round)
                )
                outcome = self._outcome(its_policy, its_tasks, label)
                yield Cell(name, label, category, outcome, tokens * (name != BOUND), caveats)

    def _can_ask(self, variant: Variant) -> bool:
        planner = self.chosen.planner.name or ""
        if variant.playing:
            return planner.startswith("openai:")
        keeps_programs = "tsl" in (variant.training or ()) and self.chosen.programs and not planner
        return bool(planner.startswith(("openai:", "manual")) or keeps_programs)

    def _trained(self, name: str, variant: Variant) -> Run:
        folder = self.run_folder(name)
        chosen = Config.layered(self.chosen.chosen(), variant.training or {})
        if Run.exists(folder) and Run(folder).progress.finished:
            settings.for_resuming(self.domain, chosen, Run(folder))  # refuses other settings
        else:
            logger.info("%s: training %s.", self.table.name, folder.name)
            CoPiCAgent(self.domain, config=chosen, progress=self.progress).learn(
                folder, resume=True
            )
        return Run(folder)

    def _outcome(self, policy: Policy, tasks: Sequence[Task], label: str) -> Outcome:
        """Saved under all that decides it, so rows that come to the same are played once."""
        category = tasks[0].category
        facts = (self._identity(policy, category), self.table.task_seed, [t.id for t in tasks])
        key = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        path = self.out / "outcomes" / self.domain.name / category / f"{key}.json"
        if not path.exists():
            logger.info("%s, %s: playing %s.", self.table.name, category, label)
            played = play_tasks(policy, self.workers, tasks, self.table.task_seed, trace=True)
            outcome = Outcome(
                episodes=[
                    e.model_copy(update={"decisions": (), "task": {}}) for e in played.episodes
                ],
                llm_tokens=played.llm_tokens,
                react_tokens=sum(
                    least_tokens(self.domain, e) for e in played.episodes if e.success
                ),
            )
            write_atomically(path, outcome.model_dump_json())
        return read_record(path, Outcome)

    def _identity(self, policy: Policy, category: str) -> object:
        config = policy.config
        rules = (self.table.domain, config.max_steps, config.stall_limit, config.sandbox)
        asking = (config.planner.name, config.planner.temperature, self.chosen.seed)
        if config.baseline:
            return rules, config.baseline, config.trials, asking
        pool = policy.pool(category)
        if len(pool) == 1:
            return rules, digest(pool)
        weights = (
            policy.checkpoint and (policy.checkpoint / "adapter_model.safetensors").read_bytes()
        )
        selector = config.selector
        model = (selector.name, selector.precision, selector.max_prompt_tokens, weights)
        return rules, digest(pool), model, asking if selector.name == "judge" else None
