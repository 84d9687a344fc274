"""What a chat template puts between messages, as plain data.

A run keeps this, so that playing a stranger's run never executes the template in it.
"""

import re
from typing import Any, Self

import jinja2

from copic.core.errors import CoPiCError
from copic.core.records import Record

_SLOT = "\ue000{}\ue000"


class Frame(Record):
    """The text before each kind of message."""

    instruction: str
    opening: str
    reply: str
    observation: str

    @classmethod
    def of(cls, tokenizer: Any) -> Self:
        turns = ["user", "assistant"] * 2 + ["user"]
        if pieces := _pieces(tokenizer, ["system", *turns]):
            return cls(**dict(zip(cls.model_fields, pieces, strict=False)))
        if pieces := _pieces(tokenizer, turns):  # it has no system messages
            return cls(
                instruction=pieces[0], opening="\n\n", reply=pieces[1], observation=pieces[2]
            )
        raise CoPiCError(
            f"The model '{tokenizer.name_or_path}' needs a chat template that lays every turn out "
            "alike. Name a chat or instruct model."
        )

    def before(self, number: int) -> str:
        """Message 0 is the instruction, and 1 the opening."""
        if number < 2:
            return self.opening if number else self.instruction
        return self.observation if number % 2 else self.reply


def _pieces(tokenizer: Any, roles: list[str]) -> list[str] | None:
    """None unless the template keeps the messages in order, and repeats itself."""
    messages = [{"role": role, "content": _SLOT.format(n)} for n, role in enumerate(roles)]
    try:
        text = tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
    except (ValueError, jinja2.TemplateError):
        return None
    *parts, cue = re.split(_SLOT.format(r"(\d)"), text)
    pieces, in_order = parts[::2], parts[1::2] == [str(n) for n in range(len(roles))]
    if not (in_order and pieces[-4:-2] == pieces[-2:]):
        return None
    if "<think>" in cue:  # a reasoning model acts at once only after thoughts that are over
        pieces[-4] = cue if "</think>" in cue else f"{cue}\n</think>\n\n"
    return pieces
