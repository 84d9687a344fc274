"""Running the `copic` command, in this process or in one of its own."""

import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil
from typer.testing import CliRunner

from copic.cli import app

COPIC = Path(sys.executable).with_name("copic")
HEED_CTRL_C = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job does not
TESTS = Path(__file__).parent


def copic(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def start_training(out, *options):
    command = [COPIC, "train", "boxes:TwoBoxes", "--resume", "--planner", "openai:m", "--out", out]
    return psutil.Popen(
        [*command, *options], cwd=TESTS, stderr=subprocess.DEVNULL, preexec_fn=HEED_CTRL_C
    )


def python(script, *options, **variables):
    """What a script prints, in a new process that can import the tests' domains."""
    done = subprocess.run(
        [sys.executable, *options, "-c", script],
        cwd=TESTS,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
