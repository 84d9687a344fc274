"""The StarCraft II reference search against every recorded program, and the simulator's speed."""

import time
from statistics import median

import typer

from copic import Config, load_domain
from copic.core.programs import read_pools
from copic.core.records import Program, derive_seed
from copic.core.tasks import training_tasks
from copic.llm.ledger import Ledger
from copic.llm.replies import extract_programs
from copic.play.contracts import Job
from copic.play.workers.crew import Workers
from copic_envs.sc2.env import RATIO

DOMAIN = load_domain("sc2")


def main() -> None:
    assert DOMAIN.bundle
    ledger, config = Ledger(DOMAIN.bundle / "replies"), Config()
    with Workers(DOMAIN, config) as workers:
        for category, tasks in training_tasks(DOMAIN, config).items():
            replies = (ledger.reply(call) for call in ledger.usages() if call.category == category)
            sources = {s for reply in replies if reply for s in extract_programs(reply.text)}
            [bundled] = read_pools(DOMAIN.bundle / "programs", [category])[category]
            ratios = {}
            for source in sorted(sources):
                pool = (Program(name="recorded", source=source),)
                jobs = [Job(t, pool, derive_seed(t.id), trace=True) for t in tasks.validation]
                played = workers.play(jobs, None, "")
                ratios[source] = [episode.metrics[RATIO] for episode in played]
                if source == bundled.source:
                    orders = [[step.action for step in e.trail] for e in played]
            best = [min(each) for each in zip(*ratios.values(), strict=True)]
            print(
                f"{category}, {len(best)} goals: the search matches or beats the bundled program "
                f"on {sum(ratio >= 1 for ratio in ratios[bundled.source])}, and all {len(sources)} "
                f"on {sum(ratio >= 1 for ratio in best)}. The lowest ratio is {min(best):.3f}."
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
