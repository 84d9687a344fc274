"""The episodes that the report shows: as many as keep the page quick to open."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from copic.core.env import Json, task_text
from copic.core.records import Episode
from copic.runs.run import Run, read_episodes

SERVED = "as served"  # the stage of the validation episodes that the final agent played
MAX_EPISODES, MAX_BYTES = 300, 6 * 2**20
_FOR_SERVED = 0.6  # the share of that room which those may take
_FOR_WINS = 0.2  # the share of that room which failures leave, as long as there are wins


@dataclass(frozen=True)
class Entry:
    batch: int
    line: int
    category: str
    failed: bool
    reward: float
    size: int


@dataclass(frozen=True)
class Selection:
    views: list[Json]  # those as served, and then failures first
    episodes: int
    failures: int


def selection(run: Run, files: Sequence[tuple[Path, str]]) -> Selection:
    """From files with their stages. They are read twice, so that only those shown are held."""
    entries = [
        Entry(batch, line, e.category, _failed(run, e), e.reward, len(json.dumps(_packed(e))))
        for batch, (path, _) in enumerate(files)
        for line, e in enumerate(read_episodes(path))
    ]
    failures = _in_turn([entry for entry in entries if entry.failed])
    wins = _in_turn([entry for entry in entries if not entry.failed])
    served = [entry for entry in (*failures, *wins) if files[entry.batch][1] == SERVED]
    chosen = list(_fitting(served, _FOR_SERVED, []))
    for others, share in ((failures, 1 - _FOR_WINS if wins else 1), (wins, 1)):
        chosen += _fitting([entry for entry in others if entry not in served], share, chosen)
    shown: dict[Entry, Json] = {}
    for batch in {entry.batch for entry in chosen}:
        path, stage = files[batch]
        played = read_episodes(path)
        shown |= {e: _view(e, stage, played[e.line]) for e in chosen if e.batch == batch}
    # An ending that all share, such as a game's fixed length, tells nothing.
    telling = len({view["episode"]["ending"] for view in shown.values()}) > 1
    return Selection(
        [shown[entry] | {"telling": telling} for entry in chosen], len(entries), len(failures)
    )


def _failed(run: Run, episode: Episode) -> bool:
    if episode.category in run.manifest.open_ended:
        return episode.given_up
    return not episode.success


def _in_turn(entries: list[Entry]) -> list[Entry]:
    """The categories take turns, each with its latest and then its worst first."""
    taken: Counter[str] = Counter()
    turns = {}
    for entry in sorted(entries, key=lambda entry: (-entry.batch, entry.reward)):
        taken[entry.category] += 1
        turns[entry] = taken[entry.category]
    return sorted(turns, key=turns.__getitem__)


def _fitting(entries: list[Entry], share: float, before: list[Entry]) -> Iterator[Entry]:
    count, size = len(before), sum(entry.size for entry in before)
    for entry in entries:
        if count < share * MAX_EPISODES and size + entry.size <= share * MAX_BYTES:
            count, size = count + 1, size + entry.size
            yield entry


def _view(entry: Entry, stage: str, episode: Episode) -> Json:
    return {
        "stage": stage,
        "failed": entry.failed,
        "text": task_text(episode.task) if episode.task else episode.id,
        "episode": _packed(episode),
    }


def _packed(episode: Episode) -> Json:
    """A state becomes [key, value] pairs, and a value that has not changed is left out."""
    packed = episode.model_dump(mode="json", exclude={"faults"})
    before: Json = {}
    for decision in packed["decisions"]:
        state = decision["state"]
        decision["state"] = [
            [key] if key in before and before[key] == value else [key, value]
            for key, value in state.items()
        ]
        before = state
    return packed
