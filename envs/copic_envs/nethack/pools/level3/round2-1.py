"""Skip the poor top levels, sweep the rest for all prey, and budget HP against worst-case damage."""

import re

DAMAGE = (("newt|grid bug|^jackal", 2), ("lichen", 0), ("rothe|mimic|giant bat|soldier ant|dwarf$", 12),
          ("were|hobgoblin|kobold lord|giant ant|orc$|Uruk|pony|kitten|dog", 9), ("sewer rat|giant rat|gecko", 3),
          ("coyote|iguana|cave spider|centipede", 4), ("fox|zombie", 5), ("^bat|goblin|kobold|hobbit", 7))
NEVER = "floating eye|gas spore|atrice|spotted jelly|ochre jelly|yellow light"
PASSIVE = "mold|acid blob|blue jelly"


def like(x, pattern):
    return re.search(pattern, x["name"])


def dist(x):
    return 999 if x["distance"] is None else x["distance"]


def damage(m):
    return next((d for p, d in DAMAGE if like(m, p)), 2 + 2 * (m["difficulty"] or 2))


def options(st):
    s = st["status"]
    hp, top, xl, depth, cond = s["hp"], s["max_hp"], s["level"], s["depth"], set(s["conditions"])
    last = st["last"] or {}
    did, hurt = last.get("action") or "", "damage" in (last.get("outcome") or "")
    news = " ".join(st["messages"][-3:])
    gap = 9999 if s["last_prayer"] is None else s["turn"] - s["last_prayer"]
    god = s["turn"] > 103 and gap > 700
    foes = [m for m in st["monsters"] if m["attitude"] == "hostile"]
    friends = [m for m in st["monsters"] if m["attitude"] != "hostile"]
    live = [m for m in foes if not like(m, NEVER + "|" + PASSIVE)]
    adj = [m for m in live if dist(m) <= 1]
    near = [m for m in live if dist(m) <= 5 and damage(m)]
    bold = [m for m in adj if like(m, r"were|elf$|human|watch")]
    risk = sum(sorted((damage(m) for m in near if dist(m) <= 2), reverse=True)[:3])
    feats = {f["name"] for f in st["features"] if dist(f) < 999}
    darts = [i["name"] for i in st["inventory"] if i["kind"] in ("weapon", "gem")
             and "in hand" not in i["text"] and "long sword" not in i["name"]]
    low = hp < top and (hp <= 5 or hp * 5 <= min(top, 15 * xl))
    weak = s["hunger"] in ("weak", "fainting")
    dazed = cond & {"blind", "confused", "stunned"}
    safe = s["on_elbereth"]
    need = min(top * .8, 10 + 3 * xl + (0 if god else 3))

    if cond & {"food poisoned", "ill", "stoning", "sliming", "strangled"} or god and low:
        yield "pray"
    if low and adj and hurt and gap > 150 and s["turn"] > 100 and (bold or dazed or hp <= 2):
        yield "pray"
    if weak and not adj or s["hunger"] == "hungry" and not near:
        for i in st["inventory"] + [i for i in st["items"] if dist(i) < 30]:
            if i["kind"] == "food" and not like(i, r"egg|\btin|corpse|tripe|glob") or i["name"] == "lichen corpse":
                yield "eat " + i["name"]
    if god and (weak or "feverish" in news and not adj) or s["hunger"] == "fainting" and gap > 250:
        yield "pray"
    if hurt and hp > 7 and not adj and re.search("throws|shoots", news):
        for m in live:
            if dist(m) <= 6 and like(m, "kobold|goblin|hobbit|orc|gnome"):
                yield "fight " + m["name"]
    if not bold:
        if safe and near and hp < min(top * .85, 2 * sum(map(damage, near)) + 5):
            yield "rest 5"
        if risk and not safe and not dazed and hp < top * .7 and hp <= risk * 1.3 + (2 if god else 4):
            yield "engrave"
    if "hallucinating" in cond and not hurt:
        yield "rest 8"
    if safe and hp <= 7 and hp < need and not bold:
        yield "rest 10"
    for m in sorted(adj, key=lambda m: (m not in bold, -damage(m))):
        yield "fight " + m["name"]
    if dazed:
        yield "rest 3"
    if hp < need:
        for m in near:
            if dist(m) <= 3 and hp > 2 * sum(map(damage, near)) + 4:
                yield "fight " + m["name"]
        if not safe:
            yield "engrave"
        yield "rest 4" if near else "rest 12"
    for m in live:
        if dist(m) == 2 and m["speed"] >= 9 and damage(m) >= 4 and not did.startswith("rest"):
            yield "rest 1"
        if dist(m) <= (7 if like(m, "newt|grid bug") else 20) and not like(m, "nymph|mimic"):
            yield "fight " + m["name"]
    if not near:
        for m in foes:
            if dist(m) <= 15 and (like(m, "brown mold|yellow mold") or hp >= 15 and like(m, "mold|acid blob")):
                yield "fight " + m["name"]
            if m["name"] == "gas spore" and 3 <= dist(m) <= 6 and all(dist(f) < dist(m) - 1 for f in friends):
                for d in darts:
                    yield "throw %s at gas spore" % d
        if "burdened" not in cond:
            for i in st["items"]:
                if dist(i) <= 6 and like(i, "dagger$|food ration|cram ration|lembas"):
                    yield "pick up " + i["name"]

    away = s["branch"] != "dungeon"
    todo = st["unexplored"]
    down = "stairs down" in feats and not away
    step = "descend" if hp >= min(top * .85, 22) else "rest 12"
    if "stairs up" in feats and (away or depth > xl + 5):
        yield "ascend"
    if down and depth < xl + 3 and (todo is None or depth == 1 or todo > (8 if depth < xl + 2 else 30)):
        yield step
    if todo is not None:
        yield "explore"
    if "closed door" in feats:
        yield "open door"
    if down and (depth < xl + 4 or depth < xl + 5 and st["turns_searching"] >= 300):
        yield step
    for m in foes:
        if like(m, PASSIVE) and dist(m) < 999:
            yield "fight " + m["name"] if hp >= min(15, top) else "rest 15"
        elif m in live and not like(m, "mimic"):
            yield "fight " + m["name"]
        elif m["name"] == "floating eye" or m["name"] == "gas spore" and 2 < dist(m) < 999:
            for d in darts:
                yield "throw %s at %s" % (d, m["name"])
    if "locked door" in feats and not away and "for inventory" not in news and (not down or st["turns_searching"] >= 200):
        yield "kick door"
    for m in foes:
        if like(m, "floating eye|gas spore") and dist(m) <= 3 and st["failed"]:
            if m["name"] == "gas spore" and hp > 24 and not friends:
                yield "fight gas spore"
            if dist(m) <= 1 and did != "flee":
                yield "flee"
            if s["turn"] % 4:
                yield "rest 5"
    yield "search"
    yield "rest 15"
    yield "flee"


def plan(task, state):
    return [next((a for a in options(state) if a not in state["failed"]), "rest 2")]
