"""A category's programs through a run: its first ones, and each round of revisions."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from copic.core.errors import BadOutput
from copic.core.records import Episode, Pool, Program
from copic.core.results import Score, improves
from copic.evolution.drafting import Draft
from copic.evolution.gates import Gate, Verdict
from copic.evolution.proposers import Brief, Proposer
from copic.evolution.validation import Validation
from copic.runs.formats import CategoryProgress, Revision
from copic.runs.writing import OpenRun

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evolution:
    run: OpenRun
    validation: Validation
    gate: Gate
    revisers: Sequence[Proposer]

    def start(self, proposer: Proposer, brief: Brief, origin: str) -> None:
        """Every first program that runs joins the pool."""
        drafts, unanswered = proposer.propose(brief)
        progress = self.run.progress.categories.setdefault(brief.category, CategoryProgress())
        for draft in _unjudged(drafts, progress):
            self._record(brief, draft, None, Verdict(not draft.problem, draft.problem or origin))
        progress.pool = [revision.name for revision in progress.revisions if revision.kept]
        progress.evolved = -1 if unanswered else 0
        if unanswered:
            progress.stopped, progress.paused = str(unanswered), True
        elif not progress.pool:
            progress.stopped = "the planner wrote no program that runs"
        elif not self.run.manifest.config.evolution.enabled:
            progress.stopped = "it is turned off"
        elif not self.revisers:
            progress.stopped = "there is no planner"

    def evolve(self, category: str, history: Sequence[Episode]) -> None:
        """Get revisions of the programs, and keep those that pass the gate."""
        progress, pool = self.run.progress.categories[category], self.run.pool(category)
        before = self.validation.standing(category, pool)
        scores = {name: Score.of(episodes) for name, episodes in before.alone.items()}
        brief = Brief(category, progress.evolved + 1, history, pool, scores)
        for drafts, unanswered in [reviser.propose(brief) for reviser in self.revisers]:
            for draft in _unjudged(drafts, progress):
                pool = self._consider(brief, draft, pool)
            if unanswered:
                progress.stopped, progress.paused = str(unanswered), True
        progress.pool = [program.name for program in pool]
        after = self.validation.standing(category, pool)
        if improves(after.served, before.served, self.run.manifest.config.evolution.margin):
            progress.improved = brief.round
        if not progress.paused:
            progress.evolved = brief.round
            if self.gate.is_done(progress):
                progress.stopped = "it stopped improving"
        if progress.stopped:
            logger.info("%s: evolution ends, as %s.", category, progress.stopped)

    def _consider(self, brief: Brief, draft: Draft, pool: Pool) -> Pool:
        parent = pool[draft.slot] if draft.slot < len(brief.pool) else None
        revised = (*pool, draft.program)
        if parent:
            revised = tuple(draft.program if program is parent else program for program in pool)
        try:
            problem = draft.problem or self._breakage(brief.category, draft.program)
            verdict = (
                Verdict(False, problem)
                if problem
                else self.gate.judge(brief.category, pool, revised)
            )
        except BadOutput as error:  # the env took the pool's actions, but not these
            verdict = Verdict(False, f"it breaks the env: {error}")
        self._record(brief, draft, parent, verdict)
        return revised if verdict.kept else pool

    def _breakage(self, category: str, program: Program) -> str | None:
        episodes = self.validation.alone(category, program)
        return f"it breaks the env: {episodes[0].cause}" if all(e.error for e in episodes) else None

    def _record(self, brief: Brief, draft: Draft, parent: Program | None, verdict: Verdict) -> None:
        name, (kept, reason) = draft.program.name, verdict
        self.run.save_program(brief.category, draft.program)
        self.run.progress.categories[brief.category].revisions.append(
            Revision(
                name=name,
                round=brief.round,
                parent=parent and parent.name,
                kept=kept,
                reason=reason,
            )
        )
        if brief.round or not kept:
            outcome = "is kept" if kept else "is turned down"
            logger.info("%s: %s %s: %s", brief.category, name, outcome, reason)


def _unjudged(drafts: Sequence[Draft], progress: CategoryProgress) -> list[Draft]:
    """A round that the budget cut short is taken up after the drafts that it had judged."""
    judged = {revision.name for revision in progress.revisions}
    return [draft for draft in drafts if draft.program.name not in judged]
