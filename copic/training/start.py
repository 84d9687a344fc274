"""Setting a training up. All input is checked before the run folder is touched."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from copic.core.config import Config
from copic.core.errors import CoPiCError
from copic.core.programs import read_pools
from copic.core.records import Pool
from copic.core.tasks import guarded_tasks
from copic.evolution.drafting import Drafting
from copic.llm.calls import Planner
from copic.llm.client import LLM
from copic.llm.planners import ReplayPlanner, choose_planner
from copic.llm.prices import find_price
from copic.play.contracts import Selector
from copic.play.workers.crew import Workers
from copic.runs.formats import Manifest
from copic.runs.in_force import InForce
from copic.runs.run import Run
from copic.runs.trust import require_consent
from copic.runs.writing import open_run
from copic.selectors import make_selector
from copic.training.reopening import reopen
from copic.training.steps import Training

logger = logging.getLogger(__name__)


@contextmanager
def start_training(in_force: InForce, out: Path, resume: bool, bars: bool) -> Iterator[Training]:
    domain, config = in_force.domain, in_force.training(out, resume)
    if config.baseline:
        raise CoPiCError(f"{config.baseline} has nothing to train. Evaluate it.")
    planner, tasks = choose_planner(domain, config), guarded_tasks(domain, config)
    new, reopening = list(tasks), None
    if Run.exists(out):
        earlier = Run(out)
        begun, reopening = earlier.progress.categories, in_force.reopening(earlier)
        if new := [name for name in tasks if not (name in begun and begun[name].pool)]:
            require_consent(earlier, "--programs", config.programs, in_force.asked.programs)
    given = given_pools(config, new, has_planner=planner is not None)
    if reopening is None:
        config = as_shareable(config, planner, given)
    if domain.caveat:
        logger.info("Every result below: %s.", domain.caveat)
    find_price(config.planner)  # which refuses a budget in money that it cannot keep
    selector = make_selector(domain, config)
    if isinstance(selector, Selector) and selector.llm:
        raise CoPiCError(f"The selector '{selector.label}' is for evaluation, not training.")
    config = config.updated({"selector": {"name": config.selector.name or selector.label}})
    with (
        Workers(domain, config, bars, tolerant=True) as workers,
        open_run(out, Manifest.of(domain, config, in_force.method), resume) as run,
    ):
        llm = planner and LLM(planner, config.planner, run.ledger)
        drafting = Drafting(domain, config, llm) if llm else None
        if reopening:
            reopen(run, reopening)
        yield Training(run, tasks, workers, selector, drafting, given)


def as_shareable(config: Config, planner: Planner | None, given: Mapping[str, Pool]) -> Config:
    """Categories share no pool if they are given different ones, or were recorded apart."""
    shared = planner.shared if isinstance(planner, ReplayPlanner) else config.evolution.shared
    return config.updated({"evolution": {"shared": shared and len({*given.values()}) <= 1}})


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
