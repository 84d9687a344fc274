"""Setting a training up. All input is checked before the run folder is touched."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from copic import settings
from copic.config import Config
from copic.domain import Domain
from copic.errors import CoPiCError
from copic.planner.choice import choose_planner
from copic.policy import JUDGE, RANDOM, TRAINED, UNTRAINED, load_selector
from copic.programs import read_pools
from copic.records import Pool
from copic.run import Run
from copic.tasks import training_tasks
from copic.training import Training
from copic.workers import Workers

logger = logging.getLogger(__name__)


@contextmanager
def start_training(
    domain: Domain, chosen: Config, out: Path, resume: bool, progress: bool
) -> Iterator[Training]:
    config = settings.for_training(domain, chosen, out, resume, "CoPiC")
    earlier = Run(out) if Run.exists(out) else None
    if config.selector.name in (JUDGE, TRAINED, UNTRAINED):
        raise CoPiCError(f"The selector '{config.selector.name}' is for evaluation, not training.")
    if config.baseline:
        raise CoPiCError(f"{config.baseline} has nothing to train. Evaluate it.")
    planner = choose_planner(domain, config)
    tasks = training_tasks(domain, config)
    begun = earlier.progress.categories if earlier else {}
    new = [name for name in tasks if not (name in begun and begun[name].pool)]
    reopened = settings.reopened(earlier, chosen) if earlier else []
    given = given_pools(config, new, has_planner=planner is not None)
    if domain.caveat:
        logger.info("Every result below: %s.", domain.caveat)
    selector = None if config.selector.name == RANDOM else load_selector(config)
    if selector:
        config = Config.layered(config.chosen(), {"selector": {"name": selector.name}})

    with (
        Workers(domain, config, progress, tolerant=True) as workers,
        Run.open_for_training(out, settings.manifest_of(domain, config, "CoPiC"), resume) as run,
    ):
        tuning = None
        if selector:
            from copic.finetuning import FineTuning  # imports torch

            tuning = FineTuning(domain, run, selector)
        training = Training(domain, run, tasks, workers, planner, tuning, given)
        training.reopen(reopened)
        yield training


def given_pools(config: Config, categories: list[str], has_planner: bool) -> Mapping[str, Pool]:
    if not (config.programs and categories):
        return {}
    pools = read_pools(config.programs, categories)
    missing = [category for category, pool in pools.items() if not pool]
    if missing and not has_planner:
        raise CoPiCError(
            f"{config.programs} has no programs for {', '.join(missing)}. "
            "Add some, name a planner to write them, or choose the categories."
        )
    return pools
