"""A stand-in for the StarCraft II binary, on loopback.

It speaks the game's protocol on a recorded map. The simulator keeps its time and money. Whether a
command is valid is judged from the game's own data, never from the project's table.

Run as a program, it takes the binary's `-port` argument. `SC2_HANG` names a request that it never
answers.
"""

import json
import math
import os
import sys
import threading
from copy import deepcopy
from itertools import count
from pathlib import Path

from s2clientprotocol import error_pb2 as errors, raw_pb2 as raw, sc2api_pb2 as api
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from copic_envs.sc2.base import MULE_ENERGY, MULE_RECHARGE, Base
from copic_envs.sc2.economy import SCALE
from copic_envs.sc2.orders import CALL_MULE, MAKE
from copic_envs.sc2.tech import ITEMS

SCV, MULE, COMMAND_CENTER, ORBITAL = 45, 268, 18, 132
TECH_LAB, GATHER, SCV_GATHER, MULE_ABILITY = 5, 3666, 295, 171
BY_TYPE = {item.type_id: item for item in ITEMS.values()}


class Recording:
    def __init__(self, data, name):
        def read(message, file):
            return message.FromString((data / "recordings" / name / file).read_bytes())

        self.name = name
        self.data = read(api.ResponseData, "data.pb")
        self.info = read(api.ResponseGameInfo, "game_info.pb")
        self.opening = read(api.ResponseObservation, "observation.pb")
        self.types = {unit.unit_id: unit for unit in self.data.units}
        self.abilities = {ability.ability_id: ability for ability in self.data.abilities}
        tree = json.loads((data / "tech_tree.json").read_text())
        self.can = {
            unit["id"]: {a["ability"]: a.get("requirements", []) for a in unit["abilities"]}
            for unit in tree["Unit"]
        }
        self.makes = {self.types[number].ability_id: number for number in BY_TYPE}

    def buildable(self, x, y):
        grid = self.info.start_raw.placement_grid
        bit = y * grid.size.x + x
        return 0 <= x < grid.size.x and bool(grid.data[bit // 8] >> (7 - bit % 8) & 1)


def cells(x, y, half):
    return {
        (column, row)
        for column in range(math.floor(x - half), math.ceil(x + half))
        for row in range(math.floor(y - half), math.ceil(y + half))
    }


def place_of(unit):
    return unit.pos.x, unit.pos.y


class Match:
    def __init__(self, recording):
        self.recording, self.base, self.tags = recording, Base.opening(), count(5 * 2**32)
        units = deepcopy(recording.opening).observation.raw_data.units
        self.neutral = {unit.tag: unit for unit in units if unit.alliance == raw.Neutral}
        self.own = {unit.tag: unit for unit in units if unit.alliance == raw.Self}
        [hall] = [unit for unit in self.own.values() if unit.unit_type == COMMAND_CENTER]
        self.producers = [hall]  # as in the base
        self.built = cells(*place_of(hall), 2.5)
        self.under_way = []  # (job, unit, builder)
        self.blocked = set()  # cells at which a builder will find something in the way
        self.errors = []

    def command(self, command):
        unit = self.own.get(command.unit_tags[0])
        ability = SCV_GATHER if command.ability_id == GATHER else command.ability_id
        if unit is None or ability not in self.recording.can[unit.unit_type]:
            return errors.NotSupported
        target = (self.neutral | self.own).get(command.target_unit_tag)
        if ability == SCV_GATHER:
            return self.gather(unit, target)
        if ability == MULE_ABILITY:
            return self.call_mule(unit, target)
        item = BY_TYPE[self.recording.makes[ability]]
        economy = self.base.economy
        done = {other.unit_type for other in self.own.values() if other.build_progress == 1}
        done |= {COMMAND_CENTER}
        for need in self.recording.can[unit.unit_type][ability]:
            if need.get("building", COMMAND_CENTER) not in done:
                return errors.Error
            add_on = self.own.get(unit.add_on_tag)
            if "addon" in need and not (add_on and TECH_LAB in self.alias(add_on)):
                return errors.Error
        if unit.build_progress < 1:
            return errors.Error
        if economy.minerals < item.minerals * SCALE:
            return errors.NotEnoughMinerals
        if economy.gas < item.gas * SCALE:
            return errors.NotEnoughVespene
        if item.supply and economy.supply + item.supply > economy.supply_cap:
            return errors.NotEnoughFood
        if item.verb == "build":
            spot = command.target_world_space_pos
            return self.build(item, ability, unit, target, (spot.x, spot.y))
        if item.verb != "train" and (unit.orders or unit.add_on_tag):
            return errors.Error
        if len(unit.orders) >= 5:
            return errors.QueueIsFull
        spot = (unit.pos.x + 2.5, unit.pos.y - 0.5) if item.verb == "add" else place_of(unit)
        if item.verb == "add" and not self.claim(spot, 1):
            return errors.CantBuildLocationInvalid
        self.begin(item, self.producers.index(unit), spot, unit)
        return errors.Success

    def alias(self, unit):
        return self.recording.types[unit.unit_type].tech_alias

    def gather(self, scv, target):
        minable = target and self.recording.types[target.unit_type].has_minerals
        if not (minable or (target and target.unit_type == 20 and target.build_progress == 1)):
            return errors.MustTargetResources
        del scv.orders[:]
        scv.orders.add(ability_id=SCV_GATHER, target_unit_tag=target.tag)
        return errors.Success

    def call_mule(self, orbital, target):
        if not (target and self.recording.types[target.unit_type].has_minerals):
            return errors.MustTargetResources
        if orbital.energy < MULE_ENERGY:
            return errors.NotEnoughEnergy
        self.base.start(CALL_MULE, self.producers.index(orbital))
        self.under_way.append((self.base.jobs[-1], self.new(MULE, place_of(target)), orbital))
        return errors.Success

    def build(self, item, ability, scv, target, spot):
        half = self.recording.abilities[ability].footprint_radius
        if item.name == "Refinery":
            if not (target and self.recording.types[target.unit_type].has_vespene):
                return errors.CantBuildOnThat
            spot = place_of(target)
            if cells(*spot, half) & self.built:
                return errors.CantBuildLocationInvalid
            self.built |= cells(*spot, half)
        elif item.name == "CommandCenter" and self.crowds_resources(spot):
            return errors.CantBuildTooCloseToResources
        elif cells(*spot, half) & self.blocked:
            self.errors.append(api.ActionError(unit_tag=scv.tag, result=errors.CouldntReachTarget))
            return errors.Success
        elif not self.claim(spot, half):
            return errors.CantBuildLocationInvalid
        del scv.orders[:]
        scv.orders.add(ability_id=ability, target_unit_tag=target and target.tag)
        self.begin(item, None, spot, scv)
        return errors.Success

    def crowds_resources(self, spot):
        for unit in self.neutral.values():
            kind = self.recording.types[unit.unit_type]
            if math.dist(spot, place_of(unit)) < 6 * kind.has_minerals + 7 * kind.has_vespene:
                return True
        return False

    def claim(self, spot, half):
        wanted = cells(*spot, half)
        in_the_way = (cells(*place_of(u), min(u.radius, 1.5)) for u in self.neutral.values())
        if len(wanted) != (2 * half) ** 2 or wanted & self.built.union(*in_the_way):
            return False
        if not all(self.recording.buildable(*cell) for cell in wanted):
            return False
        self.built |= wanted
        return True

    def new(self, unit_type, spot):
        unit = raw.Unit(tag=next(self.tags), unit_type=unit_type, alliance=raw.Self)
        unit.display_type, (unit.pos.x, unit.pos.y) = raw.Visible, spot
        return unit

    def begin(self, item, place, spot, maker):
        self.base.start(MAKE[item.name], place)
        unit = self.new(item.type_id, spot)
        if len(self.base.producers) > len(self.producers):
            self.producers.append(unit)
        self.under_way.append((self.base.jobs[-1], unit, maker))
        self.refresh()

    def step(self, loops):
        """Only workers that have been told to gather bring anything in."""
        economy = self.base.economy
        for _ in range(loops):
            if economy.loop % 4 == 0:
                targets = [self.gathering(scv) for scv in self.of_type(SCV)]
                economy.gatherers = sum(target is not None for target in targets)
                economy.gas_limit = sum(target in self.own for target in targets)
                economy.assign()
            economy.run_to(economy.loop + 1)
        self.refresh()

    def of_type(self, *types):
        return [unit for unit in self.own.values() if unit.unit_type in types]

    @staticmethod
    def gathering(scv):
        busy = scv.orders and scv.orders[0].ability_id == SCV_GATHER
        return scv.orders[0].target_unit_tag if busy else None

    def refresh(self):
        now = self.base.loop
        for producer in self.producers:
            del producer.orders[:]
        for job, unit, maker in self.under_way:
            progress = min(1, max(0, (now - job.start) / (job.end - job.start)))
            verb = ITEMS[job.name].verb if job.name in ITEMS else "call"
            unit.build_progress = 1 if verb == "call" else progress
            unit.buff_duration_remain = max(0, job.end - now) if verb == "call" else 0
            if job.producer is not None and progress < 1:
                ability = self.recording.types[unit.unit_type].ability_id
                maker.orders.add(ability_id=ability, progress=progress * (verb != "add"))
            if now >= (job.end if verb == "train" else job.start) and verb != "morph":
                self.own[unit.tag] = unit
            if progress == 1:
                self.complete(verb, unit, maker)
        self.under_way = [entry for entry in self.under_way if entry[0].end > now]
        for producer, unit in zip(self.base.producers, self.producers, strict=True):
            if unit.unit_type == ORBITAL:
                unit.energy = min(200, (now - producer.drained) * MULE_ENERGY / MULE_RECHARGE)

    def complete(self, verb, unit, maker):
        if verb == "morph":
            maker.unit_type = unit.unit_type
        elif verb == "add":
            maker.add_on_tag = unit.tag
        elif verb == "call":
            del self.own[unit.tag]
        elif verb == "build":
            del maker.orders[:]  # it stands idle until it is told what to do
            if unit.unit_type == 20:
                self.gather(maker, unit)

    def observe(self):
        economy, seen = self.base.economy, api.ResponseObservation(action_errors=self.errors)
        self.errors = []
        workers = self.of_type(SCV)
        targets = [self.gathering(scv) for scv in workers]
        hidden = set()
        for refinery in self.of_type(20):
            crew = [scv for scv in workers if self.gathering(scv) == refinery.tag]
            refinery.assigned_harvesters = len(crew)
            if crew and economy.loop // 32 % 2:  # a worker inside a Refinery is not reported
                hidden.add(crew[0].tag)
        for hall in self.of_type(COMMAND_CENTER, ORBITAL):
            near = [u for u in self.neutral.values() if math.dist(place_of(u), place_of(hall)) < 10]
            for unit in near:
                unit.display_type = raw.Visible
            hall.assigned_harvesters = sum(targets.count(unit.tag) for unit in near)
            hall.ideal_harvesters = 16
        observation = seen.observation
        observation.game_loop = economy.loop
        units = (*self.own.values(), *self.neutral.values())
        observation.raw_data.units.extend(unit for unit in units if unit.tag not in hidden)
        waiting = [j for j, _, _ in self.under_way if j.start > economy.loop and j.name in ITEMS]
        player = observation.player_common
        player.minerals, player.vespene = economy.minerals // SCALE, economy.gas // SCALE
        player.food_used = economy.supply - sum(ITEMS[job.name].supply for job in waiting)
        player.food_cap, player.food_workers = economy.supply_cap, len(workers)
        return seen


class GameServer:
    def __init__(self, data, map_name="AcropolisLE", port=0):
        self.recording = Recording(data, map_name)
        self.requests, self.refusals, self.match = [], [], None
        self._server = serve(self._talk, "127.0.0.1", port, max_size=None, compression=None)
        self.address = f"127.0.0.1:{self._server.socket.getsockname()[1]}"
        self.thread = threading.Thread(target=self._server.serve_forever)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self.thread.join()

    def _talk(self, connection):
        status = api.launched
        try:
            while True:
                request = api.Request.FromString(connection.recv(decode=False))
                kind = request.WhichOneof("request")
                self.requests.append(kind)
                if kind == os.environ.get("SC2_HANG"):
                    threading.Event().wait()
                if kind == "quit":
                    return self._server.shutdown()
                response = api.Response(id=request.id)
                answer = getattr(response, kind)
                answer.SetInParent()
                status = self._answer(kind, getattr(request, kind), answer) or status
                response.status = status
                connection.send(response.SerializeToString())
        except ConnectionClosed:
            return None

    def _answer(self, kind, request, answer):
        """Fills in the answer, and returns the game's status if it changes."""
        in_its_pack = f"Ladder2019Season3/{self.recording.name}.SC2Map"
        if kind == "available_maps":
            answer.local_map_paths.extend(["Melee/Flat32.SC2Map", in_its_pack])
        elif kind == "create_game":
            path = Path(request.local_map.map_path)  # absolute, or relative to the Maps folder
            installed = path.is_absolute() and path.stem.lower() == self.recording.name.lower()
            if installed or str(path) == in_its_pack:
                return api.init_game
            answer.error = api.ResponseCreateGame.InvalidMapPath
        elif kind == "join_game":
            assert request.options.raw
            self.match = Match(self.recording)
            return api.in_game
        elif kind in ("data", "game_info"):
            answer.CopyFrom(self.recording.data if kind == "data" else self.recording.info)
        elif kind == "observation":
            answer.CopyFrom(self.match.observe())
        elif kind == "step":
            self.match.step(request.count)
        elif kind == "action":
            results = [self.match.command(a.action_raw.unit_command) for a in request.actions]
            self.refusals += [errors.ActionResult.Name(r) for r in results if r != errors.Success]
            answer.result.extend(results)
        return None


if __name__ == "__main__":
    port = int(sys.argv[sys.argv.index("-port") + 1])
    with GameServer(Path(os.environ["SC2_DATA"]), port=port) as server:
        server.thread.join()
