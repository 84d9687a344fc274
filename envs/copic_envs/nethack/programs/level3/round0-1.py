"""Sweep each level for monsters before going down, and heal on Elbereth when hurt."""

RETREAT_HP = 8  # tune 5..12
REST_PERCENT = 60  # tune 40..90
RESUME_PERCENT = 75  # tune 55..95
CHASE_RANGE = 12  # tune 3..25
SWEEP_RANGE = 45  # tune 10..90
MAX_DEPTH = 5  # tune 3..7
PASSIVE_HP = 15  # tune 11..22
PRAYER_GAP = 800  # tune 500..1200
FIRST_PRAYER = 105
CRITICAL_HP = 5
NEAR = 4
STUCK_TURNS = 700
MANY_FAILURES = 9
MAX_PLANS = 4

NEVER_HIT = ("floating eye", "gas spore")
HURTS_BACK = ("acid blob", "green mold", "red mold", "yellow mold", "spotted jelly")
HARMLESS = NEVER_HIT + HURTS_BACK + ("brown mold", "blue jelly", "shrieker")
DEADLY = ("food poisoned", "ill", "stoning", "sliming", "strangled")
DAZED = ("blind", "confused", "stunned", "hallucinating")
FEARLESS = ("were", "elf", "human", "watch", "soldier", "shopkeeper", "guard")


def within(thing, steps):
    return thing["distance"] is not None and thing["distance"] <= steps


def has(state, name):
    return any(f["name"] == name and f["distance"] is not None for f in state["features"])


def below(status, percent):
    return status["hp"] * 100 < status["max_hp"] * percent


def hostiles(state):
    return [m for m in state["monsters"] if m["attitude"] == "hostile"]


def should_pray(status, threats):
    """Pray in real trouble, and too soon only when death is close anyway."""
    if status["last_prayer"] is None:
        ready = status["turn"] >= FIRST_PRAYER
    else:
        ready = status["turn"] - status["last_prayer"] >= PRAYER_GAP
    if any(c in DEADLY for c in status["conditions"]):
        return True
    critical = status["hp"] <= CRITICAL_HP or status["hp"] * 7 <= status["max_hp"]
    starving = status["hunger"] in ("weak", "fainting")
    return ready and (starving or (critical and bool(threats)))


def defend(status, threats):
    """Hide on Elbereth when weak, unless the attacker ignores it."""
    foe = threats[0]
    attack = "fight " + foe["name"]
    ignores = any(word in foe["name"].lower() for word in FEARLESS)
    if ignores and within(foe, 1):
        return [attack, "engrave", "flee"]
    if status["on_elbereth"] and below(status, RESUME_PERCENT):
        return ["rest 8", attack]
    if status["hp"] <= RETREAT_HP and below(status, RESUME_PERCENT):
        return ["engrave", attack, "flee"]
    if below(status, REST_PERCENT):
        return [attack, "engrave"]
    return [attack]


def meals(state):
    if state["status"]["hunger"] not in ("hungry", "weak", "fainting"):
        return []
    food = [i for i in state["inventory"] + state["items"] if i["kind"] == "food"]
    return ["eat " + i["name"] for i in food if i["name"] not in ("egg", "tin")][:2]


def hunt(state):
    """Chase whatever is safe to hit. Things that hurt back need spare HP."""
    for monster in hostiles(state):
        name = monster["name"]
        if name in NEVER_HIT or not within(monster, CHASE_RANGE):
            continue
        if name not in HURTS_BACK or state["status"]["hp"] >= PASSIVE_HP:
            yield "fight " + name


def travel(state):
    status = state["status"]
    look = ["explore"] if state["unexplored"] is not None else []
    down = ["descend"] if has(state, "stairs down") else []
    doors = ["open door"] if has(state, "closed door") else []
    doors += ["kick door"] if has(state, "locked door") else []
    # Most of the Mines is peaceful to a dwarf, so there is little to gain there.
    if status["branch"] != "dungeon":
        return ["ascend"] + look + down + ["search"]
    if status["depth"] >= MAX_DEPTH:
        return look + down + doors + ["search"]
    # A far corner is not worth the walk when a fresh level is on offer.
    if look and state["unexplored"] > SWEEP_RANGE:
        return down + look + doors + ["search"]
    return look + down + (doors + ["search"] if not (look and down) else [])


def unblock(state):
    """Deal with a monster that may be barring the way."""
    for monster in hostiles(state)[:1]:
        name = monster["name"]
        if name == "floating eye":
            yield "throw dagger at " + name
        rested = not below(state["status"], 100)
        if rested and (name not in NEVER_HIT or state["turns_on_level"] > STUCK_TURNS):
            yield "fight " + name


def stages(state):
    """Groups of alternative actions, most urgent group first."""
    status = state["status"]
    threats = [m for m in hostiles(state) if m["name"] not in HARMLESS and within(m, NEAR)]
    if should_pray(status, threats):
        yield ["pray"]
    if threats:
        yield defend(status, threats)
    yield meals(state)
    if any(c in DAZED for c in status["conditions"]):
        yield ["rest 10"]
    if below(status, REST_PERCENT):
        yield ["rest 20"] + ([] if status["on_elbereth"] else ["engrave"]) + travel(state)[:1]
    prey = [a for a in hunt(state) if a not in state["failed"]]
    if prey:
        yield prey[:2] + travel(state)[:1]
    if "explore" in state["failed"] or "descend" in state["failed"]:
        yield list(unblock(state))
    yield travel(state)
    yield ["search", "rest 10"]


def plan(task, state):
    if len(state["failed"]) < MANY_FAILURES:
        for group in stages(state):
            actions = [a for a in dict.fromkeys(group) if a not in state["failed"]]
            if actions:
                for action in actions[:MAX_PLANS]:
                    yield [action]
                return
    # Let time pass to break a run of rejections.
    yield ["rest 3" if "rest 3" not in state["failed"] else "search"]
