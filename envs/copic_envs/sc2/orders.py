"""The actions that both back ends take."""

import re
from dataclasses import dataclass

from copic_envs.sc2.tech import ITEMS, Item


class Refused(Exception):
    """An order that no amount of waiting makes possible. `missing` is what would, if anything."""

    def __init__(self, reason: str, missing: str | None = None) -> None:
        super().__init__(reason)
        self.missing = missing


@dataclass(frozen=True, slots=True)
class Order:
    verb: str
    item: Item | None = None
    number: int | None = None

    def __str__(self) -> str:
        what = self.item.name if self.item else self.number
        return self.verb if what is None else f"{self.verb} {what}"


MAKE = {name: Order(item.verb, item) for name, item in ITEMS.items()}
CALL_MULE = Order("call MULE")

_FIXED = {
    str(order).lower(): order
    for order in (
        *MAKE.values(),
        *(Order("queue", item) for item in ITEMS.values() if item.verb == "train"),
        CALL_MULE,
        Order("wait"),
    )
} | {"expand": MAKE["CommandCenter"]}


def parse(action: str) -> Order:
    words = " ".join(action.lower().split())
    if words in _FIXED:
        return _FIXED[words]
    if counted := re.fullmatch(r"(gas|wait) ([0-9]{1,3})", words):
        return Order(counted[1], number=int(counted[2]))
    for name, order in MAKE.items():
        if words.partition(" ")[2] == name.lower():
            raise Refused(f"the action for that is '{order}'")
    raise Refused("there is no such action")
