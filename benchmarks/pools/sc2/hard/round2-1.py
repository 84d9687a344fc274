"""Schedule backwards from the finish, tune the economy by descent, then sweep the exact order for repairs."""
import random
from bisect import bisect
from collections import Counter
from functools import lru_cache
from heapq import heappop, heappush, heapreplace
from math import ceil

B, F, S, C = "Barracks", "Factory", "Starport", "CommandCenter"
DEP, REF, ORB, LAB, REA, INF = "SupplyDepot", "Refinery", "OrbitalCommand", "TechLab", "Reactor", 1e9
# minerals, gas, seconds, supply, producer, mode (1 needs a lab, 2 upgrade), requirement
X = {
    "SCV": (50, 0, 12.1, 1, C, 0, C), "Marine": (50, 0, 17.9, 1, B, 0, B),
    "Reaper": (50, 50, 32.1, 1, B, 0, B), "Marauder": (100, 25, 21.4, 2, B, 1, B),
    "Ghost": (150, 125, 28.6, 2, B, 1, "GhostAcademy"), "Hellion": (100, 0, 21.4, 2, F, 0, F),
    "Hellbat": (100, 0, 21.4, 2, F, 0, "Armory"), "WidowMine": (75, 25, 21.4, 2, F, 0, F),
    "SiegeTank": (150, 125, 32.1, 3, F, 1, F), "Cyclone": (150, 100, 32.1, 3, F, 1, F),
    "Thor": (300, 200, 42.9, 6, F, 1, "Armory"), "Viking": (150, 75, 30, 2, S, 0, S),
    "Medivac": (100, 100, 30, 2, S, 0, S), "Liberator": (150, 125, 42.9, 3, S, 0, S),
    "Banshee": (150, 100, 42.9, 3, S, 1, S), "Raven": (100, 150, 34.3, 2, S, 1, S),
    "Battlecruiser": (400, 300, 64.3, 6, S, 1, "FusionCore"), ORB: (150, 0, 25, 0, C, 2, B),
}
for _n, _m, _g, _d, _r in ((C, 400, 0, 83.4, C), (DEP, 100, 0, 24.4, C), (REF, 75, 0, 24.4, C),
                           (B, 150, 0, 49.4, DEP), (F, 150, 100, 45.9, B), (S, 150, 100, 38.7, F),
                           ("GhostAcademy", 150, 50, 31.6, B), ("Armory", 150, 100, 49.4, F),
                           ("FusionCore", 150, 150, 49.4, S)):
    X[_n] = (_m, _g, _d, 0, None, 0, _r)
for _n in (B, F, S):
    X[_n + LAB] = (50, 25, 17.9, 0, _n, 2, _n)
    X[_n + REA] = (50, 50, 35.7, 0, _n, 2, _n)
ACT = {n: ("train " if x[3] else "build " if not x[4] else "morph " if n == ORB else "add ") + n
       for n, x in X.items()}
NAME = {a: n for n, a in ACT.items()}
GAS = {n: x[1] for n, x in X.items()}
ARMY = {n for n, x in X.items() if x[3] and n != "SCV"}
DENSE = {n: (x[0] + 2 * x[1]) / x[2] for n, x in X.items()}


@lru_cache(None)
def rate(wk, lim, refs, b, mu):
    gw = max(0, min(lim, 3 * refs, wk))
    w = wk - gw
    return max(.3, .98 * min(w, 16 * b) + .42 * max(0, min(w - 16 * b, 8 * b)) + 3.75 * mu), .89 * gw or 1e-6


def cost(seq):
    return sum(map(GAS.get, seq))


def snapshot(st, have, done):
    # events: 0 workers arrive, 1 refinery, 2 base, 3 call a MULE, 4 a MULE ends
    ev, cap = [(INF, 0, 0)], [0] * (int(st["supply"]["cap"]) + 1)
    pools = {p: [[INF], [INF], [INF]] for p in (B, F, S, C)}
    for q in st["producers"]:
        for f in q["free_in"]:
            heappush(pools[q["name"]][{None: 1, LAB: 2}.get(q["upgrade"], 0)], f)
    away, end, rf, calls = st["workers"]["building"], 0, 0, [max(0, x - .5) for x in st["mules"]]
    for c in st["coming"]:
        n, x = c["name"], c["left"]
        if n == "SCV":
            ev.append((x, 0, 1))
        elif n == ORB:
            calls.append(x)
        elif n in ARMY:
            end = max(end, x)
        elif n in X and not X[n][4]:
            away -= 1
            ev.append((x + (12 if n == C else 3), 0, 1))
            cap += [x] * {C: 15, DEP: 8}.get(n, 0)
            if n == REF:
                ev.append((x, 1, 0))
                rf = x
            elif n == C:
                ev.append((x, 2, 0))
    if st["mule_in"] is not None:
        k = max(1, have[ORB])
        ev += [(x, 3, 0) for x in [st["mule_in"]] + sorted([0] * k + calls)[-k:][1:]]
    ev = sorted(ev + [(x, 4, 0) for x in st["mules"]] + [(2, 0, max(0, away))])
    return (0, st["minerals"], st["gas"], st["gas_limit"], int(st["supply"]["used"]),
            st["workers"]["minerals"] + st["workers"]["gas"], st["buildings"].get(REF, 0),
            st["buildings"].get(C, 1), len(st["mules"]), end, 0, 2 * have[C] - have[REF], rf,
            ev, sorted(cap) + [INF] * 130, pools, done)


def run(s, seq, gas, cut, near=INF, auto=None):
    """Play seq from snapshot s; with auto, workers, depots and orbitals are filled in."""
    t, M, G, lim, used, wk, refs, b, mu, end, soft, spots, rf, ev, cap, pools, done = s
    ev, cap, done, out, wf = ev[:], cap[:], dict(done), [], .0015
    pools = {p: [v[0][:], v[1][:], v[2][:]] for p, v in pools.items()}
    if auto:
        keys, hire, O, to, e, H, stop = auto
        orbs, homes, _ = pools[C]
        i, j, look, N, wf = 0, 0, 0, len(seq), .004
        if lim < 18 and gas > G:
            lim, soft = 18, 1
            out.append("gas 18")
    im, ig = rate(wk, lim, refs, b, mu)
    for name in seq:
        m, g, d, sup, p, mode, req = X[name]
        r = done.get(req, INF)
        if p:
            q = pools[p]
            x = q[3 - mode][0] if mode else min(q[0][0], q[1][0], q[2][0])
            if x > r:
                r = x
        if r > cut:
            return None, out
        if auto:
            key = keys[i]
            i += 1
            while j < N and keys[j] < key + 25:
                look += X[seq[j]][3]
                j += 1
            if name == REF and G >= gas:
                continue
            jm, jg, js, r0 = m, g, sup, r
            r1 = key - 4 if name == REF or name == C else r
        n = None
        while n != name:
            if G >= gas + 2 and lim and refs:
                v = min(3 * refs, wk, lim)
                lim, wk = 0, wk - v
                heappush(ev, (t + 3, 0, v))
                out.append("gas 0")
                im, ig = rate(wk, lim, refs, b, mu)
            n = name
            if auto:
                x = t + (jm - M) / im if jm > M else t
                if r1 > x:
                    x = r1
                if jg > G:
                    y = t + (jg - G) / ig
                    if y > rf > t:
                        y = rf + (y - rf) * ig / (ig + 2.67)
                    if y > x:
                        x = y
                if js and x < cap[used + js] < t + H:
                    x = cap[used + js]
                r, want = r0, look
                if t < stop and (hire > 0 or O > 0):
                    w, cc = "SCV", INF
                    if hire > 0:
                        cc = orbs[0] if orbs[0] < homes[0] else homes[0]
                        if cc < t:
                            cc = t
                        if cc < cap[used + 1] < t + H:
                            cc = cap[used + 1]
                    at = cc
                    if O > 0 and B in done and to <= cc + 4:
                        y = max(homes[0], done[B], t)
                        if y <= cc + 4:
                            w, at, cc = ORB, y, max(y, to)
                    if cc <= x + e:
                        want = look if x < cc + 12 else js if x < cc + 26 else 0
                        n, r, x = w, at, cc
                    if hire > 0 and n != ORB:
                        want += hire if hire < 2 * b else 2 * b
                if want and t < cap[used + want] - H > x - 24:
                    n, r = DEP, t
                m, g, d, sup, p, mode, _ = X[n]
                if n == name:
                    look -= js
                if n == "SCV":
                    hire -= 1
                else:
                    soft += .0006 * m
                    if n == ORB:
                        O -= 1
            if sup and cap[used + sup] > r:
                r = cap[used + sup]
                if r > cut:
                    return None, out
            while True:
                x = t + (m - M) / im if m > M else t
                if r > x:
                    x = r
                if g > G:
                    y = t + (g - G) / ig
                    if y > x:
                        x = y
                if ev[0][0] > x:
                    break
                y, k, v = heappop(ev)
                if y > cut:
                    return None, out
                M += im * (y - t)
                G += ig * (y - t)
                t = y
                if not k:
                    wk += v
                elif k == 1:
                    refs += 1
                elif k == 2:
                    b += 1
                elif k == 3:
                    out.append("call MULE")
                    mu, M = mu + 1, M - 15
                    heappush(ev, (t + 64, 4, 0))
                    heappush(ev, (t + 63.5, 3, 0))
                else:
                    mu -= 1
                im, ig = rate(wk, lim, refs, b, mu)
            if x > cut:
                return None, out
            M += im * (x - t) - m
            G += ig * (x - t) - g
            t, f = x, x + d
            gas -= g
            out.append(ACT[n])
            if sup:
                used += sup
                q = pools[p]
                heapreplace(q[2] if mode else q[0] if q[0][0] <= t else q[1] if q[1][0] <= t else q[2], f)
                if p == C:
                    heappush(ev, (f, 0, 1))
                else:
                    soft += wf * f + .03 * (f - near) if f > near else wf * f
                    if f > end:
                        if f > cut:
                            return None, out
                        end = f
            elif p:
                q = pools[p]
                heappop(q[1])
                heappush(q[2] if g == 25 else q[0], f)
                if g == 50:
                    heappush(q[0], f)
                elif p == C:
                    heappush(ev, (f, 3, 0))
            else:
                wk -= 1
                heappush(ev, (f + (12 if n == C else 3), 0, 1))
                im, ig = rate(wk, lim, refs, b, mu)
                done.setdefault(n, f)
                if n in pools:
                    heappush(pools[n][1], f)
                if n == DEP or n == C:
                    k = bisect(cap, f)
                    cap[k:k] = [f] * (8 if n == DEP else 15)
                    if n == C:
                        spots += 2
                        heappush(ev, (f, 2, 0))
                elif n == REF:
                    if spots < 1:
                        return None, out
                    spots, rf = spots - 1, f
                    heappush(ev, (f, 1, 0))
    return (t, M, G, lim, used, wk, refs, b, mu, end, soft, spots, rf, ev, cap, pools, done), out


def value(s, E):
    return s[9] + s[10] - .0006 * (s[1] + s[2] + sum(rate(s[5], s[3], s[6], s[7], 0)) * (E - s[0]))


def edits(s, snap, due, E, extras, rng):
    a, used, (cap, pools, done) = s[0], snap[4], snap[14:]

    def ready(n):
        _, _, _, sup, p, mode, req = X[n]
        q = pools.get(p)
        slot = 0 if not p else q[3 - mode][0] if mode else min(q[0][0], q[1][0], q[2][0])
        return max(done.get(req, INF), slot, cap[used + sup] if sup else 0) < due + 3

    res, tried = [], {a}
    for j, n in enumerate(s[:9]):
        if n not in tried and len(res) < 3:
            tried.add(n)
            if ready(n):
                res.append([n] + s[:j] + s[j + 1:])
    res += [s[1:j] + [a] + s[j:] for j in (3, rng.choice((4, 5, 7, 10)))]
    if a in ARMY:
        js = [j for j in range(2, len(s)) if s[j] != a and X[s[j]][4] == X[a][4]]
        if js:
            j = js[0] if rng.random() < .6 else rng.choice(js)
            res.append([s[j]] + s[1:j] + [a] + s[j + 1:])
    else:
        res.append(s[1:])
    if due < E - 50:
        res += [[n] + s for n in ("SCV", rng.choice(extras)) if n != a and ready(n)]
    return res


def polish(root, first, budget, extras):
    head = first[:1] if first[0] == "gas 18" else []
    if head:
        root = root[:3] + (18,) + root[4:]
    seq = [NAME[a] for a in first if a in NAME]
    s = run(root, seq, cost(seq), 900)[0]
    if not s:
        return INF, first
    E = end = s[9]
    near, N, rng = E - 12, len(seq), random.Random(1)
    cur = value(run(root, seq, cost(seq), 900, near)[0], E)
    snaps, seen, work = [root], {tuple(seq)}, 3 * N
    quota = max(2, int(.6 * budget / (N * (N / 2 + 10))))
    for rnd in range(6):
        places = range(len(seq) - 1)
        for i in (places if rnd % 2 else reversed(places)):
            if work > budget or i > len(seq) - 2:
                continue
            while len(snaps) < i + 2:
                k = len(snaps) - 1
                snaps.append(run(snaps[k], seq[k:k + 1], cost(seq[k:]), 2000, near)[0])
                work += 5
            tails, left = edits(seq[i:], snaps[i], snaps[i + 1][0], E, extras, rng), quota + 2 * rnd
            rng.shuffle(tails)
            work += 10
            for tail in tails:
                while tail[-1] not in ARMY:
                    tail.pop()
                new = seq[:i] + tail
                key = tuple(new)
                if left < 1 or key in seen:
                    continue
                seen.add(key)
                s, out = run(snaps[i], tail, cost(tail), end + .6, near)
                work += len(out) + 7
                left -= len(out) > 3
                if s and value(s, E) < cur - 1e-4:
                    seq, cur, end = new, value(s, E), s[9]
                    del snaps[i + 1:]
    s, out = run(root, seq, cost(seq), 900)
    return (s[9], head + out) if s and s[9] < E + .2 else (E, first)


def plan(task, state):
    now, ref = state["time"], task["deadline"] / 1.2
    have = Counter(state["buildings"]) + Counter(state["units"])
    done = {n: 0 for n, k in state["buildings"].items() if k}
    for c in state["coming"]:
        have[c["name"]] += 1
        done.setdefault(c["name"], c["left"])
    army = [u for u, k in sorted(task["goal"].items()) if u in ARMY for _ in range(k - have[u])]
    if not army:
        left = max([c["left"] for c in state["coming"] if c["name"] in task["goal"]] + [0])
        return ["wait %d" % int(left - .2), "wait"] if left > 3 and not state["failed"] else ["wait"]
    if not have[DEP]:
        used = state["supply"]["used"]
        if used == 12 and ref < (284.4 if "Battlecruiser" in army else 224.3):
            return ["build SupplyDepot", "train SCV"]
        return ["train SCV"] * (used < 13) + ["build SupplyDepot"] + ["train SCV"] * (used < 14)
    army.sort(key=lambda u: (-X[u][5], -X[u][2]))
    T = ref * 1.01 - now
    units = {p: [u for u in army if X[u][4] == p] for p in (S, F, B)}
    kinds = [p for p in (S, F, B) if units[p]]
    root, seen, work = snapshot(state, have, done), set(), [0]

    @lru_cache(None)
    def eta(n):
        return done[n] if n in done else eta(X[n][6]) + X[n][2]

    @lru_cache(None)
    def lanes(p, n, nl, nr, k, v, z):
        work[0] += 8 + len(units[p])
        own = sorted((q for q in state["producers"] if q["name"] == p), key=lambda q: min(q["free_in"]))
        ups = [q["upgrade"] for q in own]
        nl = min(nl, sum(X[u][5] for u in units[p]))
        adds = [LAB] * (nl - ups.count(LAB)) + [REA] * (nr - ups.count(REA))
        shops = [(q["free_in"], q["upgrade"], False) for q in own]
        for _ in range(max(n - len(own), len(adds) - ups.count(None))):
            lag = {B: 40, F: 25, S: 15}[p] + z if shops else 0
            shops.append(([max(eta(p), eta(X[p][6]) + X[p][2]) + max(0, z) if own and z else
                           max(eta(p) + lag, eta(X[p][6]) + X[p][2])], None, True))
        rows, groups, items, tops = [], [], [], []
        for free, up, new in shops:
            add = adds.pop(0) if adds and not up else None
            mine = [[f * k + (X[p + add][2] if add else 0), 0, LAB in (up, add), []]
                    for f in list(free) * (2 if add == REA else 1)]
            rows += mine
            groups.append((mine, add, new))
        for u in units[p]:
            at = eta(X[u][6]) * k
            row = min([r for r in rows if r[2] or not X[u][5]], key=lambda r: max(r[0], at) + r[1])
            row[1] += X[u][2]
            row[3].append(u)
        for mine, add, new in groups:
            top = 0
            for row in mine:
                a, us = 0, row[3]
                if add == LAB and any(X[u][5] for u in us):
                    us = us + [p + LAB]
                for u in sorted(us, key=lambda u: -DENSE[u] - v * (u == "Hellbat")):
                    a += X[u][2]
                    items.append((a, u))
                top = max(top, a)
            if add == REA and mine[1][3]:
                top += 35.7
                items.append((top, p + REA))
            if new and top:
                tops.append(top)
        return items + [(a + X[p][2], p) for a in (tops if own else sorted(tops)[:-1])]

    @lru_cache(None)
    def backward(shape):
        work[0] += 6
        items, need = [x for s in shape for x in lanes(*s)], {}
        for a, n in items:
            need[X[n][6]] = max(need.get(X[n][6], 0), a)
        for n in ("FusionCore", "Armory", "GhostAcademy", S, F, B):
            if n in need and not have[n]:
                a = need[n] + X[n][2]
                items.append((a, n))
                need[X[n][6]] = max(need.get(X[n][6], 0), a)
        top = max(T, max(items)[0])
        return sorted((top - a, n) for a, n in items)

    def test(best, c):
        seq = list(backward(tuple((p, c[p], c[p + "l"], c[p + "r"], c["k"], c["v"], c["z"]) for p in kinds)))
        if not have[B]:
            seq[0] = (min(seq[0][0], c["rax"]), seq[0][1])
        if c["b"] > have[C]:
            seq.append((c["cc"], C))
        for i in range(have[REF], min(c["r"], 2 * c["b"])):
            k = c["g%d" % min(i, 3)]
            seq.append((max(k, c["cc"] + .1) if i >= 2 * have[C] else k, REF))
        seq.sort()
        while seq[-1][1] not in ARMY:
            seq.pop()
        keys, names = zip(*seq)
        auto = (keys, c["w"] - have["SCV"], c["o"] - have[ORB], c["to"], c["e"], c["h"], T - 75)
        work[0] += 4
        if (names, auto) in seen:
            return False
        seen.add((names, auto))
        s, out = run(root, names, cost(names), min(best[0], 900), INF, auto)
        work[0] += len(out) + 6
        if s and s[9] + s[10] < best[0] - 1e-6:
            best[:] = s[9] + s[10], out, dict(c, w=have["SCV"] + out.count("train SCV"))
            return True
        return False

    def descend(best, moves, limit):
        for mv in moves:
            for _ in range(3):
                if work[0] > limit:
                    return
                c = dict(best[2])
                for k, v in mv.items():
                    c[k] = max(low.get(k, -9), c[k] + v)
                if not test(best, c):
                    break

    def times(*ts):
        return {k: max(x - now, -3) for k, x in zip(("rax", "cc", "g0", "g1", "g2", "g3"), ts)}

    def shapes(ds):
        return [{p: a, p + "l": b, p + "r": c} for p in kinds for a, b, c in ds]

    low = dict(r=max(1, have[REF]), w=have["SCV"], o=have[ORB], k=.3, z=-15)
    c0 = dict(times(36, 100, 42, 62, 140, 160), b=have[C], r=2, w=22, o=max(1, have[ORB]),
              to=max(0, 85 - now), e=2, h=30, k=1, v=2, z=0)
    for p in kinds:
        ups = [q["upgrade"] for q in state["producers"] if q["name"] == p]
        lab = sum(X[u][2] for u in units[p] if X[u][5])
        win = max(65, T - max(0, {B: 110, F: 170, S: 210}[p] - now))
        low[p], low[p + "l"], low[p + "r"] = max(1, len(ups)), max(ups.count(LAB), int(lab > 0)), ups.count(REA)
        c0[p + "l"], c0[p + "r"] = max(low[p + "l"], min(4, ceil(lab / win))), low[p + "r"]
        c0[p] = max(low[p], c0[p + "l"], min(4, ceil(sum(X[u][2] for u in units[p]) / win - .1) - low[p + "r"]))
    pop = [[INF, [], c0]]
    if have[C] > 1:
        test(pop[0], dict(c0, r=4, w=31))
        test(pop[0], dict(c0, r=3, w=27))
    elif now < 60:
        test(pop[0], dict(c0, w=20, **times(36, 100, 38, 44, 140, 160)))
    test(pop[0], c0)
    if now > 170:
        test(pop[0], dict(pop[0][2], **{k: v for k, v in low.items() if k not in ("k", "z")}))
    if have[C] == 1 and T > 120:
        two = [INF, [], dict(c0, b=2, r=4, w=30)]
        pop.append(two)
        for ts in ((36, 100, 42, 105, 140, 160), (36, 135, 42, 62, 150, 170), (36, 80, 42, 90, 120, 140),
                   (60, 50, 70, 82, 125, 145))[:4 if now < 50 else 3]:
            test(two, dict(c0, b=2, r=4, w=30, **times(*ts)))
    major = shapes(((1, 1, 0), (-1, -1, 0), (1, 0, 0), (-1, 0, 0))) + [{"r": -1}, {"w": -3}, {"w": 3}, {"o": -1}]
    minor = [{"g1": -18}, {"g1": 22}, {"g2": -25, "g3": -25}, {"g2": 25, "g3": 25}, {"cc": -25}, {"cc": 25},
             {"to": 22}, {"o": 1}, {"rax": 9}, {"g0": 14}, {"h": 22}]
    minor += shapes(((0, 0, 1), (-1, 0, 1), (0, 1, 0), (0, -1, 0)))
    minor += [{"k": -.7}, {"z": 25}, {"e": -6}, {"e": 4}, {"v": 9}, {"g3": 25}, {"r": 1}, {"w": -1}, {"w": 1},
              {"to": 50}, {"z": -15}, {"g0": -14}]
    pop.sort(key=lambda s: s[0])
    descend(pop[0], major, 2400)
    if len(pop) > 1 and pop[1][0] < pop[0][0] + 45:
        test(pop[1], dict(pop[1][2], **{p + s: pop[0][2][p + s] for p in kinds for s in ("", "l", "r")}))
        descend(pop[1], major[-4:] + major[:-4], 3600)
        if abs(pop[0][0] - pop[1][0]) < 12:
            for s in pop:
                descend(s, minor[:8], min(4800, work[0] + 600))
    best = min(pop, key=lambda s: s[0])
    descend(best, minor + major + minor, 8000 if now < 130 else 6200)
    if best[0] >= INF:
        return []
    extras = [DEP, REF, ORB] + [p + s for p in kinds for s in ("", LAB, REA)]
    end, out = polish(root, best[1], 1.6 * (11300 - work[0]), extras)
    gap = now + end - ref
    # a plan that matches the reference is worth keeping; a slower one is searched again soon
    return out[:(20 if len(out) <= 20 else 11) if gap < .3 else 7 if gap < 3 else 5]
