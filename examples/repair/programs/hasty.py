"""Visit the receptacles in order, take the object, and deliver it."""

APPLIANCES = {"clean": "sinkbasin 1", "heat": "microwave 1", "cool": "fridge 1"}


def at(state, place, *commands):
    return ([] if state["at"] == place else [f"go to {place}"]) + list(commands)


def plan(task, state):
    held = state["holding"]
    if held and task["kind"] != "look":
        appliance = APPLIANCES.get(task["kind"])
        if appliance and held not in state["treated"]:
            return at(state, appliance, f"{task['kind']} {held} with {appliance}")
        return at(state, f"{task['target']} 1", f"move {held} to {task['target']} 1")
    wanted = "desklamp" if held else task["object"]
    for place, items in state["contents"].items():
        for item in items:
            if item.split()[0] == wanted:
                return at(state, place, f"use {item}" if held else f"take {item} from {place}")
    visited = [*state["contents"], *state["closed"]]
    return [f"go to {place}" for place in state["receptacles"] if place not in visited][:1]
