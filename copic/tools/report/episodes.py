"""The episodes that the report shows: as many as keep the page quick to open."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from copic.core.env import Json, task_text
from copic.core.records import Episode
from copic.runs.run import Run, read_episodes

MAX_EPISODES, MAX_BYTES = 300, 6 * 2**20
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
    views: list[Json]  # failures first
    episodes: int
    failures: int


def selection(run: Run, files: Sequence[tuple[Path, int]]) -> Selection:
    """From files with their rounds. They are read twice, so that only those shown are held."""
    entries = [
        Entry(batch, line, e.category, _failed(run, e), e.reward, len(json.dumps(_packed(e))))
        for batch, (path, _) in enumerate(files)
        for line, e in enumerate(read_episodes(path))
    ]
    failures = _in_turn([entry for entry in entries if entry.failed])
    wins = _in_turn([entry for entry in entries if not entry.failed])
    chosen = list(_fitting(failures, 1 - _FOR_WINS if wins else 1, []))
    chosen += _fitting(wins, 1, chosen)
    shown: dict[Entry, Json] = {}
    for batch in {entry.batch for entry in chosen}:
        path, round = files[batch]
        played = read_episodes(path)
        shown |= {e: _view(e, round, played[e.line]) for e in chosen if e.batch == batch}
    return Selection([shown[entry] for entry in chosen], len(entries), len(failures))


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


def _view(entry: Entry, round: int, episode: Episode) -> Json:
    return {
        "round": round,
        "failed": entry.failed,
        "text": task_text(episode.task) if episode.task else episode.id,
        "episode": _packed(episode),
    }


def _packed(episode: Episode) -> Json:
    """A state becomes [key, value] pairs, and a value that has not changed is left out."""
    packed = episode.model_dump(mode="json")
    before: Json = {}
    for decision in packed["decisions"]:
        state = decision["state"]
        decision["state"] = [
            [key] if key in before and before[key] == value else [key, value]
            for key, value in state.items()
        ]
        before = state
    return packed
