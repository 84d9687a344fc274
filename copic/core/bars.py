"""Progress bars, drawn only on a terminal."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track

Item = TypeVar("Item")


def tracked(items: Sequence[Item], title: str | None) -> Iterable[Item]:
    """With no title there is no bar."""
    console = Console(stderr=True)
    hidden = title is None or not console.is_terminal
    return track(items, escape(title or ""), console=console, transient=True, disable=hidden)
