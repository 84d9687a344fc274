"""The Terran tech tree. The figures are Blizzard's; tests compare them with the game's data."""

from dataclasses import dataclass

LOOPS_A_SECOND = 22.4
MAX_SUPPLY = 200


@dataclass(frozen=True, slots=True)
class Item:
    """A unit, a building, or an upgrade of one building: an add-on or a morph."""

    name: str
    verb: str  # of the action that orders it
    type_id: int  # the game's
    minerals: int
    gas: int
    loops: int
    producer: str
    requires: str | None = None
    supply: int = 0  # taken by a unit
    provides: int = 0  # supply, from a building
    tech_lab: bool = False  # whether the producer needs one
    size: int = 0  # a building's width on the map


_ITEMS = (
    Item("SCV", "train", 45, 50, 0, 272, "CommandCenter", supply=1),
    Item("Marine", "train", 48, 50, 0, 400, "Barracks", supply=1),
    Item("Reaper", "train", 49, 50, 50, 720, "Barracks", supply=1),
    Item("Marauder", "train", 51, 100, 25, 480, "Barracks", supply=2, tech_lab=True),
    Item("Ghost", "train", 50, 150, 125, 640, "Barracks", "GhostAcademy", 2, tech_lab=True),
    Item("Hellion", "train", 53, 100, 0, 480, "Factory", supply=2),
    Item("Hellbat", "train", 484, 100, 0, 480, "Factory", "Armory", 2),
    Item("WidowMine", "train", 498, 75, 25, 480, "Factory", supply=2),
    Item("SiegeTank", "train", 33, 150, 125, 720, "Factory", supply=3, tech_lab=True),
    Item("Cyclone", "train", 692, 150, 100, 720, "Factory", supply=3, tech_lab=True),
    Item("Thor", "train", 52, 300, 200, 960, "Factory", "Armory", 6, tech_lab=True),
    Item("Viking", "train", 35, 150, 75, 672, "Starport", supply=2),
    Item("Medivac", "train", 54, 100, 100, 672, "Starport", supply=2),
    Item("Liberator", "train", 689, 150, 125, 960, "Starport", supply=3),
    Item("Banshee", "train", 55, 150, 100, 960, "Starport", supply=3, tech_lab=True),
    Item("Raven", "train", 56, 100, 150, 768, "Starport", supply=2, tech_lab=True),
    Item("Battlecruiser", "train", 57, 400, 300, 1440, "Starport", "FusionCore", 6, tech_lab=True),
    Item("CommandCenter", "build", 18, 400, 0, 1600, "SCV", provides=15, size=5),
    Item("SupplyDepot", "build", 19, 100, 0, 480, "SCV", provides=8, size=2),
    Item("Refinery", "build", 20, 75, 0, 480, "SCV", size=3),
    Item("Barracks", "build", 21, 150, 0, 1040, "SCV", "SupplyDepot", size=3),
    Item("Factory", "build", 27, 150, 100, 960, "SCV", "Barracks", size=3),
    Item("Starport", "build", 28, 150, 100, 800, "SCV", "Factory", size=3),
    Item("GhostAcademy", "build", 26, 150, 50, 640, "SCV", "Barracks", size=3),
    Item("Armory", "build", 29, 150, 100, 1040, "SCV", "Factory", size=3),
    Item("FusionCore", "build", 30, 150, 150, 1040, "SCV", "Starport", size=3),
    Item("EngineeringBay", "build", 22, 125, 0, 560, "SCV", "CommandCenter", size=3),
    Item("Bunker", "build", 24, 100, 0, 640, "SCV", "Barracks", size=3),
    Item("MissileTurret", "build", 23, 100, 0, 400, "SCV", "EngineeringBay", size=2),
    Item("SensorTower", "build", 25, 125, 100, 400, "SCV", "EngineeringBay", size=1),
    Item("BarracksTechLab", "add", 37, 50, 25, 400, "Barracks", size=2),
    Item("BarracksReactor", "add", 38, 50, 50, 800, "Barracks", size=2),
    Item("FactoryTechLab", "add", 39, 50, 25, 400, "Factory", size=2),
    Item("FactoryReactor", "add", 40, 50, 50, 800, "Factory", size=2),
    Item("StarportTechLab", "add", 41, 50, 25, 400, "Starport", size=2),
    Item("StarportReactor", "add", 42, 50, 50, 800, "Starport", size=2),
    Item("OrbitalCommand", "morph", 132, 150, 0, 560, "CommandCenter", "Barracks", size=5),
    Item(
        "PlanetaryFortress", "morph", 130, 150, 150, 800, "CommandCenter", "EngineeringBay", size=5
    ),
)
ITEMS = {item.name: item for item in _ITEMS}
PRODUCERS = ("CommandCenter", "Barracks", "Factory", "Starport")


def seconds(loops: float) -> float:
    return round(loops / LOOPS_A_SECOND, 1)


def table() -> str:
    """The tech tree as the planner reads it."""
    rows = ["| action | minerals | gas | seconds | supply | made by | needs |", "|---" * 7 + "|"]
    for item in _ITEMS:
        needs = " and ".join(filter(None, ["TechLab" * item.tech_lab, item.requires]))
        supply = f"+{item.provides}" if item.provides else item.supply or ""
        cells = (item.minerals, item.gas, seconds(item.loops), supply, item.producer, needs)
        rows.append(f"| {item.verb} {item.name} | {' | '.join(map(str, cells))} |")
    return "\n".join(rows)
