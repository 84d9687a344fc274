"""Keeping the game's workers where the simulator has them: on gas, or spread over the bases."""

import math
from collections.abc import Iterator

from s2clientprotocol import raw_pb2 as raw

from copic_envs.sc2.real.view import Unit, View, where

_REACH = 10  # from a Command Center to its minerals and geysers


class Crew:
    def __init__(self, view: View) -> None:
        self._view = view
        self._halls = [hall for hall in view.finished("CommandCenter") if self.patches(hall)]

    def patches(self, hall: Unit) -> list[Unit]:
        return [patch for patch in self._view.patches if _within_reach(patch, hall)]

    def richest_patch(self) -> Unit | None:
        patches = [patch for hall in self._halls for patch in self.patches(hall)]
        return max(patches, key=lambda patch: patch.mineral_contents, default=None)

    def free_geysers(self) -> list[Unit]:
        """At bases that stand or are being built, those that stand first."""
        view = self._view
        taken = {where(refinery) for refinery in view.all("Refinery")}
        promised = {order.target_unit_tag for scv in view.all("SCV") for order in scv.orders}
        return [
            geyser
            for hall in sorted(view.all("CommandCenter"), key=lambda hall: -hall.build_progress)
            for geyser in view.geysers
            if _within_reach(geyser, hall) and where(geyser) not in taken
            if geyser.tag not in promised
        ]

    def miners(self) -> list[Unit]:
        """Those that can be taken off minerals now: a worker with a load brings it home first."""
        return self._heading_for(self._view.patches)

    def moves(self, on_gas: int) -> Iterator[tuple[Unit, Unit]]:
        """Each worker that should change its job, and what it should gather from."""
        view, miners = self._view, self.miners()
        spare = [scv for scv in view.all("SCV") if not scv.orders]
        for refinery in view.finished("Refinery"):
            wanted = min(3, on_gas)
            on_gas -= wanted
            lack = wanted - refinery.assigned_harvesters
            spare += self._heading_for([refinery])[: max(0, -lack)]
            for _ in range(min(lack, len(spare) + len(miners))):
                yield (spare or miners).pop(), refinery
        if not self._halls:
            return
        room = {hall.tag: hall.ideal_harvesters - hall.assigned_harvesters for hall in self._halls}
        fullest = min(self._halls, key=lambda hall: room[hall.tag])
        if room[fullest.tag] < 0 and max(room.values()) > len(spare):
            there = self._heading_for(self.patches(fullest))
            spare += [scv for scv in there if scv in miners][:1]
        for scv in spare:
            hall = max(self._halls, key=lambda hall: room[hall.tag])
            room[hall.tag] -= 1
            patches = self.patches(hall)
            yield scv, patches[scv.tag % len(patches)]

    def _heading_for(self, targets: list[Unit]) -> list[Unit]:
        tags = {target.tag for target in targets}
        workers = self._view.all("SCV")
        return [s for s in workers if len(s.orders) == 1 and s.orders[0].target_unit_tag in tags]


def _within_reach(resource: Unit, hall: Unit) -> bool:
    """What is only remembered from the map gets another tag once it is seen."""
    return (
        bool(resource.display_type == raw.Visible)
        and math.dist(where(resource), where(hall)) < _REACH
    )
