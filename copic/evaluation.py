"""Testing zero-shot: no learning and, unless a baseline or the judge asks for one, no LLM call."""

from collections.abc import Sequence
from dataclasses import dataclass

from copic.baselines import REACT, REFLEXION, ReAct, reflexion
from copic.config import Config
from copic.domain import Task
from copic.episode import Job
from copic.policy import Policy
from copic.records import Episode, derive_seed
from copic.results import Result, Score
from copic.tasks import evaluation_tasks, grouped
from copic.workers import Workers


@dataclass(frozen=True)
class Played:
    episodes: list[Episode]
    llm_tokens: int


def evaluate(
    policy: Policy, config: Config, split: str, seed: int, limit: int | None, progress: bool
) -> Result:
    domain = policy.domain
    max_steps = config.max_steps or domain.max_steps
    tasks = grouped(evaluation_tasks(domain, config, split, seed, limit))
    label = policy.label(list(tasks))  # which also finds a missing pool before anything is played
    with Workers(domain, config, progress) as workers:
        played = {name: play_tasks(policy, workers, its, seed) for name, its in tasks.items()}
    return Result.of(
        [episode for each in played.values() for episode in each.episodes],
        max_steps,
        sum(each.llm_tokens for each in played.values()),
        domain=domain.name,
        split=split,
        selector=label,
        caveats=tuple(filter(None, (domain.caveat, *policy.caveats))),
        open_ended=tuple(category for category in tasks if category in domain.open_ended),
        categories={n: Score.of(e.episodes, max_steps, e.llm_tokens) for n, e in played.items()},
    )


def play_tasks(
    policy: Policy, workers: Workers, tasks: Sequence[Task], seed: int, trace: bool = False
) -> Played:
    """Tasks of one category."""
    category, config, before = tasks[0].category, policy.config, policy.llm_tokens
    title = f"Playing {category}"
    pool = None if config.baseline else policy.pool(category)
    jobs = [Job(task, pool, derive_seed(seed, task.id), trace=trace) for task in tasks]
    if config.baseline == REACT:
        episodes = workers.play(jobs, ReAct(policy.domain, policy.chat), title)
    elif config.baseline == REFLEXION:
        episodes = reflexion(ReAct(policy.domain, policy.chat), workers, jobs, config.trials, title)
    else:
        episodes = workers.play(jobs, policy.selector_for(category), title)
    return Played(episodes, policy.llm_tokens - before)
