"""WebAssembly instances. Each holds one compiled program, and is kept for its next call."""

from typing import Any

import wasmtime
from wasmtime.component import Linker

from copic.core.config import SandboxConfig
from copic.core.errors import CoPiCError
from copic.core.locks import fork_safe_lock
from copic.sandbox.build import load_guest

_KEPT = 32  # idle guests in a process
_MOST_MB = 2_000  # that a 32-bit guest can take in one piece
_FUEL_PER_BYTE = 1_000  # for reading a request, which is not the program's work

_lock = fork_safe_lock()  # for the list, and for wasmtime's own tables; calls need none
_idle: list["Guest"] = []


class Guest:
    """A call leaves nothing behind for the next. After a trap, the guest is dead."""

    def __init__(self, source: str, limits: SandboxConfig) -> None:
        self.source, self.limits = source, limits
        memory = min(limits.memory_mb, _MOST_MB) * 2**20
        with _lock:
            engine, component, _ = load_guest()
            self._store = store = wasmtime.Store(engine)
            store.set_fuel(limits.fuel + 10 * _FUEL_PER_BYTE * len(source))
            store.set_limits(memory_size=memory)
            try:  # An empty linker: the guest is given no way at all to call out.
                instance = Linker(engine).instantiate(store, component)
            except wasmtime.WasmtimeError as error:
                raise CoPiCError(f"Cannot start the sandbox: {error}") from None
        names = ("load", "call", "save", "restore")
        self._exports = {name: instance.get_func(store, name) for name in names}
        self._rewinds = self._run("load", source)
        if self._rewinds:
            store.set_limits(memory_size=2 * memory)  # the copy is not the program's
            self._run("save", memory)
            store.set_limits(memory_size=0)  # so it grows no more

    @classmethod
    def take(cls, source: str, limits: SandboxConfig) -> "Guest":
        with _lock:
            for place in reversed(range(len(_idle))):
                if _idle[place].source == source and _idle[place].limits == limits:
                    return _idle.pop(place)
        return cls(source, limits)

    def give_back(self) -> None:
        with _lock:
            _idle.append(self)
            if len(_idle) > _KEPT:
                _idle.pop(0).close()

    def call(self, request: str) -> str:
        self._store.set_fuel(self.limits.fuel + _FUEL_PER_BYTE * len(request))
        reply: str = self._run("call", request)
        if self._rewinds:
            self._store.set_fuel(2**62)
            self._run("restore")
        return reply

    def close(self) -> None:
        with _lock:
            self._store.close()

    def _run(self, export: str, *arguments: object) -> Any:
        function = self._exports[export]
        assert function
        return function(self._store, *arguments)
