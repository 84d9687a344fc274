"""Every version of a category's programs, with what changed from its parent."""

import difflib
from dataclasses import dataclass

from copic.runs.formats import Revision
from copic.runs.run import Run

_KINDS = {"+": "added", "-": "removed", "@": "place"}


@dataclass(frozen=True)
class Version:
    revision: Revision
    fate: str
    source: str
    diff: list[tuple[str, str]]  # each line's kind, and the line


def versions(run: Run, category: str) -> list[Version]:
    progress, found = run.progress.categories[category], []
    for revision in progress.revisions:
        source, diff = run.program(category, revision.name).source, []
        if revision.parent:
            before = run.program(category, revision.parent).source
            lines = difflib.unified_diff(before.split("\n"), source.split("\n"), lineterm="")
            diff = [(_KINDS.get(line[:1], "same"), line) for line in list(lines)[2:]]
        if revision.name == progress.served_by:
            fate = "serves alone"
        elif revision.name in progress.pool:
            fate = "in the pool"
        else:
            fate = "kept, later replaced" if revision.kept else "turned down"
        found.append(Version(revision, fate, source, diff))
    return found
