"""The programs by which a category's gain is measured."""

from typing import NamedTuple

from copic.core.records import Program
from copic.evolution.validation import best_alone
from copic.runs.run import Run


class Milestones(NamedTuple):
    first: Program  # the best of the first programs
    tunings: list[tuple[Program, Program]]  # before and after each that the leader descends from
    leader: Program

    @classmethod
    def of(cls, run: Run, category: str) -> "Milestones":
        """Raises `CoPiCError` if the run never judged its programs alone."""
        first, _ = best_alone(run, category, run.first_pool(category))
        leader, _ = best_alone(run, category, run.pool(category))
        revisions = {each.name: each for each in run.progress.categories[category].revisions}
        tunings, revision = [], revisions.pop(leader.name, None)
        while revision and revision.parent:
            if revision.tuned:
                pair = run.program(category, revision.parent), run.program(category, revision.name)
                tunings.append(pair)
            revision = revisions.pop(revision.parent, None)
        return cls(first, tunings, leader)

    @property
    def programs(self) -> list[Program]:
        return [self.first, *(program for pair in self.tunings for program in pair), self.leader]
