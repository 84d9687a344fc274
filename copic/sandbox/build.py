"""Builds and compiles the guest once, into the user's cache folder."""

import hashlib
import logging
import platform
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

import wasmtime
from filelock import FileLock
from wasmtime.component import Component

from copic.errors import CoPiCError
from copic.files import cache_folder, write_atomically

logger = logging.getLogger(__name__)

SOURCES = [Path(__file__).with_name(name) for name in ("guest.py", "world.wit")]
# By default a trap is a signal. The guest's host may be a program whose signal handlers others
# replace, as Ray and faulthandler do, and a runaway program would then crash it.
ENGINE_SETTINGS = {"consume_fuel": True, "signals_based_traps": False}


@cache
def load_guest() -> tuple[wasmtime.Engine, Component]:
    """The compiled file is native code, so it only ever comes from this user's own cache."""
    config = wasmtime.Config()
    for name, value in ENGINE_SETTINGS.items():
        setattr(config, name, value)
    engine = wasmtime.Engine(config)
    path = cache_folder() / "sandbox" / f"{_fingerprint()}.cwasm"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        try:
            return engine, Component.deserialize_file(engine, str(path))
        except wasmtime.WasmtimeError:  # missing, damaged, or compiled for another processor
            logger.info("Building the sandbox. This happens once and takes about half a minute.")
            write_atomically(path, bytes(Component(engine, _componentize()).serialize()))
            return engine, Component.deserialize_file(engine, str(path))


def _fingerprint() -> str:
    versions = [version("wasmtime"), version("componentize-py"), platform.machine()]
    parts = (versions, ENGINE_SETTINGS, [source.read_bytes() for source in SOURCES])
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _componentize() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        for source in SOURCES:
            shutil.copy(source, folder)
        command = [sys.executable, "-c", "import componentize_py; componentize_py.script()"]
        command += ["-d", "world.wit", "-w", "guest", "componentize", "--stub-wasi", "guest"]
        built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if built.returncode:
            raise CoPiCError(f"componentize-py could not build the sandbox:\n{built.stderr}")
        return Path(folder, "index.wasm").read_bytes()
