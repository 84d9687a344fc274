"""The simulator against the game's own data and a professional game."""

import json

import pytest

from copic_envs.sc2.base import Base
from copic_envs.sc2.economy import SCALE, WALK
from copic_envs.sc2.orders import CALL_MULE, MAKE, Order, Refused
from copic_envs.sc2.tech import ITEMS, LOOPS_A_SECOND

GAME_NAMES = {"Hellbat": "HellionTank", "Viking": "VikingFighter"}
TECH_LAB = 5
WINDOW = 160  # loops over which the game averages the income that it shows


@pytest.fixture(scope="module")
def tree(sc2_data):
    return json.loads((sc2_data / "tech_tree.json").read_text())


@pytest.mark.parametrize("item", ITEMS.values(), ids=ITEMS)
def test_an_item_has_the_figures_of_the_game(tree, item):
    units = {unit["id"]: unit for unit in tree["Unit"]}
    unit, producer = units[item.type_id], units[ITEMS[item.producer].type_id]
    included = producer["minerals"] if item.verb == "morph" else 0
    assert unit["name"] == GAME_NAMES.get(item.name, item.name)
    assert (unit["minerals"] - included, unit["gas"]) == (item.minerals, item.gas)
    assert unit["time"] == item.loops
    inherited = producer["supply"] if item.verb == "morph" else 0
    assert unit["supply"] - inherited == item.supply - item.provides

    makes_it = {
        ability["id"]
        for ability in tree["Ability"]
        if isinstance(target := ability["target"], dict)
        and next(iter(target.values())).get("produces") == item.type_id
    }
    [ability] = [a for a in producer["abilities"] if a["ability"] in makes_it]
    needs = {kind: n for need in ability.get("requirements", ()) for kind, n in need.items()}
    assert needs.get("addon") == (TECH_LAB if item.tech_lab else None)
    assert needs.get("building") == (item.requires and ITEMS[item.requires].type_id)


def replay(player):
    """Gives each order when the player must have, with as many workers on gas as theirs.

    Returns each order's delay in seconds, and the mineral income a minute beside the recorded one.
    """
    moments = []
    for loop, what, name in player["events"]:
        if name == "MULE":
            moments.append((loop, CALL_MULE))
        elif name in ITEMS and what == "start":
            walk = WALK if ITEMS[name].verb == "build" else 0
            moments.append((loop - walk, MAKE[name]))
        elif name in ITEMS and (what == "born" or name == "OrbitalCommand"):
            moments.append((loop - ITEMS[name].loops, MAKE[name]))
    for loop, _, _, _, gas_rate, *_ in player["stats"]:
        moments.append((loop - WINDOW, Order("gas", number=round(gas_rate / 60 / 0.89))))

    base, delays, spent, mined = Base.opening(), [], 0, {}

    def advance(order, until):
        """One loop at a time, noting all that has been mined."""
        nonlocal spent
        while base.loop < until:
            mined[base.loop] = base.economy.minerals / SCALE + spent
            if base.do(order, base.loop + 1) and order.verb != "wait":
                spent += order.item.minerals if order.item else 0
                mined[base.loop] = base.economy.minerals / SCALE + spent
                return

    for loop, order in sorted(moments, key=lambda moment: moment[0]):
        advance(Order("wait", number=1), loop)
        try:
            advance(order, 10_000)
        except Refused:
            # The one order that needs an add-on swap, which is not simulated. Only pay for it.
            assert str(order) == "add BarracksTechLab"
            base.economy.save_for(order.item, 0, 10_000)
        if order.verb != "gas":
            delays.append((base.loop - loop) / LOOPS_A_SECOND)
    incomes = [
        (loop, (mined[loop] - mined[loop - WINDOW]) * 60 * LOOPS_A_SECOND / WINDOW, rate)
        for loop, _, _, rate, *_ in player["stats"]
        if loop >= WINDOW and loop in mined
    ]
    return delays, incomes


@pytest.mark.parametrize("number", ["1", "2"])
def test_a_professional_opening_can_be_followed(sc2_data, number):
    player = json.loads((sc2_data / "replay_timeline.json").read_text())["players"][number]
    delays, incomes = replay(player)
    assert len(delays) > 20
    assert max(delays) <= 10

    disturbed = min(loop for loop, *event in player["events"] if event == ["died", "SCV"])
    ratios = [ours / theirs for loop, ours, theirs in incomes if loop < disturbed]
    assert len(ratios) >= 20
    assert ratios == pytest.approx([1] * len(ratios), abs=0.15)
