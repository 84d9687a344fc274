"""The fast ALFWorld wrapper against the stock engine: the same text, and how much sooner."""

import random
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import typer
from alfworld.agents.environment.alfred_tw_env import AlfredDemangler
from alfworld.info import ALFRED_TWL2_PATH
from textworld.envs.pddl import PddlEnv

from copic_envs.alfworld import ALFWorld
from copic_envs.alfworld.engine import Engine
from copic_envs.alfworld.games import Game, read_game
from copic_envs.alfworld.translation import rules


@cache
def _stock_env() -> Any:
    return AlfredDemangler(PddlEnv())


class StockEngine:
    def __init__(self, game: Game) -> None:
        grammar = Path(ALFRED_TWL2_PATH).read_text().replace("UNKNOWN GOAL.", game.goal)
        files = {"pddl_domain": rules(), "grammar": grammar, "pddl_problem": game.problem}
        with patch.object(sys, "argv", []):  # loading overwrites them
            _stock_env().load(files)
            state = _stock_env().reset()
        self.opening, self.won = str(state.feedback), bool(state["won"])

    def step(self, command: str) -> str:
        state = _stock_env().step(command)[0]
        self.won = bool(state["won"])
        return str(state.feedback)


def transcript(engine: Engine | StockEngine, commands: list[str]) -> list[tuple[str, bool]]:
    return [(engine.opening, engine.won), *((engine.step(each), engine.won) for each in commands)]


def random_walk(game: Game, steps: int, seed: int) -> list[str]:
    """Each verb is as likely as any other. One command in six was valid only earlier, if at all."""
    engine, rng = Engine(game), random.Random(seed)
    walk, earlier = [], ["dance"]
    for _ in range(steps):
        valid = engine.commands()
        verb = rng.choice(sorted({command.split()[0] for command in valid}))
        choices = [command for command in valid if command.startswith(verb)]
        walk.append(rng.choice(earlier if rng.random() < 1 / 6 else choices))
        earlier += valid
        engine.step(walk[-1])
    return walk


def main(split: str = "valid_unseen", games: int = 134, steps: int = 25) -> None:
    tasks = list(ALFWorld().tasks(split))
    tasks = random.Random(0).sample(tasks, min(games, len(tasks)))
    stock = fast = 0.0
    equal = 0
    for seed, task in enumerate(tasks):
        game = read_game(task.data)
        assert game
        walk = random_walk(game, steps, seed)  # this also warms the cache
        start = time.process_time()
        expected = transcript(StockEngine(game), walk)
        middle = time.process_time()
        equal += transcript(Engine(game), walk) == expected
        stock, fast = stock + middle - start, fast + time.process_time() - middle
    print(f"{equal} of {len(tasks)} transcripts of {steps} commands are equal")
    print(f"CPU time: {stock:.1f} s stock, {fast:.1f} s fast, {stock / fast:.0f} times faster")
    raise typer.Exit(equal != len(tasks))


if __name__ == "__main__":
    typer.run(main)
