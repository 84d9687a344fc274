"""TextCraft (Prasad et al., 2024): Minecraft's recipes as a text game.

It imports only what `copic` exports, as a domain from outside this project would.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from types import MappingProxyType

from copic import Domain, Env, Json, Task, require_extra
from copic_envs.textcraft.working import working

__all__ = ["TextCraft"]

DEPTHS = (2, 3, 4)


class TextCraft(Domain):
    name = "textcraft"
    bundle = Path(__file__).parent
    description = (bundle / "description.md").read_text(encoding="utf-8")
    categories = MappingProxyType(
        {f"depth{n}": f"The goal is at best {n} recipes away from raw items." for n in DEPTHS}
    )
    max_steps = 60
    worst_step = -0.01
    settings = MappingProxyType(
        {
            "evolution": {"shared": True},
            "sandbox": {"max_plan_characters": 4_000},
            # Each seed lists a goal's recipes anew.
            "pgpo": {"seeds": 3, "lora_rank": 32, "max_plan_tokens": 512},
        }
    )

    def tasks(self, split: str, seed: int = 0) -> Sequence[Task]:
        """A task for each goal. A third of each depth's goals are held out."""
        require_extra("textcraft", "textcraft")
        from copic_envs.textcraft.recipes import goals

        tasks = []
        for depth in DEPTHS:
            mixed = sorted(goals(depth), key=lambda goal: hashlib.sha256(goal.encode()).digest())
            held = round(len(mixed) / 3)
            chosen = mixed[held:] if split == "train" else mixed[:held]
            tasks += [Task(goal, f"depth{depth}", goal) for goal in chosen]
        return tasks

    def build_env(self) -> Env:
        require_extra("textcraft", "textcraft")
        from copic_envs.textcraft.env import TextCraftEnv

        return TextCraftEnv()

    def describe(self, task: Json, state: Json) -> str:
        held = ", ".join(f"{count} {item}" for item, count in state["inventory"].items())
        return f"Holding {held or 'nothing'}"

    def describe_plan(self, plan: Sequence[str]) -> str:
        # All is known from the start, so a plan is often the whole game.
        return f"{len(plan)} actions from {plan[0].partition(' using ')[0]}"

    def working(self, task: Json, actions: Sequence[str]) -> str:
        return working(task["goal"], actions)
