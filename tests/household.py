"""A small ALFWorld game of our own, written the way that the official files are."""

import json

RECEPTACLES = {  # name: spot
    "Cabinet_bar_a": "left",
    "Cabinet_bar_b": "left",
    "CounterTop_bar_a": "middle",
    "Desk_bar_a": "window",
    "Drawer_bar_a": "corner",
    "Fridge_bar_a": "door",
    "GarbageCan_bar_a": "back",
    "Microwave_bar_a": "right",
    "Sink_bar_a_bar_SinkBasin": "wall",
}
OPENABLE = ("Cabinet_bar_b", "Drawer_bar_a", "Fridge_bar_a", "Microwave_bar_a")

_APPLE = "(objectType ?{0} AppleType) (receptacleType ?r DeskType) (inReceptacle ?{0} ?r)"
_DELIVERED = "(exists (?r - receptacle ?o - object) (and " + _APPLE.format("o") + " {}))"
GOALS = {
    "pick": ("put some apple on desk", _DELIVERED.format("")),
    "clean": ("put a clean apple in desk", _DELIVERED.format("(isClean ?o)")),
    "heat": ("heat some apple and put it in desk", _DELIVERED.format("(isHot ?o)")),
    "cool": ("put a cool apple in desk", _DELIVERED.format("(isCool ?o)")),
    "look": (
        "look at apple under the desklamp",
        "(exists (?o - object) (and (objectType ?o AppleType) (holds agent1 ?o)"
        " (isToggled DeskLamp_bar_a) (atLocation agent1 loc_bar_window)))",
    ),
    "two": (
        "find two apple and put them in desk",
        "(exists (?r - receptacle ?o - object ?p - object)"
        f" (and (not (= ?o ?p)) {_APPLE.format('o')} {_APPLE.format('p')}))",
    ),
}


def write_game(data, split, name, kind, apples=("CounterTop_bar_a", "Fridge_bar_a"), **fields):
    types = {r: "SinkBasin" if "Basin" in r else r.split("_")[0] for r in RECEPTACLES}
    places = {"Apple_bar_a": apples[0], "Apple_bar_b": apples[1], "DeskLamp_bar_a": "Desk_bar_a"}
    objects = [
        "agent1 - agent AppleType - otype DeskLampType - otype KnifeType - otype",
        "ButterKnifeType - otype",
        *(f"{item} - object" for item in places),
        *(f"{place} - receptacle" for place in RECEPTACLES),
        *(f"{t}Type - rtype" for t in sorted(set(types.values()))),
        *(f"loc_bar_{spot} - location" for spot in sorted({*RECEPTACLES.values(), "start"})),
    ]
    facts = ["(atLocation agent1 loc_bar_start) (toggleable DeskLamp_bar_a)"]
    for place, spot in RECEPTACLES.items():
        facts.append(f"(receptacleType {place} {types[place]}Type)")
        facts.append(f"(receptacleAtLocation {place} loc_bar_{spot})")
    facts += [f"(canContain {t}Type AppleType)" for t in sorted(set(types.values()))]
    facts += [f"(openable {place})" for place in OPENABLE]
    for item, place in places.items():
        facts.append(f"(objectType {item} {item.split('_')[0]}Type) (inReceptacle {item} {place})")
        if item.startswith("Apple"):
            facts += [f"({able}able {item})" for able in ("pickup", "clean", "heat", "cool")]
    sentence, goal = GOALS[kind]
    problem = (
        f"(define (problem small) (:domain alfred) (:objects {' '.join(objects)})\n"
        f"(:init {' '.join(facts)})\n(:goal {goal}))"
    )
    game = {"grammar": f'"rhs": "Your task is to: {sentence}."', "pddl_problem": problem}
    path = data / "json_2.1.1" / split / name / "trial" / "game.tw-pddl"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(game | {"solvable": True} | fields))
    return path
