"""Does PGPO's plan-following reward measure whether the plan was followed?

Training scores few prefixes, and only where the agent lost. So here the SFT model of a run samples
one trajectory on each validation task, and every prefix is scored as training would score it.
"""

from pathlib import Path

import numpy as np
import typer

from copic import PGPOAgent
from copic.episode import Job
from copic.pgpo.exploration import Exploration, correlations
from copic.records import derive_seed
from copic.run import Run
from copic.tasks import VALIDATION, evaluation_tasks
from copic.workers import Workers


def main(run: Path, limit: int = 60) -> None:
    policy = PGPOAgent.load(run, iteration=0).policy
    tasks = evaluation_tasks(policy.domain, policy.config, VALIDATION, 0, limit)
    jobs = [Job(task, None, derive_seed(task.id), temperature=1, trace=True) for task in tasks]
    with Workers(policy.domain, policy.config, progress=True) as workers:
        sampled = policy.player.play(workers, jobs, "Sampling")
        by_id = {task.id: task for task in tasks}
        exploration = Exploration(Run(run), 0, workers, by_id, lambda _: policy.player)
        prefixes = exploration.scored([("agent", episode) for episode in sampled])

    rewards = [prefix.reward for prefix in prefixes]
    print(f"{len(rewards)} prefixes, {sum(reward < 1 for reward in rewards)} with a reward under 1")
    draws = np.random.default_rng(0).integers(len(prefixes), size=(2000, len(prefixes)))
    resampled = [correlations([prefixes[n] for n in draw]) for draw in draws]
    found = correlations(prefixes)
    for measure in prefixes[0].adherence:
        values = [prefix.adherence[measure] for prefix in prefixes]
        print(f"{measure}: mean adherence {np.mean(values):.3f},", end=" ")
        print(f"{sum(value < 1 for value in values)} under 1;", end=" ")
        if measure in found:
            low, high = np.quantile([r[measure] for r in resampled if measure in r], [0.025, 0.975])
            print(f"Spearman {found[measure]:.2f} ({low:.2f} to {high:.2f})")
        else:
            print("no correlation, as one of the two never varies")


if __name__ == "__main__":
    typer.run(main)
