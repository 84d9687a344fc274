"""A house with habits: the official games, with things kept where its people like them.

For each kind of object, a seeded order ranks the kinds of receptacle. Nine times in ten, the
objects that a task asks for lie in number 1 of the first kind that the room has and that can hold
them. Never in the task's target, which could win the game before it starts.
"""

import random
import re
from dataclasses import replace

from alfworld.agents.utils.misc import Demangler
from textworld.generator.game import EntityInfo

from copic_envs.alfworld.games import Game, parse_goal

_KEPT = 0.9


def with_habits(game: Game, house: int) -> Game:
    goal, problem = parse_goal(game.goal), game.problem
    wanted = goal["object"]
    holders = re.findall(rf"\(canContain (\w+)Type {wanted}Type\)", problem, re.IGNORECASE)
    spots = dict(re.findall(r"\(receptacleAtLocation (\w+) (\w+)\)", problem))
    names = Demangler(
        game_infos={place: EntityInfo(place.lower(), "receptacle") for place in spots}
    )
    places = {names.demangle_alfred_name(place.lower()): place for place in spots}
    kinds = [
        kind for kind in map(str.lower, holders) if f"{kind} 1" in places and kind != goal["target"]
    ]
    if not kinds or random.Random(f"{house} {problem}").random() > _KEPT:
        return game
    favourite = min(kinds, key=lambda kind: random.Random(f"{house} {wanted} {kind}").random())
    place = places[f"{favourite} 1"]
    for item in re.findall(rf"\(objectType (\w+) {wanted}Type\)", problem, re.IGNORECASE):
        problem = re.sub(rf"\((inReceptacle|objectAtLocation) {item} \w+\)", "", problem)
        moved = f"(inReceptacle {item} {place}) (objectAtLocation {item} {spots[place]})"
        problem = problem.replace("(:init", f"(:init {moved}")
    return replace(game, problem=problem)
