"""Gear up and grind shallow levels: wear found armor, keep HP high, go deeper only as time runs."""

SLOTS = (
    ("mithril", "ring mail", "scale mail", "chain mail", "splint mail", "banded mail", "leather armor", "leather jacket"),
    ("orcish helm", "iron skull cap", "dwarvish iron helm", "hard hat", "dented pot", "leather hat"),
    ("low boots", "walking shoes", "high boots", "jackboots", "iron shoes", "hard shoes"),
    ("dwarvish cloak", "hooded cloak", "faded pall", "leather cloak"),
)


def like(thing, words):
    return any(w in thing["name"] for w in words)


def within(things, steps):
    return [t for t in things if t["distance"] is not None and t["distance"] <= steps]


def survive(st, mobs):
    s = st["status"]
    health = s["hp"] / s["max_hp"]
    wait = s["turn"] + 700 if s["last_prayer"] is None else s["turn"] - s["last_prayer"]
    dying = s["hp"] <= 5 or health <= 1 / 7
    touching = within(mobs, 1)
    acts = []
    if set(s["conditions"]) & {"food poisoned", "ill", "stoning", "sliming", "strangled"}:
        acts.append("pray")
    if (dying or s["hunger"] in ("weak", "fainting")) and wait > 805:
        acts.append("pray")
    if s["turn"] > 100 and wait > 300 and (dying and touching and not s["on_elbereth"] or s["hunger"] == "fainting"):
        acts.append("pray")
    if s["hunger"] in ("hungry", "weak", "fainting") and not touching:
        acts += ["eat " + i["name"] for i in st["inventory"] if i["kind"] == "food" and not like(i, ("egg", "tin", "corpse"))]
    dizzy = set(s["conditions"]) & {"blind", "confused", "stunned", "hallucinating"}
    if not any(like(m, ("were", "elf", "human", "watch")) for m in touching):
        if s["on_elbereth"] and health < .9:
            acts.append("rest 8" if touching else "rest 30")
        elif health < .5 and not dizzy:
            acts.append("engrave")
    if "hallucinating" not in dizzy or health < .75:
        acts += ["fight " + m["name"] for m in sorted(touching, key=lambda m: -m["difficulty"] * m["speed"])]
    if dizzy or health < .75:
        acts.append("rest 3" if within(mobs, 4) else "rest 20")
    return acts


def equip(st):
    acts = []
    light = "burdened" not in st["status"]["conditions"]
    for slot in SLOTS:
        own = [i for i in st["inventory"] if i["kind"] == "armor" and like(i, slot)]
        if own and not any("worn" in i["text"] for i in own):
            acts.append("wear " + own[0]["name"])
        elif not own and light:
            acts += ["pick up " + i["name"] for i in within(st["items"], 15) if i["kind"] == "armor" and like(i, slot)]
    if light:
        acts += ["pick up " + i["name"] for i in within(st["items"], 8)
                 if i["name"] in ("food ration", "cram ration", "lembas wafer", "dagger")]
    return acts


def plan(task, state):
    s = state["status"]
    enemies = [m for m in state["monsters"] if m["attitude"] == "hostile"]
    mobs = [m for m in enemies if not like(m, ("floating eye", "gas spore", "mold", "acid blob", "jelly", "atrice", "yellow light"))]
    places = [f["name"] for f in within(state["features"], 999)]
    fit = s["hp"] >= .9 * s["max_hp"]
    acts = survive(state, mobs)
    acts += ["fight " + m["name"] for m in within(mobs, 15) if "nymph" not in m["name"]]
    if not within(mobs, 6):
        acts += equip(state)
    if fit:
        acts += ["fight " + m["name"] for m in within(enemies, 8) if like(m, ("brown mold", "red mold", "acid blob"))]
    if s["branch"] == "mines" and "stairs up" in places:
        acts.append("ascend")
    if state["unexplored"] is not None:
        acts.append("explore")
    if "closed door" in places:
        acts.append("open door")
    if s["branch"] == "dungeon":
        if "locked door" in places and (s["depth"] == 1 or "stairs down" not in places):
            acts.append("kick door")
        limit = min(6, 1 + s["level"] + (s["armor_class"] <= 4) + s["turn"] // 700)
        if "stairs down" in places and s["depth"] < limit:
            acts.append("descend" if fit else "rest 20")
    if state["failed"] or state["turns_searching"] > 150:
        for m in enemies:
            if m in mobs or like(m, ("mold", "acid blob", "blue jelly")):
                acts.append("fight " + m["name"] if fit else "rest 20")
            elif m["name"] == "floating eye":
                acts += ["throw %s at floating eye" % i["name"] for i in state["inventory"]
                         if i["kind"] in ("weapon", "gem") and "in hand" not in i["text"]]
    acts += ["search", "rest 30", "flee"]
    return [next((a for a in acts if a not in state["failed"]), "rest 1")]
