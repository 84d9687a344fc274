"""Finding the game files and reading their goals."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from copic import CoPiCError, Json, Task
from copic.core.files import read_text

_GOALS = {
    "two": r"(?:put|find) two (?P<object>\w+) (?:and put them )?in (?P<target>\w+)",
    "look": r"(?:look at|examine the) (?P<object>\w+) (?:under|with) the desklamp",
    "clean": r"(?:put a clean|clean some) (?P<object>\w+) (?:and put it )?in (?P<target>\w+)",
    "heat": r"(?:put a hot|heat some) (?P<object>\w+) (?:and put it )?in (?P<target>\w+)",
    "cool": r"(?:put a cool|cool some) (?P<object>\w+) (?:and put it )?in (?P<target>\w+)",
    "pick": r"put (?:a|some) (?P<object>\w+) (?:in|on) (?P<target>\w+)",
}


@dataclass(frozen=True)
class Game:
    """All that is taken from a game file. The rules and wording come from the alfworld package,
    so files saved with an older grammar give the same game as today's."""

    problem: str
    goal: str


def find_games(data: str | Path | None, split: str) -> list[Task]:
    root = Path(data or os.environ.get("ALFWORLD_DATA") or "~/.cache/alfworld").expanduser()
    folder = (root if root.name == "json_2.1.1" else root / "json_2.1.1") / split
    tasks = []
    for path in sorted(folder.glob("*/*/game.tw-pddl")):
        name = path.parent.relative_to(folder).as_posix()
        # The benchmark leaves out these two kinds of task, and games marked unsolvable.
        if "movable" not in name and "Sliced" not in name and (game := read_game(path)):
            tasks.append(Task(name, parse_goal(game.goal)["kind"], path.resolve()))
    if not tasks:
        raise CoPiCError(
            f"No ALFWorld games in {folder}. Fetch them with `alfworld-download`, "
            "or set ALFWORLD_DATA to the folder that holds json_2.1.1."
        )
    return tasks


def read_game(path: Path) -> Game | None:
    """None if the game is not marked as solvable."""
    try:
        saved = json.loads(read_text(path))
        if not saved.get("solvable"):
            return None
        [goal] = re.findall(r'Your task is to: ([^"]+?)\.*"', saved["grammar"])
        return Game(saved["pddl_problem"], f"{goal}.")
    except (ValueError, KeyError, AttributeError, TypeError) as error:
        raise CoPiCError(f"{path} is not an ALFWorld game: {error!r}") from None


def parse_goal(text: str) -> Json:
    """The `task` that programs receive, from the goal sentence that the game prints."""
    for kind, pattern in _GOALS.items():
        if match := re.fullmatch(pattern + r"\.", text):
            target = match.groupdict().get("target")
            return {"kind": kind, "object": match["object"], "target": target, "text": text}
    raise CoPiCError(f"'{text}' is not a goal of the ALFWorld benchmark.")
