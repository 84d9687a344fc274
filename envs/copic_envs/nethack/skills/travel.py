"""Skills for getting about."""

from copic_envs.nethack.hidden import SEARCH_TURNS, best_place_to_search
from copic_envs.nethack.level import KEYS, STRAIGHT
from copic_envs.nethack.lore import Terrain
from copic_envs.nethack.skills.attempt import Attempt, NoWay, Refused, Stop, nearest
from copic_envs.nethack.surroundings import Surroundings, landmarks

KICK = "\x04"
_SEARCH_SPELL = 100  # turns


def explore(attempt: Attempt, _: str) -> str:
    hero = attempt.hero
    level, known, start = hero.level, landmarks(hero), hero.commands
    if hero.has("blind"):
        raise Refused("you cannot see")
    while landmarks(hero) <= known:
        try:
            end, path = attempt.route(level.hides_something, "anything new")
        except NoWay:
            ending = Refused if hero.commands == start else Stop
            raise ending("nothing within reach is left to explore") from None
        while path and level.hides_something(end) and attempt.step(path.pop()):
            pass
    return "you found something"


def go_to(attempt: Attempt, name: str) -> str:
    around = Surroundings(attempt.hero)
    target = nearest([*around.features(), *around.containers(), *around.items()], name, "place")
    if target.name.endswith(" door"):
        _face(attempt, target.place, target.name)
    elif target.distance == 0:
        raise Refused("you are there already")
    else:
        attempt.walk_to(target.place, f"the {target.name}")
    return f"you are at the {target.name}"


def search(attempt: Attempt, _: str) -> str:
    hero = attempt.hero
    level, start = hero.level, hero.status.turn
    try:
        while hero.status.turn - start < _SEARCH_SPELL:
            attempt.pause_if_needed()
            place = best_place_to_search(level, Surroundings(hero).routes)
            attempt.walk_to(place, "a place to search")
            turn, ground = hero.status.turn, [level.terrain[place + step] for step in KEYS]
            attempt.act(f"{max(1, min(SEARCH_TURNS, attempt.turns_left))}s")
            for step, before in zip(KEYS, ground, strict=True):
                level.searches[place + step] += max(1, hero.status.turn - turn)
                if before < Terrain.FLOOR <= level.terrain[place + step]:
                    return "you found a hidden way"
        return "you found nothing"
    finally:
        level.turns_searching += hero.status.turn - start


def descend(attempt: Attempt, where: str) -> str:
    if where not in ("", "mines"):
        raise Refused("say `descend` or `descend mines`")
    return _take_stairs(attempt, "mine stairs" if where else "stairs down", ">")


def ascend(attempt: Attempt, _: str) -> str:
    if attempt.hero.status.depth == 1:
        raise Refused("these stairs lead out of the dungeon")
    return _take_stairs(attempt, "stairs up", "<")


def open_door(attempt: Attempt, _: str) -> str:
    hero = attempt.hero
    door = nearest(Surroundings(hero).features(), "closed door", "feature").place
    direction = _face(attempt, door, "door")
    while hero.level.terrain[door] == Terrain.CLOSED_DOOR:
        said = attempt.act("o", {"direction": direction})
        if "locked" in said:
            hero.level.locked.add(door)
            return "the door is locked"
        if "The door" not in said:
            raise Refused("the door does not open")
    return "the door is open"


def kick_door(attempt: Attempt, _: str) -> str:
    hero = attempt.hero
    door = nearest(Surroundings(hero).features(), "locked door", "feature").place
    direction = _face(attempt, door, "door")
    while hero.level.terrain[door] == Terrain.CLOSED_DOOR:
        if door in hero.level.shops:
            raise Refused("it is the door of a shop")
        kick(attempt, direction)
    return "the door is open"


def kick(attempt: Attempt, direction: str) -> str:
    hero = attempt.hero
    attempt.pause_if_needed()
    if hero.has("confused", "stunned"):
        raise Refused("you would kick wildly; rest until it passes")
    if any(KEYS.get(place - hero.place) == direction for place in hero.monsters):
        return attempt.act("s")
    said = attempt.act(KICK, {"direction": direction})
    if "direction" not in said:
        raise Refused("you cannot kick now")
    return said


def _face(attempt: Attempt, door: int, name: str) -> str:
    attempt.walk(lambda place: door - place in STRAIGHT, f"the {name}")
    return KEYS[door - attempt.hero.place]


def _take_stairs(attempt: Attempt, name: str, key: str) -> str:
    hero = attempt.hero
    stairs = nearest(Surroundings(hero).features(), name, "feature")
    attempt.walk_to(stairs.place, f"the {name}")
    left, branch = hero.level, hero.status.branch
    attempt.act(key)
    if hero.level is left:
        raise Refused("you cannot take the stairs now")
    left.stairs_to[stairs.place] = hero.status.branch
    hero.level.stairs_to[hero.place] = branch
    hero.inspect_floor()  # the hero hides the stairs that she arrived by
    return f"you are on level {hero.status.depth} of the {hero.status.branch}"
