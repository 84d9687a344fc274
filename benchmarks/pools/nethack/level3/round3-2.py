"""Dive to the depth with the richest safe prey, snipe passive monsters, and retreat to Elbereth early."""

import re

MEAT = "^(jackal|fox|coyote|giant rat|iguana|goblin|hobgoblin|hobbit|hill orc|rothe|pony) corpse"


def plan(task, state):
    s, inv, items = state["status"], state["inventory"], state["items"]
    hp, frac = s["hp"], s["hp"] / s["max_hp"]
    cond = set(s["conditions"])
    last = state["last"] or {}
    did, hurt = last.get("action") or "", "damage" in (last.get("outcome") or "")
    news = " ".join(state["messages"][-3:])
    out = []

    def want(action, when=True):
        if when and action not in state["failed"]:
            out.append(action)

    def dist(x):
        return 999 if x["distance"] is None else x["distance"]

    def like(x, pattern):
        return re.search(pattern, x["name"])

    def has(name):
        return any(f["name"] == name and dist(f) < 999 for f in state["features"])

    def edible(i):
        return i["kind"] == "food" and not like(i, r"egg|\btin|corpse|tripe|glob") or i["name"] == "lichen corpse"

    hostile = [dict(m, speed=m["speed"] or 12, difficulty=m["difficulty"] or 2)
               for m in state["monsters"] if m["attitude"] == "hostile"]
    friends = [m for m in state["monsters"] if m["attitude"] != "hostile"]
    prey = [m for m in hostile if not like(m, "floating eye|gas spore|mold|jelly|acid blob|atrice|yellow light")]
    close = [m for m in prey if dist(m) <= 1]
    threats = [m for m in prey if dist(m) <= 4 and m["speed"] > 3]
    bold = [m for m in close if like(m, r"elf$|human$|watch") or like(m, "were") and m["difficulty"] not in (4, 7)]
    power = sum(m["difficulty"] + 2 * (m["speed"] > 15) for m in threats)
    trivial = close and all(like(m, "lichen|newt|grid bug") for m in close + threats) and hp > 6
    gap = 9999 if s["last_prayer"] is None else s["turn"] - s["last_prayer"]
    critical = (hp <= 5 or hp * 5 <= min(s["max_hp"], 15 * s["level"])) and frac < 1
    starving = s["hunger"] in ("weak", "fainting")
    hungry = starving or s["hunger"] == "hungry"
    stocked = any(like(i, "(food|cram) ration|lembas") for i in inv)
    dazed = cond & {"blind", "stunned", "confused"}
    safe = s["on_elbereth"]
    darts = sorted({i["name"] for i in inv if i["kind"] in ("weapon", "gem")
                    and "in hand" not in i["text"] and "long sword" not in i["name"]})[:2]

    want("pray", cond & {"food poisoned", "ill", "stoning", "sliming", "strangled"})
    want("pray", s["turn"] > 103 and critical and (gap > 700 or gap > 150 and close and hurt and (bold or dazed or hp <= 2)))
    want("rest 3", len(state["failed"]) >= 10)
    if starving and not close or hungry and not threats:
        for i in inv + [i for i in items if dist(i) < 40]:
            want("eat " + i["name"], edible(i))
        for i in inv:
            want("eat " + i["name"], starving and gap < 1000 and like(i, "tripe"))
    if not threats and not close and (hungry or s["hunger"] != "satiated" and not stocked and gap < 900 and hp >= 10):
        for i in items:
            want("eat " + i["name"], like(i, MEAT) and i["age"] is not None and i["age"] <= 20 and dist(i) <= 8)
    want("pray", starving and gap > 700 or s["hunger"] == "fainting" and gap > 300)
    want("pray", "feverish" in news and not close and gap > 700)
    if hurt and hp > 7 and not close and re.search("throws|shoots", news):
        for m in prey:
            want("fight " + m["name"], dist(m) <= 6 and like(m, "kobold|goblin|hobbit|orc|gnome"))
    if not bold and not trivial:
        want("rest 4" if threats else "rest 12", safe and frac < (.85 if power >= 3 else .7) and (threats or not starving))
        want("engrave", not safe and not dazed and (threats or not starving) and (
            frac < .4 or frac < .56 and (power >= 3 or not close)
            or frac < .7 and power >= 5 and hp <= 18 or hp <= 8 and frac < .7))
    for m in sorted(close, key=lambda m: (m not in bold, -m["speed"])):
        want("fight " + m["name"], "hallucinating" not in cond or hurt)
    want("engrave", dazed and hurt and not safe and frac < .7)
    want("rest 4", dazed or "hallucinating" in cond)
    tired = frac < (.45 if starving else .65)
    want("engrave", tired and not safe)
    want("rest 2" if threats else "rest 12", tired)
    for m in prey:
        want("rest 1", dist(m) == 2 and m["speed"] >= 9 and m["difficulty"] >= 2 and not did.startswith("rest"))
        reach = 6 if like(m, "newt|grid bug|^jackal|sewer rat") and s["depth"] < 3 else 18
        want("fight " + m["name"], dist(m) <= reach and not like(m, "nymph|mimic"))
    if not threats:
        for m in hostile:
            want("fight " + m["name"], dist(m) <= 18 and (like(m, "brown mold|yellow mold")
                 or hp >= 16 and like(m, "mold|acid blob")))
            eye = m["name"] == "floating eye" and dist(m) <= 6
            spore = m["name"] == "gas spore" and 3 <= dist(m) <= 6 and all(dist(f) < dist(m) - 1 for f in friends)
            for d in darts:
                want("throw %s at %s" % (d, m["name"]), eye or spore)
            want("rest 12", eye and dist(m) >= 2 and did.startswith("throw") and not state["failed"])
        for i in items:
            want("pick up " + i["name"], "burdened" not in cond and (
                like(i, "dagger$") and dist(i) <= 6 or edible(i) and dist(i) <= (2 if stocked else 8)))

    mines = s["branch"] != "dungeon"
    todo = state["unexplored"]
    stairs = has("stairs down") and not mines
    want("ascend", has("stairs up") and (mines or s["depth"] > s["level"] + 5))
    if stairs and (s["depth"] < 3 or s["depth"] < s["level"] + 3 and (todo is None or todo > 25)):
        want("rest 12", frac < .8 and not starving)
        want("descend")
    want("explore", todo is not None)
    want("open door", has("closed door"))
    if stairs and s["depth"] < s["level"] + 4 + (state["turns_searching"] >= 300):
        want("rest 20", frac < .9 and not starving)
        want("descend")
    for m in hostile:
        name = m["name"]
        if m in prey:
            want("fight " + name, "mimic" not in name)
        elif like(m, "mold|acid blob|blue jelly"):
            want("fight " + name if frac >= .8 else "rest 20")
        elif name == "floating eye" or name == "gas spore" and 2 < dist(m) < 999:
            for d in darts:
                want("throw %s at %s" % (d, name))
        elif name == "gas spore":
            want("fight gas spore", hp > 24 and not friends)
    want("kick door", has("locked door") and not mines and not stairs and "for inventory" not in news)
    for i in items:
        want("pick up " + i["name"], like(i, "dagger") and dist(i) < 20 and "burdened" not in cond)
    for m in hostile:
        if like(m, "floating eye|gas spore") and dist(m) <= 6 and state["failed"]:
            want("fight " + m["name"], s["turn"] > 2500 and frac >= .9)
            want("flee", dist(m) <= 2 and did != "flee")
            want("rest 7", state["turns_on_level"] % 4)
    for action in ("search", "rest 15", "flee"):
        want(action)
    return out[:1] or ["rest 2"]
