"""Terran unit production in StarCraft II: simulated, or in the real game."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from copic import Domain, Env, Json, Task, require_extra
from copic_envs.sc2 import goals, tech

__all__ = ["RealStarCraft", "StarCraft", "task_for"]


def task_for(units: Mapping[str, int]) -> Task:
    """A task for a goal of your own, such as {"Marine": 8, "Medivac": 1}."""
    goal = goals.checked(units)
    return Task(goals.key(goal), goals.category_of(goal), goal)


class StarCraft(Domain):
    name = "sc2"
    bundle = Path(__file__).parent
    description = (
        (bundle / "description.md").read_text(encoding="utf-8").replace("{tech}", tech.table())
    )
    categories = MappingProxyType(goals.CATEGORIES)
    max_steps = 400
    worst_step = 0.0
    caveat: str | None = "simulated"
    settings: Mapping[str, Any] = MappingProxyType(
        {
            "ppo": {"batch_episodes": 4, "gae_lambda": 0.9},
            # There is no luck, so few goals tell programs apart. Those search, which is slow.
            "episodes": 4,
            "validation_tasks": 12,
            "evolution": {
                "shared": True,
                "revisions": 1,
                "history_tokens": 5_000,
                "history_actions": 90,
            },
            "planner": {"token_budget": 150_000, "max_reply_tokens": 65_536},
        }
    )

    def tasks(self, split: str, seed: int = 0) -> Sequence[Task]:
        return [
            Task(goals.key(goal), category, goal)
            for category in self.categories
            for goal in goals.goals(category, split, seed)
        ]

    def build_env(self) -> Env:
        from copic_envs.sc2.env import ProductionEnv, Simulator

        return ProductionEnv(Simulator())

    def describe(self, task: Json, state: Json) -> str:
        # Coarse on purpose: few tokens are quick to score, and a repeated prompt is free.
        workers = sum(state["workers"].values())
        return (
            f"Minute {state['time'] // 60:.0f}, {workers} SCVs, {len(state['producers'])} producers"
        )


class RealStarCraft(StarCraft):
    """The same tasks, actions and state in the game itself, so it opens the simulator's runs.

    Args:
        map: A map's file name without its ending. By default `SC2_MAP`, or AcropolisLE.
        address: HOST:PORT of a running game. By default `SC2_ADDRESS`; with none, one is launched.
    """

    caveat = None

    def __init__(self, map: str | None = None, address: str | None = None) -> None:
        self.map = map or os.environ.get("SC2_MAP") or "AcropolisLE"
        self.address = address or os.environ.get("SC2_ADDRESS")
        if self.address:  # a game takes one client
            self.settings = {**self.settings, "workers": 1}

    def build_env(self) -> Env:
        require_extra("sc2", "pysc2_evolved")
        from copic_envs.sc2.env import ProductionEnv
        from copic_envs.sc2.real.client import Client
        from copic_envs.sc2.real.game import RealGame

        return ProductionEnv(RealGame(Client(self.map, self.address)))
