"""Schedule backwards from the reference time, expand when one base lacks the gas, then polish the order."""
from heapq import heappush, heappop, heapreplace
from bisect import insort
from random import Random

BA, FA, ST, CC, DE, RE = "Barracks", "Factory", "Starport", "CommandCenter", "SupplyDepot", "Refinery"
U = {"Marine": (50, 0, 17.9, 1, BA, 0), "Reaper": (50, 50, 32.1, 1, BA, 0),
     "Marauder": (100, 25, 21.4, 2, BA, 1), "Ghost": (150, 125, 28.6, 2, BA, 1),
     "Hellion": (100, 0, 21.4, 2, FA, 0), "Hellbat": (100, 0, 21.4, 2, FA, 0),
     "WidowMine": (75, 25, 21.4, 2, FA, 0), "SiegeTank": (150, 125, 32.1, 3, FA, 1),
     "Cyclone": (150, 100, 32.1, 3, FA, 1), "Viking": (150, 75, 30, 2, ST, 0),
     "Medivac": (100, 100, 30, 2, ST, 0), "Liberator": (150, 125, 42.9, 3, ST, 0),
     "Banshee": (150, 100, 42.9, 3, ST, 1), "Raven": (100, 150, 34.3, 2, ST, 1)}
B = {CC: (400, 0, 71.4, 0, None), DE: (100, 0, 21.4, 0, None), RE: (75, 0, 21.4, 0, None),
     BA: (150, 0, 46.4, 0, DE), FA: (150, 100, 42.9, 0, BA), ST: (150, 100, 35.7, 0, FA),
     "GhostAcademy": (150, 50, 28.6, 0, BA), "Armory": (150, 100, 46.4, 0, FA)}
EXTRA = {"Ghost": "GhostAcademy", "Hellbat": "Armory"}
INF = 1e9


def world(S, u, left):
    um, ug, ut, us, home, lab = U[u]
    D = dict(B, U=(um, ug, ut, us, EXTRA.get(u)), S=(50, 0, 12.1, 1, None), O=(150, 0, 25, 0, BA),
             A=(50, 25, 17.9, 0, None) if lab else (50, 50, 35.7, 0, None))
    fin0 = {b: [0] * S["buildings"].get(b, 0) for b in B}
    w0, away = S["workers"]["minerals"] + S["workers"]["gas"], S["workers"]["building"]
    n, ev0, sup0 = w0 + away, [(x, 0, 0, 0, -1) for x in S["mules"]], []
    if S["time"] < 4:
        ev0.append((4 - S["time"], w0, 0, 0, 0))
        w0 = 0
    if S["mule_in"] is not None:
        ev0.append((S["mule_in"], 0, 0, 0, 2))
    for c in S["coming"]:
        k, x = c["name"], c["left"]
        if k == "SCV":
            n += 1
            ev0.append((x, 1, 0, 0, 0))
        elif k in B:
            fin0[k].append(x)
            if away > 0:
                ev0.append((x + (12 if k == CC else 3), 1, 0, 0, 0))
                away -= 1
            if k in (RE, CC):
                ev0.append((x, 0, int(k == RE), int(k == CC), 0))
            if k in (DE, CC):
                sup0.append((x, 8 if k == DE else 15))
    if away > 0:
        ev0.append((2, away, 0, 0, 0))
    ccs0, bare0, slots0, adds = [], [], [], 0
    for q in S["producers"]:
        if q["name"] == CC:
            ccs0.append(q["free_in"][0])
        elif q["name"] == home:
            if not q["upgrade"]:
                bare0.append(q["free_in"][0])
            elif not lab or q["upgrade"] == "TechLab":
                slots0 += q["free_in"]
                adds += 1
    for z in (ev0, sup0, ccs0, bare0, slots0):
        z.sort()
    head = (S["minerals"], S["gas"], w0, S["buildings"].get(RE, 0), S["buildings"].get(CC, 1), len(S["mules"]),
            S["supply"]["used"], S["supply"]["cap"], S["gas_limit"], S["mule_in"] is not None)

    def play(order, bound):
        m, g, w, nr, nb, mu, used, cap, lim, orb = head
        fin = {b: v[:] for b, v in fin0.items()}
        ev, sup, ccs, bare, slots = ev0[:], sup0[:], ccs0[:], bare0[:], slots0[:]
        owed = sum([D[k][1] for k in order])
        t, i, size, log, dirty, total, rest, spent, end = 0.0, 0, len(order), [], True, 0, left, 0, 0
        while i < size:
            if (lim < 18 and g < owed - 1e-6) or (g >= owed + 1 and lim and nr and m < um * rest + 100):
                a = min(lim, 3 * nr)
                lim = 18 if g < owed else 0
                a = min(w, abs(a - min(lim, 3 * nr)))
                w -= a
                heappush(ev, (t + 3, a, 0, 0, 0))
                log.append("gas 18" if lim else "gas 0")
                dirty = True
            k, at, pool = order[i], t, None
            cm, cg, d, f, req = D[k]
            i += 1
            if f and used + f > cap:
                if sup:
                    x, a = sup.pop(0)
                    cap += a
                    if x > at:
                        at = x
                else:
                    i -= 1
                    k = DE
                    cm, cg, d, f, req = D[k]
            if k == "U":
                pool = bare if not lab and bare and (not slots or bare[0] <= t or bare[0] <= slots[0]) else slots
            elif k == "S":
                pool = ccs
            elif k == "A":
                pool = bare
            elif k == "O":
                if orb:
                    return INF, log
                pool = ccs
            elif k == RE:
                a = len(fin[RE]) // 2
                if a >= len(fin[CC]):
                    return INF, log
                at = max(at, fin[CC][a])
            if pool is not None:
                if not pool:
                    return INF, log
                x = pool.pop(0)
                if x > at:
                    at = x
            if req:
                if not fin[req]:
                    return INF, log
                if fin[req][0] > at:
                    at = fin[req][0]
            while True:
                if dirty:
                    a = 3 * nr if 3 * nr < lim else lim
                    if a > w:
                        a = w
                    b, c = w - a, 16 * nb
                    rm = (.98 * b if b <= c else .98 * c + .42 * min(b - c, 8 * nb)) + 3.75 * mu + 1e-6
                    rg, dirty = .89 * a + 1e-12, False
                x = at if at > t else t
                if cm > m + rm * (x - t):
                    x = t + (cm - m) / rm
                if cg and cg > g + rg * (x - t) + 1e-6:
                    x = t + (cg - g) / rg
                if not ev or ev[0][0] > x:
                    break
                x, a, b, c, e = heappop(ev)
                if x > bound:
                    return INF, log
                m += rm * (x - t) - (9 if b and lim else 0)
                g += rg * (x - t)
                t, dirty = x, True
                if a:
                    w += a
                elif e == 2:
                    log.append("call MULE")
                    heappush(ev, (t + 4, 0, 0, 0, 1))
                    heappush(ev, (t + 64, 0, 0, 0, -1))
                    heappush(ev, (t + 63.5, 0, 0, 0, 2))
                else:
                    nr += b
                    nb += c
                    mu += e
            if x > bound:
                return INF, log
            m += rm * (x - t) - cm
            g += rg * (x - t) - cg
            t = x
            x += d
            owed -= cg
            spent += cm
            log.append(k)
            if f:
                used += f
                insort(pool, x)
                if k == "S":
                    heappush(ev, (x, 1, 0, 0, 0))
                else:
                    end = x
                    total += x
                    rest -= 1
            elif k == "A":
                insort(slots, x)
                if not lab:
                    insort(slots, x)
            elif k == "O":
                orb = True
                insort(ccs, x)
                heappush(ev, (x, 0, 0, 0, 2))
            else:
                walk = 12 if k == CC else 3
                x += walk
                fin[k].append(x)
                w -= 1
                dirty = True
                heappush(ev, (x + walk, 1, 0, 0, 0))
                if k == DE:
                    insort(sup, (x, 8))
                elif k == home:
                    insort(bare, x)
                elif k == RE:
                    heappush(ev, (x, 0, 1, 0, 0))
                elif k == CC:
                    insort(sup, (x, 15))
                    insort(ccs, x)
                    heappush(ev, (x, 0, 0, 1, 0))
        return end + .03 * total / left + .0004 * spent, log

    return D, fin0, ccs0, bare0, slots0, adds, n, play


def minus(pts, f):
    return [(x, y - (x - f if x > f else 0)) for x, y in pts if y > x - f]


def plan(task, state):
    u, n = next(iter(task["goal"].items()))
    if u not in U:
        return []
    due = [c["left"] for c in state["coming"] if c["name"] == u]
    left = n - state["units"].get(u, 0) - len(due)
    if left <= 0:
        x = int(max(due + [0]) - .2)
        return ["wait %d" % x] if x > 1 and len(due) > 2 and not state["failed"] else ["wait"]
    um, ug, ut, us, home, lab = U[u]
    D, fin, ccs, bare, slots, adds, n0, play = world(state, u, left)
    now, extra, ref = state["time"], EXTRA.get(u), task["deadline"] / 1.2
    aim, have, adur, bd, nb = ref - now, adds + len(bare), D["A"][2], B[home][2] + 3, len(fin[CC])
    # how far past the reference time the gas of a single base would run
    over = 38 + (n * ug + {BA: 0, FA: 200, ST: 300}[home] + 50 * lab + 50 * bool(extra)) / 5.34 + ut - ref
    heavy = over > -18
    early, t = {}, max(0, 11 - now)
    for b in [DE, BA, FA, ST][:[BA, FA, ST].index(home) + 2] + ([extra] if extra else []):
        t = early[b] = fin[b][0] if fin[b] else t + 3 + B[b][2]
    gate, soon, shares, work = early.get(extra, 0), early[B[home][4]] + bd, {}, [0]

    def share(P, A, gap):
        if (P, A, gap) not in shares:
            lanes = [(max(x, gate), -1, max(x, gate)) for x in slots]
            for j in range(P - adds):
                new, a = j >= len(bare), lab or j < A - adds
                x = (soon if new else bare[j]) + (adur if a else 0)
                d = gap * (j - len(bare) + .5 * (have > 0)) if new else 0
                lanes += [(max(x, gate), j, max(x + d, gate))] * (2 if a and not lab else 1)
            heap, cnt = sorted((z[2], i) for i, z in enumerate(lanes)), [0] * len(lanes)
            for _ in range(left):
                x, i = heap[0]
                cnt[i] += 1
                heapreplace(heap, (x + ut, i))
            shares[P, A, gap] = ([(z[1], c) for z, c in zip(lanes, cnt) if c],
                                 max(z[0] + c * ut for z, c in zip(lanes, cnt) if c), x + ut)
        return shares[P, A, gap]

    def draft(p):
        P, A, E, R, W, O, gap, dT, lag, lead, floor, ct, late, so, dl = p
        lanes, span, _ = share(P, A, gap)
        T, rows, need, by, dep = max(aim, span) + dT, [], {}, {}, INF
        halls, towns = ccs[:], fin[CC][:]
        for j in range(E - nb):
            x = ct + 50 * j
            rows.append((x, CC))
            insort(halls, x + 84)
            towns.append(x + 84)
        orb, ot = O and state["mule_in"] is None, max(early[BA], 90 - now) + 24 * (O - 1)
        for _ in range(W - n0):
            if orb and halls[0] >= ot - 6:
                orb, need[BA] = 0, max(halls[0], ot)
                heapreplace(halls, need[BA] + 25)
            rows.append((halls[0] + so, "S"))
            heapreplace(halls, halls[0] + 12.1)
        if orb:
            need[BA] = max(halls[0], ot)
        if need:
            rows.append((need[BA] + 1, "O"))
        for j, c in lanes:
            rows += [(T - ut * i, "U") for i in range(1, c + 1)]
            by[j] = min(by.get(j, INF), T - ut * c)
        if extra and not fin[extra]:
            x = min(by.values()) - 3 - B[extra][2]
            rows.append((x, extra))
            need[home] = min(x, need.get(home, INF))
        starts = []
        for j, x in by.items():
            if j >= 0:
                if lab or j < A - adds:
                    x -= adur
                    rows.append((x, "A"))
                if j >= len(bare):
                    starts.append(x)
        if starts:
            starts.sort()
            if not fin[home]:
                starts[0] = min(starts[0], need.get(home, INF))
            rows += [(x - bd, home) for x in starts]
            x, b = starts[0] - bd, B[home][4]
            while b != DE and not fin[b]:
                x = min(x, need.get(b, INF)) - 3 - B[b][2]
                rows.append((x, b))
                b = B[b][4]
            if not fin[DE]:
                dep = x - 24.4
        rows.sort()
        while rows[-1][1] != "U":
            rows.pop()
        pts, c, more, fresh = [], -state["gas"], [], towns[nb:]
        room = state["supply"]["ahead"] - state["supply"]["used"]
        for x, k in rows:
            z = D[k]
            if z[1]:
                c += z[1]
                if c > 0:
                    pts.append((x, c / 2.67))
            room -= z[3]
            if room < 0:
                if fresh and fresh[0] <= x + 6:
                    fresh.pop(0)
                    room += 15
                else:
                    more.append((min(dep, x - (22.4 if k == "S" else 24.4 + dl)), DE))
                    dep, room = INF, room + 8
        if dep < INF:
            more.append((dep, DE))
        for f in fin[RE]:
            pts = minus(pts, f + lead)
        if pts:
            for j in range(max(2, len(fin[RE])), R):
                x = towns[j // 2] + late
                more.append((x, RE))
                pts = minus(pts, x + 24.4)
        for j in range(len(fin[RE]), min(R, 2)):
            if pts:
                f = min([x - (y if j or R < 2 or y <= lag else (y + lag) / 2) for x, y in pts])
                x = max(f - 24.4 - lead, floor + 5 * j - now)
                more.append((x, RE))
                pts = minus(pts, x + 24.4 + lead)
        order = [r[1] for r in sorted(rows + more)]
        while order[-1] != "U":
            order.pop()
        return order

    lo = (max(1, have), 0, nb, 1, n0, 0, 0, -40, 0, 0, -10, 0, -8, -4, -6)
    hi = (max(8, have), 0 if lab else 6, 3, 6, 70, 4, 50, 60, 100, 30, 41, 170, 60, 12, 18)
    genes, orders, top = {}, {}, [INF, None, None]

    def trial(q):
        q = [a if x < a else b if x > b else x for x, a, b in zip(q, lo, hi)]
        q[1], q[3] = min(q[1], q[0]), min(q[3], 2 * q[2])
        q = tuple(q)
        work[0] += 2
        if q not in genes:
            key = tuple(draft(q))
            work[0] += len(key) * .6 + 10
            if key not in orders:
                s, log = play(key, 1400)
                work[0] += len(log) + 3
                orders[key] = s
                if s < top[0]:
                    top[:] = s, [k for k in log if k in D], log
            genes[q] = orders[key]
        return genes[q], q

    moves = [{4: -3}, {4: 3}, {5: 1}, {5: -1}, {7: 7}, {7: -6}, {0: 1}, {0: -1}, {3: -1}, {3: 1}, {11: -18},
             {11: 18}, {6: 13}, {6: -10}, {10: 12}, {10: -12}, {8: -20}, {8: 25}, {1: 1}, {1: -1}, {4: -70},
             {9: 7}, {13: 5}, {13: -4}, {12: 12}, {14: 6}, {4: -1}, {4: 1}, {0: 1, 1: -1}, {0: -1, 1: 1},
             {0: 1, 6: 13}, {5: -4}, {5: 1, 4: -2}, {5: 2}, {7: 3}, {7: -3}, {7: 18}, {14: -5},
             {10: -24, 9: 10}, {11: -8}]

    def climb(best, limit):
        better = True
        while better and work[0] < limit:
            better = False
            for mv in moves:
                p = best[1]
                if (11 in mv and p[2] == nb) or (12 in mv and p[3] < 3) or (
                        (8 in mv or 10 in mv) and len(fin[RE]) > 1):
                    continue
                while work[0] < limit:
                    r = trial([x + mv.get(i, 0) for i, x in enumerate(best[1])])
                    if r[0] >= best[0] - 1e-6:
                        break
                    best, better = r, True
        return best

    def seed(P, A, E, ct):
        W = min(22 if ug or home != BA else 19, 14 + n * (um + ug) // 150 + 2 * (home != BA))
        W += (8 if ref > 290 else 0) * (E - 1)
        one = u == "Marine" or (u == "Marauder" and n < 12) or (n * ug < 150 and home != ST and P < 2)
        return min(trial((P, A, E, 1 if one else 2 * E, W, int(n * um >= 800), 10, 0, 20, 0, fl,
                          max(0, ct + 50 * (nb - 1) - now), 2, 4, 0))
                   for fl in ((17, -3) if heavy and E == 1 and now < 20 else (17,)))

    ranked = sorted((P * (150 + 1.5 * B[home][1]) + 120 * A + 35 * max(0, share(P, A, 10)[2] - aim), P, A)
                    for P in range(lo[0], max(lo[0], min(7, have + left)) + 1)
                    for A in ([0] if lab else range(min(adds, P), max(adds, min(P, 4)) + 1)))
    shapes = [r[1:] for r in ranked[:4]] + [r[1:] for r in ranked if r[2] <= adds][:1]
    Es = [E for E in range(nb, max(3, nb) + 1) if E == nb or (aim > 170 and ref > 100 + 90 * E)
          or (E == 2 and heavy and ref > 235 and aim > 120 + ut)]
    E0 = min(Es, key=lambda E: abs(E - 1 - (over > 2 or (n * ug >= 850 and ref > 280)) - (n * ug >= 2100)))
    firsts = sorted({seed(P, A, E0, 75) for P, A in shapes})
    lead, field = firsts[0], []
    for E in Es:
        if abs(E - E0) < 2:
            field.append(min([lead] * (E == E0) + [seed(P, A, E, ct) for P, A in (lead[1][:2], shapes[0])
                                                   for ct in ((60, 100) if E > nb else (75,))]))
    field.sort()
    rivals = [r for r in field[1:] if r[0] < field[0][0] + (40 if heavy and r[1][2] == 2 and nb == 1 else 18)]
    rivals += [r for r in firsts[1:] if r[0] < field[0][0] + 10]
    if rivals:
        field = sorted([climb(r, work[0] + 1900) for r in (field[0], rivals[0])])
    best, rng = climb(field[0], 10000), Random(3)
    while work[0] < 8200:
        q = list(best[1])
        for mv in rng.sample(moves, rng.choice((2, 3, 4))):
            for i, x in mv.items():
                q[i] += x
        r = trial(q)
        work[0] += 4
        if r[0] <= best[0]:
            best = r
    if not top[1]:
        return []
    cur, seen = [top[1]], {tuple(top[1])}

    def attempt(q, slack):
        while q[-1] != "U":
            q.pop()
        key = tuple(q)
        work[0] += 3
        if key not in seen:
            seen.add(key)
            s, log = play(q, top[0] + slack - ut)
            work[0] += len(log) + 3
            if s < top[0] + slack - 1e-6:
                cur[0] = q
                if s < top[0] - 1e-6:
                    top[:] = s, q, log

    i = 0
    while i < len(cur[0]) - 1 and work[0] < 13200:
        q = cur[0]
        if q[i] != q[i + 1]:
            attempt(q[:i] + [q[i + 1], q[i]] + q[i + 2:], 0)
            if q[i] == "S":
                attempt(q[:i] + q[i + 1:], 0)
        i += 1
    rnd, steps = rng.random, (-6, -3, -2, -1, -1, 1, 1, 2, 3, 6)
    fresh = ("S", "S", "S", "S", DE, RE, home, "A", "O")
    stop = min(17500, work[0] + 700 * len(cur[0]))
    while work[0] < stop:
        q = cur[0][:]
        for _ in range(1 + (rnd() < .3)):
            i, r = int(len(q) * rnd() ** 1.6), rnd()
            if r < .64:
                k = q.pop(i)
                q.insert(max(0, i + steps[int(rnd() * 10)]), k)
            elif r < .82:
                if q[i] != "U":
                    del q[i]
            else:
                q.insert(i, fresh[int(rnd() * 9)])
        attempt(q, .4 if len(q) < 26 and work[0] < stop - 1600 else 0)
    say = {"U": "train " + u, "S": "train SCV", "O": "morph OrbitalCommand",
           "A": "add " + home + ("TechLab" if lab else "Reactor")}
    acts = ["build " + k if k in B else say.get(k, k) for k in top[2][:4]]
    return ["wait 3"] if acts[0] in str(state["failed"]) else acts
