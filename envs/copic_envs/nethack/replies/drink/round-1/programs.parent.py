"""Sweep each shallow, safe level completely before going down, and stay out of the Mines."""

DASH_STEPS = 4  # tune 1..12
HIDE_PERCENT = 35  # tune 20..55
REST_PERCENT = 55  # tune 35..85
PRAYER_GAP = 600  # tune 300..1100
WATER_SEARCH = 200  # tune 0..500
EYE_PATIENCE = 900  # tune 500..1500
FIRST_PRAYER = 105
CRITICAL_HP = 5
BLOCKER_HP = 12
BLAST_HP = 24
NEAR = 3
MAX_WAITS = 6
MANY_FAILURES = 9
WATER = ("fountain", "sink")
PASSIVE = ("floating eye", "gas spore", "acid blob", "yellow mold", "green mold", "red mold",
           "brown mold", "blue jelly", "spotted jelly", "shrieker")
DEADLY = {"food poisoned", "ill", "stoning", "sliming", "strangled"}
DAZED = {"blind", "confused", "stunned"}


def distance(state, name):
    steps = [f["distance"] for f in state["features"]
             if f["name"] == name and f["distance"] is not None]
    return min(steps, default=None)


def hostiles(state):
    return [m for m in state["monsters"]
            if m["attitude"] == "hostile" and m["distance"] is not None]


def threats(state, reach):
    return [m for m in hostiles(state) if m["distance"] <= reach and m["name"] not in PASSIVE]


def health(state):
    return 100 * state["status"]["hp"] / max(1, state["status"]["max_hp"])


def sips(state, reach=float("inf")):
    found = [(distance(state, name), name) for name in WATER
             if distance(state, name) is not None]
    return [f"quaff {name}" for steps, name in sorted(found) if steps <= reach]


def emergency(state, memory):
    # Water underfoot wins at once; otherwise pray when in real trouble.
    yield from sips(state, 0)
    status = state["status"]
    last = status["last_prayer"]
    ready = status["turn"] >= (FIRST_PRAYER if last is None else last + PRAYER_GAP)
    critical = status["hp"] <= CRITICAL_HP or status["hp"] * 7 <= status["max_hp"]
    starving = status["hunger"] in ("weak", "fainting")
    if DEADLY & set(status["conditions"]) or (ready and (critical or starving)):
        yield "pray"


def dash(state, memory):
    # A few steps to the water are safer than a fight.
    return sips(state, DASH_STEPS)


def defend(state, memory):
    # Hide on Elbereth when hurt, unless it is not keeping the blows off.
    if threats(state, NEAR) and health(state) < REST_PERCENT:
        if state["status"]["on_elbereth"]:
            if not memory["hit"]:
                yield "rest 10"
        elif health(state) < HIDE_PERCENT and state["last"]["action"] != "engrave":
            yield "engrave"
    for monster in threats(state, 1):
        yield f"fight {monster['name']}"


def recover(state, memory):
    status = state["status"]
    if DAZED & set(status["conditions"]):
        yield "rest 5"
    # Known water matters more than food or rest.
    if sips(state):
        return
    if status["hunger"] in ("hungry", "weak", "fainting"):
        for item in state["inventory"]:
            if item["kind"] == "food":
                yield f"eat {item['name']}"
    if health(state) < REST_PERCENT and not memory["hit"]:
        yield "rest 20"


def drink(state, memory):
    return sips(state)


def clear_way(state, memory):
    # Passive monsters are only attacked when they may be in the way.
    status = state["status"]
    for monster in hostiles(state):
        name = monster["name"]
        if name in ("floating eye", "gas spore"):
            if name == "floating eye" or monster["distance"] > 1:
                for item in state["inventory"]:
                    if item["kind"] in ("weapon", "gem") and "in hand" not in item["text"]:
                        yield f"throw {item['name']} at {name}"
            sturdy = name == "gas spore" and status["hp"] > BLAST_HP
            if sturdy or state["turns_on_level"] > EYE_PATIENCE:
                yield f"fight {name}"
        elif name not in PASSIVE or status["hp"] >= min(BLOCKER_HP, status["max_hp"]):
            yield f"fight {name}"
        else:
            yield "rest 20"


def unblock(state, memory):
    # A rejected walk means a monster bars the way: kill it, or give it time to move.
    walks = ("quaff", "explore", "descend", "ascend")
    if any(action.startswith(walks) for action in state["failed"]):
        yield from clear_way(state, memory)
        if memory["waits"] < MAX_WAITS:
            yield "rest 3"


def leave_mines(state, memory):
    if state["status"]["branch"] != "dungeon" and distance(state, "stairs up") is not None:
        yield "ascend"
        if state["unexplored"] is not None:
            yield "explore"


def sweep(state, memory):
    status = state["status"]
    if state["unexplored"] is not None:
        yield "explore"
    elif distance(state, "closed door") is not None:
        yield "open door"
    # Water that is seen but cut off is worth some effort before leaving.
    seen = any(f["name"] in WATER for f in state["features"])
    stay = seen and state["turns_searching"] < WATER_SEARCH
    locked = distance(state, "locked door") is not None
    # The first level has no shops, so its doors are safe to kick.
    if locked and status["depth"] == 1 and state["unexplored"] is None:
        yield "kick door"
    if distance(state, "stairs down") is not None and not stay:
        yield "descend"
    if locked and status["depth"] > 1 and state["unexplored"] is None:
        yield "kick door"


def dead_end(state, memory):
    yield from clear_way(state, memory)
    yield "search"
    if distance(state, "mine stairs") is not None:
        yield "descend mines"


def pass_time(state, memory):
    return ["rest 5", "rest 1", "flee", "engrave"]


def observe(state, memory):
    """Note damage, waiting, and the actions that let no time pass."""
    status, last = state["status"], state["last"]["action"]
    moment = [status["turn"], status["depth"]]
    same = memory.get("moment") == moment
    memory["stalled"] = (memory.get("stalled", []) + [last])[-30:] if same else []
    memory["moment"] = moment
    memory["hit"] = status["hp"] < memory.get("hp", 0)
    memory["hp"] = status["hp"]
    waits = memory.get("waits", 0) + (last == "rest 3")
    memory["waits"] = 0 if last == "search" or state["turns_on_level"] == 0 else waits


def plan(task, state, memory):
    observe(state, memory)
    stalled = memory["stalled"]
    barred = set(state["failed"]) | {a for a in stalled if stalled.count(a) > 1}
    rules = [emergency, dash, defend, recover, drink, unblock, leave_mines, sweep, dead_end]
    if len(state["failed"]) >= MANY_FAILURES:
        rules.insert(1, pass_time)
    offered = []
    for rule in rules + [pass_time]:
        actions = [a for a in rule(state, memory) if a not in barred]
        offered += actions
        # Fighting and resting are guesses, so the next rule gets a say too.
        if actions and rule not in (defend, recover):
            break
    for action in list(dict.fromkeys(offered))[:4] or ["rest 2"]:
        yield [action]
