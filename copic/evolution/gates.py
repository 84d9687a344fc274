"""Whether a revision takes its place in the pool, and when a category stops evolving."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from copic.core.config import EvolutionConfig
from copic.core.records import Pool
from copic.core.results import Score
from copic.evolution.validation import Validation
from copic.runs.formats import CategoryProgress


class Verdict(NamedTuple):
    kept: bool
    reason: str


class Gate(Protocol):
    def judge(self, category: str, pool: Pool, revised: Pool) -> Verdict: ...

    def is_done(self, progress: CategoryProgress) -> bool: ...


class AcceptAll:
    """The paper's: every revision that runs, for all rounds."""

    def judge(self, category: str, pool: Pool, revised: Pool) -> Verdict:
        return Verdict(True, "the gate is off")

    def is_done(self, progress: CategoryProgress) -> bool:
        return False


@dataclass(frozen=True)
class Margin:
    """Keeps a revision that does better on the validation tasks, by more than their noise."""

    validation: Validation
    config: EvolutionConfig

    def judge(self, category: str, pool: Pool, revised: Pool) -> Verdict:
        sources = {program.source for program in pool}
        if all(program.source in sources for program in revised):
            return Verdict(False, "the pool has it already")
        old, new = (self.validation.standing(category, each) for each in (pool, revised))
        reason = f"with it {Score.of(new.served)}; without it {Score.of(old.served)}"
        if self.validation.selector and (new.served_by or old.served_by):
            together = f"{Score.of(new.together)}, against {Score.of(old.together)}"
            reason += f"; with the selector choosing, {together}"
        return Verdict(new.beats(old, self.config.margin), reason)

    def is_done(self, progress: CategoryProgress) -> bool:
        return progress.evolved - progress.improved >= self.config.patience
