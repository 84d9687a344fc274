"""Categories that share their programs, and so evolve as one."""

from collections.abc import Mapping
from dataclasses import dataclass

from copic.core.config import Config
from copic.core.tasks import TrainingTasks
from copic.llm.calls import SHARED


@dataclass(frozen=True)
class Family:
    name: str  # as the ledger has it
    categories: tuple[str, ...]
    tasks: TrainingTasks

    @property
    def head(self) -> str:
        """The category whose progress the others copy."""
        return self.categories[0]


def families(tasks: Mapping[str, TrainingTasks], config: Config) -> list[Family]:
    if config.evolution.shared:
        return [Family(SHARED, tuple(tasks), TrainingTasks.joined([*tasks.values()]))]
    return [Family(category, (category,), its) for category, its in tasks.items()]
