"""A category's programs: the first drafts, and each round of rewriting from history."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from copic.domain import Domain
from copic.drafting import Draft, Drafting, examples_from, situations_in
from copic.errors import BadOutput, CoPiCError
from copic.history import summarise
from copic.planner import BudgetSpent, Call, NoReply
from copic.records import Episode, Pool, Program
from copic.results import Score
from copic.run import CategoryProgress, Revision, Run
from copic.validation import Standing, Validation, improves

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evolution:
    domain: Domain
    run: Run
    validation: Validation
    drafting: Drafting | None  # None without a planner

    def adopt(self, category: str, pool: Pool) -> None:
        """Start from the user's programs, as they are."""
        given = [
            Program(name=re.sub(r"[\\:]", "_", f"round0-{p.name}"), source=p.source) for p in pool
        ]
        self._start(category, [Draft(p, slot, None) for slot, p in enumerate(given)], "given")

    def generate(self, category: str, openings: Sequence[Episode]) -> None:
        """Ask for the first drafts. `openings` are training episodes that stopped at the start."""
        assert self.drafting
        situations = situations_in(openings)
        try:
            drafts, unpaid = self.drafting.drafts(
                Call(category, 0),
                "init",
                self.run.manifest.config.evolution.programs,
                situations,
                **examples_from(situations),
            )
        except NoReply as error:
            advice = " Raise it and resume." if isinstance(error, BudgetSpent) else ""
            raise CoPiCError(f"No first programs for '{category}': {error}.{advice}") from None
        self._start(category, drafts, "first draft", unpaid)

    def evolve(self, category: str, history: Sequence[Episode]) -> None:
        """Ask for a revision of each program, and keep those that pass the gate."""
        settings = self.run.manifest.config.evolution
        progress = self.run.progress.categories[category]
        round, first = progress.evolved + 1, self.run.pool(category)
        unanswered: NoReply | None
        try:
            drafts, unanswered = self._revisions(Call(category, round), first, history)
        except NoReply as error:
            drafts, unanswered = [], error
        pool, parents = first, dict(enumerate(first))
        for draft in _new(drafts, progress):
            parent = parents.get(draft.slot)
            if parent:
                revised = tuple(draft.program if p is parent else p for p in pool)
            else:
                revised = (*pool, draft.program)
            try:
                kept, reason = self._judge(category, draft, pool, revised)
            except BadOutput as error:  # the env took the pool's actions, but not these
                kept, reason = False, f"it breaks the env: {error}"
            self._record(category, progress, draft, round, parent, kept, reason)
            pool = revised if kept else pool
        before, after = self._standing(category, first), self._standing(category, pool)
        if improves(after.served, before.served, settings.margin):
            progress.improved = round
        progress.pool = [program.name for program in pool]
        if unanswered:
            progress.stopped, progress.paused = str(unanswered), True
        else:
            progress.evolved = round
            if settings.gate and round - progress.improved >= settings.patience:
                progress.stopped = "it stopped improving"
        if progress.stopped:
            logger.info("%s: evolution ends, as %s.", category, progress.stopped)

    def _start(
        self, category: str, drafts: Sequence[Draft], origin: str, unpaid: NoReply | None = None
    ) -> None:
        progress = self.run.progress.categories.get(category) or CategoryProgress()
        for draft in _new(drafts, progress):
            reason = draft.problem or origin
            self._record(category, progress, draft, 0, None, not draft.problem, reason)
        progress.pool = [r.name for r in progress.revisions if r.kept]
        progress.evolved = -1 if unpaid else 0
        if unpaid:
            progress.stopped, progress.paused = str(unpaid), True
        elif not progress.pool:
            progress.stopped = "the planner wrote no program that runs"
        elif not self.run.manifest.config.evolution.enabled:
            progress.stopped = "it is turned off"
        elif self.drafting is None:
            progress.stopped = "there is no planner"
        self.run.progress.categories[category] = progress

    def _revisions(
        self, call: Call, pool: Pool, history: Sequence[Episode]
    ) -> tuple[list[Draft], NoReply | None]:
        if self.drafting is None:
            raise NoReply("there is no planner")
        settings = self.run.manifest.config.evolution
        standing = self._standing(call.category, pool)
        return self.drafting.drafts(
            call,
            "feedback",
            max(settings.programs, len(pool)),
            situations_in(history),
            pool=pool,
            alone={name: Score.of(episodes) for name, episodes in standing.alone.items()},
            history=summarise(history, pool, settings.history_tokens, settings.history_actions),
        )

    def _judge(self, category: str, draft: Draft, pool: Pool, revised: Pool) -> tuple[bool, str]:
        settings = self.run.manifest.config.evolution
        if draft.problem:
            return False, draft.problem
        alone = self.validation.alone(category, draft.program)
        if all(episode.error for episode in alone):
            return False, f"it breaks the env: {alone[0].cause}"
        if not settings.gate:
            return True, "the gate is off"
        if any(program.source == draft.program.source for program in pool):
            return False, "the pool has it already"
        old, new = self._standing(category, pool), self._standing(category, revised)
        reason = f"with it {Score.of(new.served)}; without it {Score.of(old.served)}"
        if new.served_by or old.served_by:
            together = f"{Score.of(new.together)}, against {Score.of(old.together)}"
            reason += f"; with the selector choosing, {together}"
        return new.beats(old, settings.margin), reason

    def _record(
        self,
        category: str,
        progress: CategoryProgress,
        draft: Draft,
        round: int,
        parent: Program | None,
        kept: bool,
        reason: str,
    ) -> None:
        name = draft.program.name
        self.run.save_program(category, draft.program)
        progress.revisions.append(
            Revision(
                name=name, round=round, parent=parent and parent.name, kept=kept, reason=reason
            )
        )
        if round or not kept:
            verdict = "is kept" if kept else "is turned down"
            logger.info("%s: %s %s: %s", category, name, verdict, reason)

    def _standing(self, category: str, pool: Pool) -> Standing:
        return self.validation.standing(category, pool, self.run.progress.best)


def _new(drafts: Sequence[Draft], progress: CategoryProgress) -> list[Draft]:
    """A round that the budget cut short is taken up after the drafts that it had judged."""
    judged = {revision.name for revision in progress.revisions}
    return [draft for draft in drafts if draft.program.name not in judged]
