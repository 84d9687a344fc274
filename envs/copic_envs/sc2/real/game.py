"""Carrying orders out in the real game."""

import math
from typing import Any

from s2clientprotocol import (
    common_pb2 as common,
    error_pb2 as errors,
    raw_pb2 as raw,
    sc2api_pb2 as api,
)

from copic_envs.sc2.base import Base
from copic_envs.sc2.economy import GAS_SLOTS
from copic_envs.sc2.orders import CALL_MULE, Order, Refused
from copic_envs.sc2.real.client import Client
from copic_envs.sc2.real.crew import Crew
from copic_envs.sc2.real.ground import Ground
from copic_envs.sc2.real.view import Catalogue, Point, Unit, View, where

_TICK = 16  # the most loops between two looks at the workers
_GATHER, _CALL_MULE = (
    3666,
    171,
)  # abilities that make no unit, so the game's data does not name them


class RealGame:
    """Each observation is read into a `Base`, which says when an order is due, or why never."""

    def __init__(self, client: Client) -> None:
        self._client, self._controller = client, client.controller

    def reset(self) -> None:
        self._client.new_match()
        with self._client.talking():
            self._catalogue = Catalogue(self._controller.data_raw())
            self._gas_limit = GAS_SLOTS
            self._look()
            self._ground = Ground(self._controller.game_info().start_raw, self._view)

    def do(self, order: Order, until: int) -> None:
        with self._client.talking():
            if order.verb == "gas":
                assert order.number is not None
                self._gas_limit = order.number
                self.base = self._view.base(order.number)
            elif order.verb == "wait":
                ahead = self.base.copy()
                ahead.do(order, until)
                while self.base.loop < ahead.loop:
                    self._run(ahead.loop - self.base.loop)
            else:
                self._start_when_due(order, until)

    def close(self) -> None:
        self._client.close()

    def _start_when_due(self, order: Order, until: int) -> None:
        while self.base.loop < until:
            ahead = self.base.copy()
            ahead.do(order, until)
            if ahead.loop == self.base.loop and (command := self._command(order, ahead)):
                [result] = self._send([command])
                # Some failures are told at once, and others only with the next observation.
                late = self._step(1) if result == errors.Success else []
                mine = [e.result for e in late if e.unit_tag in command.unit_tags]
                for failure in {result, *mine} - {errors.Success}:
                    raise Refused(f"the game answered {errors.ActionResult.Name(failure)}")
                return
            self._run(ahead.loop - self.base.loop or _TICK)

    def _command(self, order: Order, ahead: Base) -> Any:
        """None if there is nobody or nowhere for it just now. `ahead` has started the order."""
        crew, item = Crew(self._view), order.item
        if order is CALL_MULE:
            patch = crew.richest_patch()
            orbital = max(self._view.producers, key=lambda unit: unit.energy)
            return patch and _command(_CALL_MULE, orbital, patch)
        assert item
        ability = self._catalogue.ability[item.name]
        if item.verb != "build":
            place = ahead.jobs[-1].producer
            assert place is not None
            return _command(ability, self._view.producers[place])
        miners, geysers = crew.miners(), crew.free_geysers()
        if not miners or (item.name == "Refinery" and not geysers):
            return None
        target = geysers[0] if item.name == "Refinery" else self._ground.take(item)
        spot = target if isinstance(target, tuple) else where(target)
        return _command(ability, min(miners, key=lambda scv: math.dist(where(scv), spot)), target)

    def _run(self, loops: int) -> None:
        """Tend the workers, and let up to a tick pass."""
        moves = Crew(self._view).moves(self.base.economy.on_gas)
        if commands := [_command(_GATHER, scv, target) for scv, target in moves]:
            self._send(commands)
        self._step(min(loops, _TICK))

    def _step(self, loops: int) -> list[Any]:
        """Returns the game's errors from that time."""
        self._controller.step(loops)
        return self._look()

    def _look(self) -> list[Any]:
        seen = self._controller.observe()
        if seen.player_result:
            raise ConnectionError("The match ended before the task did.")
        self._view = View(seen.observation, self._catalogue)
        self.base = self._view.base(self._gas_limit)
        return list(seen.action_errors)

    def _send(self, commands: list[Any]) -> list[int]:
        actions = [api.Action(action_raw=raw.ActionRaw(unit_command=each)) for each in commands]
        return list(self._controller.actions(api.RequestAction(actions=actions)).result)


def _command(ability: int, unit: Unit, target: Unit | Point | None = None) -> Any:
    command = raw.ActionRawUnitCommand(ability_id=ability, unit_tags=[unit.tag])
    if isinstance(target, tuple):
        command.target_world_space_pos.CopyFrom(common.Point2D(x=target[0], y=target[1]))
    elif target is not None:
        command.target_unit_tag = target.tag
    return command
