"""Dispatch by due date, slip workers into the simulated slack, and evolve the dispatcher's settings."""
import random
from functools import lru_cache
from heapq import heappush, heappop

B, F, S, C, D, R, O = "Barracks", "Factory", "Starport", "CommandCenter", "SupplyDepot", "Refinery", "OrbitalCommand"
X = {}  # minerals, gas, seconds, supply, producer, lab, requirement, verb
for row in ("SCV 50 0 12.1 1 C 0 -;Marine 50 0 17.9 1 B 0 -;Reaper 50 50 32.1 1 B 0 -;Marauder 100 25 21.4 2 B 1 -;"
            "Ghost 150 125 28.6 2 B 1 GhostAcademy;Hellion 100 0 21.4 2 F 0 -;Hellbat 100 0 21.4 2 F 0 Armory;"
            "WidowMine 75 25 21.4 2 F 0 -;SiegeTank 150 125 32.1 3 F 1 -;Cyclone 150 100 32.1 3 F 1 -;"
            "Thor 300 200 42.9 6 F 1 Armory;Viking 150 75 30 2 S 0 -;Medivac 100 100 30 2 S 0 -;"
            "Liberator 150 125 42.9 3 S 0 -;Banshee 150 100 42.9 3 S 1 -;Raven 100 150 34.3 2 S 1 -;"
            "Battlecruiser 400 300 64.3 6 S 1 FusionCore").split(";"):
    w = row.split()
    X[w[0]] = (int(w[1]), int(w[2]), float(w[3]), int(w[4]), {"B": B, "F": F, "S": S, "C": C}[w[5]],
               int(w[6]), None if w[7] == "-" else w[7], "train")
for w in ((D, 100, 0, 21.4, None), (R, 75, 0, 21.4, None), (B, 150, 0, 46.4, D), (F, 150, 100, 42.9, B),
          (S, 150, 100, 35.7, F), ("GhostAcademy", 150, 50, 28.6, B), ("Armory", 150, 100, 46.4, F),
          ("FusionCore", 150, 150, 46.4, S)):
    X[w[0]] = (w[1], w[2], w[3], 0, None, 0, w[4], "build")
for w in (B, F, S):
    X[w + "TechLab"] = (50, 25, 17.9, 0, w, 1, None, "add")
    X[w + "Reactor"] = (50, 50, 35.7, 0, w, 2, None, "add")
X[O] = (150, 0, 25, 0, C, 3, B, "morph")
GAS = {n: d[1] for n, d in X.items()}
KEY = [{n: (bool(d[6]), -d[2], d[0]) for n, d in X.items()}, {n: (bool(d[6]), d[1], d[0]) for n, d in X.items()},
       {n: (bool(d[6]), -d[1], d[0]) for n, d in X.items()}, {n: (bool(d[6] or d[5]), d[1]) for n, d in X.items()}]
BAD = (1e9, [], 0)


def plan(task, state):
    now, have, sup = state["time"], state["buildings"], state["supply"]
    names = [c["name"] for c in state["coming"]]
    army = [u for u, n in sorted(task["goal"].items()) if u in X
            for _ in range(n - state["units"].get(u, 0) - names.count(u))]
    if not army:
        return ["wait"]
    army.sort(key=lambda u: (-X[u][5], not X[u][6], -X[u][2]))
    W0 = state["workers"]["minerals"] + state["workers"]["gas"]
    fin0, ev0, away = {b: 0 for b in have}, [], state["units"].get("SCV", 0) - W0
    refs0, dep0 = [0] * have.get(R, 0), 0
    for c in state["coming"]:  # events: 0 worker, 1 refinery, 2 depot, 3 base, 4 income, 5 mule
        n, x = c["name"], c["left"]
        fin0.setdefault(n, x)
        if n == "SCV":
            ev0.append((x, 0, 1))
        elif n == C or (n in X and X[n][7] == "build"):
            away -= 1
            ev0.append((x + 3, 0, 1))
            if n in (R, D, C):
                ev0.append((x, (R, D, C).index(n) + 1, 0))
            if n == R:
                refs0.append(x)
            if n == D:
                dep0 = x
    ev0 += [(1e7, 0, 0)] + [(x, 4, -3.75) for x in state["mules"]]
    if away > 0:
        ev0.append((2.5, 0, away))
    if state["mule_in"] is not None:
        ev0.append((state["mule_in"], 5, 0))
    mu0 = 3.75 * len(state["mules"])
    if now < 4:
        mu0 -= 11.76
        ev0.append((4 - now, 4, 11.76))
    ev0.sort()
    code = {None: 0, "TechLab": 1, "Reactor": 2}
    sl0 = {k: [[x, code.get(p["upgrade"], 3)] for p in state["producers"] if p["name"] == k for x in p["free_in"]]
           for k in (B, F, S, C)}
    scv0 = state["units"].get("SCV", 0) + names.count("SCV")
    us = {k: [u for u in army if X[u][4] == k] for k in (B, F, S)}
    kinds, need = [k for k in us if us[k]], set()
    for u in army:
        for b in (X[u][4], X[u][6]):
            while b and b not in fin0:
                need.add(b)
                b = X[b][6]
    need, at, work = [b for b in X if b in need], dict(fin0), [0]
    for b in need:
        at[b] = (at.get(X[b][6], 0) if X[b][6] else max(0, 10 - now)) + 3 + X[b][2]

    def run(seq, bound, due=None, extra=0, tol=0):
        t, m, g, mu, end, tot, W, lim = 0, state["minerals"], state["gas"], mu0, 0, 0, W0, state["gas_limit"]
        used, cap, ahead = sup["used"], sup["cap"], sup["ahead"]
        rf, nr, sat = have.get(R, 0), len(refs0), 16 * have.get(C, 1)
        ev, fin, out, todo = ev0[:], dict(fin0), [], seq[::-1]
        sl = {k: [z[:] for z in v] for k, v in sl0.items()}
        gas, cc, dep, mr = sum(map(GAS.get, seq)), sl[C][0], dep0, 11
        if lim < 6 and gas and gas + bool(state["failed"]) > g:
            lim, g = 18, g - 2.67 * max(0, 3 * rf - state["workers"]["gas"])
            out.append("gas 18")
        gw = min(lim, 3 * rf)
        work[0] += 4
        while todo:
            work[0] += 1
            if gw and (g >= gas + 1.5 or not gas):
                out.append("gas 0")
                heappush(ev, (t + 3, 0, gw))
                W, gw, lim = W - gw, 0, 0
            n = todo[-1]
            if extra and used < ahead:
                y = max(t, due[-len(todo)], fin.get(X[n][6], 0))
                x = max(cc[0], dep if used >= cap else 0)
                if x <= y - 6 * (n == O) and t + (X[n][0] + 50 - m) / max(mr, 9) <= y + tol:
                    n, extra = "SCV", extra - 1
                    todo.append(n)
            if X[n][3] and used + X[n][3] > ahead:
                n = D
            else:
                todo.pop()
            cm, cg, dur, su, k, lab, req, _ = X[n]
            r = fin.get(req, 1e9) if req else t
            if k:
                x = 1e8
                for z in sl[k]:
                    if z[0] < x and ((z[1] == 1 or not lab) if su else not z[1]):
                        x = z[0]
                if x > r:
                    r = x
            if r > bound or (n == R and nr >= sat // 8):
                return BAD
            while True:
                x = W - gw
                mr = mu + (.98 * x if x <= sat else .98 * sat + .42 * min(x - sat, sat / 2))
                if mr < .001:
                    mr = .001
                s = r if r > t else t
                if cm > m:
                    x = t + (cm - m) / mr
                    if x > s:
                        s = x
                if cg and cg > g:
                    x = t + (cg - g) / (.89 * gw) if gw else 1e6
                    if x > s:
                        s = x
                if su and used + su > cap:
                    s = 1e6
                x = ev[0][0]
                go = s < x
                if go:
                    x = s
                if x > bound:
                    return BAD
                m += mr * (x - t)
                g += .89 * gw * (x - t)
                t = x
                if go:
                    break
                _, e, v = heappop(ev)
                if e == 0:
                    W += v
                elif e == 2:
                    cap += 8
                elif e == 1:
                    rf += 1
                    gw = min(lim, 3 * rf)
                    g -= .5 if gw else 0
                elif e == 4:
                    mu += v
                elif e == 5:
                    out.append("call MULE")
                    for z in ((t + 4, 4, 3.75), (t + 64, 4, -3.75), (t + 63.5, 5, 0)):
                        heappush(ev, z)
                else:
                    cap, sat = cap + 15, sat + 16
            m -= cm
            g -= cg
            gas -= cg
            x = t + dur
            out.append(n)
            if k:
                for z in sl[k]:
                    if z[0] <= t and ((z[1] == 1 or not lab) if su else not z[1]):
                        p = z
                        if lab or z[1] != 1:
                            break
                p[0] = x
                if not su:
                    p[1] = lab
                    if lab == 2:
                        sl[k].insert(sl[k].index(p), [x, 2])
                    elif lab == 3:
                        heappush(ev, (x, 5, 0))
                elif k == C:
                    heappush(ev, (x, 0, 1))
                else:
                    tot += x
                    if x > end:
                        end = x
                        if x > bound:
                            return BAD
                used += su
            else:
                x += 3
                W -= 1
                heappush(ev, (x + 3, 0, 1))
                fin.setdefault(n, x)
                if n == D:
                    ahead, dep = ahead + 8, x
                    heappush(ev, (x, 2, 0))
                elif n == R:
                    nr += 1
                    heappush(ev, (x, 1, 0))
                elif n in sl:
                    sl[n].append([x, 0])
        return end + .05 * tot / len(army) + .01 * len(out), out, end

    @lru_cache(None)
    def layout(k, cfg, gap, mode):
        work[0] += 3 + len(us[k]) // 2
        first = at.get(X[k][6], 0) + 3 + X[k][2] + (gap / 2 if sl0[k] else 0)
        hs = sorted((x, c, 0) for x, c in sl0[k]) + [(first + gap * i, 0, 1) for i in range(cfg[0])]
        adds, lanes, own, e, it = [1] * cfg[1] + [2] * cfg[2], [], [], 0, []
        for x, c, new in hs:
            a = adds.pop(0) if adds and not c else 0
            ls = [[x + (0, 17.9, 35.7)[a], a or c, [], 0] for _ in range(1 + (a == 2))]
            lanes += ls
            own.append((new, a, ls))
        if adds:
            return None
        for u in us[k]:
            d, p, bx = X[u], None, 1e9
            for z in lanes:
                if z[1] == 1 or not d[5]:
                    x = max(z[0], at[d[6]] + z[3]) if d[6] else z[0]
                    if x < bx:
                        p, bx = z, x
            if p is None:
                return None
            p[0] += d[2]
            p[2].append(u)
            p[3] += d[2] if d[6] else 0
            e = max(e, bx + d[2])
        for new, a, ls in own:
            top = 0
            for z in ls:
                if ((new or a) and not z[2]) or (a == 1 and not X[z[2][0]][5]):
                    return None
                chain, x = sorted(z[2], key=KEY[mode].get), 0
                if a == 1:
                    chain.insert(sum(not KEY[3][u][0] for u in chain) if mode == 3 else 0, k + "TechLab")
                for u in reversed(chain):
                    x += X[u][2]
                    it.append((x, u))
                top = max(top, x)
            if a == 2:
                top += 35.7
                it.append((top, k + "Reactor"))
            if new:
                it.append((top + 3 + X[k][2], k))
        return it, e

    @lru_cache(None)
    def skeleton(spec):
        it = []
        for a in spec:
            L = layout(*a)
            if not L:
                return None
            it += L[0]
        work[0] += len(it) // 2
        for b in reversed(need):
            x = max([s + 3 + X[b][2] for s, n in it if X[n][6] == b] or [0])
            mine = [z for z in it if z[1] == b]
            if mine:
                it.remove(max(mine))
                x = max(x, max(mine)[0])
            it.append((x, b))
        return sorted(it, reverse=True)

    def draft(P):
        sk = skeleton(tuple((k, P[k], P[k + "g"], P[k + "m"]) for k in kinds))
        if not sk:
            return None
        T = max(P["T"], sk[0][0] + max(0, 8 - now))
        it = [(T - x, n) for x, n in sk if n != D]
        dk = T - max(x for x, n in sk if n == D) if D in need else None
        tb = fin0[B] if B in fin0 else min(s for s, n in it if n == B) + 49.4
        fs, dem, c = refs0[:], [], -state["gas"]
        for s, n in it:
            c += GAS[n]
            if GAS[n] and c > 0:
                dem.append((s, c))
        for j in range(len(fs), P["ref"]):
            share, ds = P["ref"] - j, dem
            for f in fs:
                ds = [(s, c - 2.67 * (s - f) if s > f else c) for s, c in ds]
            xs = [s - c / (2.67 * share) for s, c in ds if c > 0]
            if not xs:
                break
            f = min(xs) - (P["d"] if share > 1 else 0)
            it.append((f - 24.4 - P["gm"], R))
            fs.append(max(f, 24.4 + max(0, 12 - now)))
        s = max(sl0[C][0][0], P["s0"] - now)
        if dk is not None and P["s0"] > now:
            dk = min(dk, s - .1)
        orb = P["orb"] if state["mule_in"] is None and not sl0[C][0][1] else 0
        for _ in range(P["w"] - scv0):
            if orb and s > tb + (0, -6, 12, 999)[orb]:
                s = max(s, tb + .5)
                it.append((s, O))
                s, orb = s + 25, 0
            it.append((s, "SCV"))
            s += 16.8 if s + now < 1 else 12.1
        if orb:
            it.append((max(s, tb + (.5, .5, 15, 30)[orb]), O))
        it.sort()
        used, ahead = sup["used"], sup["ahead"]
        for s, n in it[:]:
            used += X[n][3]
            if used > ahead:
                ahead += 8
                x = s - 24.4 - P["dm"]
                it.append((x if dk is None else min(x, dk), D))
                dk = None
        if dk is not None:
            it.append((dk, D))
        it.sort()
        work[0] += 3 + len(it) // 2
        return it

    span, opts = task["deadline"] / 1.2 - now, []
    P = {"T": span, "s0": 0, "d": 10, "gm": 3, "dm": 1, "tol": 0}
    for k in kinds:
        cs, bare, heavy = [], sum(not z[1] for z in sl0[k]), sum(X[u][5] for u in us[k])
        gap = 8 if k == S else 16
        for n in range(min(5 if k == B else 4, len(us[k]) + 1)):
            for l in range(min(3, heavy, n + bare) + 1):
                for r in range(min(2, n + bare - l, (len(us[k]) - heavy) // 2) + 1):
                    L = layout(k, (n, l, r), gap, 0)
                    if L:
                        cs.append((max(L[1], span - 2) + .02 * (n * (190 + 1.3 * GAS[k]) + 85 * l + 115 * r), (n, l, r), L[1]))
        if not cs:
            return []
        cs.sort()
        P.update({k: cs[0][1], k + "g": gap, k + "m": 0, "T": max(P["T"], cs[0][2])})
        opts.append((k, sorted({c[1] for c in cs[:6]} | {min(c[1] for c in cs)})))
    sk = skeleton(tuple((k, P[k], P[k + "g"], 0) for k in kinds))
    cost = sum(X[n][0] for _, n in sk)
    P["w"] = max(scv0, int(min(22, 12 + (cost + 5 * now - 900) / 140, scv0 + (P["T"] - 95) / 12.1)))
    P["ref"] = 1 + (sum(GAS[n] for _, n in sk) - state["gas"] > 2.67 * (P["T"] - 35 - max(0, 60 - now)))
    P["orb"] = int(cost > 1800 and span > 120)
    opts = [("ref", [1, 2]), ("orb", [0, 1]), ("w", [-2, 2]), ("s0", [0, 13])] + opts
    opts += [("T", [0, -5, 6]), ("tol", [None, -4, 0, 4]), ("w", [-1, 1, -4, 3])]
    opts += [(k + "m", [0, 1, 2, 3]) for k in kinds if len(set(us[k])) > 1]
    opts += [(k + "g", [0, 16, 34]) for k in kinds if len(us[k]) > 2]
    opts += [("d", [0, 10, 25]), ("gm", [-2, 3, 10]), ("orb", [2, 3]), ("dm", [1, 6])]
    seen, rng = set(), random.Random(3)

    def trial(Q, bound):
        it = draft(Q)
        if not it:
            return BAD
        q = [n for _, n in it]
        live = Q["tol"] is not None and Q["w"] > scv0
        key = (tuple(q), Q["tol"], round(Q["T"])) if live else tuple(q)
        if key in seen:
            return BAD
        seen.add(key)
        if not live:
            return run(q, bound)
        work[0] += 6
        it = [z for z in it if z[1] != "SCV"]
        extra, tol = Q["w"] - scv0, Q["tol"]
        return run([n for _, n in it], bound, [s for s, _ in it], extra, tol)

    best = trial(P, 3000)
    changes = [[(k, v)] for k, vs in opts for v in vs]
    singles = [c[0] for c in changes]
    changes += changes[:24]
    for i in range(260):
        if work[0] > 7500:
            break
        Q = dict(P)
        for k, v in changes[i] if i < len(changes) else rng.sample(singles, rng.choice((1, 2, 2, 3))):
            Q[k] = max(scv0, P[k] + v) if k == "w" else (P[k] + v if v else best[2] or P[k]) if k == "T" else v
        if Q != P:
            res = trial(Q, min(best[0], 3000))
            if res[0] < best[0]:
                P, best = Q, res
    if best[0] >= 1e9:
        return []
    seq = [n for n in best[1] if n in X]
    for _ in range(400):
        if work[0] > 11500:
            break
        q, x, i = seq[:], rng.random(), int(len(seq) * rng.random() ** 1.6)
        if x < .84:
            n = q.pop(i)
            q.insert(max(0, i + rng.choice((-4, -3, -2, -1, -1, 1, 1, 2, 3, 4))), n)
        elif x < .94:
            spare = [j for j, n in enumerate(q) if n not in army]
            if spare:
                del q[rng.choice(spare)]
        else:
            q.insert(i, "SCV")
        if q != seq and tuple(q) not in seen:
            seen.add(tuple(q))
            res = run(q, best[0])
            if res[0] <= best[0]:
                best, seq = res, [n for n in res[1] if n in X]
    out = [X[n][7] + " " + n if n in X else n for n in best[1]]
    return out[:32 if best[2] <= span + 1.5 or len(out) <= 7 else 4]
