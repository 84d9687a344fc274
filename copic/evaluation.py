"""Testing zero-shot: no learning and, unless a baseline or the judge asks for one, no LLM call."""

from collections.abc import Sequence

from copic.config import Config
from copic.pgpo.policy import ModelPolicy
from copic.policy import Policy
from copic.results import Result, Score
from copic.tasks import evaluation_tasks, grouped, split_name
from copic.workers import Workers


def evaluate(
    policy: Policy | ModelPolicy,
    split: str | None,
    categories: Sequence[str] | None,
    limit: int | None,
    max_steps: int | None,
    seed: int,
    progress: bool,
) -> Result:
    domain, split = policy.domain, split or split_name(policy.domain.test_split)
    asked = {"categories": categories, "max_steps": max_steps}
    config = Config.layered(policy.config.chosen(), asked)
    tasks = grouped(evaluation_tasks(domain, config, split, seed, limit))
    label = policy.label(list(tasks))  # which also finds a missing pool before anything is played
    with Workers(domain, config, progress) as workers:
        played = policy.play(workers, tasks, seed)
    episodes = [episode for each in played.values() for episode in each.episodes]
    caveats = caveats_of(policy)
    if stopped := next((each.stopped for each in played.values() if each.stopped), None):
        if not episodes:
            raise stopped
        wanted = sum(map(len, tasks.values()))
        caveats += (f"cut short, with {len(episodes)} of {wanted} tasks played: {stopped}",)
    return Result.of(
        episodes,
        sum(each.llm_tokens for each in played.values()),
        domain=domain.name,
        split=split,
        selector=label,
        caveats=caveats,
        open_ended=tuple(category for category in tasks if category in domain.open_ended),
        categories={n: Score.of(e.episodes, e.llm_tokens) for n, e in played.items() if e.episodes},
    )


def caveats_of(policy: Policy | ModelPolicy) -> tuple[str, ...]:
    return tuple(filter(None, (policy.domain.caveat, *policy.history)))
