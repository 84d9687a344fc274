"""Reading a reply's revisions: search-and-replace edits to one program, or whole programs."""

import difflib
import re
from collections.abc import Iterator
from typing import NamedTuple

from copic.llm.calls import Reply
from copic.llm.replies import extract_programs, without_thinking

_HEADING = re.compile(r"(?im)^(?:#{2,4} *\**|\*\*)revision\b[ \d*]*[:.-]?(.*)$")
_SEARCH, _DIVIDER, _REPLACE = (
    re.compile(rf"(?im)^[ \t]*{marks}[ \t]*$\n?")
    for marks in ("<{4,9} *SEARCH", "={5,9}", ">{4,9} *REPLACE")
)
_IDEA = 300  # characters


class Written(NamedTuple):
    """A program, or else the parent with the edits that did not apply to it, and why."""

    source: str
    idea: str = ""
    unapplied: str = ""
    problem: str | None = None


class Misfit(ValueError):
    """An edit does not apply."""


def read_revisions(reply: Reply) -> list[Written]:
    answer = re.sub(r"\r\n?", "\n", without_thinking(reply.text))
    before, *parts = _HEADING.split(answer)
    found = []
    for heading, text in [("", before), *zip(parts[::2], parts[1::2], strict=True)]:
        idea = heading.strip(" *`")[:_IDEA]
        if not (reply.parent and _SEARCH.search(text)):
            found += [Written(s, idea) for s in extract_programs(text, reply.usage.cut_off)]
            continue
        try:
            found.append(Written(edited(reply.parent, text), idea))
        except Misfit as misfit:
            found.append(Written(reply.parent, idea, text.strip(), str(misfit)))
    return found


def edited(source: str, edits: str) -> str:
    """With all of the edits applied in turn."""
    for number, (search, replacement) in enumerate(_edits(edits), 1):
        try:
            source = _replaced(source, search, replacement)
        except Misfit as misfit:
            raise Misfit(f"the lines that edit {number} searches for {misfit}") from None
    return source


def _edits(text: str) -> Iterator[tuple[str, str]]:
    for number, edit in enumerate(_SEARCH.split(text)[1:], 1):
        body, *after = _REPLACE.split(edit, maxsplit=1)
        search, *replacement = _DIVIDER.split(body)
        if not after or len(replacement) != 1:
            raise Misfit(f"edit {number} needs one line ======= and one line >>>>>>> REPLACE.")
        yield search, replacement[0]


def _replaced(source: str, search: str, replacement: str) -> str:
    """Spaces at the end of a line never count. Nor does indentation, if it is all that is wrong."""
    if not search.strip():
        return f"{source.rstrip()}\n\n\n{replacement.strip()}\n"
    lines, wanted, new = source.split("\n"), _lines(search), _lines(replacement)
    for tidy in (str.rstrip, str.strip):
        have, want = [*map(tidy, lines)], [*map(tidy, wanted)]
        places = [n for n in range(len(have)) if have[n : n + len(want)] == want]
        if len(places) > 1:
            raise Misfit(f"stand in {len(places)} places. Add a line that tells them apart.")
        if places:
            first = next(n for n, line in enumerate(wanted) if line.strip())
            shift = _indent(lines[places[0] + first]) - _indent(wanted[first])
            lines[places[0] : places[0] + len(wanted)] = [_shifted(line, shift) for line in new]
            return "\n".join(lines)
    if source.count(search.strip()) == 1:  # part of a line
        return source.replace(search.strip(), replacement.strip())
    raise Misfit(f"are not in the program.{_hint(lines, wanted)}")


def _hint(lines: list[str], wanted: list[str]) -> str:
    have = [line.strip() for line in lines]
    for line in map(str.strip, wanted):
        if line not in have:
            close = difflib.get_close_matches(line[:200], have, 1)
            return f" It has no `{line[:200]}`" + (f", but `{close[0]}`." if close else ".")
    return " Each is there, but not in that order or not next to the others."


def _lines(text: str) -> list[str]:
    return text.split("\n")[:-1]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _shifted(line: str, shift: int) -> str:
    if not (shift and line.strip()):
        return line
    return " " * max(0, _indent(line) + shift) + line.lstrip()
