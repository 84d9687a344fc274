"""The agent as a library, inside somebody else's program."""

import logging
import multiprocessing
import random
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import torch
from boxes import FIRST, LAST, MIDDLE, Boxes, write_programs

from copic import Config, CoPiCAgent

TASKS = [{"text": f"the coin is {colour}"} for colour in ("red", "green", "blue")] * 4
STATES = [{"shut": ("red", "green", "blue")[n % 2 :], "steps": np.int64(n)} for n in range(12)]


@pytest.fixture
def agent(tiny_model, tmp_path):
    programs = write_programs(tmp_path / "programs", first=FIRST, middle=MIDDLE, last=LAST)
    config = Config(preset="paper", evolution={"rounds": 0})
    return CoPiCAgent(Boxes(), programs=programs, selector=tiny_model, config=config)


def global_state():
    return (
        random.getstate(),
        np.random.get_state()[1].tolist(),
        torch.random.get_rng_state().tolist(),
        torch.get_num_threads(),
        torch.is_grad_enabled(),
        list(logging.root.handlers),
        set(psutil.Process().children(recursive=True)),
    )


def test_it_prints_nothing_and_leaves_the_process_as_it_was(agent, tmp_path, capfd, caplog):
    caplog.set_level(logging.INFO, "copic")
    capfd.readouterr()
    before, threads = global_state(), set(threading.enumerate())
    agent.learn(tmp_path / "run").evaluate()
    CoPiCAgent.load(tmp_path / "run", Boxes()).plan(TASKS[0], STATES[0])
    assert global_state() == before
    assert set(threading.enumerate()) <= threads
    out, err = capfd.readouterr()
    assert (out, set(err.splitlines())) == ("", {"an env may print"})
    assert any(": reward " in message for message in caplog.messages)


def test_threads_and_spawned_processes_plan_alike(agent, tmp_path):
    with ThreadPoolExecutor(1) as thread:  # such as a notebook's, or a web server's
        thread.submit(agent.learn, tmp_path / "run").result()
    with ThreadPoolExecutor(6) as threads:
        at_once = list(threads.map(agent.plan, TASKS, STATES))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        [*spawned] = processes.map(agent.plan, TASKS, STATES, chunksize=len(TASKS))
    assert at_once == spawned == list(map(agent.plan, TASKS, STATES))
    assert all(len(plan) == 1 for plan in at_once)


def test_a_decision_shows_why_there_is_no_plan(agent):
    decision = agent.decide(TASKS[0], STATES[0])
    assert decision.programs == [("last",), ("middle",), ("first",)]
    assert decision.choice == decision.scores.index(max(decision.scores))
    assert decision.plan == agent.plan(TASKS[0], STATES[0])
    decision = agent.decide(TASKS[0], {})
    assert (decision.plan, decision.choice) == ([], None)
    assert [str(fault) for fault in decision.faults] == ["line 2: KeyError: 'shut'"] * 3
