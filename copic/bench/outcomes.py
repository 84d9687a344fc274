"""How a policy did on a category's tasks, saved under all that decides it.

Rows that come to the same are thus played once, and a stopped benchmark plays nothing twice.
"""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from copic.baselines import least_tokens
from copic.bench.grid import Table
from copic.domain import Domain, Task
from copic.errors import CoPiCError
from copic.files import read_record, write_atomically
from copic.pgpo.policy import ModelPolicy
from copic.policy import JUDGE, Policy
from copic.records import Episode, Record
from copic.results import Played
from copic.tasks import grouped
from copic.validation import digest
from copic.workers import Workers

logger = logging.getLogger(__name__)


class Outcome(Record):
    episodes: tuple[Episode, ...] = ()
    llm_tokens: int = 0
    react_tokens: int = 0  # the least that ReAct would spend on the episodes that were won

    def adding(self, played: Played, domain: Domain, tasks: Sequence[Task]) -> "Outcome":
        untraced = {"decisions": (), "task": {}, "opening": ""}
        by_id = {e.id: e.model_copy(update=untraced) for e in (*self.episodes, *played.episodes)}
        won = [episode for episode in played.episodes if episode.success]
        return Outcome(
            episodes=[by_id[task.id] for task in tasks if task.id in by_id],
            llm_tokens=self.llm_tokens + played.llm_tokens,
            react_tokens=self.react_tokens + sum(least_tokens(domain, episode) for episode in won),
        )


@dataclass(frozen=True)
class Outcomes:
    table: Table
    seed: int  # of training
    folder: Path

    def of(
        self,
        policy: Policy | ModelPolicy,
        workers: Workers,
        tasks: Mapping[str, Sequence[Task]],
        label: str,
    ) -> dict[str, Outcome]:
        files = {category: self._file(policy, its) for category, its in tasks.items()}
        outcomes = {
            name: read_record(path, Outcome) if path.exists() else Outcome()
            for name, path in files.items()
        }
        done = {name: {e.id for e in outcome.episodes} for name, outcome in outcomes.items()}
        missing = grouped(t for name, its in tasks.items() for t in its if t.id not in done[name])
        if missing:
            logger.info("%s, %s: playing %s.", self.table.name, ", ".join(missing), label)
            for name, played in policy.play(workers, missing, self.table.task_seed, True).items():
                outcomes[name] = outcomes[name].adding(played, policy.domain, tasks[name])
                write_atomically(files[name], outcomes[name].model_dump_json())
                if played.stopped:
                    raise CoPiCError(
                        f"{label} stopped, and what it played is saved: {played.stopped}"
                    )
        return outcomes

    def _file(self, policy: Policy | ModelPolicy, tasks: Sequence[Task]) -> Path:
        category = tasks[0].category
        played = self.table.split, self.table.task_seed, [task.id for task in tasks]
        facts = (self._identity(policy, category), played)
        key = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        return self.folder / policy.domain.name / category / f"{key}.json"

    def _identity(self, policy: Policy | ModelPolicy, category: str) -> object:
        config = policy.config
        rules = (self.table.domain, config.max_steps, config.stall_limit, config.sandbox)
        if isinstance(policy, ModelPolicy):
            settings = config.pgpo.model_dump(exclude={"device", "recompute", "expert"})
            return rules, settings, policy.weights and _checksum(policy.weights)
        asking = (config.planner.name, config.planner.temperature, self.seed)
        if config.baseline:
            return rules, config.baseline, config.trials, asking
        pool = policy.pool(category)
        if len(pool) == 1:
            return rules, digest(pool)
        weights = policy.checkpoint and [*map(_checksum, sorted(policy.checkpoint.iterdir()))]
        selector = config.selector
        model = (selector.name, selector.precision, selector.max_prompt_tokens, weights)
        return rules, digest(pool), model, asking if selector.name == JUDGE else None


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
