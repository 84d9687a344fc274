"""Paced looter: strip each level of gear, food and chests, keep depth just under level, and sweep on once strong."""
import re

STILL = r"floating eye|gas spore|(yellow|green|red) mold|acid blob|(spotted|ochre) jelly|gelatinous"
BOLD = r"\belf\b(?! zombie| mummy)|Elvenking|soldier$|sergeant|lieutenant|watch|human$|minotaur"
MEAT = r"jackal|fox|coyote|newt|(sewer|giant) rat|gecko|iguana|lichen|lizard|goblin|hill orc|Mordor|Uruk|orc shaman|orc-captain|hobbit|gnome lord|gnome king|gnomish|rothe|giant ant|fire ant|floating eye|pony|horse|wolf|warg|dingo|jaguar|panther|lynx|tiger|\bape\b|monkey|mole|woodchuck|bugbear|piercer|cave spider|centipede|garter|shrieker|centaur|naga|crocodile|mumak|owlbear|yeti|(gray|black) unicorn|-elf|ogre|raven|leocrotta|troll|quivering|brown mold|red mold"
GEAR = [r"mithril|(ring|scale|chain|splint|banded|plate) mail|leather armor", r"shield",
        r"orcish helm|skull cap|hard hat|iron helm|leather hat|leather helm|dented pot",
        r"iron shoes|hard shoes|low boots|walking shoes|high boots|jackboots",
        r"faded pall|elven cloak|leather cloak|cope$|opera cloak|cape$|piece of cloth"]
HITS = [("mumak", 70), ("leocrotta|ettin$|minotaur", 36), ("owlbear|tiger|winter wolf$|troll|giant$", 25),
        ("soldier ant|panther|unicorn|lynx|beetle", 19), ("rothe|jaguar|fire ant|yeti|ape$|-elf", 16),
        ("leprechaun|nymph|lichen|mold|shrieker|newt|grid bug|jelly", 2), ("killer bee", 6)]
JUNK = r"corpse|egg|\btins?\b|glob"
d = lambda x: 999 if x["distance"] is None else x["distance"]
has = lambda p, x: re.search(p, x["name"])
each = lambda verb, xs: [verb + " " + x["name"] for x in xs]
burst = lambda m: next((v for p, v in HITS if has(p, m)), 2 + 1.4 * m["difficulty"]) * max(9, m["speed"]) / 12


def options(task, S):
    s, inv, failed = S["status"], S["inventory"], S["failed"]
    hp, mx, xl, t, depth, hunger = s["hp"], s["max_hp"], s["level"], s["turn"], s["depth"], s["hunger"]
    cond, on, msg, left = set(s["conditions"]), s["on_elbereth"], " ".join(S["messages"]), task["turns"] - t
    last, outcome = (S["last"] or {}).get("action") or "", (S["last"] or {}).get("outcome") or ""
    gap = 9999 if s["last_prayer"] is None else t - s["last_prayer"]
    foes = [m for m in S["monsters"] if m["attitude"] == "hostile" and d(m) < 999]
    awake = xl >= 8 or "nymph" in msg + last or last.startswith("rest")
    still = [m for m in foes if has(STILL, m) or (has("nymph", m) and not (awake and d(m) <= 1))]
    live = [m for m in foes if m not in still]
    adj = sorted((m for m in live if d(m) <= 1), key=lambda m: (not has(BOLD + "|were|nymph|trice", m), -burst(m) / (m["difficulty"] + 2)))
    close = [m for m in live if d(m) <= 4]
    feats = {f["name"]: d(f) for f in reversed(S["features"]) if d(f) < 999}
    food = sorted((i for i in inv if i["kind"] == "food" and not has(JUNK, i)), key=lambda i: "tripe" in i["name"])
    meals = sum(int((re.findall(r"^\d+", i["text"]) or [1])[0]) for i in food if has("food ration|cram|lembas", i))
    weak, faint, hurt = hunger in ("weak", "fainting"), hunger == "fainting", "damage" in outcome
    dive, down, dazed = left < 600, "stairs down" in feats, cond & {"blind", "confused", "stunned"}

    if cond & {"food poisoned", "ill", "stoning", "sliming", "strangled"}:
        yield "pray"
    if hp < mx and (hp <= 5 or hp * (5 if xl < 6 else 6) <= min(mx, 15 * xl)) and t > 105:
        if gap > 1000 or (gap > 450 and (hurt or (close and not on))) or (gap > 100 and hurt and (on or hp <= 6) and live):
            yield "pray"
    if gap > 650 and t > 105 and re.search("feverish|You turn into a were", msg):
        yield "pray"
    if hunger == "hungry" and not live and (meals >= 3 or meals * 750 > left):
        yield from each("eat", food[:1])
    if weak:
        if (gap > (1200 if meals < 2 else 1900) and meals * 750 < left) or (gap > 840 and all(has("tripe", i) for i in food)):
            yield "pray"
        if not adj or on or faint:
            yield from each("eat", food)
        if faint and gap > (300 if adj and not on else 720):
            yield "pray"
    bold = any(d(m) <= 2 and (has(BOLD, m) or (has("were", m) and re.search(r"were\w+ (hits|swings|thrusts)", msg))) for m in live)
    shooters = [m for m in live if re.search(re.escape(m["name"]) + " (shoots|throws|zaps|spits|breathes)", msg)]
    threat = sum(burst(m) for m in live if d(m) <= 2)
    deadly = any(burst(m) >= hp for m in live if d(m) <= 2)
    low = deadly or hp < min(mx * .65, threat * 1.5 + 6) or (hp < mx * .38 and threat > 4)
    up = feats.get("stairs up", 999) if depth > 1 else 999
    if "are on level" not in outcome and not dazed and not any(has("zombie|troll|soldier$|wraith|vampire", m) for m in adj):
        if up == 0 and hp < mx * .65 and ((low and close) or shooters):
            yield "ascend"
        if live and hp < mx * .45 and all(m["speed"] <= 12 for m in close) and (
                bold or (shooters and hurt) or (close and last in ("ascend", "descend"))):
            far, way = min((up, "ascend"), (feats.get("stairs down", 999) + 3, "descend"))
            if far <= (16 if bold else 8):
                yield way
    if hp < mx * .3 and (bold or hurt):
        yield from each("quaff", [i for i in inv if i["kind"] == "potion" and has("healing", i)])
    if on and hp > mx * .3 and not deadly and (hurt or len(close) == 1):
        yield from each("fight", [m for m in shooters if m in close])
    if not bold:
        easy = adj and hp > mx * .5 and hp > 3 * sum(map(burst, close)) + 10 and not faint
        if on:
            if (hp < mx * (.92 if threat > 12 else .82) or deadly or faint) and not easy:
                yield "rest 3" if close else "rest 20"
        elif (low or (not adj and (hp < mx * .62 or faint))) and not (dazed and (adj or last == "engrave")):
            yield "engrave"
    yield from each("fight", adj)
    if dazed or "hallucinating" in cond:
        if not on and last != "engrave" and (hurt or not dazed):
            yield "engrave"
        yield "rest 8"
    if not (on or hurt or shooters or last == "rest 4" or last.startswith("fight")):
        if any(m["speed"] >= 9 and burst(m) > hp / 6 for m in close):
            yield "rest 4"
    prey = [m for m in live if burst(m) < hp * .55 and not has("unicorn|mumak" + ("|mimic" if hp < 60 else ""), m)]
    if hp >= mx * .6:
        yield from each("fight", [m for m in prey if d(m) <= 3])
    if hunger != "satiated":
        yield from each("eat", [i for i in S["items"] if i["kind"] == "corpse" and d(i) < 25 and has(MEAT, i) and not has("were", i)
                                and (has("lichen|lizard", i) or (i["age"] is not None and i["age"] + d(i) < 40))])
    if hp >= mx * .7:
        yield from each("fight", [m for m in prey if d(m) <= 16])
    if hp < mx * (.6 if dive else .82) and not weak:
        if close and not on and not bold:
            yield "engrave"
        yield "rest 20"
    darts = [i["name"] for i in inv if has(r"dagger|\bdarts?\b", i) and "in hand" not in i["text"]]
    for m in still:
        block = m["name"] + " is in the way" in outcome
        if has("floating eye|acid blob", m) and d(m) <= (6 if block else 3):
            yield from (f"throw {w} at {m['name']}" for w in darts[:2])
        if d(m) <= 4 and ((has("(red|yellow) mold", m) and hp > 28 and not live) or (has("blob|mold", m) and block)):
            yield "fight " + m["name"]
    room = "burdened" not in cond and len(inv) < 44
    loot = [i for i in S["items"] if d(i) < 70 and last != "pick up " + i["name"] and room]
    worn = [any(has(g, i) and "worn" in i["text"] for i in inv) for g in GEAR]
    for k, g in enumerate(GEAR):
        own = [i for i in inv if has(g, i)]
        if worn[k] or (k == 0 and worn[4]):
            continue
        if not own:
            yield from each("pick up", [i for i in loot if has(g, i)])
        elif not close and not last.startswith("wear") and (k < 4 or worn[0] or left < 2500):
            yield "wear " + own[0]["name"]
    yield from each("pick up", [i for i in loot if (i["kind"] == "food" and not has(JUNK, i))
                                or (has("dagger", i) and not still and len(darts) < 3)
                                or (has("long sword", i) and not any(has("long sword", j) for j in inv))])
    watched = any(m["attitude"] == "peaceful" for m in S["monsters"])
    if room and hp >= 26 and not (foes or watched or weak or dive) and len(inv) < 30 and not any(has("plate mail|splint", i) for i in inv):
        for c in S["containers"][:1]:
            act = ("kick " if c["locked"] else "loot ") + c["name"]
            if d(c) < 30 and not c["opened"] and act != last and S["turns_on_level"] < 1200:
                yield act
    goal = max(2 + t // 1300, xl - 1 - (4 < xl < 8 and s["armor_class"] > 3), min(xl, 3)) + max(0, 3800 - left) // 400
    if down and (dive or s["branch"] == "other"):
        yield "descend"
    if not dive and up < 999 and ((s["branch"] == "mines" and xl < 8 and left > 2000) or depth > max(goal + 2, xl + 1)):
        yield "ascend"
    leave = "stole" in msg or (awake and any(has("nymph", m) for m in foes)) or any(burst(m) >= mx * .8 for m in live)
    if down and leave and depth <= goal:
        yield "descend"
    if S["unexplored"] is not None and not (down and depth < goal and S["turns_on_level"] > 1300):
        yield "explore"
    if "closed door" in feats:
        yield "open door"
    if down:
        if depth >= goal + (not worn[1] or (not food and (weak or hunger == "hungry") and gap < 750)):
            if S["turns_searching"] < 300:
                yield "search"
            spots = sorted({"stairs up", "stairs down", "fountain", "sink", "altar"} & set(feats))
            spot = spots[t // 60 % len(spots)]
            if feats[spot] > 3:
                yield "go to " + spot
            yield "rest 25"
        if hp < mx * .93 and not weak:
            yield "rest 20"
        yield "descend"
    if "locked door" in feats and not (s["branch"] == "mines" and "fountain" in feats):
        yield "kick door"
    if failed or S["turns_searching"] > 200:
        yield from each("fight", [m for m in still if not has("eye|cube", m) and hp > (25 if has("spore", m) else mx * .75)])
    if "mine stairs" in feats and S["turns_searching"] > 900 and (xl >= 8 or left < 2000):
        yield "descend mines"
    if not live and hp > mx * .9 and (S["turns_searching"] > 1500 or ("search" in failed and hunger == "hungry")):
        yield from each("fight", still)
    yield from ["search", "rest 10", "flee"] + each("fight", live + still)


def plan(task, state):
    return [next((a for a in options(task, state) if a not in state["failed"]), "engrave")]
