"""The LLM that writes programs, and what a call to it is made of."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from copic.config import PlannerConfig
from copic.errors import CoPiCError
from copic.prompts import estimate_tokens
from copic.records import Record


class NoReply(CoPiCError):
    """The planner will not answer this call, now or on a retry."""


class BudgetSpent(NoReply):
    pass


class Usage(Record):
    prompt_tokens: int
    reply_tokens: int
    estimated: bool = False
    cut_off: bool = False  # the reply ran into its token limit
    replayed: bool = False
    prompt_differs: bool = False  # from the prompt that the replayed reply was written for

    @classmethod
    def estimate(cls, prompt: str, reply: str) -> "Usage":
        return cls(
            prompt_tokens=estimate_tokens(prompt),
            reply_tokens=estimate_tokens(reply),
            estimated=True,
        )

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens


class Reply(Record):
    text: str
    usage: Usage


@dataclass(frozen=True)
class Call:
    """Which call of a run this is. A run makes each at most once, and a replay looks it up."""

    category: str
    round: int
    slot: str = "programs"

    def file(self, folder: Path, suffix: str) -> Path:
        return folder / self.category / f"round-{self.round}" / f"{self.slot}.{suffix}"


class Planner(Protocol):
    def answer(self, call: Call, prompt: str) -> Reply | None:
        """None if the reply will be supplied by hand."""


def check_budget(config: PlannerConfig, spent: int, prompt: str) -> None:
    """Refuse a call unless even its longest possible reply would stay within the budget."""
    needed = estimate_tokens(prompt) + config.max_reply_tokens
    if spent + needed > config.token_budget:
        raise BudgetSpent(
            f"the next call may take {needed:,} tokens, and {spent:,} of the "
            f"planner.token_budget of {config.token_budget:,} are spent"
        )
