"""The StarCraft II reference search against every recorded program, and the simulator's speed."""

import time
from statistics import median

import typer

from copic import Config, load_domain
from copic.core.programs import read_pools
from copic.core.records import derive_seed
from copic.core.tasks import training_tasks
from copic.play.contracts import Job
from copic.play.workers.crew import Workers
from copic_envs.sc2.env import RATIO

DOMAIN = load_domain("sc2")


def main() -> None:
    assert DOMAIN.bundle
    config = Config.layered(DOMAIN.settings)
    with Workers(DOMAIN, config) as workers:
        for category, tasks in training_tasks(DOMAIN, config).items():
            pool = read_pools(DOMAIN.bundle / "programs", [category])[category]
            jobs = [Job(task, pool, derive_seed(task.id), trace=True) for task in tasks.validation]
            played = workers.play(jobs, None, "")
            ratios = [episode.metrics[RATIO] for episode in played]
            orders = [[step.action for step in episode.trail] for episode in played]
            print(
                f"{category}, {len(ratios)} goals: the search matches or beats the bundled program "
                f"on {sum(ratio >= 1 for ratio in ratios)}. The lowest ratio is {min(ratios):.3f}."
            )

    env, times = DOMAIN.make_env(), []
    for task, actions in zip(tasks.validation, orders, strict=True):
        start = time.process_time()
        env.reset(options={"task": task})
        for action in actions:
            env.step(action)
        times.append(1000 * (time.process_time() - start))
    print(f"A {category} build order: median {median(times):.1f} ms, at most {max(times):.1f} ms.")


if __name__ == "__main__":
    typer.run(main)
