"""What a training would ask of the planner, worked out without asking."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.prompts import estimate_tokens
from copic.core.records import Pool
from copic.core.tasks import training_tasks
from copic.evolution.drafting import Situation, examples_from, prompt_for, situations_in
from copic.play.workers.crew import Workers
from copic.training.start import given_pools

_AROUND_A_PROGRAM = 50  # tokens for its heading and its score
_PROBLEM = 200  # tokens for why it failed


@dataclass(frozen=True)
class Forecast:
    """Prompts are counted by estimate, and every reply at `planner.max_reply_tokens`."""

    prompt: str | None  # the first that asks for first drafts; None if all programs are given
    calls: int  # at most
    tokens: int  # at most, within the budget
    tokens_without_repairs: int  # at most, if every program runs as it is first written
    budget: int


def forecast(domain: Domain, config: Config) -> Forecast:
    tasks = training_tasks(domain, config)
    has_planner = bool(config.planner.name or not config.programs)
    given: Mapping[str, Pool] = given_pools(config, list(tasks), has_planner)
    budget, evolution = config.planner.token_budget, config.evolution
    rounds = evolution.rounds if evolution.enabled else 0
    first, planned, repairs = None, [], []
    with Workers(domain, config) as workers:
        for category in tasks if has_planner else ():
            situations = situations_in(workers.openings(tasks[category].training))
            pool = given.get(category, ())
            count = max(evolution.programs, len(pool))
            if not pool:
                values = examples_from(situations)
                prompt = prompt_for("init", domain, config, category, count=count, **values)
                first = first or prompt
                planned.append(estimate_tokens(prompt))
            given_size = (estimate_tokens(program.source) for program in pool)
            longest = max([config.planner.max_reply_tokens, *given_size])
            empty = {"count": count, "pool": (), "alone": {}, "history": ""}
            feedback = estimate_tokens(prompt_for("feedback", domain, config, category, **empty))
            feedback += count * (longest + _AROUND_A_PROGRAM) + evolution.history_tokens
            planned += [feedback] * rounds
            repair = _repair_prompt(domain, config, category, situations) + longest
            repairs += [repair] * (rounds + (not pool)) * count * evolution.repairs

    def total(prompts: list[int]) -> int:
        return min(budget, sum(prompts) + len(prompts) * config.planner.max_reply_tokens)

    return Forecast(first, len(planned + repairs), total(planned + repairs), total(planned), budget)


def _repair_prompt(
    domain: Domain, config: Config, category: str, situations: list[Situation]
) -> int:
    """Without the program. A later state may be larger than these first ones."""
    task, state = max(situations, key=lambda situation: len(json.dumps(situation)))
    values = {"source": "", "problem": "", "task": task, "state": state}
    return estimate_tokens(prompt_for("repair", domain, config, category, **values)) + _PROBLEM
