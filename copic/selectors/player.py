"""Programs with a selector: what a CoPiC agent acts with once training is over."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from copic.core.config import Config
from copic.core.domain import Domain, Task
from copic.core.env import Json
from copic.core.errors import CoPiCError
from copic.core.files import checksum
from copic.core.locks import fork_safe_lock
from copic.core.programs import read_pools
from copic.core.records import Decision, Episode, Pool, derive_seed, digest
from copic.core.tasks import grouped
from copic.llm.client import LLM
from copic.play.contracts import Job, Learner, Offer, Selector
from copic.play.decision import decide, has_choice
from copic.play.player import Player
from copic.play.workers.crew import Workers
from copic.runs.run import Run
from copic.sandbox.host import Sandbox, packed
from copic.selectors import TRAINED, UNTRAINED, make_selector

_loading = fork_safe_lock()


@dataclass(frozen=True)
class ProgramPlayer(Player):
    pools: Mapping[str, Pool]
    checkpoint: Path | None = None  # the selector's trained weights

    @classmethod
    def of_programs(cls, domain: Domain, config: Config) -> Self:
        """The given programs, or else the domain's bundled ones."""
        folder = config.programs or (domain.bundle and domain.bundle / "programs")
        if folder is None:
            raise CoPiCError(f"{domain.name} has no bundled programs. Train, or give programs.")
        if config.selector.name in (TRAINED, UNTRAINED):
            make_selector(domain, config)  # which refuses
        pools = read_pools(folder, domain.categories)
        return cls(domain, config, {name: pool for name, pool in pools.items() if pool})

    @classmethod
    def of_run(cls, domain: Domain, config: Config, run: Run) -> Self:
        """As training left it. If `config` names a selector, that chooses in every category."""
        asked, own, progress = config.selector.name, run.manifest.config.selector.name, run.progress
        if not progress.categories:
            raise CoPiCError(f"{run.folder} has no programs yet. Resume its training.")
        if asked == TRAINED and not progress.best:
            raise CoPiCError(f"{run.folder} has no trained selector.")
        if asked == UNTRAINED and not run.checkpoint(progress.best).exists():
            raise CoPiCError(f"{run.folder} was trained with no selector model. Name one.")
        pool_of = run.pool if asked else run.served
        pools = {name: pool_of(name) for name in domain.categories if name in progress.categories}
        if asked in (None, TRAINED, UNTRAINED):
            config = config.updated({"selector": {"name": own}})
        trained = asked in (None, TRAINED) and progress.best
        checkpoint = run.checkpoint(progress.best) if trained else None
        return cls(domain, config, pools, checkpoint, caveats=run.caveats)

    def decide(self, task: Json, state: Json) -> Decision:
        """Outside an episode, so the seed comes from the arguments."""
        limits = self.config.sandbox
        situation = packed(task, state, limits)
        task, state = json.loads(situation)
        if not (isinstance(task, dict) and isinstance(state, dict)):
            raise CoPiCError("plan takes two dicts: an observation's 'task' and its 'state'.")
        category = self.domain.category(task)
        seed = derive_seed(self.config.seed, json.dumps([task, state], sort_keys=True))
        sandboxes = [Sandbox(program, limits) for program in self.pool(category)]
        offer = Offer(task, state, (), seed=seed)
        return decide(sandboxes, self.selector([category]), offer, situation)

    def attempt(
        self, workers: Workers, tasks: Sequence[Task], seed: int, trace: bool
    ) -> list[Episode]:
        episodes = []
        for category, its in grouped(tasks).items():
            pool = self.pool(category)
            jobs = [Job(task, pool, derive_seed(seed, task.id), trace=trace) for task in its]
            episodes += workers.play(jobs, self.selector([category]), f"Playing {category}")
        return episodes

    def pool(self, category: str) -> Pool:
        if category not in self.pools:
            known = ", ".join(self.pools)
            raise CoPiCError(f"There are no programs for the category '{category}', only {known}.")
        return self.pools[category]

    def selector(self, categories: Sequence[str]) -> Selector | None:
        """It is loaded only once some category has a choice to make."""
        if not any([has_choice(self.pool(category)) for category in categories]):  # noqa: C419
            return None
        with _loading:
            return self._selector

    def llm(self, categories: Sequence[str]) -> LLM | None:
        selector = self.selector(categories)
        return selector.llm if selector else None

    def label(self, categories: Sequence[str]) -> str:
        selector = self.selector(categories)
        if selector is None:
            return "one program a category"
        label = selector.label
        if isinstance(selector, Learner):
            label += ", trained" if self.checkpoint else ", untrained"
        if lone := [category for category in categories if not has_choice(self.pool(category))]:
            label += f"; one program alone in {', '.join(lone)}"
        return label

    def identity(self, category: str) -> object:
        pool, config = self.pool(category), self.config
        if not has_choice(pool):
            return digest(pool)
        weights = (
            [checksum(f) for f in sorted(self.checkpoint.iterdir())] if self.checkpoint else []
        )
        planner = (config.planner.name, config.planner.temperature) if self.llm([category]) else ()
        return digest(pool), config.selector.model_dump(exclude={"device"}), weights, planner

    @cached_property
    def _selector(self) -> Selector:
        selector = make_selector(self.domain, self.config)
        if self.checkpoint and isinstance(selector, Learner):
            selector.restore(self.checkpoint)
        return selector
