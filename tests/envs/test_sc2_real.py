"""The real pysc2 client, against a server that stands in for the game."""

import math
import os
import socket
import sys
import time
from pathlib import Path

import psutil
import pytest
from boxes import program, write_programs
from folders import ROOT
from s2clientprotocol import error_pb2 as errors, raw_pb2 as raw
from sc2_server import GameServer, Match, Recording

from copic import Config, CoPiCAgent, CoPiCError, Task, load_domain
from copic_envs.sc2 import RealStarCraft
from copic_envs.sc2.base import Base
from copic_envs.sc2.economy import GAS_SLOTS, SCALE
from copic_envs.sc2.env import RATIO
from copic_envs.sc2.real.ground import Ground
from copic_envs.sc2.real.view import Catalogue, View, where
from copic_envs.sc2.state import state_of
from copic_envs.sc2.tech import ITEMS

MAPS = ("AbyssalReefLE", "AcropolisLE", "GoldenauraAIE")
LONG_TASK = max(load_domain("sc2").tasks("train"), key=lambda t: t.data.get("Battlecruiser", 0))


@pytest.fixture(autouse=True)
def no_installed_game(monkeypatch, tmp_path):
    monkeypatch.setenv("SC2PATH", str(tmp_path / "StarCraft II"))
    monkeypatch.delenv("SC2_ADDRESS", raising=False)
    monkeypatch.delenv("SC2_MAP", raising=False)


@pytest.fixture
def game(sc2_data):
    with GameServer(sc2_data) as server:
        yield server


@pytest.fixture
def env(game):
    with RealStarCraft(address=game.address).make_env() as env:
        env.reset(options={"task": LONG_TASK})
        yield env


def install(body, maps=("Ladder/acropolisle.sc2map",)):
    folder = Path(os.environ["SC2PATH"])
    for name in ("Versions/Base75689/SC2_x64", *(f"Maps/{name}" for name in maps)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)


STAND_IN = f'exec "{sys.executable}" "{ROOT / "tests/sc2_server.py"}" "$@"'


def stand_ins():
    return [p for p in psutil.process_iter(["cmdline"]) if "-dataDir" in (p.info["cmdline"] or ())]


def opening(sc2_data, name):
    recording = Recording(sc2_data, name)
    return recording, View(recording.opening.observation, Catalogue(recording.data))


@pytest.mark.parametrize("name", MAPS)
def test_a_recorded_observation_reads_as_the_simulators_opening(sc2_data, name):
    state = state_of(opening(sc2_data, name)[1].base(GAS_SLOTS))
    assert (state["units"], state["buildings"]) == ({"SCV": 12}, {"CommandCenter": 1})
    assert (state["minerals"], state["gas"]) == (50, 0)
    assert state["supply"] == {"used": 12, "cap": 15, "ahead": 15}
    assert state == state_of(Base.opening())


@pytest.mark.parametrize("name", MAPS)
def test_base_sites_include_both_recorded_start_locations(sc2_data, name):
    recording, view = opening(sc2_data, name)
    sites = Ground(recording.info.start_raw, view).base_sites
    [enemy] = recording.info.start_raw.start_locations
    assert sites[0] == where(view.producers[0])
    assert (enemy.x, enemy.y) in sites
    assert len(sites) >= 14


@pytest.mark.parametrize("name", MAPS)
def test_a_large_base_fits_with_its_add_ons(sc2_data, name):
    recording, view = opening(sc2_data, name)
    ground, match = Ground(recording.info.start_raw, view), Match(recording)
    for item in [ITEMS["Barracks"], ITEMS["SupplyDepot"], ITEMS["SensorTower"]] * 12:
        x, y = ground.take(item)
        assert match.claim((x, y), item.size / 2)
        assert item.name != "Barracks" or match.claim((x + 2.5, y - 0.5), 1)
        assert math.dist((x, y), where(view.producers[0])) < 45
    site = ground.take(ITEMS["CommandCenter"])
    assert match.claim(site, 2.5)
    assert not match.crowds_resources(site)


def test_the_server_refuses_wrong_abilities_producers_and_spots(sc2_data):
    match = Match(Recording(sc2_data, "AcropolisLE"))
    match.base.economy.minerals = 1000 * SCALE
    hall, scv = match.producers[0], match.of_type(45)[0]

    def result(ability, unit, x=0, y=0):
        command = raw.ActionRawUnitCommand(ability_id=ability, unit_tags=[unit.tag])
        command.target_world_space_pos.x, command.target_world_space_pos.y = x, y
        return errors.ActionResult.Name(match.command(command))

    x, y = hall.pos.x + 6.5, hall.pos.y + 0.5
    assert result(9999, hall) == result(560, hall) == result(524, scv) == "NotSupported"
    assert result(321, scv, x + 0.5, y + 0.5) == "Error"  # a Barracks before any depot
    for spot in [(2, 2), (hall.pos.x + 0.5, y), (x + 0.5, y)]:  # a cliff, taken, off the grid
        assert result(319, scv, *spot) == "CantBuildLocationInvalid"
    assert result(320, scv, x, y) == "CantBuildOnThat"
    assert result(319, scv, x, y) == result(524, hall) == "Success"


@pytest.mark.parametrize(
    ("category", "name"), [("easy", MAPS[0]), ("medium", MAPS[1]), ("hard", MAPS[2])]
)
def test_the_bundled_programs_play_unchanged(sc2_data, category, name):
    def play(domain):
        return CoPiCAgent(domain).evaluate("validation", categories=[category], limit=2)

    with GameServer(sc2_data, name) as server:
        real, simulated = play(RealStarCraft(name, server.address)), play("sc2")
    assert (real.successes, real.caveats, simulated.caveats) == (2, (), ("simulated",))
    assert real.metrics[RATIO] == pytest.approx(simulated.metrics[RATIO], abs=0.05)
    assert server.refusals == []
    # Each episode is a new game, and a game that was running already is left running.
    assert server.requests.count("create_game") == 2
    assert not {"restart_game", "quit"} & set(server.requests)


def test_every_kind_of_action_leaves_both_back_ends_alike(game, env):
    actions = """train SCV, build SupplyDepot, train SCV, build Barracks, build Refinery, train SCV,
        gas 2, queue SCV, morph OrbitalCommand, call MULE, expand, add BarracksReactor, gas 6,
        build SupplyDepot, build Refinery, wait 9, build Refinery, build Factory, queue Marine,
        queue Marine, queue Marine, build EngineeringBay, add FactoryTechLab, train SiegeTank,
        call MULE, queue SCV, queue SCV, wait, wait 20"""
    with load_domain("sc2").make_env() as simulator:
        simulator.reset(options={"task": LONG_TASK})
        for action in actions.split(","):
            (real, *_, info), (simulated, *_) = env.step(action), simulator.step(action)
            assert info["rejected"] is None, action
            real, simulated = real["state"], simulated["state"]
            assert real["time"] == pytest.approx(simulated["time"], abs=8), action
            assert ordered(real) == ordered(simulated), action
            assert real["supply"]["used"] == simulated["supply"]["used"], action
    assert [producer["upgrade"] for producer in real["producers"]] == [
        *("OrbitalCommand", "Reactor", None, "TechLab")
    ]
    assert [refinery.assigned_harvesters for refinery in game.match.of_type(20)] == [3, 3, 0]
    assert all(scv.orders for scv in game.match.of_type(45))
    assert game.refusals == []


def ordered(state):
    finished = [
        n for n, count in (state["units"] | state["buildings"]).items() for _ in range(count)
    ]
    return sorted(finished + [job["name"] for job in state["coming"]])


def test_the_games_errors_are_rejected_actions_and_a_bad_spot_is_given_up(game, env):
    everywhere = {(x, y) for x in range(200) for y in range(200)}
    built, game.match.built = game.match.built, everywhere
    assert env.step("build SupplyDepot")[4]["rejected"].endswith("CantBuildLocationInvalid")
    game.match.built, game.match.blocked = built, everywhere
    assert env.step("build SupplyDepot")[4]["rejected"].endswith("CouldntReachTarget")
    game.match.blocked = set()
    observation, *_, info = env.step("build SupplyDepot")
    assert (info["rejected"], ordered(observation["state"]).count("SupplyDepot")) == (None, 1)


def test_ability_ids_come_from_the_running_game(game, env):
    recording = game.recording
    recording.types[45].ability_id, recording.makes[4242] = 4242, 45
    recording.can[18] = {4242: []}
    env.reset(options={"task": LONG_TASK})
    game.match.of_type(45)[0].orders.add(ability_id=77_777)
    assert env.step("train SCV")[0]["state"]["producers"][0]["queue"] == ["SCV"]


def test_a_run_from_the_simulator_plays_in_a_launched_game_which_is_then_ended(sc2_data, tmp_path):
    install(STAND_IN)
    programs = load_domain("sc2").bundle / "programs"
    few = dict.fromkeys(("validation_tasks", "confirming_tasks", "episodes"), 1)
    config = Config(categories=["easy"], tuning={"episodes": 0}, **few)
    CoPiCAgent("sc2", programs=programs, selector="random", config=config).learn(tmp_path / "run")
    result = CoPiCAgent.load(tmp_path / "run", "sc2-real").evaluate("validation", limit=1)
    assert (result.successes, result.caveats) == (1, ())
    assert stand_ins() == []


def test_a_game_that_dies_says_so(sc2_data):
    install(STAND_IN)
    with RealStarCraft().make_env() as env:
        env.reset(options={"task": LONG_TASK})
        stand_ins()[0].kill()
        with pytest.raises(ConnectionError, match="died with exit code -9"):
            env.step("wait 5")


def test_a_game_that_hangs_costs_one_episode_and_is_not_left_behind(sc2_data, tmp_path):
    install(STAND_IN.replace("exec ", "SC2_HANG=join_game exec "))
    programs = write_programs(tmp_path / "programs", idle=program('["wait 9"]'))
    config = tmp_path / "config.toml"
    config.write_text("episode_timeout = 2")
    result = CoPiCAgent("sc2-real", programs=programs, config=config).evaluate(limit=1)
    assert (result.episodes, result.errors) == (1, 1)
    assert psutil.wait_procs(stand_ins(), 5)[1] == []


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        (lambda: None, r"Cannot start StarCraft II .* Install it from https://.* set SC2PATH"),
        (lambda: install(STAND_IN, maps=()), r"no AcropolisLE.SC2Map under .* ladder map pack"),
        (lambda: install("exit 7"), "died with exit code 7"),
    ],
)
def test_a_broken_install_is_named_quickly(setup, message):
    setup()
    started = time.monotonic()
    with pytest.raises(CoPiCError, match=message):
        RealStarCraft().make_env()
    assert time.monotonic() - started < 60  # pysc2 alone would retry for two minutes


def test_a_running_game_without_the_map_and_a_wrong_address(game):
    with (
        RealStarCraft("Nowhere", game.address).make_env() as env,
        pytest.raises(CoPiCError, match=r"cannot open the map Nowhere\.SC2Map"),
    ):
        env.reset(options={"task": Task("1Marine", "easy", {"Marine": 1})})
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(CoPiCError, match="Start it with -listen"):
            RealStarCraft(address=f"127.0.0.1:{unused.getsockname()[1]}").make_env()
    with pytest.raises(CoPiCError, match="HOST:PORT"):
        RealStarCraft(address="8167").make_env()
