"""Every prompt and reply of a run, as files. A ledger is also what `replay:DIR` reads."""

import logging
import signal
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from copic.config import PlannerConfig
from copic.errors import AwaitingReplies
from copic.files import check_room, read_record, read_text, write_atomically
from copic.planner import Call, Planner, Reply, Usage, check_budget

logger = logging.getLogger(__name__)

FOLDER = "replies"
PROMPT, REPLY, USAGE = "prompt.md", "reply.md", "usage.json"
_ROOM = 2**20  # bytes that must be free for a reply before it is asked for


@dataclass(frozen=True)
class Ledger:
    folder: Path

    def ask(self, planner: Planner, config: PlannerConfig, call: Call, prompt: str) -> Reply:
        """The saved reply if there is one, so that none is paid for twice; else a new one."""
        reply = self.reply(call)
        if reply is None:
            check_budget(config, self.tokens(), prompt)
            check_room(self.folder, len(prompt.encode(errors="replace")) + _ROOM)
            with _finishing_first():
                reply = self._obtain(planner, call, prompt)
        elif not call.file(self.folder, USAGE).exists():
            self._write_usage(call, reply.usage)
        return reply

    def prompt(self, call: Call) -> str:
        path = call.file(self.folder, PROMPT)
        return read_text(path).removesuffix("\n") if path.exists() else ""

    def reply(self, call: Call) -> Reply | None:
        path, usage = call.file(self.folder, REPLY), call.file(self.folder, USAGE)
        if not path.exists():
            return None
        text = read_text(path)
        if usage.exists():
            return Reply(text=text, usage=read_record(usage, Usage))
        if not text.strip():
            return None  # made by hand, and nothing pasted into it yet
        return Reply(text=text, usage=Usage.estimate(self.prompt(call), text))

    def usages(self) -> dict[Call, Usage]:
        """By category, round and slot."""
        found = {
            Call(
                category=path.parent.parent.name,
                round=int(path.parent.name.removeprefix("round-")),
                slot=path.name.removesuffix(f".{USAGE}"),
            ): read_record(path, Usage)
            for path in self.folder.glob(f"*/round-[0-9]*/*.{USAGE}")
        }
        return {call: found[call] for call in sorted(found, key=astuple)}

    def tokens(self) -> int:
        return sum(usage.tokens for usage in self.usages().values())

    def _obtain(self, planner: Planner, call: Call, prompt: str) -> Reply:
        reply = planner.answer(call, prompt)
        write_atomically(call.file(self.folder, PROMPT), prompt + "\n")
        if reply is None:
            raise AwaitingReplies({call.file(self.folder, PROMPT): call.file(self.folder, REPLY)})
        # The reply goes last: it must never be read without knowing whether it was cut off.
        self._write_usage(call, reply.usage)
        write_atomically(call.file(self.folder, REPLY), reply.text)
        return reply

    def _write_usage(self, call: Call, usage: Usage) -> None:
        write_atomically(call.file(self.folder, USAGE), usage.model_dump_json() + "\n")


def tokens_by_round(usages: Mapping[Call, Usage]) -> Counter[tuple[str, int]]:
    """By category and round."""
    tokens: Counter[tuple[str, int]] = Counter()
    for call, usage in usages.items():
        tokens[call.category, call.round] += usage.tokens
    return tokens


@contextmanager
def _finishing_first() -> Iterator[None]:
    """Hold a first Ctrl-C back until the block is done: its reply is being paid for."""
    usual, pressed = signal.default_int_handler, threading.Event()
    if threading.current_thread() is not threading.main_thread() or (
        signal.getsignal(signal.SIGINT) is not usual
    ):
        yield
        return

    def hold(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, usual)
        logger.warning("Stopping once the planner's reply is saved. Ctrl-C again gives it up.")

    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if pressed.is_set():
        raise KeyboardInterrupt
