"""What a training would ask of the planner, worked out without asking."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.prompts import estimate_tokens
from copic.core.records import Pool
from copic.core.tasks import guarded_tasks
from copic.evolution.drafting import Situation, examples_from, prompt_for, situations_in
from copic.evolution.families import Family, families
from copic.llm.prices import find_price
from copic.play.workers.crew import Workers
from copic.training.start import as_shareable, given_pools

_AROUND_A_PROGRAM = 50  # tokens for its heading and its score
_TRIED = 130  # tokens for an earlier revision and its result
_PROBLEM = 200  # tokens for why it failed


@dataclass(frozen=True)
class Forecast:
    """Prompts are counted by estimate, and every reply at `planner.max_reply_tokens`."""

    prompt: str | None  # the first that asks for first drafts; None if all programs are given
    calls: int  # at most
    tokens: int  # at most, within the budget
    tokens_without_repairs: int  # at most, if every program runs as it is first written
    budget: int
    dollars: float | None  # at most, where the price is known


def forecast(domain: Domain, config: Config) -> Forecast:
    tasks = guarded_tasks(domain, config)
    has_planner = bool(config.planner.name or not config.programs)
    given: Mapping[str, Pool] = given_pools(config, list(tasks), has_planner)
    config = as_shareable(config, None, given)
    budget, evolution = config.planner.token_budget, config.evolution
    rounds = config.last_round if evolution.enabled else 0
    first, planned, repairs = None, [], []
    with Workers(domain, config) as workers:
        for family in families(tasks, config) if has_planner else ():
            situations = situations_in(workers.openings(family.tasks.training))
            pool = given.get(family.head, ())
            count = max(evolution.programs, len(pool))
            if not pool:
                values = examples_from(situations, family)
                prompt = prompt_for("init", domain, config, family, count=count, **values)
                first = first or prompt
                planned.append(estimate_tokens(prompt))
            given_size = (estimate_tokens(program.source) for program in pool)
            longest = max([config.planner.max_reply_tokens, *given_size])
            planned += _revision_prompts(domain, config, family, count, longest)[:rounds]
            repair = _repair_prompt(domain, config, family, situations) + longest
            slots = max(count, evolution.revisions)
            repairs += [repair] * (rounds + (not pool)) * slots * evolution.repairs

    def total(prompts: list[int]) -> int:
        return min(budget, sum(prompts) + len(prompts) * config.planner.max_reply_tokens)

    calls, tokens = planned + repairs, total(planned + repairs)
    price = find_price(config.planner)
    dollars = price and min(max(price) * tokens / 1e6, config.planner.dollar_budget or math.inf)
    return Forecast(first, len(calls), tokens, total(planned), budget, dollars)


def _revision_prompts(
    domain: Domain, config: Config, family: Family, count: int, longest: int
) -> list[int]:
    """For each round, with programs of `longest` tokens."""
    evolution, program = config.evolution, longest + _AROUND_A_PROGRAM
    values = ("pool", "alone", "parent", "history", "tried", "overruled", "partner", "stalled")
    template, empty = "revise" if evolution.gate else "feedback", dict.fromkeys(values, "")
    prompt = prompt_for(template, domain, config, family, count=count, max_lines=0, **empty)
    fixed = estimate_tokens(prompt) + evolution.history_tokens
    if not evolution.gate:
        return [fixed + count * program] * config.last_round
    # The parent and what was tried. From the third round on, there may be a program to merge too.
    return [
        fixed + program * (1 + (round > 2)) + _TRIED * min(10, round * (count + 1))
        for round in range(1, config.last_round + 1)
    ]


def _repair_prompt(
    domain: Domain, config: Config, family: Family, situations: list[Situation]
) -> int:
    """Without the program. A later state may be larger than these first ones."""
    task, state = max(situations, key=lambda situation: len(json.dumps(situation)))
    values = {"source": " ", "unapplied": "", "problem": "", "task": task, "state": state}
    return estimate_tokens(prompt_for("repair", domain, config, family, **values)) + _PROBLEM
