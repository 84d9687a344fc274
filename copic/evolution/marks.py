"""The constants that a program marks for tuning, as in `LEVEL = 30  # tune 20..40`."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

_NUMBER = r"[-+]?(?:\d[\d_]*(?:\.(?!\.)[\d_]*)?|\.\d[\d_]*)(?:[eE][-+]?\d+)?"
_MARK = re.compile(
    rf"(?im)^(?P<name>[^\W\d]\w*)[ \t]*(?::[ \t]*\w+[ \t]*)?=[ \t]*(?P<value>{_NUMBER})[ \t]*"
    rf"#.*?\btune:?[ \t]+(?P<low>{_NUMBER})[ \t]*\.\.[ \t]*(?P<high>{_NUMBER})"
)
_DIGITS = 3  # of its range, to which a fraction is rounded


class Mark(NamedTuple):
    name: str
    value: float
    low: float
    high: float
    whole: bool
    span: tuple[int, int]  # of the value, in the source

    @property
    def share(self) -> float:
        """How far along its range it stands."""
        return min(1.0, max(0.0, (self.value - self.low) / (self.high - self.low)))

    def at(self, share: float) -> float:
        value = self.low + min(1.0, max(0.0, share)) * (self.high - self.low)
        if self.whole:
            return round(value)
        value = round(value, _DIGITS - math.ceil(math.log10(self.high - self.low)))
        return min(self.high, max(self.low, value))


def marks_in(source: str) -> list[Mark]:
    found = []
    for match in _MARK.finditer(source):
        texts = [text.replace("_", "") for text in match.group("value", "low", "high")]
        value, *ends = map(float, texts)
        low, high = sorted(ends)
        if 0 < high - low < math.inf:
            whole = all(text.lstrip("+-").isdigit() for text in texts)
            found.append(Mark(match["name"], value, low, high, whole, match.span("value")))
    return found


def with_values(source: str, marks: Sequence[Mark], shares: Sequence[float]) -> str:
    for mark, share in reversed([*zip(marks, shares, strict=True)]):
        start, end = mark.span
        source = f"{source[:start]}{mark.at(float(share))!r}{source[end:]}"
    return source
