"""Taking a run further than it was meant to go, or past where it had to stop."""

from copic.llm.calls import SHARED
from copic.runs.formats import NO_GAIN, CategoryProgress, PracticeProgress
from copic.runs.in_force import Reopening
from copic.runs.writing import OpenRun


def reopen(run: OpenRun, reopening: Reopening) -> None:
    progress, config = run.progress, run.manifest.config
    begun = [round for round in run.batches().values() if round is not None]
    next_round = max([progress.validated, *begun]) + 1
    for name in reopening.categories:
        its = progress.categories[name]
        if not (its.pool or its.paused):
            run.ledger.set_aside_round(SHARED if config.evolution.shared else name, 0)
            its = progress.categories[name] = CategoryProgress(evolved=-1)
        if its.stopped == NO_GAIN and "evolution.patience" not in reopening.grown:
            its.improved = its.evolved  # it gets its whole patience again
        # Its next round only plays, so that the planner has fresh episodes to read.
        its.stopped, its.paused, its.delay = None, False, next_round - max(0, its.evolved)
    if "episodes" in reopening.grown and progress.finished and not reopening.categories:
        for its in progress.categories.values():
            its.delay = next_round - max(0, its.evolved)  # which is one more round of play
    practice = progress.practice
    if reopening.categories and config.selector.anchored:
        # The selector starts again, on the programs that are to come.
        progress.practice, progress.latest = PracticeProgress(), 0
        for its in progress.categories.values():
            its.checkpoint, its.verdict, its.served_by = 0, None, its.leader or its.served_by
    elif practice.done and reopening.grown - {"evolution.patience"}:
        practice.done, practice.stale = False, 0
        practice.tutored = practice.tutored and bool(progress.latest)
    progress.finished = False
    run.commit()
