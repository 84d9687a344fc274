"""Skills for staying alive."""

from nle import nethack

from copic_envs.nethack.level import KEYS, apart
from copic_envs.nethack.skills.attempt import Attempt, Refused, nearest_hostile
from copic_envs.nethack.surroundings import beside

_CHASE, _FLIGHT = 20, 12  # steps


def fight(attempt: Attempt, name: str) -> str:
    hero = attempt.hero
    attempt.wary = False
    target = nearest_hostile(hero, name)
    place, label, steps = target.place, f"the {target.name}", 0
    while steps < _CHASE:
        attempt.pause_if_needed()
        if beside(hero, place):
            friends = (p for p, m in hero.monsters.items() if m.attitude != "hostile")
            if hero.has("confused", "stunned") and any(beside(hero, p) for p in friends):
                raise Refused("you might hit a friend; rest until it passes")
            said = attempt.act("F" + KEYS[place - hero.place])
            if "You kill" in said or "You destroy" in said:
                return f"you killed {label}"
        else:
            _, path = attempt.route({place + step for step in KEYS}.__contains__, label)
            attempt.step(path[-1])
            steps += 1
        same = [p for p, monster in hero.hostiles().items() if monster.name == target.name]
        if not same:
            # It may only be out of sight for a moment, round a corner or in the dark.
            if beside(hero, place) or place == hero.place:
                return f"{label} is gone"
        else:
            place = min(same, key=lambda p: (not beside(hero, p), apart(p, place)))
    return f"you did not catch {label}"


def flee(attempt: Attempt, _: str) -> str:
    hero = attempt.hero
    attempt.wary = False
    threats = list(hero.hostiles())
    if not threats:
        raise Refused("no hostile monster is in view")
    others = {place for place, monster in hero.monsters.items() if monster.attitude != "pet"}
    ours = hero.level.routes(hero.place, others)
    theirs = [hero.level.routes(threat, ()).steps for threat in threats]

    def lead(place: int) -> int:
        return min(steps.get(place, 999) for steps in theirs)

    within_reach = (place for place, steps in ours.steps.items() if steps <= _FLIGHT)
    refuge = max((p for p in within_reach if others.isdisjoint(ours.path(p))), key=lead)
    if refuge == hero.place:
        raise Refused("there is nowhere to run")
    attempt.walk_to(refuge, "safety")
    return "you ran"


def rest(attempt: Attempt, turns: str) -> str:
    hero = attempt.hero
    if turns and not (turns.isascii() and turns.isdigit() and len(turns) < 6 and int(turns)):
        raise Refused("say `rest` or `rest TURNS`")
    end = hero.status.turn + (int(turns) if turns else attempt.turns_left)
    while (left := min(end - hero.status.turn, attempt.turns_left)) > 0:
        # The game cuts a long wait short for some attacks only, so watch closely in company.
        attempt.act("s" if hero.hostiles() else f"{min(left, 10)}s")
        if not turns and hero.status.hp == hero.status.max_hp and not hero.status.conditions:
            return "you are rested"
    return "time has passed"


def engrave(attempt: Attempt, _: str) -> str:
    hero = attempt.hero
    answers = {
        "write with": "-",
        "add to the current": "n",
        "want to (write|engrave)": "Elbereth\r",
    }
    if "What do you want to write in" not in attempt.act("E", answers):
        raise Refused("you cannot write here")
    hero.inspect_floor()
    return "you stand on Elbereth" if hero.elbereth == hero.place else "it is not legible"


def pray(attempt: Attempt, _: str) -> str:
    attempt.hero.last_prayer = attempt.hero.status.turn
    attempt.act(chr(nethack.Command.PRAY), {"sure you want to pray": "y"})
    return "you prayed"
