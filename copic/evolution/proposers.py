"""The ways to get new programs for a category."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from copic.core.errors import CoPiCError
from copic.core.records import Episode, Pool, Program
from copic.core.results import Score
from copic.evolution.drafting import Draft, Drafting, Proposal, examples_from, situations_in
from copic.evolution.history import summarise
from copic.llm.calls import BudgetSpent, Call, NoReply


@dataclass(frozen=True)
class Brief:
    """What a proposer has to go on."""

    category: str
    round: int
    episodes: Sequence[Episode]  # recent ones from training; in round 0, only their first states
    pool: Pool = ()
    scores: Mapping[str, Score] = field(default_factory=dict)  # each program's, alone


class Proposer(Protocol):
    def propose(self, brief: Brief) -> Proposal: ...


@dataclass(frozen=True)
class Given:
    """The user's own programs, as they are."""

    pool: Pool

    def propose(self, brief: Brief) -> Proposal:
        named = (
            Program(name=re.sub(r"[\\:]", "_", f"round0-{program.name}"), source=program.source)
            for program in self.pool
        )
        return Proposal([Draft(program, slot, None) for slot, program in enumerate(named)])


@dataclass(frozen=True)
class FirstDrafts:
    """The paper's init prompt: several programs with different strategies."""

    drafting: Drafting

    def propose(self, brief: Brief) -> Proposal:
        call, situations = Call(brief.category, 0), situations_in(brief.episodes)
        count = self.drafting.config.evolution.programs
        try:
            return self.drafting.ask(call, "init", count, situations, **examples_from(situations))
        except NoReply as error:
            advice = " Raise it and resume." if isinstance(error, BudgetSpent) else ""
            raise CoPiCError(f"No first programs for '{call.category}': {error}.{advice}") from None


@dataclass(frozen=True)
class Rewrites:
    """The paper's feedback prompt: each program anew, from a summary of the history."""

    drafting: Drafting

    def propose(self, brief: Brief) -> Proposal:
        config = self.drafting.config.evolution
        history = summarise(
            brief.episodes, brief.pool, config.history_tokens, config.history_actions
        )
        call, count = Call(brief.category, brief.round), max(config.programs, len(brief.pool))
        shown = {"pool": brief.pool, "alone": brief.scores, "history": history}
        try:
            return self.drafting.ask(
                call, "feedback", count, situations_in(brief.episodes), **shown
            )
        except NoReply as error:
            return Proposal([], error)
