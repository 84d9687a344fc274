"""Sweep each level of the main dungeon fully, then descend, until a container turns up."""

ENGRAVE_PERCENT = 35  # tune 20..55
REST_PERCENT = 60  # tune 35..90
FIGHT_RANGE = 1  # tune 1..4
KICK_RANGE = 20  # tune 0..60
FOOD_RANGE = 4  # tune 0..12
PRAYER_GAP = 850  # tune 500..1200
MINES_AFTER = 700  # tune 300..1200
FIRST_PRAYER = 105
CRITICAL_HP = 5
BLAST_HP = 24
MOLD_HP = 12
BLOCKER_RANGE = 8
SHORT_WAITS = 3
LONG_WAITS = 25
LAST_RESORT_SEARCH = 300
MAX_PLANS = 4
PASSIVE = ("floating eye", "gas spore", "yellow mold", "green mold", "red mold",
           "brown mold", "acid blob", "blue jelly", "spotted jelly", "gelatinous cube")
FEARLESS = ("elf", "elven", "were", "watch", "soldier", "shopkeeper", "guard", "human")
FOODS = ("ration", "lembas", "pancake", "candy", "cookie", "apple", "orange", "pear",
         "melon", "banana", "carrot", "slime mold", "cream pie", "lichen")
DEADLY = ("food poisoned", "ill", "stoning", "sliming", "strangled")
DAZED = ("blind", "confused", "stunned", "hallucinating")


def reachable(things, limit=9999):
    return [t for t in things if t["distance"] is not None and t["distance"] <= limit]


def has(state, name, limit=9999):
    return any(f["name"] == name for f in reachable(state["features"], limit))


def hostiles(state, limit):
    return [m for m in reachable(state["monsters"], limit) if m["attitude"] == "hostile"]


def threats(state, limit):
    return [m for m in hostiles(state, limit) if m["name"] not in PASSIVE]


def foods(things):
    return [t["name"] for t in things
            if t["kind"] == "food" and any(word in t["name"] for word in FOODS)]


def health(state):
    return 100 * state["status"]["hp"] / max(1, state["status"]["max_hp"])


def is_blocked(state):
    return any(a.startswith(("explore", "descend", "ascend", "search", "open", "force"))
               for a in state["failed"])


def remember(state, memory):
    """Update and return the notes on this level."""
    status = state["status"]
    notes = memory.setdefault(f"{status['branch']} {status['depth']}", {"blocks": 0})
    # A locked door with this sign belongs to a shop.
    if any("for inv" in message.lower() for message in state["messages"]):
        notes["shop"] = True
    if is_blocked(state):
        notes["blocks"] += 1
    # Minetown is the fallback when the main stairs cannot be found.
    if has(state, "mine stairs"):
        memory["mines"] = (state["turns_searching"] >= MINES_AFTER
                           and not has(state, "stairs down"))
    # Track the actions that let no time pass.
    if memory.get("turn") != status["turn"]:
        memory["turn"], memory["idle"] = status["turn"], []
    else:
        memory["idle"].append(state["last"]["action"])
    return notes


def emergencies(state):
    status = state["status"]
    last, turn = status["last_prayer"], status["turn"]
    ready = turn >= FIRST_PRAYER if last is None else turn - last >= PRAYER_GAP
    critical = status["hp"] <= CRITICAL_HP or status["hp"] * 7 <= status["max_hp"]
    starving = status["hunger"] in ("weak", "fainting")
    if any(c in DEADLY for c in status["conditions"]) or (ready and critical):
        yield "pray"
    # Eat first, and save the prayer for when food runs out.
    if starving or (status["hunger"] == "hungry" and not threats(state, 2)):
        for name in (foods(state["inventory"]) + foods(reachable(state["items"])))[:1]:
            yield f"eat {name}"
    if (starving and ready) or status["hunger"] == "fainting":
        yield "pray"


def combat(state):
    near, warded = threats(state, FIGHT_RANGE), state["status"]["on_elbereth"]
    fearless = any(word in m["name"] for m in near for word in FEARLESS)
    # Heal behind Elbereth when the attackers respect it.
    if not fearless:
        if warded and health(state) < REST_PERCENT:
            yield "rest"
        elif health(state) < ENGRAVE_PERCENT and threats(state, 4):
            yield "engrave"
    for monster in near[:2]:
        yield f"fight {monster['name']}"
    if near and health(state) < REST_PERCENT:
        yield "flee" if warded else "engrave"
    if any(c in DAZED for c in state["status"]["conditions"]):
        yield "rest 10"


def unblock(state, notes):
    if not is_blocked(state):
        return
    spare = [i["name"] for i in state["inventory"]
             if i["kind"] in ("weapon", "gem") and "in hand" not in i["text"]]
    for monster in hostiles(state, BLOCKER_RANGE)[:2]:
        name, hp = monster["name"], state["status"]["hp"]
        desperate = notes["blocks"] > LONG_WAITS and not has(state, "stairs down")
        # Eyes and spores are best killed from afar.
        if name in ("floating eye", "gas spore"):
            if spare and (name == "floating eye" or monster["distance"] > 1):
                yield f"throw {spare[0]} at {name}"
            if desperate or (name == "gas spore" and hp > BLAST_HP):
                yield f"fight {name}"
        else:
            yield f"fight {name}" if hp >= MOLD_HP or name not in PASSIVE else "rest 30"
    if notes["blocks"] <= SHORT_WAITS:
        yield "rest 3"


def open_box(state):
    boxes = [b for b in reachable(state["containers"]) if not b["opened"]]
    for box in boxes[:2]:
        # Forcing is quicker than kicking.
        for verb in ("force", "kick", "open") if box["locked"] else ("open", "loot"):
            yield f"{verb} {box['name']}"


def supplies(state):
    if health(state) < REST_PERCENT and not threats(state, 4):
        yield "rest 25"
    if len(foods(state["inventory"])) < 2 and not state["containers"]:
        for name in foods(reachable(state["items"], FOOD_RANGE))[:1]:
            if "ration" in name:
                yield f"pick up {name}"


def sweep(state, memory, notes):
    # The upper Mines hold no containers.
    if state["status"]["branch"] == "mines" and not memory.get("mines"):
        if has(state, "stairs up"):
            yield "ascend"
    if state["unexplored"] is not None:
        yield "explore"
    stairs, locked = has(state, "stairs down"), has(state, "locked door")
    may_kick = locked and not notes.get("shop") and state["status"]["branch"] != "mines"
    if may_kick and (not stairs or state["containers"] or has(state, "locked door", KICK_RANGE)):
        yield "kick door"
    if stairs:
        yield "descend"
    if state["unexplored"] is None or state["failed"]:
        if may_kick or (locked and state["turns_searching"] > LAST_RESORT_SEARCH):
            yield "kick door"
        if has(state, "closed door"):
            yield "open door"
        if memory.get("mines") and has(state, "mine stairs"):
            yield "descend mines"
        yield "search"
        if not stairs and has(state, "mine stairs"):
            yield "descend mines"


def plan(task, state, memory):
    notes = remember(state, memory)
    actions = [*emergencies(state), *combat(state)]
    if health(state) < ENGRAVE_PERCENT:
        actions += supplies(state)
    actions += [*open_box(state), *unblock(state, notes), *supplies(state)]
    actions += sweep(state, memory, notes)
    usable = [a for a in dict.fromkeys(actions)
              if a not in state["failed"] and memory["idle"].count(a) < 2]
    if not usable:
        usable = [a for a in ("rest 5", "flee", "engrave", "rest 1") if a not in state["failed"]]
    for action in usable[:MAX_PLANS] or ["search"]:
        yield [action]
