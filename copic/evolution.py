"""A category's programs: the first drafts, and each round of rewriting from history."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from copic.domain import Domain
from copic.drafting import Draft, Drafting, examples_from, situations_in
from copic.errors import CoPiCError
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
            drafts = self.drafting.drafts(
                Call(category, 0),
                "init",
                self.run.manifest.config.evolution.programs,
                situations,
                **examples_from(situations),
            )
        except NoReply as error:
            advice = " Raise it and resume." if isinstance(error, BudgetSpent) else ""
            raise CoPiCError(f"No first programs for '{category}': {error}.{advice}") from None
        self._start(category, drafts, "first draft")

    def evolve(self, category: str, round: int, history: Sequence[Episode]) -> None:
        """Ask for a revision of each program, and keep those that pass the gate."""
        settings = self.run.manifest.config.evolution
        progress = self.run.progress.categories[category]
        pool = first = self.run.pool(category)
        try:
            drafts = self._revisions(Call(category, round), pool, history)
        except NoReply as error:
            progress.stopped, drafts = str(error), []
        parents = dict(enumerate(pool))
        for draft in drafts:
            parent = parents.get(draft.slot)
            if parent:
                revised = tuple(draft.program if p is parent else p for p in pool)
            else:
                revised = (*pool, draft.program)
            kept, reason = self._judge(category, draft, pool, revised)
            self._record(category, progress, draft, round, parent, kept, reason)
            pool = revised if kept else pool
        before, after = self._standing(category, first), self._standing(category, pool)
        if improves(after.served, before.served, settings.margin):
            progress.improved = round
        progress.pool = [program.name for program in pool]
        progress.evolved = round
        if settings.gate and round - progress.improved >= settings.patience:
            progress.stopped = progress.stopped or "it stopped improving"
        if progress.stopped:
            logger.info("%s: evolution ends, as %s.", category, progress.stopped)

    def _start(self, category: str, drafts: Sequence[Draft], origin: str) -> None:
        progress = CategoryProgress()
        for draft in drafts:
            reason = draft.problem or origin
            self._record(category, progress, draft, 0, None, not draft.problem, reason)
        progress.pool = [draft.program.name for draft in drafts if not draft.problem]
        if not progress.pool:
            progress.stopped = "the planner wrote no program that runs"
        elif not self.run.manifest.config.evolution.enabled:
            progress.stopped = "it is turned off"
        elif self.drafting is None:
            progress.stopped = "there is no planner"
        self.run.progress.categories[category] = progress

    def _revisions(self, call: Call, pool: Pool, history: Sequence[Episode]) -> list[Draft]:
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
            alone={name: self._score(episodes) for name, episodes in standing.alone.items()},
            history=summarise(
                history, pool, self._max_steps, settings.history_tokens, settings.history_actions
            ),
        )

    def _judge(self, category: str, draft: Draft, pool: Pool, revised: Pool) -> tuple[bool, str]:
        settings = self.run.manifest.config.evolution
        if draft.problem:
            return False, draft.problem
        if not settings.gate:
            return True, "the gate is off"
        if any(program.source == draft.program.source for program in pool):
            return False, "the pool has it already"
        old, new = self._standing(category, pool), self._standing(category, revised)
        reason = f"with it {self._score(new.served)}; without it {self._score(old.served)}"
        if new.served_by or old.served_by:
            together = f"{self._score(new.together)}, against {self._score(old.together)}"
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

    def _score(self, episodes: Sequence[Episode]) -> Score:
        return Score.of(episodes, self._max_steps)

    @property
    def _max_steps(self) -> int:
        return self.run.manifest.config.step_limit(self.domain)
