"""The actions of the domain. A skill holds mechanics; when to use it is the programs' business."""

from collections.abc import Callable

from copic_envs.nethack.skills import survival, things, travel
from copic_envs.nethack.skills.attempt import Attempt, Refused, Stop

__all__ = ["SKILLS", "Attempt", "Refused", "Stop", "perform"]

# Each takes the attempt and the rest of the action, and says how it ended. A name that ends in a
# space may be followed by an argument.
SKILLS: dict[str, Callable[[Attempt, str], str]] = {
    "explore": travel.explore,
    "search": travel.search,
    "go to ": travel.go_to,
    "descend ": travel.descend,
    "ascend": travel.ascend,
    "open door": travel.open_door,
    "kick door": travel.kick_door,
    "fight ": survival.fight,
    "throw ": things.throw,
    "flee": survival.flee,
    "rest ": survival.rest,
    "engrave": survival.engrave,
    "pray": survival.pray,
    "pick up ": things.pick_up,
    "eat ": things.eat,
    "quaff ": things.quaff,
    "wear ": things.wear,
    "open ": things.open_container,
    "loot ": things.loot,
    "force ": things.force,
    "kick ": things.kick_container,
}


def perform(attempt: Attempt, action: str) -> str:
    """Arguments only ever select among known names: none of an action is typed into the game."""
    action = " ".join(action.lower().split())
    for name, skill in SKILLS.items():
        if action == name.strip() or (name.endswith(" ") and action.startswith(name)):
            return skill(attempt, action[len(name) :])
    raise Refused(f"there is no such skill; the skills are {', '.join(map(str.strip, SKILLS))}")
