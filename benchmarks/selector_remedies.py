"""Why a selector does not beat its pool's best program, and three attempts to make it.

The best program plays training tasks. At each contested decision every other candidate is rolled
out from the same seed, with the best program finishing the game, which gives its exact advantage.
A selector is then fitted to those rollouts in three ways, and compared on validation tasks.
"""

import json
import random
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from statistics import fmean

import torch
import typer
from torch import Tensor

from copic import Config, Domain, Json, Task, load_domain, settings
from copic.bench.tables import paired_interval
from copic.episode import decide
from copic.policy import load_selector
from copic.programs import read_pools
from copic.records import Candidate, Pool, derive_seed
from copic.sandbox import Sandbox
from copic.selector import Question, ask
from copic.selector.model import LMSelector
from copic.tasks import training_tasks


@dataclass(frozen=True)
class Fork:
    """A contested decision."""

    task: Json
    state: Json
    candidates: Sequence[Candidate]
    before: tuple[str, ...]  # the actions that led to it

    def proposal_of(self, program: str) -> int:
        return next((n for n, c in enumerate(self.candidates) if program in c.programs), 0)


@dataclass(frozen=True)
class Arena:
    domain: Domain
    config: Config

    def play(
        self,
        task: Task,
        pool: Pool,
        choose: Callable[[Fork], int] = lambda fork: 0,
        opening: Sequence[str] = (),
    ) -> float:
        """The episode's reward, with the same seeds as validation gives it."""
        seed, total, plan = derive_seed(task.id), 0.0, list(opening)
        actions: list[str] = []
        with self.domain.make_env() as env, ExitStack() as stack:
            sandboxes = [stack.enter_context(Sandbox(p, self.config.sandbox)) for p in pool]
            observation, _ = env.reset(seed=seed, options={"task": task})
            while True:
                if not plan:
                    seen = observation["task"], observation["state"]
                    now = derive_seed(seed, len(actions))
                    candidates = decide(self.domain, sandboxes, None, *seen, now).candidates
                    if not candidates:
                        return total
                    fork = Fork(*seen, candidates, tuple(actions))
                    plan = list(candidates[choose(fork) if len(candidates) > 1 else 0].plan)
                actions.append(plan.pop(0))
                observation, reward, terminated, truncated, info = env.step(actions[-1])
                total += float(reward)
                if terminated or truncated:
                    return total
                if info["rejected"] and len(actions) >= len(opening):
                    plan = []

    def rollouts(self, task: Task, pool: Pool, best: Pool) -> list[tuple[Fork, list[float]]]:
        forks: list[Fork] = []

        def follow(fork: Fork) -> int:
            forks.append(fork)
            return fork.proposal_of(best[0].name)

        usual = self.play(task, pool, follow)

        def advantage(fork: Fork, candidate: Candidate) -> float:
            if best[0].name in candidate.programs:
                return 0
            return self.play(task, best, opening=(*fork.before, *candidate.plan)) - usual

        return [(fork, [advantage(fork, each) for each in fork.candidates]) for fork in forks]

    def usual_prompt(self, fork: Fork) -> Question:
        return ask(self.domain, fork.task, fork.state, fork.candidates)

    def telling_prompt(self, fork: Fork) -> Question:
        """It also shows the state's plain numbers, and which programs propose each plan."""
        usual = self.usual_prompt(fork)
        numbers = {key: round(n) for key, n in fork.state.items() if isinstance(n, int | float)}
        names = ("".join(name[-1] for name in each.programs) for each in fork.candidates)
        plans = tuple(f"{name}: {plan}" for name, plan in zip(names, usual.plans, strict=True))
        return replace(usual, situation=f"{usual.situation} {json.dumps(numbers)}", plans=plans)


def fit(
    selector: LMSelector, questions: list[Question], weights: list[Tensor], imitate: bool
) -> None:
    """`weights` holds a target for imitation, or else each plan's advantage."""
    stored = [selector.recall(question) for question in questions]
    optimizer = torch.optim.Adam([w for w in selector.actor.parameters() if w.requires_grad], 3e-3)
    order, rng = list(range(len(stored))), random.Random(0)
    for _ in range(4):
        rng.shuffle(order)
        for first in range(0, len(order), 16):
            batch = order[first : first + 16]
            logits, _ = selector([stored[n] for n in batch])
            scores = logits.log_softmax(-1) if imitate else logits.softmax(-1)
            gains = [
                row[: len(weights[n])] @ weights[n] for row, n in zip(scores, batch, strict=True)
            ]
            optimizer.zero_grad()
            (-torch.stack(gains).mean()).backward()
            optimizer.step()


def main(domain_name: str = "sc2", category: str = "medium", episodes: int = 32) -> None:
    domain = load_domain(domain_name)
    assert domain.bundle
    arena = Arena(domain, settings.for_domain(domain, Config(categories=(category,))))
    pool = read_pools(domain.bundle / "pools", [category])[category]
    tasks = training_tasks(domain, arena.config)[category]

    alone = {p: [arena.play(task, (p,)) for task in tasks.validation] for p in pool}
    best = max(pool, key=lambda program: fmean(alone[program]))

    def report(label: str, rewards: Sequence[float]) -> None:
        gain = paired_interval([a - b for a, b in zip(rewards, alone[best], strict=True)])
        print("| {} | {:+.4f} ({:+.4f} to {:+.4f}) |".format(label, *gain), flush=True)

    report("the best program of each task, in hindsight", list(map(max, *alone.values())))
    data = [row for n in range(episodes) for row in arena.rollouts(tasks.nth(n), pool, (best,))]
    others = [a for f, gains in data for n, a in enumerate(gains) if n != f.proposal_of(best.name)]
    better, worse = [a for a in others if a > 0], [a for a in others if a < 0]
    print(
        f"{len(data)} contested decisions. Of {len(others)} other plans, {len(better)} are better "
        f"by {fmean(better):.4f} and {len(worse)} worse by {-fmean(worse):.4f}, on average."
    )

    scale = fmean(map(abs, others))
    advantages = [torch.tensor(gains, dtype=torch.float32) / scale for _, gains in data]
    # A tie goes to the best program.
    winners = [
        max(range(len(gains)), key=lambda n: (gains[n], n == fork.proposal_of(best.name)))
        for fork, gains in data
    ]
    targets = [torch.eye(len(gains))[n] for n, (_, gains) in zip(winners, data, strict=True)]
    selector = load_selector(arena.config)
    untrained = {n: w.detach().clone() for n, w in selector.named_parameters() if w.requires_grad}
    for label, prompt, imitate in [
        ("paired advantages", arena.usual_prompt, False),
        ("imitating the best rollout", arena.usual_prompt, True),
        ("the same, with proposers and numbers in the prompt", arena.telling_prompt, True),
    ]:
        selector.load_state_dict(untrained, strict=False)
        fit(
            selector,
            [prompt(fork) for fork, _ in data],
            targets if imitate else advantages,
            imitate,
        )

        def choose(fork: Fork, prompt: Callable[[Fork], Question] = prompt) -> int:
            logits = selector.logits(prompt(fork))
            return logits.index(max(logits))

        report(label, [arena.play(task, pool, choose) for task in tasks.validation])


if __name__ == "__main__":
    typer.run(main)
