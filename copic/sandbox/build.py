"""Builds and compiles the guest once, into the user's cache folder."""

import atexit
import hashlib
import logging
import os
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

from copic.core.errors import CoPiCError
from copic.core.files import cache_folder, check_room, read_text, write_atomically

logger = logging.getLogger(__name__)

GUEST_FILE = "COPIC_GUEST_FILE"  # the variable that tells a worker which file its parent uses
_HERE = Path(__file__).parent
_SOURCES = ("guest.py", "traces.py", "world.wit", "rewind.wat")
_REWIND_TYPES = r"""(component (@custom "wit-component-encoding" "\04\00")
  (type (component (export "copic:sandbox/rewind" (component
    (export "save" (func (param "limit" u32))) (export "restore" (func))))))
  (export "rewind" (type 0)))"""
_ENGINE: dict[str, object] = {
    "consume_fuel": True,
    # By default a trap is a signal. The guest's host may be a program whose signal handlers others
    # replace, as Ray and faulthandler do, and a runaway program would then crash it.
    "signals_based_traps": False,
    # By default each guest reserves 4 GB of addresses, which `ulimit -v` counts.
    "memory_reservation": 0,
    "memory_guard_size": 0,
    "memory_reservation_for_growth": 32 * 2**20,
}
if sys.platform == "linux":  # not this processor's features: an image may run on another
    _ENGINE["target"] = f"{platform.machine()}-unknown-linux-gnu"


@cache
def load_guest() -> tuple[wasmtime.Engine, Component, Path]:
    """The compiled file is native code, so it only ever comes from this user's own cache."""
    engine, name = _engine(), f"{_fingerprint()}.cwasm"
    path = Path(os.environ.get(GUEST_FILE) or cache_folder() / "sandbox" / name)
    if component := _opened(engine, path):
        return engine, component, path
    try:
        check_room(path.parent, 1)
    except CoPiCError as error:
        logger.warning(
            "%s To build the sandbox only once, run `copic prepare` as its owner.", error
        )
        path = Path(tempfile.mkdtemp(prefix="copic-"), name)
        atexit.register(shutil.rmtree, path.parent, ignore_errors=True)
    with FileLock(path.with_suffix(".lock")):
        if not _opened(engine, path):  # another process may have built it meanwhile
            logger.info("Building the sandbox. This happens once and takes about half a minute.")
            # In a process of its own, which takes the compiler's memory and threads with it.
            _run_python(f"from {__name__} import build; build({str(path.absolute())!r})", _HERE)
    return engine, Component.deserialize_file(engine, str(path)), path


def build(path: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in _SOURCES:
            shutil.copy(_HERE / name, folder)
        types = "".join(f"\\{byte:02x}" for byte in wasmtime.wat2wasm(_REWIND_TYPES))
        library = wasmtime.wat2wasm(read_text(_HERE / "rewind.wat").replace("TYPES", types))
        Path(folder, "rewind.cpython-314-wasm32-wasi.so").write_bytes(library)
        options = ["-d", "world.wit", "-w", "guest", "componentize", "--stub-wasi", "guest"]
        _run_python("import componentize_py; componentize_py.script()", Path(folder), *options)
        compiled = Component(_engine(), Path(folder, "index.wasm").read_bytes()).serialize()
    write_atomically(Path(path), bytes(compiled))


def _engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    for name, value in _ENGINE.items():
        setattr(config, name, value)
    return wasmtime.Engine(config)


def _opened(engine: wasmtime.Engine, path: Path) -> Component | None:
    try:
        return Component.deserialize_file(engine, str(path))
    except wasmtime.WasmtimeError:  # missing or damaged
        return None


def _fingerprint() -> str:
    versions = [version("wasmtime"), version("componentize-py"), platform.machine()]
    parts = (versions, _ENGINE, [(_HERE / name).read_bytes() for name in _SOURCES])
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _run_python(code: str, folder: Path, *arguments: str) -> None:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command = [sys.executable, "-P", "-c", code, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise CoPiCError(f"Cannot build the sandbox:\n{done.stderr}")
