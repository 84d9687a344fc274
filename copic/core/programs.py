"""Reading a folder of programs."""

from collections.abc import Iterable
from pathlib import Path

from copic.core.errors import CoPiCError
from copic.core.files import read_text
from copic.core.records import Pool, Program


def read_pools(folder: Path, categories: Iterable[str]) -> dict[str, Pool]:
    """A category's pool is the `*.py` files in its subfolder or, if it has none, in `folder`."""
    if not folder.is_dir():
        raise CoPiCError(f"{folder} is not a folder of programs.")
    subfolders = {path.name.lower(): path for path in folder.iterdir() if path.is_dir()}
    pools = {name: _read_pool(subfolders.get(name.lower(), folder)) for name in categories}
    if not any(pools.values()):
        raise CoPiCError(
            f"{folder} holds no programs. Put *.py files in it, or in subfolders named "
            f"{', '.join(pools)}."
        )
    return pools


def _read_pool(folder: Path) -> Pool:
    return tuple(
        Program(name=path.stem, source=read_text(path))
        for path in sorted(folder.iterdir())
        if path.suffix.lower() == ".py" and not path.name.startswith((".", "__"))
    )
