"""A family's programs through a run: its first ones, and each round of revisions."""

import copy
import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from copic.core.errors import BadOutput
from copic.core.records import Episode, Program
from copic.core.results import Score
from copic.evolution.drafting import Draft, Proposal
from copic.evolution.families import Family
from copic.evolution.gates import Verdict
from copic.evolution.proposers import Brief, Proposer
from copic.evolution.validation import Validation
from copic.runs.formats import CategoryProgress, Revision
from copic.runs.writing import OpenRun

logger = logging.getLogger(__name__)

_SHARED = (
    *("pool", "champions", "doubt", "revisions"),
    *("evolved", "delay", "paused", "improved", "stopped"),
)


@dataclass(frozen=True)
class Evolution(ABC):
    run: OpenRun
    validation: Validation
    reviser: Proposer | None  # None if there is no planner

    def start(self, brief: Brief, proposal: Proposal, origin: str) -> None:
        """Every first program that runs joins the pool."""
        family = brief.family
        progress = self.run.progress.categories.setdefault(family.head, CategoryProgress())
        for draft in self._unjudged(family, proposal):
            self._record(family, 0, draft, Verdict(not draft.problem, draft.problem or origin))
        progress.pool = [revision.name for revision in progress.revisions if revision.kept]
        progress.evolved = -1 if proposal.unanswered else 0
        if proposal.unanswered:
            progress.stopped, progress.paused = str(proposal.unanswered), True
        elif not progress.pool:
            progress.stopped = "the planner wrote no program that runs"
        elif not self.run.manifest.config.evolution.enabled:
            progress.stopped = "it is turned off"
        elif not self.reviser:
            progress.stopped = "there is no planner"
        self.share(family)

    def settle(self, family: Family) -> None:  # noqa: B027
        """Whatever is to be done with the first programs before they play."""

    @abstractmethod
    def brief(self, family: Family, history: Sequence[Episode]) -> Brief:
        """What the next revisions are to be made from. `history` is the last round's episodes."""

    def revise(self, brief: Brief, proposal: Proposal) -> None:
        """Keep those revisions that deserve it."""
        family, progress = brief.family, self.progress(brief.family)
        self._judge(brief, self._unjudged(family, proposal))
        if proposal.unanswered:
            progress.stopped, progress.paused = str(proposal.unanswered), True
        else:
            progress.evolved = brief.round
            progress.stopped = self._why_stop(family)
        if progress.stopped:
            logger.info("%s: evolution ends, as %s.", family.name, progress.stopped)
        self.share(family)

    def progress(self, family: Family) -> CategoryProgress:
        return self.run.progress.categories[family.head]

    def share(self, family: Family) -> None:
        for category in family.categories[1:]:
            its = self.run.progress.categories.setdefault(category, CategoryProgress())
            for name in _SHARED:
                setattr(its, name, copy.copy(getattr(self.progress(family), name)))

    @abstractmethod
    def _judge(self, brief: Brief, drafts: Sequence[Draft]) -> None: ...

    def _why_stop(self, family: Family) -> str | None:
        return None

    def _problem(self, family: Family, draft: Draft) -> str | None:
        """Why it cannot play, if so. It plays the validation tasks to find out."""
        if draft.problem:
            return draft.problem
        try:
            episodes = self.validation.alone(draft.program, family.tasks.validation)
        except BadOutput as error:  # the env took the pool's actions, but not these
            return f"it breaks the env: {error}"
        return f"it breaks the env: {episodes[0].cause}" if all(e.error for e in episodes) else None

    def _record(
        self,
        family: Family,
        round: int,
        draft: Draft,
        verdict: Verdict,
        parent: Program | None = None,
        replaces: str | None = None,
    ) -> None:
        """If it is kept, it takes the place in the pool of the program that it `replaces`."""
        progress, name = self.progress(family), draft.program.name
        for category in family.categories:
            self.run.save_program(category, draft.program)
        revision = Revision(
            name=name,
            round=round,
            parent=parent and parent.name,
            kept=verdict.kept,
            reason=verdict.reason,
            tuned=draft.tuned,
            idea=draft.idea,
            replaces=replaces if verdict.kept else None,
            score=verdict.score,
            rival=verdict.rival,
        )
        progress.revisions.append(revision)
        if verdict.kept and (round or replaces):
            place = progress.pool.index(replaces) if replaces else len(progress.pool)
            progress.pool[place : place + 1] = [name]
        if round or draft.tuned or not verdict.kept:
            logger.info("%s: %s %s.", family.name, name, revision.outcome())

    def _unjudged(self, family: Family, proposal: Proposal) -> list[Draft]:
        """A round that the budget cut short is taken up after the drafts that it had judged."""
        judged = {revision.name for revision in self.progress(family).revisions}
        return [draft for draft in proposal.drafts if draft.program.name not in judged]


class AcceptAll(Evolution):
    """The paper's: every revision that runs takes its parent's place, for all rounds."""

    def brief(self, family: Family, history: Sequence[Episode]) -> Brief:
        pool, scores = self.run.pool(family.head), {}
        if self.run.manifest.config.selector.guarantee:
            tasks = family.tasks.validation
            scores = {each.name: Score.of(self.validation.alone(each, tasks)) for each in pool}
        return Brief(family, self.progress(family).evolved + 1, history, pool, scores)

    def _judge(self, brief: Brief, drafts: Sequence[Draft]) -> None:
        for draft in drafts:
            parent = brief.parents[draft.slot] if draft.slot < len(brief.parents) else None
            problem = self._problem(brief.family, draft)
            verdict = Verdict(not problem, problem or "the gate is off")
            replaces = parent.name if parent else None
            self._record(brief.family, brief.round, draft, verdict, parent, replaces)
