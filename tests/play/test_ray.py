"""A real local Ray, on loopback and with usage reporting off."""

import ipaddress
import logging
import threading
import time

import psutil
import pytest
from boxes import FIRST, HINTED, LAST, Boxes, program, write_programs
from commands import TESTS

from copic import Config, CoPiCAgent, benchmark
from copic.core.records import Program
from copic.play.contracts import Job
from copic.play.workers.crew import Workers
from copic.play.workers.on_ray import connected
from copic.selectors.blind import Chance


@pytest.fixture(scope="module", autouse=True)
def cluster(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(TESTS))  # so that its nodes find `boxes`
        with connected("local") as ray:
            yield ray


def family():
    return psutil.Process().children(recursive=True)


def test_it_listens_on_loopback_alone_and_has_no_api_server():
    listening = [c.laddr.ip for p in family() for c in p.net_connections() if c.status == "LISTEN"]
    addresses = [ipaddress.ip_address(ip.removeprefix("::ffff:")) for ip in listening]
    assert addresses
    assert all(address.is_loopback for address in addresses), listening
    assert not any(part.endswith("dashboard.py") for p in family() for part in p.cmdline())


def test_results_are_the_same_also_when_a_worker_is_killed_midway(caplog):
    slow = "import random\nsum(range(300_000))\n" + program(
        '["open " + random.choice(state["shut"])]'
    )
    pool = (Program(name="slow", source=slow), Program(name="last", source=LAST))
    jobs = [Job(task, pool, seed, trace=True) for seed, task in enumerate(Boxes().tasks("train"))]
    with Workers(Boxes(), Config(workers=1)) as workers:
        expected = workers.play(jobs, Chance(Boxes(), Config()), "")

    def kill_one():
        time.sleep(0.2)
        next(p for p in family() if "_Keeper" in " ".join(p.cmdline())).kill()

    with Workers(Boxes(), Config(workers=2, ray="local")) as workers:
        assert workers.play(jobs, Chance(Boxes(), Config()), "") == expected
        killer = threading.Thread(target=kill_one)
        killer.start()
        with caplog.at_level(logging.WARNING):
            assert workers.play(jobs, Chance(Boxes(), Config()), "") == expected
        killer.join()
    assert "is played again: Ray lost its worker" in caplog.text


def test_an_env_that_dies_still_costs_its_episode(tmp_path):
    risky = program('["die" if task["hint"] == "red" else "open " + task["hint"]]')
    programs = write_programs(tmp_path, risky=risky)
    result = CoPiCAgent(Boxes(), programs=programs, config=Config(ray="local")).evaluate(limit=4)
    assert result == CoPiCAgent(Boxes(), programs=programs).evaluate(limit=4)
    assert 0 < result.errors < 4


def test_a_grid_gives_the_same_tables(tmp_path):
    write_programs(tmp_path / "given", first=FIRST, hinted=HINTED)
    grid = tmp_path / "grid.toml"
    grid.write_text(
        '[[tables]]\nname = "boxes"\ndomain = "boxes:Boxes"\nvariants = ["copic", "random"]\n'
        'seeds = [0, 1]\nconfig.programs = "given"'
    )
    [here], [there] = benchmark(grid, tmp_path / "a"), benchmark(grid, tmp_path / "b", ray="local")
    assert here.read_text() == there.read_text()
