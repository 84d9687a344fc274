"""Which tasks are played for training, for validation and for evaluation."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import zip_longest
from typing import Literal, TypeVar

from copic.core.config import Config
from copic.core.domain import Domain, Task
from copic.core.errors import CoPiCError
from copic.core.records import Episode, derive_seed

Item = TypeVar("Item", Task, Episode)
Part = Literal["validation", "confirming", "untouched"]  # of the tasks that are set aside

VALIDATION = "validation"  # a split that every domain has: the part of "train" that is set aside
OWN_VALIDATION = "domain:validation"  # what a domain's own split of that name is called instead
_UNTOUCHED = 100  # tasks of a category at most, and about twice as many in all


@dataclass(frozen=True)
class TrainingTasks:
    """One category's share of the training split, and the tasks set aside from it."""

    training: Sequence[Task]
    validation: Sequence[Task]  # they choose among programs and checkpoints
    confirming: Sequence[Task] = ()  # they say whether what was chosen is really better
    untouched: Sequence[Task] = ()  # they decide nothing, and measure what training gained

    @classmethod
    def joined(cls, shares: Sequence["TrainingTasks"]) -> "TrainingTasks":
        """Those of several categories, which take turns."""
        return cls(*(in_turn(getattr(share, f.name) for share in shares) for f in fields(cls)))

    def nth(self, index: int) -> Task:
        return self.training[index % len(self.training)]


def training_tasks(domain: Domain, config: Config) -> dict[str, TrainingTasks]:
    """The validation tasks are the same for every seed, so that runs can be compared on them."""
    divided = {}
    split = domain.test_split if config.tsl else "train"
    for category, tasks in _by_category(domain, split, 0, config.categories).items():
        if len(tasks) < 2:
            raise CoPiCError(f"The category '{category}' needs at least 2 training tasks.")
        held = min(config.validation_tasks, len(tasks) // 2)
        training = tasks[0 if config.tsl else held :]
        random.Random(derive_seed(config.seed, category)).shuffle(training)
        divided[category] = TrainingTasks(training, tasks[:held])
    return divided


def guarded_tasks(domain: Domain, config: Config) -> dict[str, TrainingTasks]:
    """With confirming and untouched tasks set aside too. These are also the same for every seed."""
    divided = training_tasks(domain, config)
    confirms = config.evolution.gate or config.selector.anchored
    share = max(16, 2 * _UNTOUCHED // len(domain.categories))
    most_untouched = min(_UNTOUCHED, share, config.confirming_tasks)
    for category, tasks in divided.items():
        validating = {task.id for task in tasks.validation}
        rest = sorted((task for task in tasks.training if task.id not in validating), key=_place)
        border = 0 if config.tsl else min(most_untouched, len(rest) // 6)
        end = border + confirms * min(config.confirming_tasks, len(rest) // 2)
        aside = rest[:end]
        ids = set() if config.tsl else {task.id for task in aside}
        training = [task for task in tasks.training if task.id not in ids]
        divided[category] = TrainingTasks(
            training, tasks.validation, aside[border:], aside[:border]
        )
    return divided


def split_name(own: str) -> str:
    """What users call one of a domain's own splits."""
    return OWN_VALIDATION if own == VALIDATION else own


def evaluation_tasks(
    domain: Domain, config: Config, split: str, seed: int, limit: int | None
) -> list[Task]:
    """At most `limit` tasks in all, taken from the categories in turn."""
    if limit is not None and limit < 1:
        raise CoPiCError(f"The limit must be at least 1, not {limit}.")
    own = {split_name(name): name for name in domain.splits}
    if split == VALIDATION:
        by_category = [list(tasks.validation) for tasks in training_tasks(domain, config).values()]
    elif split in own:
        by_category = list(_by_category(domain, own[split], seed, config.categories).values())
    else:
        known = ", ".join([*own, VALIDATION])
        raise CoPiCError(f"No split '{split}' in {domain.name}: it has {known}.")
    tasks = in_turn(by_category)[:limit]
    if not tasks:
        raise CoPiCError(f"The split '{split}' has no such tasks.")
    return tasks


def in_turn(groups: Iterable[Sequence[Task]]) -> list[Task]:
    """The first of each group, then the second of each, and so on."""
    return [task for turn in zip_longest(*groups) for task in turn if task]


def grouped(items: Iterable[Item]) -> dict[str, list[Item]]:
    """By category, in their order."""
    groups: dict[str, list[Item]] = {}
    for item in items:
        groups.setdefault(item.category, []).append(item)
    return groups


def _by_category(
    domain: Domain, split: str, seed: int, categories: Iterable[str] | None
) -> dict[str, list[Task]]:
    """In a fixed order that mixes them well, so that the first few are a fair sample."""
    tasks = sorted(domain.tasks(split, seed), key=_place)
    wanted = list(categories or domain.categories)
    for category in {*wanted, *(task.category for task in tasks)} - set(domain.categories):
        known = ", ".join(domain.categories)
        raise CoPiCError(f"No category '{category}' in {domain.name}: it has {known}.")
    groups = grouped(tasks)
    return {name: groups.get(name, []) for name in wanted}


def _place(task: Task) -> tuple[int, str]:
    return derive_seed(task.id), task.id
