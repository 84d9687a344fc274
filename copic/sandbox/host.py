"""The side of the sandbox that sets the limits and trusts nothing that comes back."""

import json
import threading
from typing import Self

import wasmtime
from pydantic import BaseModel, ValidationError
from wasmtime.component import Linker

from copic.config import SandboxConfig
from copic.env import Json
from copic.errors import CoPiCError
from copic.records import Fault, Program
from copic.sandbox.build import load_guest

_LOCK = threading.RLock()  # wasmtime's bindings are not thread-safe
_FUEL_PER_BYTE = 1_000  # for reading the state, which is not the program's work
_FUEL_PER_TRACED_LINE = 50_000  # generous, so that a traced loop runs out of lines before fuel


class _Reply(BaseModel):
    plan: tuple[str, ...] = ()
    error: str | None = None
    line: int | None = None
    stopped: int | None = None


def check_size(task: Json, state: Json, limits: SandboxConfig) -> None:
    if (size := len(json.dumps([task, state]))) > limits.max_state_bytes:
        raise CoPiCError(
            f"The task and the state take {size:,} bytes as JSON, and sandbox.max_state_bytes is "
            f"{limits.max_state_bytes:,}. Keep only what programs need, or raise that limit."
        )


class Sandbox:
    """One program in a guest of its own. Nothing that the program changes outlives this object."""

    def __init__(self, program: Program, limits: SandboxConfig) -> None:
        self.program = program
        self._limits = limits
        self._guest: _Guest | None = None
        self._traps: dict[str, int | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._guest:
            self._guest.close()
        self._guest = None

    def plan(self, task: Json, state: Json, seed: int) -> tuple[str, ...] | Fault:
        """Call the program. An empty plan abstains."""
        limits = self._limits
        if len(self.program.source.encode()) > limits.max_source_bytes:
            return self._fault(f"the source is longer than {limits.max_source_bytes} bytes")
        request = {"task": task, "state": state, "seed": seed}
        try:
            self._guest = self._guest or _Guest(self.program, limits)
            reply = self._guest.call(request)
        except (wasmtime.WasmtimeError, wasmtime.Trap) as trap:
            self.close()
            return self._trapped(str(trap), request)
        if reply.error:
            return self._fault(reply.error[:300], reply.line)
        if len(reply.plan) > limits.max_plan_actions:
            return self._fault(f"the plan has more than {limits.max_plan_actions} actions")
        if sum(map(len, reply.plan)) > limits.max_plan_characters:
            return self._fault(f"the plan is longer than {limits.max_plan_characters} characters")
        plan = tuple(action.strip() for action in reply.plan)
        if not all(action and action.isprintable() for action in plan):
            return self._fault("each action must be one line of text, and not empty")
        return plan

    def _fault(self, message: str, line: int | None = None) -> Fault:
        return Fault(program=self.program.name, message=message, line=line)

    def _trapped(self, trap: str, request: Json) -> Fault:
        if "fuel" in trap:
            message = "ran out of fuel: an endless loop, or too much work"
        else:
            message = "ran out of memory or stack, or reached for something outside the sandbox"
        if message not in self._traps:  # finding the line is slow, so once for each kind
            self._traps[message] = self._locate(request)
        return self._fault(message, self._traps[message])

    def _locate(self, request: Json) -> int | None:
        """A trap has no Python line: find the last line at which a rerun can still be stopped."""
        reached, trapped = 0, self._limits.fuel // _FUEL_PER_TRACED_LINE
        if line := self._line_after(trapped, request):
            return line
        while trapped - reached > 1:
            lines = min(2 * reached + 1, (reached + trapped) // 2)
            if found := self._line_after(lines, request):
                reached, line = lines, found
            else:
                trapped = lines
        return line

    def _line_after(self, lines: int, request: Json) -> int | None:
        guest = _Guest(self.program, self._limits)
        try:
            return guest.call(request, lines).stopped
        except (wasmtime.WasmtimeError, wasmtime.Trap):
            return None
        finally:
            guest.close()


class _Guest:
    """One WebAssembly instance. After a trap it is dead."""

    def __init__(self, program: Program, limits: SandboxConfig) -> None:
        self._limits = limits
        self._source: str | None = program.source
        with _LOCK:
            engine, component = load_guest()
            self._store = wasmtime.Store(engine)
            self._store.set_limits(memory_size=limits.memory_mb * 2**20)
            self._store.set_fuel(limits.fuel)
            # An empty linker: the guest is given no way at all to call out.
            instance = Linker(engine).instantiate(self._store, component)
            handle = instance.get_func(self._store, "handle")
        assert handle is not None
        self._handle = handle

    def call(self, request: Json, lines: int = 0) -> _Reply:
        limits = self._limits
        extras = {"source": self._source, "lines": lines, "max_actions": limits.max_plan_actions}
        message = json.dumps(request | extras)
        with _LOCK:
            self._store.set_fuel(limits.fuel + _FUEL_PER_BYTE * len(message))
            text = self._handle(self._store, message)
            self._handle.post_return(self._store)
        try:
            reply = _Reply.model_validate_json(text)
        except ValidationError:
            return _Reply(error="the program's result is not valid text")
        if not reply.error:
            self._source = None  # the guest has compiled it
        return reply

    def close(self) -> None:
        with _LOCK:
            self._store.close()
