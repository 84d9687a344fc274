"""Whether a challenger takes over from the champion, which is the best program so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from copic.core.comparison import confirm, evidence, gains
from copic.core.config import Config
from copic.core.domain import Task
from copic.core.records import Episode, Program
from copic.core.results import Score
from copic.core.tasks import Part, TrainingTasks
from copic.core.wording import counted
from copic.evolution.validation import Validation

HOPELESS = -1.5  # standard errors behind, on the validation tasks
_FEWEST = 12  # confirming tasks; with fewer, a test could hardly ever pass

Contestant = Callable[[Sequence[Task], Part], Sequence[Episode]]


class Verdict(NamedTuple):
    kept: bool
    reason: str
    score: Score | None = None  # the challenger's, on the tasks that decided
    rival: Score | None = None  # the champion's, on the same
    doubt: str | None = None  # why it could not be told for sure


@dataclass(frozen=True)
class Gate:
    validation: Validation
    config: Config

    def judge(self, challenger: Program, champion: Program, tasks: TrainingTasks) -> Verdict:
        """Validation tasks drop the hopeless. The rest are tested on tasks that chose nothing."""
        new, old = self._alone(challenger), self._alone(champion)
        ours, theirs = (each(tasks.validation, "validation") for each in (new, old))
        if evidence(ours, theirs) < HOPELESS:
            where = counted(len(ours), "validation task")
            return Verdict(False, f"worse than {champion.name} on {where}", *_scores(ours, theirs))
        return self.confirm(new, champion, tasks)

    def confirm(self, new: Contestant, champion: Program, tasks: TrainingTasks) -> Verdict:
        old, confirming = self._alone(champion), tasks.confirming[: self.config.confirming_tasks]
        if len(confirming) < min(_FEWEST, self.config.confirming_tasks):
            return self._on_all(new, champion, tasks)
        finding, ours, theirs = confirm(
            lambda count: (
                new(confirming[:count], "confirming"),
                old(confirming[:count], "confirming"),
            ),
            len(confirming),
            self.config.evolution.margin,
        )
        where, doubt = f"{champion.name} on {counted(len(ours), 'other task')}", None
        reason = {
            "better": f"better than {where}",
            "worse": f"worse than {where}",
            "no better": f"not clearly better than {where}",
            "undecided": f"ahead of {where}, but that may be luck",
        }[finding]
        if finding == "undecided" and len(confirming) < self.config.confirming_tasks:
            doubt = f"{len(confirming)} confirming tasks are too few to tell small gains from luck"
        return Verdict(finding == "better", reason, *_scores(ours, theirs), doubt)

    def _on_all(self, new: Contestant, champion: Program, tasks: TrainingTasks) -> Verdict:
        """Too few tasks could never show the whole margin. Half will do, or losing on none."""
        others = [*tasks.confirming, *tasks.training[:_FEWEST]]
        ours, theirs = (
            [*each(tasks.validation, "validation"), *each(others, "confirming")]
            for each in (new, self._alone(champion))
        )
        lead, needed = evidence(ours, theirs), self.config.evolution.margin / 2
        kept = lead > needed or (lead > 0 and min(gains(ours, theirs)) >= 0)
        where = f"{champion.name} on {counted(len(ours), 'task')}"
        reason = f"better than {where}" if kept else f"not clearly better than {where}"
        doubt = "there are too few tasks to tell a gain from luck, or from a fit to those tasks"
        return Verdict(kept, reason, *_scores(ours, theirs), doubt)

    def _alone(self, program: Program) -> Contestant:
        return lambda tasks, part: self.validation.alone(program, tasks, part)


def _scores(ours: Sequence[Episode], theirs: Sequence[Episode]) -> tuple[Score, Score]:
    return Score.of(ours), Score.of(theirs)
