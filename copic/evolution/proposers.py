"""The ways to get new programs. Several may be asked at once, each in a thread."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from copic.core.errors import CoPiCError
from copic.core.records import Episode, Pool, Program
from copic.core.results import Score
from copic.evolution.archive import Partner
from copic.evolution.drafting import Draft, Drafting, Proposal, examples_from, situations_in
from copic.evolution.families import Family
from copic.evolution.history import History
from copic.llm.calls import BudgetSpent, NoReply


@dataclass(frozen=True)
class Brief:
    """What a proposer has to go on."""

    family: Family
    round: int
    episodes: Sequence[Episode]  # played by `parents`; in round 0, only their first states
    parents: Pool = ()
    scores: Mapping[str, Score] = field(default_factory=dict)  # each parent's, alone
    tried: Sequence[str] = ()  # earlier revisions, and how they did
    overruled: Sequence[str] = ()  # where a selector has done better
    partner: Partner | None = None  # a program to merge with
    stalled: bool = False  # whether the last round gained nothing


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
        return Proposal([Draft(program, slot) for slot, program in enumerate(named)])


@dataclass(frozen=True)
class FirstDrafts:
    """The paper's init prompt: several programs with different strategies."""

    drafting: Drafting

    def propose(self, brief: Brief) -> Proposal:
        family, situations = brief.family, situations_in(brief.episodes)
        count, shown = self.drafting.config.evolution.programs, examples_from(situations, family)
        try:
            return self.drafting.ask(family, 0, "init", situations, count, "", **shown)
        except NoReply as error:
            advice = " Raise it and resume." if isinstance(error, BudgetSpent) else ""
            raise CoPiCError(f"No first programs for '{family.name}': {error}.{advice}") from None


@dataclass(frozen=True)
class Rewrites:
    """The paper's feedback prompt: each program anew, from a summary of the history."""

    drafting: Drafting

    def propose(self, brief: Brief) -> Proposal:
        count = max(self.drafting.config.evolution.programs, len(brief.parents))
        shown = {"pool": brief.parents, "alone": brief.scores}
        return _revise(self.drafting, brief, "feedback", count, "", shown)


@dataclass(frozen=True)
class Edits:
    """Changes to one program, from its own episodes."""

    drafting: Drafting

    def propose(self, brief: Brief) -> Proposal:
        [parent], count = brief.parents, self.drafting.config.evolution.revisions
        shown = {
            name: getattr(brief, name) for name in ("tried", "overruled", "partner", "stalled")
        }
        return _revise(self.drafting, brief, "revise", count, parent.source, shown)


def _revise(
    drafting: Drafting,
    brief: Brief,
    template: str,
    count: int,
    parent: str,
    shown: Mapping[str, object],
) -> Proposal:
    history = History(drafting.domain, drafting.config.evolution, brief.parents)
    situations = situations_in(brief.episodes)
    shown = {**shown, "history": history.summary(brief.episodes)}
    try:
        return drafting.ask(brief.family, brief.round, template, situations, count, parent, **shown)
    except NoReply as error:
        return Proposal([], error)
