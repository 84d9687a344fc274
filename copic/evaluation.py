"""Testing zero-shot: no learning and, unless the LLM is the judge, no LLM call."""

from copic.config import Config
from copic.episode import Job
from copic.policy import Policy
from copic.records import Episode, derive_seed
from copic.results import Result, Score
from copic.tasks import evaluation_tasks
from copic.workers import Workers


def evaluate(
    policy: Policy, config: Config, split: str, seed: int, limit: int | None, progress: bool
) -> Result:
    domain = policy.domain
    max_steps = config.max_steps or domain.max_steps
    jobs: dict[str, list[Job]] = {}
    for task in evaluation_tasks(domain, config, split, seed, limit):
        job = Job(task, policy.pool(task.category), derive_seed(seed, task.id))
        jobs.setdefault(task.category, []).append(job)

    episodes: list[Episode] = []
    scores = {}
    with Workers(domain, config, progress) as workers:
        for category in jobs:
            selector = policy.selector_for(category)
            before = selector.tokens if selector else 0
            played = workers.play(jobs[category], selector, f"Playing {category}")
            tokens = selector.tokens - before if selector else 0
            scores[category] = Score.of(played, max_steps, tokens)
            episodes += played
    return Result.of(
        episodes,
        max_steps,
        sum(score.llm_tokens for score in scores.values()),
        domain=domain.name,
        split=split,
        selector=policy.label(list(jobs)),
        caveats=tuple(filter(None, (domain.caveat, *policy.caveats))),
        open_ended=tuple(category for category in jobs if category in domain.open_ended),
        categories=scores,
    )
