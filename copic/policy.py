"""What acts once training is over: a pool for each category, and a way to choose within it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from copic.baselines import REACT, REFLEXION, ReAct, reflexion
from copic.config import Config
from copic.domain import Domain, Task
from copic.episode import Job
from copic.errors import CoPiCError
from copic.planner.choice import live_llm
from copic.planner.llm import LLM
from copic.programs import read_pools
from copic.records import Episode, Pool, derive_seed
from copic.results import Played
from copic.run import Run
from copic.selector import Selector
from copic.selector.judge import Judge
from copic.workers import Workers

if TYPE_CHECKING:
    from copic.selector.model import LMSelector

logger = logging.getLogger(__name__)

RANDOM, JUDGE, TRAINED, UNTRAINED = "random", "judge", "trained", "untrained"


@dataclass(frozen=True)
class Policy:
    domain: Domain
    config: Config
    pools: Mapping[str, Pool]
    checkpoint: Path | None = None  # the selector's trained weights
    history: tuple[str, ...] = ()  # what results must say about its training

    @classmethod
    def of_programs(cls, domain: Domain, config: Config) -> "Policy":
        """The given programs, or else the domain's bundled ones."""
        if config.baseline:
            return cls(domain, config, {})
        if config.selector.name in (TRAINED, UNTRAINED):
            raise CoPiCError(f"The selector '{config.selector.name}' needs a run to take it from.")
        folder = config.programs or (domain.bundle and domain.bundle / "programs")
        if folder is None:
            raise CoPiCError(f"{domain.name} has no bundled programs. Train, or give programs.")
        pools = read_pools(folder, domain.categories)
        return cls(domain, config, {name: pool for name, pool in pools.items() if pool})

    @classmethod
    def of_run(cls, domain: Domain, config: Config, run: Run) -> "Policy":
        """As training left it. If `config` names a selector, that chooses in every category."""
        trained, chosen, progress = run.manifest.config.selector, config.selector.name, run.progress
        if not progress.categories:
            raise CoPiCError(f"{run.folder} has no programs yet. Resume its training.")
        pools = {}
        for category in filter(progress.categories.__contains__, domain.categories):
            alone = None if chosen else progress.categories[category].served_by
            pools[category] = tuple(p for p in run.pool(category) if alone in (None, p.name))
        if chosen == TRAINED and not progress.best:
            raise CoPiCError(f"{run.folder} has no trained selector.")
        if chosen == UNTRAINED and trained.name == RANDOM:
            raise CoPiCError(f"{run.folder} was trained with no selector model. Name one.")
        checkpoint = None
        if chosen in (None, TRAINED, UNTRAINED):
            config = Config.layered(config.chosen(), {"selector": {"name": trained.name}})
            if progress.best and chosen != UNTRAINED:
                checkpoint = run.checkpoint(progress.best)
        return cls(domain, config, pools, checkpoint, run.caveats)

    def pool(self, category: str) -> Pool:
        if category not in self.pools:
            known = ", ".join(self.pools)
            raise CoPiCError(f"There are no programs for the category '{category}', only {known}.")
        return self.pools[category]

    def selector_for(self, category: str) -> Selector | None:
        """None stands for random choice. A lone program needs no selector, so none is loaded."""
        return self._selector if len(self.pool(category)) > 1 else None

    def label(self, categories: list[str]) -> str:
        """In words, what chooses among the plans in these categories."""
        if baseline := self.config.baseline:
            trials = f", up to {self.config.trials} trials of each task" * (baseline == "reflexion")
            return f"{baseline} with {self.config.planner.name}{trials}"
        lone = [category for category in categories if len(self.pool(category)) <= 1]
        if lone == categories:
            return "one program a category"
        name = self.config.selector.name
        if name not in (RANDOM, JUDGE):
            model = getattr(self._selector, "name", name)
            name = f"{model}, {'trained' if self.checkpoint else 'untrained'}"
        return f"{name}; one program alone in {', '.join(lone)}" if lone else str(name)

    def play(
        self, workers: Workers, tasks: Mapping[str, Sequence[Task]], seed: int, trace: bool = False
    ) -> dict[str, Played]:
        config, played = self.config, {}
        asks = config.baseline or config.selector.name == JUDGE
        llm = self._llm() if asks else None
        try:
            for category, its_tasks in tasks.items():
                before = llm.budget.spent if llm else 0
                pool = None if config.baseline else self.pool(category)
                jobs = [Job(t, pool, derive_seed(seed, t.id), trace=trace) for t in its_tasks]
                episodes = self._play(workers, jobs, llm)
                if llm is None:
                    played[category] = Played(episodes)
                    continue
                played[category] = Played(episodes, llm.budget.spent - before, llm.failure)
                if llm.failure:
                    break
        finally:
            if llm:
                llm.halted.set()
        return played

    def _play(self, workers: Workers, jobs: list[Job], llm: LLM | None) -> list[Episode]:
        category = jobs[0].task.category
        title = f"Playing {category}"
        if llm is None:
            return workers.play(jobs, self.selector_for(category), title)
        if self.config.baseline == REACT:
            return workers.play(jobs, ReAct(self.domain, llm), title)
        if self.config.baseline == REFLEXION:
            return reflexion(ReAct(self.domain, llm), workers, jobs, self.config.trials, title)
        return workers.play(jobs, Judge(llm), title)

    def _llm(self) -> LLM:
        return live_llm(self.domain, self.config, self.config.baseline or "The selector 'judge'")

    @cached_property
    def _selector(self) -> Selector | None:
        name = self.config.selector.name
        if name == RANDOM:
            return None
        if name == JUDGE:
            return Judge(self._llm())
        selector = load_selector(self.config)
        if self.checkpoint:
            selector.restore(self.checkpoint)
        return selector


def load_selector(config: Config) -> "LMSelector":
    from copic.selector.model import LMSelector  # torch takes seconds to import

    selector = LMSelector(config.selector, derive_seed(config.seed, "selector"))
    logger.info("Selector: %s on %s.", selector.name, selector.device)
    return selector
