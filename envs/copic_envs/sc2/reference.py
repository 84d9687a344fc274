"""Reference times: how soon the search's build order meets a goal.

Those of the training goals and the default test goals ship in `reference_times.json`. Run
`python -m copic_envs.sc2.reference` to write it again after a change to the simulator.
"""

import hashlib
import json
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from copic.core.files import cache_folder, read_text, write_atomically
from copic_envs.sc2.base import Base
from copic_envs.sc2.goals import CATEGORIES, Goal, goals, key
from copic_envs.sc2.search import search

_BUNDLED = Path(__file__).with_name("reference_times.json")


def reference_time(goal: Goal) -> int:
    """In game loops. Another goal is searched for once, and kept in the user's cache."""
    times, version = _bundled()
    if key(goal) in times:
        return times[key(goal)]
    path = cache_folder() / "sc2" / version / key(goal)
    if not path.exists():
        write_atomically(path, str(searched_time(goal)))
    return int(read_text(path))


def searched_time(goal: Goal) -> int:
    base = Base.opening()
    for order in search(goal):
        base.do(order)
    return base.finish(goal)


@cache
def _bundled() -> tuple[dict[str, int], str]:
    text = read_text(_BUNDLED)
    return json.loads(text), hashlib.sha256(text.encode()).hexdigest()[:12]


if __name__ == "__main__":
    wanted = [g for split in ("train", "test") for name in CATEGORIES for g in goals(name, split)]
    with ProcessPoolExecutor() as pool:
        found = dict(zip(map(key, wanted), pool.map(searched_time, wanted), strict=True))
    write_atomically(_BUNDLED, json.dumps(found, indent=0) + "\n")
