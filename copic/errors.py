"""The errors that a user can do something about."""

from pathlib import Path

from pydantic import ValidationError


class CoPiCError(Exception):
    """A fault in the input or the set-up. The message names the cause."""


class AwaitingReplies(CoPiCError):
    """The manual planner has written prompts, and training needs their replies to go on."""

    def __init__(self, files: dict[Path, Path]) -> None:
        self.files = files
        pairs = "".join(f"\n  {prompt}\n    -> {reply.name}" for prompt, reply in files.items())
        super().__init__(
            f"Give each prompt to a chat model, save its whole reply beside it, and resume:{pairs}"
        )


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
