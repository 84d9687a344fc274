"""Skills for items, fountains and containers."""

import re
from itertools import takewhile

from nle import nethack

from copic_envs.nethack import lore
from copic_envs.nethack.hero import Hero
from copic_envs.nethack.level import KEYS
from copic_envs.nethack.skills.attempt import Attempt, Refused, Stop, nearest, nearest_hostile
from copic_envs.nethack.skills.travel import kick
from copic_envs.nethack.surroundings import Surroundings, Target
from copic_envs.nethack.terminal import Item

_IN_USE = re.compile(r"\((being worn|weapon in|wielded)")
_RANGE = 9  # of a throw, in squares
_CONTAINER = f"({'|'.join(lore.CONTAINERS)})"


def pick_up(attempt: Attempt, name: str) -> str:
    hero = attempt.hero
    name = _stand_on_item(attempt, name).name
    before = hero.terminal.inventory()
    attempt.act(",", select=re.escape(name))
    if hero.terminal.inventory() == before:
        raise Refused(f"you cannot carry the {name}")
    return f"you picked up the {name}"


def eat(attempt: Attempt, name: str) -> str:
    hero = attempt.hero
    answers = {"Eat it": "y"}  # an opened tin
    if carried := _carried(hero, name):
        _require(carried, ("food", "corpse"))
        answers |= {"here; eat": "n", "want to eat": carried.letter}
    else:
        if lore.item_kind(name) not in ("food", "corpse"):
            raise Refused(f"'{name}' is not food that you have or see")
        target = _stand_on_item(attempt, name)
        answers |= {rf"{re.escape(target.name)} here; eat": "y", "here; eat": "n"}
    turn = hero.status.turn
    said = attempt.act("e", answers)
    if not carried and "stop eating" not in said:
        hero.level.killed.pop((hero.place, name), None)  # another one here may be old
    if hero.status.turn == turn and not hero.terminal.over and "Never mind" in said:
        raise Refused(f"you cannot eat the {name}")
    return f"you ate the {name}"


def quaff(attempt: Attempt, name: str) -> str:
    hero = attempt.hero
    if carried := _carried(hero, name):
        _require(carried, ("potion",))
        attempt.act("q", {"Drink from": "n", "want to drink": carried.letter})
        return f"you drank the {name}"
    water = (t for t in Surroundings(hero).features() if t.name in ("fountain", "sink"))
    target = nearest(water, name, "potion, fountain or sink")
    attempt.walk_to(target.place, f"the {target.name}")
    said = attempt.act("q", {"Drink from": "y"})
    if not re.search("Drink from the (fountain|sink)", said) or hero.has("levitating"):
        raise Refused(f"you cannot drink from the {target.name}")
    hero.deeds.add("drink")
    if "dries up" in said:
        hero.level.terrain[target.place] = lore.Terrain.FLOOR
    return f"you drank from the {target.name}"


def wear(attempt: Attempt, name: str) -> str:
    hero = attempt.hero
    carried = _spare(hero, name)
    _require(carried, ("armor",))
    attempt.act("W", {"want to wear": carried.letter})
    if carried in hero.terminal.inventory() and not hero.terminal.over:
        raise Refused(f"you cannot wear the {name} with what you have on")
    return f"you wear the {name}"


def open_container(attempt: Attempt, name: str, select: str | None = None) -> str:
    hero = attempt.hero
    level, containers = hero.level, Surroundings(hero).containers()
    # Those that may open come first.
    containers.sort(key=lambda t: (t.distance is None, t.place in level.locked | level.opened))
    target = nearest(containers, name, "container")
    attempt.walk_to(target.place, f"the {target.name}")
    select = f"^an? [a-z ]*{_CONTAINER}" + (f"|{select}" if select else "")
    said = attempt.act(
        chr(nethack.Command.LOOT), {f"{_CONTAINER}.* loot it": "y", "loot it": "n"}, select
    )
    if re.search(f"You (carefully )?open the {_CONTAINER}", said):
        hero.deeds.add("chest")
        level.opened.add(target.place)
        level.locked.discard(target.place)
        return f"you opened the {target.name}"
    if not re.search("(is|be) locked", said):
        raise Refused(f"you cannot open the {target.name}")
    if target.place in level.locked:
        raise Refused(f"the {target.name} is locked")
    level.locked.add(target.place)
    return f"the {target.name} is locked"


def force(attempt: Attempt, name: str) -> str:
    """With the dagger if there is one, as a blade may break."""
    hero = attempt.hero
    target = _locked(hero, name)
    attempt.walk_to(target.place, f"the {target.name}")
    inventory = hero.terminal.inventory()
    wielded = next((item for item in inventory if "(weapon in" in item.text), None)
    tool = next((item for item in inventory if "dagger" in item.text), wielded)
    if tool is None:
        raise Refused("you have no weapon to force it with; kick it")
    attempt.pause_if_needed()
    try:
        if tool is not wielded:
            attempt.act("w", {"want to wield": tool.letter, "Wield .*instead": "y"})
        while target.place in hero.level.locked:
            said = attempt.act(chr(nethack.Command.FORCE), {"force its lock": "y"})
            if re.search("You succeed in forcing|its lock is already", said):
                hero.level.locked.discard(target.place)
            elif not re.search("You (start|resume)", said):
                raise Refused(f"you cannot force the {target.name}; kick it")
            elif "broke!" in said:
                raise Stop("your weapon broke")
    finally:
        if wielded and tool is not wielded and not hero.terminal.over:
            hero.do("w", {"want to wield": wielded.letter})
    return "the lock is broken"


def kick_container(attempt: Attempt, name: str) -> str:
    hero = attempt.hero
    level, target = hero.level, _locked(hero, name)
    attempt.walk(lambda place: target.place - place in KEYS, f"the {target.name}")
    while target.place in level.locked:
        if level.items.get(target.place, [""])[0] != target.name:
            raise Refused(f"something lies on top of the {target.name}, or it has moved")
        if re.search(
            "break open the lock|lid slams", kick(attempt, KEYS[target.place - hero.place])
        ):
            level.locked.discard(target.place)
    return "the lock is broken"


def loot(attempt: Attempt, name: str) -> str:
    return open_container(attempt, name, "^take something out|^Auto-select")


def _locked(hero: Hero, name: str) -> Target:
    containers = Surroundings(hero).containers()
    return nearest(
        (t for t in containers if t.place in hero.level.locked), name, "locked container"
    )


def _stand_on_item(attempt: Attempt, name: str) -> Target:
    hero = attempt.hero
    if not name:
        raise Refused("name the item")
    # Of corpses with one name, one that was seen to die comes first.
    items = Surroundings(hero).items()
    items.sort(key=lambda t: (t.distance is None, -hero.level.killed.get((t.place, t.name), 0)))
    target = nearest(items, name, "item")
    attempt.walk_to(target.place, f"the {target.name}")
    attempt.pause_if_needed()
    hero.inspect_floor()
    if target.place in hero.level.shops:
        raise Refused(f"the {target.name} is for sale")
    if not any(target.name in here for here in hero.level.items.get(target.place, ())):
        raise Refused(f"no {target.name} is here after all")
    return target


def _carried(hero: Hero, name: str, spare: bool = False) -> Item | None:
    items = (
        item for item in hero.terminal.inventory() if not (spare and _IN_USE.search(item.text))
    )
    return next((item for item in items if lore.item_name(item.text).lower() == name), None)


def _spare(hero: Hero, name: str) -> Item:
    if item := _carried(hero, name, spare=True):
        return item
    raise Refused(f"you carry no '{name}' that is not in use")


def throw(attempt: Attempt, argument: str) -> str:
    hero = attempt.hero
    name, _, enemy = argument.partition(" at ")
    missile = _spare(hero, name)
    target = nearest_hostile(hero, enemy)
    direction = _line_of_fire(hero, target.place)
    if direction is None or hero.has("confused", "stunned"):
        raise Refused(f"you have no clear shot at the {target.name}")
    if "direction" not in attempt.act("t", {"to throw": missile.letter, "direction": direction}):
        raise Refused(f"you cannot throw the {name}")
    return f"you threw the {name}"


def _line_of_fire(hero: Hero, place: int) -> str | None:
    """A miss flies on, so no friend may stand behind the target either."""
    for step, key in KEYS.items():
        line = takewhile(
            lambda there: hero.level.terrain[there] >= lore.Terrain.FLOOR,
            range(hero.place + step, hero.place + step * (_RANGE + 1), step),
        )
        hit = [there for there in line if there in hero.monsters]
        if hit[:1] == [place] and set(hit) <= set(hero.hostiles()):
            return key
    return None


def _require(item: Item, kinds: tuple[str, ...]) -> None:
    name = lore.item_name(item.text)
    if lore.item_kind(name) not in kinds:
        raise Refused(f"the {name} is no {kinds[0]}")
