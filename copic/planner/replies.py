"""Finding the code in an LLM's reply."""

import re
import textwrap

_FENCE = re.compile(r"(?P<indent>[ \t]*)(?P<marks>`{3,}|~{3,})[ \t]*(?P<language>[^`]*)")
_DEFINES_PLAN = re.compile(r"^def plan\s*\(", re.MULTILINE)


def without_thinking(reply: str) -> str:
    """Drop a reasoning model's notes. Some servers strip the opening tag, or the reply is cut."""
    answer = re.split(r"^\s*</think>|</think>\s*$", reply, maxsplit=1, flags=re.MULTILINE)[-1]
    return re.sub(r"\A\s*<think>.*?(</think>|\Z)", "", answer, flags=re.DOTALL)


def extract_programs(reply: str, cut_off: bool = False) -> list[str]:
    """Every complete program. One whose fence never closes is left out, even if it would run."""
    return [source for source in code_blocks(reply, cut_off) if _DEFINES_PLAN.search(source)]


def code_blocks(reply: str, cut_off: bool = False) -> list[str]:
    lines = re.split(r"\r\n?|\n", without_thinking(reply))
    if not any(map(_FENCE.fullmatch, lines)):
        blocks = [] if cut_off else [lines]  # bare code, as a chat page's copy button gives it
    else:
        blocks = _closed_blocks(lines)
    return [textwrap.dedent("\n".join(block)).strip("\n") + "\n" for block in blocks]


def _closed_blocks(lines: list[str]) -> list[list[str]]:
    blocks, opening, start = [], None, 0
    for number, line in enumerate(lines):
        fence = _FENCE.fullmatch(line.rstrip())
        if not fence or (opening and not _same_level(fence, opening)):
            continue
        if opening and not fence["language"]:
            blocks.append(lines[start:number])
            opening = None
        else:  # a second opening abandons the first
            opening, start = fence, number + 1
    return blocks


def _same_level(fence: re.Match[str], opening: re.Match[str]) -> bool:
    """A shorter or deeper fence is part of the code, as in a docstring."""
    deeper = len(fence["indent"]) >= len(opening["indent"]) + 4
    return fence["marks"].startswith(opening["marks"]) and not deeper
