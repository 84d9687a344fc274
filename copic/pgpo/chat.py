"""An episode as a chat in the model's own template, with the env as the user."""

import re
import threading
from dataclasses import dataclass
from itertools import chain
from typing import Any

from copic.core.env import task_text
from copic.core.errors import CoPiCError
from copic.pgpo.frame import Frame
from copic.play.contracts import Move, Turn

ACTION = "\nAction:"  # stands between a plan and the first action


@dataclass(frozen=True)
class Example:
    """A whole trajectory's tokens. Only the model's own carry a loss."""

    tokens: list[int]
    replies: list[range]  # their places, each with the token that ends it

    @property
    def taught(self) -> list[int]:
        return list(chain(*self.replies))


class Chat:
    def __init__(self, tokenizer: Any, instruction: str, frame: Frame | None = None) -> None:
        self.frame = frame or Frame.of(tokenizer)
        self._tokenizer, self._instruction = tokenizer, instruction
        self._lock = threading.Lock()
        added = tokenizer.added_tokens_decoder.values()
        special = "|".join(re.escape(token.content) for token in added if token.special)
        self._special = re.compile(special or "(?!)")
        end = self._special.search(self.frame.observation)
        if not end:
            raise CoPiCError(
                f"The chat template of '{tokenizer.name_or_path}' does not end a reply with a "
                "special token. Name another model."
            )
        self._end_length = end.end()
        self.end: int = tokenizer.convert_tokens_to_ids(end[0])

    def messages(self, turn: Turn) -> list[str]:
        """The instruction, then the env's and the model's messages in turn, ending on the env's."""
        goal, opening = task_text(turn.task), turn.opening
        messages = [self._instruction, opening if goal in opening else f"{goal}\n{opening}"]
        for thought, step in turn.past:
            messages += [
                f"{thought}{ACTION} {step.action}" if thought else step.action,
                step.text,
            ]
        return [self._as_text(message.strip()) for message in messages]

    def prompt(self, turn: Turn) -> list[int]:
        """Up to where the model's next reply starts."""
        messages = enumerate([*self.messages(turn), ""])
        text = "".join(self.frame.before(number) + message for number, message in messages)
        return list(self._encode(text.rstrip(" ")).input_ids)

    def example(self, turn: Turn) -> Example:
        """All of `turn`'s past, up to the end of the model's last reply."""
        text, spans = "", []
        for number, message in enumerate(self.messages(turn)):
            text += self.frame.before(number) + message
            if number and number % 2 == 0:
                spans.append((len(text) - len(message), len(text) + self._end_length))
        encoded = self._encode(text[: spans[-1][1]])
        offsets = list(enumerate(encoded.offset_mapping))
        places = [[n for n, (a, b) in offsets if a < end and b > start] for start, end in spans]
        return Example(encoded.input_ids, [range(own[0], own[-1] + 1) for own in places])

    def decode(self, tokens: list[int]) -> str:
        with self._lock:
            return str(self._tokenizer.decode(tokens, skip_special_tokens=True))

    def _as_text(self, message: str) -> str:
        """So that nothing which a game or a model wrote can end a message or start one."""
        return self._special.sub(lambda token: " ".join(token[0]), message)

    def _encode(self, text: str) -> Any:
        with self._lock:
            return self._tokenizer(
                text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
            )


def read_reply(reply: str, planned: bool) -> tuple[Move, bool]:
    """The move in a reply, and whether its line has ended. Whatever it says is sent to the env."""
    thought, marker, rest = reply.partition(ACTION)
    if not (planned and marker):
        thought, rest = "", reply
    action, ended, _ = rest.lstrip().partition("\n")
    return Move(action.strip(), thought.strip()), bool(ended and (marker or not planned))
