"""Finding the answer, and the code in it, in an LLM's reply."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator

_NAMES = "think|thinking|thought|reasoning|seed:think"
_THINKING = re.compile(
    rf"(?P<opening><(?:{_NAMES})>|\[THINK\]|◁think▷|<\|channel\|>analysis<\|message\|>)"
    rf"|</(?:{_NAMES})>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>",
    re.IGNORECASE,
)
_LOOKED_AT = 30  # tags; a model that is stuck may write thousands
_CODE = r"(?:def |class |import |from \S+ import |\"\"\"|''')"
_FENCE = re.compile(r"(?P<before>.*?)(?P<marks>`{3,}|~{3,})(?P<after>.*)")
_INFO = re.compile(rf"[ \t]*(?:(?!{_CODE})[\w+.:-]*)[ \t]*(?:(?P<code>{_CODE}.*)|\w+=\S+)?")
_DEFINES_PLAN = re.compile(r"^def plan\s*\(", re.MULTILINE)


def without_thinking(reply: str) -> str:
    """Drop a reasoning model's notes. Some servers strip the opening tag, or the reply is cut."""
    answer, place, thinking = "", 0, False
    for number, tag in enumerate(_THINKING.finditer(reply)):
        if number < _LOOKED_AT and _is_quoted(reply[place : tag.start()], reply[tag.end() :]):
            continue
        if tag["opening"] and re.search(r"\w $", reply[place : tag.start()][-2:]):
            continue  # in the middle of a sentence
        if tag["opening"]:
            answer += "" if thinking else reply[place : tag.start()] + "\n"
        elif not thinking:
            answer = ""
        place, thinking = tag.end(), bool(tag["opening"])
    return answer if thinking else answer + reply[place:]


def extract_programs(reply: str, cut_off: bool = False) -> list[str]:
    """Every complete program. After others, one whose fence never closes is taken to be cut."""
    return [source for source in code_blocks(reply, cut_off) if _DEFINES_PLAN.search(source)]


def code_blocks(reply: str, cut_off: bool = False) -> list[str]:
    answer = re.sub(r"(?m)^\s*<answer>|</answer>\s*$", "\n", without_thinking(reply))
    if re.search(r"(?m)^> ?```", answer):
        answer = re.sub(r"(?m)^> ?", "", answer)
    blocks = list(_fenced_blocks(answer))
    if blocks or cut_off or not answer.strip():
        return blocks
    if re.search(r"(?m)^\s*(```|~~~)|```\w+\s*$", answer):  # a lone block that was never closed
        return [code for code in _fenced_blocks(f"{answer}\n```") if parses(code)]
    return [_tidy(re.split(r"\r\n?|\n", answer))]  # as a chat page's copy button gives it


def _is_quoted(before: str, after: str) -> bool:
    """Whether the reply only speaks of a tag: between quotation marks, or in working code."""
    if before.endswith(tuple("`'\"")) and after.startswith(before[-1]) and after[:2] != "``":
        return True
    marked = f"{before}\ue000{after}"
    return any("\ue000" in code and parses(code) for code in (marked, *_fenced_blocks(marked)))


def parses(code: str) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True


def _fenced_blocks(text: str) -> Iterator[str]:
    opening: re.Match[str] | None = None
    code: list[str] = []
    lines = re.split(r"\r\n?|\n", text)[::-1]
    while lines:
        line = lines.pop()
        fence = _FENCE.fullmatch(line.rstrip())
        if opening and fence and not _is_outer(fence, opening):
            fence = None
        if opening and fence and _closes(fence):
            yield _tidy([*code, fence["before"]])
            # What follows may open the next block, even with no space between the two fences.
            lines.append(fence["marks"][len(opening["marks"]) :] + fence["after"])
            opening = None
        elif fence and (first_lines := _opens(fence)) is not None:
            opening, code = fence, first_lines  # a second opening abandons the first
        else:
            code.append(line)


def _is_outer(fence: re.Match[str], opening: re.Match[str]) -> bool:
    """A shorter or deeper fence is part of the code, as in a docstring."""
    before = fence["before"]
    if before.strip():
        return fence["marks"] == opening["marks"] and "#" not in before
    outer = opening["before"] if not opening["before"].strip() else ""
    return fence["marks"].startswith(opening["marks"]) and len(before) < max(4, len(outer) + 2)


def _closes(fence: re.Match[str]) -> bool:
    after = fence["after"]
    if fence["before"].strip():  # at the end of the last line of code
        return not after
    return len(fence["marks"]) >= 6 or not re.match(r"\w| *(?i:python|py)\d*$", after)


def _opens(fence: re.Match[str]) -> list[str] | None:
    """The code on the fence's own line, if any. None if the line only speaks of a fence."""
    if info := _INFO.fullmatch(fence["after"]):
        return [info["code"]] if info["code"] else []
    return None if fence["before"].strip() or "`" in fence["after"] else []


def _tidy(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(lines)).strip("\n") + "\n"
