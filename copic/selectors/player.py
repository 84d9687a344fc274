"""Programs with a selector: what a CoPiC agent acts with once training is over."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from copic.core.config import Config
from copic.core.domain import Domain, Task
from copic.core.env import Json, json_text
from copic.core.errors import CoPiCError
from copic.core.files import checksum
from copic.core.locks import fork_safe_lock
from copic.core.programs import read_pools
from copic.core.records import Decision, Episode, Pool, derive_seed, digest
from copic.core.tasks import grouped
from copic.llm.client import LLM
from copic.play.contracts import Job, Learner, Offer, Selector
from copic.play.decision import decide, has_choice, with_logits
from copic.play.player import Player
from copic.play.workers.crew import Workers
from copic.runs.run import Run
from copic.sandbox.host import Sandbox, packed
from copic.selectors import TRAINED, UNTRAINED, follows_leader, make_selector
from copic.selectors.blind import First

_loading = fork_safe_lock()


@dataclass(frozen=True)
class ProgramPlayer(Player):
    pools: Mapping[str, Pool]
    checkpoints: Mapping[str, Path] = field(default_factory=dict)  # where a selector has learned
    alone: Collection[str] = ()  # the categories in which one program plays its first plans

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
        begun = {
            name: progress.categories[name]
            for name in domain.categories
            if name in progress.categories
        }
        checkpoints = {
            name: run.checkpoint(its.checkpoint) for name, its in begun.items() if its.checkpoint
        }
        if asked == TRAINED and not checkpoints:
            raise CoPiCError(f"{run.folder} has no trained selector.")
        if asked == UNTRAINED and own == "random":
            raise CoPiCError(f"{run.folder} was trained with no selector model. Name one.")
        if asked in (None, TRAINED, UNTRAINED):
            config = config.updated({"selector": {"name": own}})
        pools = {name: run.led(name) if asked else run.served(name) for name in begun}
        alone = [name for name, its in begun.items() if its.served_by and not asked]
        uses_own = asked in (None, TRAINED) or asked == own == "features"
        return cls(
            domain, config, pools, checkpoints if uses_own else {}, alone, caveats=run.caveats
        )

    def decide(self, task: Json, state: Json, memory: Json) -> Decision:
        """Outside an episode, so the seed comes from the arguments."""
        limits = self.config.sandbox
        situation = packed(task, state, limits)
        task, state = json.loads(situation)
        if not all(isinstance(each, dict) for each in (task, state, memory)):
            raise CoPiCError("plan takes dicts: an observation's 'task' and 'state', and a memory.")
        category = self.domain.category(task)
        seed = derive_seed(self.config.seed, json.dumps([task, state], sort_keys=True))
        sandboxes = [
            Sandbox(program, limits, json_text(memory.get(program.name, {}), "memory"))
            for program in self.pool(category)
        ]
        offer = Offer(task, state, (), seed=seed)
        made = decide(sandboxes, self.selector(category), offer, situation, limits.max_plans)
        for sandbox in sandboxes:
            if sandbox.memory != "{}" or sandbox.program.name in memory:
                memory[sandbox.program.name] = json.loads(sandbox.memory)
        return with_logits(*made)

    def attempt(
        self, workers: Workers, tasks: Sequence[Task], seed: int, trace: bool
    ) -> list[Episode]:
        episodes = []
        for category, its in grouped(tasks).items():
            pool = self.pool(category)
            jobs = [Job(task, pool, derive_seed(seed, task.id), trace=trace) for task in its]
            episodes += workers.play(jobs, self.selector(category), f"Playing {category}")
        return episodes

    def pool(self, category: str) -> Pool:
        if category not in self.pools:
            known = ", ".join(self.pools)
            raise CoPiCError(f"There are no programs for the category '{category}', only {known}.")
        return self.pools[category]

    def selector(self, category: str) -> Selector | None:
        """None if it has no choice to make. A model is loaded only when it is first needed."""
        with _loading:
            if category not in self._selectors:
                self._selectors[category] = self._load(category)
            return self._selectors[category]

    def llm(self, categories: Sequence[str]) -> LLM | None:
        return next((its.llm for its in map(self.selector, categories) if its), None)

    def label(self, categories: Sequence[str]) -> str:
        lone = [category for category in categories if self.selector(category) is None]
        if not (choosing := [category for category in categories if category not in lone]):
            return "one program a category"
        if self.checkpoints.keys() & choosing:
            label = f"{self._kind[0].label}, trained"
        elif follows_leader(self.config.selector):
            label = First.label
        else:
            kind, _ = self._kind
            label = f"{kind.label}, untrained" if isinstance(kind, Learner) else kind.label
        return f"{label}; one program alone in {', '.join(lone)}" if lone else label

    def identity(self, category: str) -> object:
        pool, config, checkpoint = self.pool(category), self.config, self.checkpoints.get(category)
        if self.selector(category) is None:
            return digest(pool)
        weights = [*map(checksum, sorted(checkpoint.iterdir()))] if checkpoint else []
        planner = (config.planner.name, config.planner.temperature) if self.llm([category]) else ()
        return digest(pool), config.selector.model_dump(exclude={"device"}), weights, planner

    def _load(self, category: str) -> Selector | None:
        pool, checkpoint = self.pool(category), self.checkpoints.get(category)
        if category in self.alone or not has_choice(pool):
            return None
        if not checkpoint and follows_leader(self.config.selector):
            return First() if len(pool) > 1 else None
        kind, untrained = self._kind
        if not (checkpoint and isinstance(kind, Learner)):
            return untrained
        kind.restore(checkpoint)
        return kind.frozen()

    @cached_property
    def _selectors(self) -> dict[str, Selector | None]:
        return {}

    @cached_property
    def _kind(self) -> tuple[Selector | Learner, Selector]:
        """The kind, and how it chooses before any checkpoint is restored."""
        kind = make_selector(self.domain, self.config)
        return kind, kind.frozen() if isinstance(kind, Learner) else kind
