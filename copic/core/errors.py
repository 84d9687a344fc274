"""The errors that a user can do something about."""

from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

Item = TypeVar("Item")


class CoPiCError(Exception):
    """A fault in the input or the set-up. The message names the cause."""


class BadOutput(CoPiCError):
    """An env returned something that CoPiC cannot use, such as a reward of NaN."""


class PlannerError(CoPiCError):
    """The LLM gave no reply that can be used."""


class Hung(ChildProcessError):
    """A worker stayed silent for too long, and was ended."""


class AwaitingReplies(CoPiCError):
    """The manual planner has written prompts, and training needs their replies to go on."""

    def __init__(self, files: dict[Path, Path]) -> None:
        self.files = files
        pairs = "".join(f"\n  {prompt}\n    -> {reply.name}" for prompt, reply in files.items())
        super().__init__(
            f"Give each prompt to a chat model, save its whole reply beside it, and resume:{pairs}"
        )

    def __reduce__(self) -> tuple[type["AwaitingReplies"], tuple[dict[Path, Path]]]:
        return type(self), (self.files,)


def for_each(items: Iterable[Item], work: Callable[[Item], None]) -> None:
    """Pause for the manual planner only once every item has written its prompts."""
    waiting: dict[Path, Path] = {}
    for item in items:
        try:
            work(item)
        except AwaitingReplies as pause:
            waiting |= pause.files
    if waiting:
        raise AwaitingReplies(waiting)


def require_extra(extra: str, module: str, package: str = "copic") -> None:
    """If `module` is missing, say which extra of `package` installs it."""
    if find_spec(module) is None:
        raise CoPiCError(f'{module} is not installed. Run: pip install "{package}[{extra}]"')


def explain(error: ValueError) -> str:
    """Say on one line what is wrong with a file's contents, naming each key at fault."""
    if not isinstance(error, ValidationError):
        return str(error)
    problems = []
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            problems.append(f"unknown key '{key}'")
        else:
            problems.append(f"'{key}': {problem['msg']}" if key else problem["msg"])
    return "; ".join(problems)
