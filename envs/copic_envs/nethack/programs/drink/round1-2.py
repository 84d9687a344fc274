"""Skim levels: explore while the frontier is cheap compared with the stairs, but never leave known water."""

def plan(task, state):
    st, failed = state["status"], state["failed"]
    hp, frac, cond = st["hp"], st["hp"] / max(1, st["max_hp"]), st["conditions"]
    searched, stay = state["turns_searching"], state["turns_on_level"]
    text = " ".join(state["messages"]).lower()
    out = []

    def dist(name):
        return min((f["distance"] for f in state["features"]
                    if f["name"] == name and f["distance"] is not None), default=None)

    def add(ok, *actions):
        if ok:
            out.extend(actions)

    def inert(m):
        return m["name"].endswith(("floating eye", "spore", "mold", "jelly", "acid blob"))

    foes = [m for m in state["monsters"] if m["attitude"] == "hostile" and m["distance"] is not None]
    near = [m for m in foes if not inert(m) and m["distance"] <= 5]
    touch = [m for m in near if m["distance"] <= 1]
    fast = [m for m in touch if (m["speed"] or 0) >= 9]
    others = any(m["attitude"] != "pet" for m in state["monsters"])
    wells = sorted((dist(n), n) for n in ("fountain", "sink") if dist(n) is not None)
    drink = ["quaff " + n for _, n in wells]
    wd = wells[0][0] if wells else 999
    prayed = st["last_prayer"]
    can_pray = st["turn"] > 105 if prayed is None else st["turn"] - prayed > 700
    main = st["branch"] == "dungeon"
    town = st["branch"] == "mines" and st["turn"] > 1500
    down, front = dist("stairs down") if main or town else None, state["unexplored"]
    wet = any(f["name"] in ("fountain", "sink") for f in state["features"]) or any(
        w in text for w in ("bubbling water", "water falling", "naiad", "slow drip", "gurgling"))

    def unblock():
        ammo = [i["name"] for i in state["inventory"] if i["kind"] in ("weapon", "gem") and "in hand" not in i["text"]]
        loose = [i["name"] for i in state["items"]
                 if i["kind"] in ("weapon", "gem") and i["distance"] is not None and i["distance"] <= 20]
        for m in foes[:2]:
            n = m["name"]
            if inert(m) and ammo and (n != "gas spore" or m["distance"] > 1):
                out.append("throw %s at %s" % (ammo[0], n))
            if n == "floating eye":
                out.extend("pick up " + x for x in loose[:1])
                add(failed and stay > 800 and frac > 0.9, "fight " + n)
            elif n == "gas spore":
                add(hp > 20 or (stay > 700 and frac == 1), "fight " + n)
            else:
                add(frac >= 0.6, "fight " + n)

    add(wd == 0, *drink[:1])
    add(any(c in cond for c in ("food poisoned", "ill", "stoning", "sliming", "strangled")), "pray")
    add(can_pray and ((hp <= 5 and frac < 1) or frac <= 1 / 7 or st["hunger"] in ("weak", "fainting")), "pray")
    add(wd <= 3 or (wd <= 8 and frac > 0.7) or (not fast and frac > 0.45) or (not near and hp > 6), *drink)
    if st["hunger"] in ("hungry", "weak", "fainting") and not touch:
        floor = [i for i in state["items"] if i["distance"] is not None and i["distance"] < 15]
        out += ["eat " + i["name"] for i in state["inventory"] + floor
                if i["kind"] == "food" and not any(w in i["name"] for w in ("corpse", "egg", "tin", "tripe", "glob"))]
    if not any(w in m["name"] for m in touch for w in ("were", "elf", "human")):
        add(st["on_elbereth"] and frac < 0.7, "rest 15")
        add(not st["on_elbereth"] and frac < 0.45 and not set(cond) - {"burdened", "hallucinating"}, "engrave")
    out += ["fight " + m["name"] for m in fast + touch]
    add(any(c in cond for c in ("blind", "confused", "stunned")), "rest 6")
    add(frac < 0.6 and not near, "rest 25")
    out += drink
    if wells:
        unblock()
        add(others and stay < 1000, "rest 5")
        out.append("go to " + wells[0][1])
    add(not main and not town and dist("stairs up") is not None, "ascend")
    add(town and down is not None and st["depth"] < 5, "descend")
    if main and down is not None and front is not None and st["depth"] < 4 and frac > 0.7:
        add(not wet and front > down + (10 if st["depth"] == 1 else 22), "descend")
    add(front is not None, "explore")
    door, lock = dist("closed door"), dist("locked door")
    kick = main and lock is not None and (searched > 500 or not ("for inv" in text or "written here" in text))
    if wet and main:
        add(door is not None, "open door")
        add(kick, "kick door")
        unblock()
        add(searched < 200, "search")
    add(kick and st["depth"] == 1 and down is not None and lock < min(down, 12), "kick door")
    add(down is not None, "descend")
    add(door is not None, "open door")
    add(kick, "kick door")
    out += ["fight " + m["name"] for m in near]
    if failed or searched > 100:
        unblock()
    add(failed and others and st["turn"] % 7, "rest 4")
    add(dist("mine stairs") is not None and searched > 700 and st["turn"] > 1500, "descend mines")
    out.append("search")
    add(foes, "flee")
    return [next((a for a in out if a not in failed), "rest 4")]
