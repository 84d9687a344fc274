"""Search where the chance of a find per step is highest, using a table for each object."""

SHARE_PERCENT = 65  # tune 20..100
DOOR_COST = 1.1  # tune 0.5..2.5
CABINET_SHUT = 0.75  # tune 0.3..1.0
STRAY_WEIGHT = 0.2  # tune 0.02..1.0
TOOL_BONUS = 1.2  # tune 0.8..2.5
TARGET_TREAT = 0.7  # tune 0.1..1.5
TARGET_TWO = 0.1  # tune 0.01..1.0
LAMP_BONUS = 0.02  # tune 0.0..0.2
EMPTY_DECAY = 0.93  # tune 0.6..1.0
TARGET_PICK = 0.01
MAX_PLANS = 12

TOOLS = {"clean": "sinkbasin", "heat": "microwave", "cool": "fridge"}
DOORS = ("drawer", "fridge", "microwave", "safe")

# Roughly how often, in percent, an object lies in each kind of receptacle the room has.
HOMES = {
    "alarmclock": "desk 40 dresser 35 sidetable 35 diningtable 35 shelf 25",
    "apple": "countertop 40 diningtable 40 fridge 20 garbagecan 10 sinkbasin 9 microwave 7",
    "book": "bed 45 desk 35 diningtable 25 sidetable 18 dresser 18 coffeetable 20 sofa 20 "
            "shelf 12 drawer 12 armchair 10 cabinet 4 ottoman 6",
    "bowl": "countertop 30 diningtable 30 cabinet 32 desk 35 shelf 25 fridge 14 sidetable 15 "
            "dresser 15 coffeetable 20 sinkbasin 5 microwave 4",
    "box": "sofa 25 coffeetable 25 diningtable 25 dresser 22 armchair 18 desk 20 sidetable 14 "
           "shelf 10 ottoman 12 tvstand 15 cabinet 4",
    "bread": "countertop 60 diningtable 50 fridge 10 garbagecan 2 microwave 2 sidetable 8",
    "butterknife fork spoon spatula":
        "countertop 45 diningtable 45 drawer 30 sinkbasin 11 sidetable 15",
    "candle": "countertop 35 toilet 30 cabinet 22 shelf 25 drawer 15 dresser 20 sidetable 20 "
              "cart 20 diningtable 20 coffeetable 15",
    "cd": "desk 35 diningtable 30 dresser 22 sidetable 22 drawer 25 shelf 22 garbagecan 11 "
          "safe 8 cabinet 5",
    "cellphone": "desk 32 bed 28 diningtable 30 dresser 22 sidetable 22 drawer 20 shelf 14 "
                 "countertop 25 coffeetable 20 sofa 18 armchair 12 safe 5",
    "cloth": "countertop 28 toilet 18 bathtubbasin 18 cabinet 25 sinkbasin 12 shelf 18 "
             "drawer 15 cart 18 dresser 15 sidetable 15 garbagecan 5 laundryhamper 5",
    "creditcard keychain watch":
        "diningtable 32 desk 30 coffeetable 28 dresser 28 sidetable 28 drawer 25 shelf 20 "
        "sofa 18 armchair 15 countertop 20 tvstand 15 ottoman 10 safe 7",
    "cup": "countertop 24 diningtable 28 cabinet 32 fridge 20 sinkbasin 14 microwave 11 "
           "shelf 14 sidetable 12",
    "desklamp": "desk 50 sidetable 45 dresser 35 diningtable 20 shelf 10 coffeetable 4",
    "dishsponge": "countertop 30 diningtable 25 drawer 25 cabinet 25 sinkbasin 16 shelf 14 "
                  "toilet 15 bathtubbasin 14 garbagecan 7 cart 14 sidetable 10",
    "egg potato": "countertop 30 diningtable 30 fridge 30 sinkbasin 15 garbagecan 13 "
                  "microwave 10 sidetable 10",
    "glassbottle winebottle": "countertop 38 diningtable 38 cabinet 26 fridge 15 shelf 18 "
                              "garbagecan 7 sinkbasin 5 sidetable 12",
    "handtowel": "handtowelholder 80 countertop 12 cabinet 8 toilet 5 drawer 5 sinkbasin 4 "
                 "bathtubbasin 4 garbagecan 4",
    "kettle": "stoveburner 45 countertop 35 diningtable 25 cabinet 25 shelf 12 sidetable 8",
    "knife": "countertop 55 diningtable 45 drawer 20 sinkbasin 9 sidetable 14",
    "ladle": "countertop 38 diningtable 35 drawer 30 cabinet 18 sinkbasin 10 sidetable 10",
    "laptop": "bed 50 desk 35 sofa 35 diningtable 30 coffeetable 28 armchair 16 dresser 15 "
              "sidetable 12 ottoman 14",
    "lettuce": "countertop 45 diningtable 45 fridge 28 sinkbasin 9 garbagecan 4 sidetable 8",
    "mug": "coffeemachine 28 countertop 30 diningtable 28 cabinet 26 desk 40 shelf 18 fridge 11 "
           "sinkbasin 10 microwave 6 sidetable 18 dresser 18",
    "newspaper": "sofa 32 coffeetable 25 diningtable 25 sidetable 20 armchair 18 dresser 15 "
                 "drawer 13 garbagecan 9 shelf 10 ottoman 12 tvstand 12 cabinet 5 desk 15",
    "pan pot": "stoveburner 75 countertop 25 diningtable 20 cabinet 18 fridge 7 sinkbasin 6 "
               "shelf 5",
    "pen pencil": "desk 42 diningtable 38 sidetable 28 dresser 24 shelf 18 drawer 22 "
                  "countertop 25 coffeetable 20 garbagecan 7",
    "peppershaker saltshaker":
        "countertop 42 diningtable 38 cabinet 30 drawer 24 shelf 22 sidetable 14",
    "pillow": "bed 80 sofa 65 armchair 30 ottoman 12",
    "plate": "countertop 32 diningtable 32 cabinet 36 fridge 12 shelf 20 sinkbasin 7 "
             "microwave 4 coffeetable 22 sidetable 15 dresser 14",
    "remotecontrol": "sofa 35 coffeetable 32 diningtable 28 armchair 20 sidetable 22 dresser 20 "
                     "drawer 15 shelf 10 tvstand 16 ottoman 12 desk 15",
    "soapbar": "countertop 32 toilet 24 bathtubbasin 17 sinkbasin 17 cabinet 17 garbagecan 12 "
               "shelf 17 drawer 9 cart 17 sidetable 14 dresser 14",
    "soapbottle spraybottle":
        "countertop 38 toilet 30 cabinet 30 shelf 22 garbagecan 12 drawer 10 cart 20 "
        "diningtable 22 sidetable 18 dresser 18",
    "statue vase": "shelf 40 sidetable 28 dresser 28 coffeetable 28 diningtable 28 desk 22 "
                   "countertop 22 tvstand 18 cabinet 10 safe 6",
    "tissuebox": "toilet 24 countertop 24 sidetable 24 coffeetable 24 diningtable 24 dresser 22 "
                 "shelf 22 desk 22 cabinet 16 drawer 16 garbagecan 7 cart 15 tvstand 15",
    "toiletpaper": "toiletpaperhanger 35 toilet 32 countertop 25 cabinet 25 drawer 14 shelf 16 "
                   "garbagecan 10 cart 15 sidetable 14 dresser 14",
    "tomato": "countertop 38 diningtable 38 fridge 30 sinkbasin 11 garbagecan 8 microwave 7 "
              "sidetable 10",
    "wateringcan": "shelf 25 sidetable 22 coffeetable 22 diningtable 22 dresser 20 desk 15 "
                   "countertop 20 cabinet 12",
}


def kind(name):
    return name.split()[0]


def homes(thing):
    for names, row in HOMES.items():
        if thing in names.split():
            words = row.split()
            return dict(zip(words[::2], map(int, words[1::2])))
    return {}


def all_of(state, wanted):
    return [place for place in state["receptacles"] if kind(place) == wanted]


def go(state, place):
    return [] if state["at"] == place else [f"go to {place}"]


def enter(state, place):
    return go(state, place) + ([f"open {place}"] if place in state["closed"] else [])


def shut_chance(state, place):
    if place in state["closed"]:
        return 1
    if place in state["contents"]:
        return 0
    return CABINET_SHUT if kind(place) == "cabinet" else int(kind(place) in DOORS)


def cost(state, place):
    return (place != state["at"]) + DOOR_COST * shut_chance(state, place)


def sightings(state, thing):
    found = [(item, place) for place, items in state["contents"].items()
             for item in items if kind(item) == thing]
    return sorted(found, key=lambda pair: (pair[0] not in state["treated"], cost(state, pair[1])))


def task_factor(task, place):
    # A task does not start solved, and a find at the appliance saves a trip.
    factor = TOOL_BONUS if kind(place) == TOOLS.get(task["kind"]) else 1
    if kind(place) == task["target"]:
        factor *= {"pick": TARGET_PICK, "two": TARGET_TWO}.get(task["kind"], TARGET_TREAT)
    return factor


def search(task, state, thing):
    table = homes(thing)
    lamp_wanted = task["kind"] == "look" and not sightings(state, "desklamp")
    lamps = homes("desklamp") if lamp_wanted else {}

    def value(place):
        # Receptacles of a kind share its weight; bare ones make the rest less promising.
        peers = all_of(state, kind(place))
        bare = sum(state["contents"].get(peer) == [] for peer in peers)
        weight = table.get(kind(place), STRAY_WEIGHT) + LAMP_BONUS * lamps.get(kind(place), 0)
        weight *= EMPTY_DECAY ** bare / len(peers) ** (SHARE_PERCENT / 100)
        return weight * task_factor(task, place) / cost(state, place)

    unseen = [place for place in state["receptacles"] if place not in state["contents"]]
    ranked = sorted(unseen, key=lambda place: (-value(place), int(place.split()[-1])))
    # Offer the best of each kind, then the other end of the best kind's numbering.
    best = {}
    for place in ranked:
        best.setdefault(kind(place), place)
    options = list(best.values())[:MAX_PLANS]
    if ranked:
        options += [place for place in ranked[1:] if kind(place) == kind(ranked[0])][-1:]
    return [enter(state, place) for place in options]


def stored(task, state, place):
    return [item for item in state["contents"].get(place, []) if kind(item) == task["object"]]


def targets(task, state):
    # A pair must end up together; otherwise the cheapest target is best.
    places = sorted(all_of(state, task["target"]), key=lambda p: (cost(state, p), p))
    started = [p for p in places if task["kind"] == "two" and stored(task, state, p)]
    if started:
        return [max(started, key=lambda place: place in state["placed"].values())]
    return places


def deliver(task, state, item):
    prefix = []
    if task["kind"] in TOOLS and item not in state["treated"]:
        tools = all_of(state, TOOLS[task["kind"]])
        tool = state["at"] if state["at"] in tools else min(tools)
        prefix = go(state, tool) + [f"{task['kind']} {item} with {tool}"]
        state = dict(state, at=tool)
    places = targets(task, state)
    # Only an unseen cabinet leaves doubt about which target is cheapest.
    if 0 < shut_chance(state, places[0]) < 1:
        return [prefix + go(state, p) for p in places if p not in state["closed"]][:MAX_PLANS]
    place = places[0]
    actions = prefix + enter(state, place)
    if place in state["closed"] or not shut_chance(state, place):
        actions.append(f"move {item} to {place}")
    return [actions or [f"move {item} to {place}"]]


def light(task, state):
    for lamp, place in sightings(state, "desklamp"):
        return [go(state, place) + [f"use {lamp}"]]
    return search(task, state, "desklamp")


def fetch(task, state):
    done = stored(task, state, targets(task, state)[0]) if task["kind"] == "two" else []
    for item, place in sightings(state, task["object"]):
        if item not in done:
            return [enter(state, place) + [f"take {item} from {place}"]]
    return search(task, state, task["object"])


def discard(state, item):
    # Free the hands, on a receptacle that suits the object.
    table = homes(kind(item))
    places = sorted(state["receptacles"], key=lambda p: (kind(p) not in table, cost(state, p)))
    return [enter(state, place) + [f"move {item} to {place}"] for place in places[:MAX_PLANS]]


def plan(task, state):
    held = state["holding"]
    if not held:
        yield from fetch(task, state)
    elif kind(held) != task["object"]:
        yield from discard(state, held)
    elif task["kind"] == "look":
        yield from light(task, state)
    else:
        yield from deliver(task, state, held)
