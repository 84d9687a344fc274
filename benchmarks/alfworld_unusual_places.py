"""Do the programs search, or only know where things usually are?

Every object of the kind that the task names moves to a receptacle drawn at random.
"""

import json
import random
import re
import tempfile
from pathlib import Path

import typer
from rich.console import Console

from copic import CoPiCAgent
from copic.display import result_table
from copic_envs.alfworld import ALFWorld
from copic_envs.alfworld.games import parse_goal, read_game


def scatter(problem: str, kind: str, target: str | None, rng: random.Random) -> str:
    """Never into the target, which could win the game before it starts."""
    spots = dict(re.findall(r"\(receptacleAtLocation (\w+) (\w+)\)", problem))
    kinds = dict(re.findall(r"\(receptacleType (\w+) (\w+)Type\)", problem))
    places = sorted(place for place in spots if kinds[place].lower() != target)
    for item in re.findall(rf"\(objectType (\w+) {kind}Type\)", problem, re.IGNORECASE):
        place = rng.choice(places)
        problem = re.sub(rf"\((inReceptacle|objectAtLocation) {item} \w+\)", "", problem)
        moved = f"(inReceptacle {item} {place}) (objectAtLocation {item} {spots[place]})"
        problem = problem.replace("(:init", f"(:init {moved}")
    return problem


def main(split: str = "valid_unseen", max_steps: int = 50, seed: int = 0) -> None:
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as data:
        for task in ALFWorld().tasks(split):
            game = read_game(task.data)
            assert game
            goal = parse_goal(game.goal)
            problem = scatter(game.problem, goal["object"], goal["target"], rng)
            path = Path(data, "json_2.1.1", split, task.id, "game.tw-pddl")
            path.parent.mkdir(parents=True)
            path.write_text(
                json.dumps(json.loads(task.data.read_text()) | {"pddl_problem": problem})
            )
        result = CoPiCAgent(ALFWorld(data), progress=True).evaluate(split, max_steps=max_steps)
    Console().print(result_table(result))


if __name__ == "__main__":
    typer.run(main)
