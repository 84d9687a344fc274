"""Workers that hang or crash, and a parent that is stopped."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from boxes import Boxes, program, write_programs
from commands import COPIC, HEED_CTRL_C

from copic import Config, CoPiCAgent, CoPiCError


def evaluate(folder, action, timeout, limit):
    programs = write_programs(folder, only=program([action]))
    config = Config(episode_timeout=timeout, workers=2)
    return CoPiCAgent(Boxes(), programs=programs, config=config).evaluate(limit=limit)


def test_an_env_that_always_hangs_is_reported_at_once_and_not_waited_for(tmp_path, caplog):
    with pytest.raises(CoPiCError, match="hung for 1 seconds"):
        evaluate(tmp_path, "hang", timeout=1, limit=12)
    assert 4 <= caplog.text.count("the env hung") <= 6


def test_a_crash_behind_a_forked_helper_is_seen_as_a_crash(tmp_path):
    with pytest.raises(CoPiCError, match="died with exit code -11"):
        evaluate(tmp_path, "fork and crash", timeout=20, limit=2)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_worker_that_hangs_in_native_code_does_not_outlive_its_parent(tmp_path, how):
    programs = write_programs(tmp_path / "programs", only=program(["freeze"]))
    (scratch := tmp_path / "scratch").mkdir()
    parent = psutil.Popen(
        [COPIC, "eval", "boxes:Boxes", "--programs", programs],
        env=os.environ | {"TMPDIR": str(scratch), "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    while not any(scratch.glob("*/frozen")):
        assert parent.poll() is None
        time.sleep(0.02)
    time.sleep(0.1)
    children = parent.children(recursive=True)
    parent.send_signal(how)
    parent.wait()
    _, left = psutil.wait_procs(children, timeout=3)
    alive = [child for child in left if child.status() != psutil.STATUS_ZOMBIE]
    for child in alive:
        child.kill()
    assert (alive, list(scratch.iterdir())) == ([], [])


def test_ctrl_c_during_the_imports_prints_nothing(tmp_path):
    (tmp_path / "pydantic.py").write_text("import os, time; os.kill(os.getpid(), 2); time.sleep(9)")
    done = subprocess.run(
        [COPIC, "--help"],
        env=os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}"},
        preexec_fn=HEED_CTRL_C,
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (130, b"")
