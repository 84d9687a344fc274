"""Full sweep: explore each level completely; cure lycanthropy at once, stock food, clear blockers."""
import re

PASSIVE = "floating eye|gas spore| mold|acid blob| jelly|shrieker"
FOOD = "ration|wafer|pancake|fruit|apple|orange|pear|melon|banana|carrot|cookie|candy|pie|lichen|lizard"
MEAT = "(newt|jackal|fox|coyote|sewer rat|giant rat|gecko|iguana|goblin|hobgoblin|rothe|pony|rock mole) corpse"

def options(state):
    s, inv, failed = state["status"], state["inventory"], state["failed"]
    hp, top, turn, cond = s["hp"], s["max_hp"], s["turn"], set(s["conditions"])
    last = state["last"] or {}
    did = last.get("action") or ""
    said = " ".join(state["messages"] + [last.get("outcome") or ""]).lower()
    feat = {f["name"] for f in state["features"] if f["distance"] is not None}
    items = [i for i in state["items"] if i["distance"] is not None]
    foes = [m for m in state["monsters"] if m["attitude"] == "hostile"]
    active = [m for m in foes if m["distance"] is not None and not re.search(PASSIVE, m["name"])]
    adj = [m for m in active if m["distance"] <= 1]
    boxes = [c for c in state["containers"] if not c["opened"]]
    box = next((c for c in boxes if c["distance"] is not None), None)
    weak = s["hunger"] in ("weak", "fainting")
    hungry = weak or s["hunger"] == "hungry"
    gap = 9999 if s["last_prayer"] is None else turn - s["last_prayer"]
    bare = not any(re.search("in hand|being worn", i["text"]) for i in inv)
    beast = bare and (top < 10 + 5 * s["level"] or bool(re.search("no hands|you bite|you turn into", said)))
    food = [i for i in inv if i["kind"] in ("food", "corpse") and re.search(FOOD, i["name"])]
    if cond & {"food poisoned", "ill", "stoning", "sliming", "strangled"}:
        yield "pray"
    if (hp <= 5 or hp * 7 <= top) and hp < top and turn > 105 and not beast:
        if gap > 700 or (gap > 150 and adj and not s["on_elbereth"]):
            yield "pray"
    if box and box["distance"] <= 1 and not box["locked"] and not beast and (not adj or hp > 10):
        yield "open " + box["name"]
    if (beast or "feverish" in said) and turn > 105 and gap > 500:
        yield "pray"
    if not adj and (weak or (hungry and not box)):
        for i in food:
            yield "eat " + i["name"]
        for i in items:
            if i["distance"] < 40 and i["kind"] in ("food", "corpse") and re.search(FOOD, i["name"]) \
                    and not re.search("piercer", i["name"]):
                yield "eat " + i["name"]
    if weak and gap > (350 if s["hunger"] == "fainting" else 800):
        yield "pray"
    rude = any(re.search("were|elf|human|watch", m["name"]) for m in adj)
    if not rude and not beast:
        if s["on_elbereth"]:
            if hp < top * (0.4 if weak else 0.75):
                yield "rest 20"
            elif adj and not box and state["unexplored"] is not None:
                yield "explore"  # attacking from Elbereth costs alignment
        elif hp < top and hp <= max(7, top * (0.55 if len(adj) > 1 else 0.4)):
            if any(m["distance"] <= 4 for m in active) and "blind" not in cond:
                yield "engrave"
    for m in sorted(adj, key=lambda m: ("were" not in m["name"], -(m["speed"] or 0))):
        yield "fight " + m["name"]
    if cond & {"blind", "confused", "stunned"} or ("hallucinating" in cond and not box):
        yield "rest 12"
    if len(failed) >= 9:
        yield "rest 10"
    if box:
        n = box["name"]
        if beast:
            yield "go to " + n if box["distance"] > 1 else "rest 30"
        else:
            if box["locked"]:
                yield "force " + n
                yield "kick " + n
            yield "open " + n
    for m in active:
        if m["distance"] <= 2 and not s["on_elbereth"]:
            yield "fight " + m["name"]
    if not beast and not any("shield" in i["name"] and "worn" in i["text"] for i in inv):
        for verb, pile in (("wear ", inv), ("pick up ", items)):
            for i in pile:
                if "small shield" in i["name"] and did != verb + i["name"]:
                    yield verb + i["name"]
    for i in items:
        n, d = i["name"], i["distance"]
        if re.fullmatch(MEAT, n) and i["age"] is not None and i["age"] + d < 30 and d <= 8:
            if hungry or (not food and s["hunger"] != "satiated"):
                yield "eat " + n
        if beast or "burdened" in cond or did == "pick up " + n:
            continue
        if d <= 12 and n in ("food ration", "cram ration", "lembas wafer") and len(food) < 3:
            yield "pick up " + n
        if d <= 6 and n == "dagger" and not any("dagger" in j["name"] for j in inv):
            yield "pick up dagger"
    if hp < top * 0.6 and not weak and not beast:
        yield "rest 25"
    mines = s["branch"] != "dungeon"
    stairs, leave = ("stairs up", "ascend") if mines else ("stairs down", "descend")
    if stairs in feat and (mines or (state["turns_on_level"] > 700 and not boxes)):
        yield leave
    if state["unexplored"] is not None:
        yield "explore"
    if "closed door" in feat:
        yield "open door"
    shop = "for inv" in said
    if "locked door" in feat and not mines and not shop and (stairs not in feat or boxes or s["depth"] == 1):
        yield "kick door"
    if boxes and not box and not foes and state["turns_searching"] < 200:
        yield "search"
    if stairs in feat:
        yield leave
    # A monster may be barring the way.
    dice = (turn * 7919 // 13) % 8
    for m in foes:
        n, d = m["name"], 99 if m["distance"] is None else m["distance"]
        if d > 7 and not failed:
            continue
        if n in ("floating eye", "gas spore"):
            spore = n == "gas spore"
            if spore and (hp > 24 or beast):
                yield "fight " + n
            if not spore or d > 1:
                for i in inv:
                    if i["kind"] in ("weapon", "gem") and "in hand" not in i["text"]:
                        yield "throw %s at %s" % (i["name"], n)
            if failed and dice == 0 and hp >= top - 1 and (hp > 15 if spore else state["turns_on_level"] > 900):
                yield "fight " + n
            if spore and failed and d <= 1:
                yield "flee"
        elif hp >= top * 0.6 or beast:
            yield "fight " + n
    if state["turns_searching"] > 400 and did == "search" and items and dice < 3:
        yield "go to " + items[turn % len(items)]["name"]
    yield "search"
    yield "rest 15"
    yield "flee"

def plan(task, state):
    for action in options(state):
        if action not in state["failed"]:
            return [action]
    return ["rest %d" % (6 + len(state["failed"]))]
