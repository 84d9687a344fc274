"""The inventory example: its rules, the trained agent, plain PPO and the best possible policy.

All play the same held-out days, so each is compared with the optimum game by game.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import typer
from numpy.typing import NDArray
from scipy.stats import poisson
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from copic import CoPiCAgent, Task
from copic.core.comparison import Interval
from copic.core.tasks import evaluation_tasks
from copic.play.workers.crew import Workers
from copic.runs.run import Run

EXAMPLES = Path(__file__).parents[1] / "examples"
sys.path.append(str(EXAMPLES))
from inventory import DAYS, DEMAND, LARGEST_ORDER, Inventory, Lenient, ShopEnv  # noqa: E402

Policy = Callable[[tuple[int, ...]], int]
MOST_STOCK = 45


def optimum(penalty: float) -> tuple[Policy, float]:
    """By relative value iteration, with its cost a day in the long run."""
    stocks, orders = np.arange(MOST_STOCK + 1), np.arange(LARGEST_ORDER + 1)
    left = poisson.pmf(stocks[:, None] - stocks, DEMAND)  # from each stock to what is left of it
    left[:, 0] = 1 - left[:, 1:].sum(1)
    costs = left @ stocks + penalty * (DEMAND - stocks + left @ stocks)
    restocked = np.minimum(stocks[:, None] + orders, MOST_STOCK)
    values = np.zeros((len(stocks), *[len(orders)] * 3))
    for _ in range(120):
        ahead = np.tensordot(left, values[restocked], 1)  # by stock, three arrivals and the order
        values = costs[:, None, None, None] + ahead.min(-1)
        daily = float(values.flat[0])
        values -= daily
    best = ahead.argmin(-1)
    return lambda goods: int(best[goods]), daily


def plain_ppo(penalty: float, steps: int, seed: int) -> Policy:
    """Stable-Baselines3's defaults, with its normalisation, choosing among all orders."""

    def make() -> gym.Env[Any, Any]:
        space = gym.spaces.Box(0, np.inf, (4,))
        return gym.wrappers.TransformObservation(ShopEnv(penalty), np.float32, space)

    envs = VecNormalize(make_vec_env(make, 8, seed))
    model = PPO("MlpPolicy", envs, n_steps=256, seed=seed).learn(steps)
    return lambda goods: int(
        model.predict(envs.normalize_obs(np.array(goods)), deterministic=True)[0]
    )


def daily_costs(policy: Policy, penalty: float, tasks: Sequence[Task]) -> NDArray[Any]:
    env, costs = ShopEnv(penalty), np.zeros(len(tasks))
    for number, task in enumerate(tasks):
        goods, _ = env.reset(seed=task.data)
        for _ in range(DAYS):
            goods, reward, *_ = env.step(policy(goods))
            costs[number] -= reward / DAYS
    return costs


def played(agent: CoPiCAgent, tasks: Sequence[Task]) -> NDArray[Any]:
    with Workers(agent.domain, agent.player.config) as workers:
        return np.array([-e.reward / DAYS for e in agent.player.attempt(workers, tasks, 0, False)])


def main(seeds: int = 3, split: str = "test", ppo: bool = True) -> None:
    for domain in (Inventory(), Lenient()):
        rows: dict[str, list[NDArray[Any]]] = {"best rule": [], "CoPiC": [], "plain PPO": []}
        for seed in range(seeds):
            with tempfile.TemporaryDirectory() as folder:
                start = time.perf_counter()
                agent = CoPiCAgent(domain, programs=EXAMPLES / "inventory_rules", seed=seed)
                agent.learn(folder)
                steps = Run(Path(folder)).progress.practice.episodes * DAYS
                print(f"seed {seed}: {steps:,} steps in {time.perf_counter() - start:.0f} s")
                tasks = evaluation_tasks(domain, agent.player.config, split, 0, None)
                rows["CoPiC"].append(played(agent, tasks))
                leader = CoPiCAgent.load(folder, domain, selector="first")
                rows["best rule"].append(played(leader, tasks))
            if ppo:
                policy = plain_ppo(domain.penalty, steps, seed)
                rows["plain PPO"].append(daily_costs(policy, domain.penalty, tasks))
        policy, long_run = optimum(domain.penalty)
        least = daily_costs(policy, domain.penalty, tasks)
        print(f"penalty {domain.penalty}: optimum {least.mean():.3f}, long run {long_run:.3f}")
        for name, by_seed in rows.items():
            if by_seed:
                costs = np.mean(by_seed, 0)
                gap = Interval.of((100 * (costs - least) / least.mean()).tolist())
                gain = Interval.of((costs - np.mean(rows["best rule"], 0)).tolist())
                each = ", ".join(f"{its.mean():.3f}" for its in by_seed)
                print(f"| {name} | {costs.mean():.3f} ({each}) |", end=" ")
                print(
                    "{:+.1f}% ({:+.1f} to {:+.1f}) | {:+.3f} ({:+.3f} to {:+.3f}) |".format(
                        *gap, *gain
                    )
                )


if __name__ == "__main__":
    typer.run(main)
