"""Progress bars, drawn only on a terminal."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

Item = TypeVar("Item")


def tracked(items: Sequence[Item], title: str | None) -> Iterable[Item]:
    """With no title there is no bar."""
    console = Console(stderr=True)
    hidden = title is None or not console.is_terminal
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
    left = TimeRemainingColumn(compact=True), TextColumn("left")
    with Progress(*columns, *left, console=console, transient=True, disable=hidden) as progress:
        yield from progress.track(items, description=escape(title or ""))
