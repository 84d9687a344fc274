"""The `state` that programs receive, built from nothing but what the player has seen."""

from copic import Json
from copic_envs.nethack import lore
from copic_envs.nethack.hero import Hero
from copic_envs.nethack.surroundings import Surroundings, Target

_LISTED_ITEMS = 12


def state_of(hero: Hero) -> Json:
    status, level, around = hero.status, hero.level, Surroundings(hero)

    def named(target: Target, **more: object) -> Json:
        return {"name": target.name, "distance": target.distance} | more

    def age(item: Target) -> int | None:
        turn = level.killed.get((item.place, item.name))
        return None if turn is None else status.turn - turn

    return {
        "status": {
            "hp": status.hp,
            "max_hp": status.max_hp,
            "level": status.level,
            "experience": status.experience,
            "armor_class": status.armor_class,
            "hunger": lore.HUNGER[status.hunger],
            "conditions": sorted(status.conditions) + ["burdened"] * status.burdened,
            "depth": status.depth,
            "branch": status.branch,
            "turn": status.turn,
            "score": status.score,
            "gold": status.gold,
            "last_prayer": hero.last_prayer,
            "on_elbereth": hero.elbereth == hero.place,
        },
        "monsters": [named(t, **vars(hero.monsters[t.place])) for t in around.monsters()],
        "features": list(map(named, around.features())),
        "containers": [
            named(t, locked=t.place in level.locked, opened=t.place in level.opened)
            for t in around.containers()
        ],
        "items": [
            named(t, kind=lore.item_kind(t.name), age=age(t))
            for t in around.items()[:_LISTED_ITEMS]
        ],
        "inventory": [
            {"name": name, "kind": lore.item_kind(name), "text": item.text}
            for item in hero.terminal.inventory()
            if (name := lore.item_name(item.text))
        ],
        "unexplored": around.unexplored(),
        "turns_on_level": level.turns,
        "turns_searching": level.turns_searching,
    }
