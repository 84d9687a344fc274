"""Seeded random skills: does the wrapper ever hang, raise, leave a prompt open or leak?"""

import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
import typer

from copic import Observation, Task
from copic.core.env import Json
from copic_envs.nethack import NetHack
from copic_envs.nethack.skills import SKILLS


def random_action(state: Json, rng: random.Random) -> str:
    """Any skill on anything in sight, with enough exploring and descending to get somewhere."""
    lists = [state[key] for key in ("monsters", "features", "containers", "items", "inventory")]
    first, second = (rng.choice(rng.choice([*filter(None, lists)]))["name"] for _ in range(2))
    if rng.random() < 0.35:
        return rng.choice(["explore", "explore", "descend", "fight", "loot", "force"])
    skill = rng.choice(list(SKILLS))
    if skill == "throw ":
        return f"throw {first} at {second}"
    return skill + rng.choice([first, first, ""]) if skill.endswith(" ") else skill


def random_episode(env: Any, task: Task) -> Iterator[tuple[Observation, Json]]:
    rng = random.Random(task.id)
    observation, _ = env.reset(options={"task": task})
    ended = False
    while not ended:
        action = random_action(observation["state"], rng)
        observation, _, terminated, truncated, info = env.step(action)
        if env.unwrapped.hero.terminal.prompting:
            raise RuntimeError(f"{task.id}: '{action}' left a prompt open:\n{env.render()}")
        ended = terminated or truncated
        yield observation, info


def main(episodes: int = 1000) -> None:
    domain, process = NetHack(), psutil.Process()
    tasks = [task for task in domain.tasks("train") if task.category == "score"][:episodes]
    totals: Counter[str] = Counter()
    memory, slowest = [], 0.0
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch
        with domain.make_env() as env:
            for task in tasks:
                last = time.process_time()
                for _, info in random_episode(env, task):
                    slowest, last = max(slowest, time.process_time() - last), time.process_time()
                    totals.update(skills=1, rejected=bool(info["rejected"]))
                totals.update({name: info["metrics"][name] for name in ("turns", "pet attacks")})
                memory.append(process.memory_info().rss / 2**20)
        left = len(list(Path(scratch).iterdir()))
    print(f"{len(tasks)} episodes: " + ", ".join(f"{n:,} {name}" for name, n in totals.items()))
    print(f"slowest skill: {slowest:.2f} s; temporary files left: {left}")
    print(
        f"memory: {memory[len(memory) // 10]:.0f} MB after a tenth, {memory[-1]:.0f} MB at the end"
    )


if __name__ == "__main__":
    typer.run(main)
