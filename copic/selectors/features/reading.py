"""Finding the words and numbers in a task, a state and some plans, with no help from the domain.

`copic export` copies this file, so it imports only from the standard library.
"""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

PAIRS = 262_139  # a prime: a word of the context and one of a plan meet at their product's rest
PLAN_NUMBERS = 4
_CONTEXT_WORDS, _PLAN_WORDS, _NUMBERS = 40, 14, 160  # at most
_WORD = re.compile(r"-?\d+(?:\.\d+)?|[^\W\d]+")


def read_situation(task: Any, state: Any) -> tuple[list[int], dict[str, float]]:
    """The words that set the scene, and the numbers by their paths."""
    words: list[str] = [""]
    numbers: dict[str, float] = {}
    _walk(task, "task", 0, words, numbers)
    _walk(state, "", 0, words, numbers)
    return [*map(_code, islice(dict.fromkeys(words), _CONTEXT_WORDS))], numbers


def read_plan(
    plan: Sequence[str], rank: int, programs: Sequence[str]
) -> tuple[tuple[int, ...], list[int], list[float]]:
    """Its words, the marks of where it came from, and its numbers."""
    words, (first, second) = _read_actions(tuple(plan[:3]))
    marks = [_code(f"rank {rank}"), *(_code(f"by {name}") for name in programs[:3])]
    return words, marks, [first, second, len(plan), rank]


@lru_cache(4096)
def _read_actions(actions: tuple[str, ...]) -> tuple[tuple[int, ...], list[float]]:
    words, numbers = [], []
    for action in actions:
        name = ""
        for word in _WORD.findall(action.lower()):
            if word[-1].isdecimal():
                numbers.append(max(-1e9, min(1e9, float(word))))
                words.append(f"{name} {word}")  # "shelf 2" is one thing
            else:
                words.append(name := word)
    codes = tuple(map(_code, islice(dict.fromkeys(words), _PLAN_WORDS)))
    return codes, [*numbers, 0.0, 0.0][:2]


def _walk(value: Any, path: str, depth: int, words: list[str], numbers: dict[str, float]) -> None:
    if len(numbers) >= _NUMBERS or depth > 4:
        return
    if isinstance(value, dict):
        for key, item in islice(value.items(), 40):
            # A key that is no name is data, such as a place: what it holds sets no scene.
            _walk(item, f"{path}.{key}", depth + 1, words if key.isidentifier() else [], numbers)
    elif isinstance(value, list):
        numbers[f"{path}#"] = len(value)
        if value and isinstance(value[0], str):
            words += [f"{path}={item}" for item in value if len(value) <= 3]
        else:
            for place, item in enumerate(
                value[: 1 if value and isinstance(value[0], dict) else 32]
            ):
                _walk(item, f"{path}.{place}", depth + 1, words, numbers)
    elif isinstance(value, str):
        words += [f"{path}={word}" for word in _WORD.findall(value[:120].lower()) if word.isalpha()]
    elif value is None or isinstance(value, bool):
        words.append(f"{path}={value}")
        numbers[path] = bool(value)
    else:
        numbers[path] = max(-1e15, min(1e15, value))


@lru_cache(65_536)
def _code(word: str) -> int:
    """From 1 to PAIRS - 1, and the same in every process. 0 is left for padding."""
    return 1 + zlib.crc32(word.encode(errors="replace")) % (PAIRS - 1)
