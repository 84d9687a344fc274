"""A run folder while a training writes to it.

Every file is written whole or not at all. A piece of work writes its files first and then
`progress.json`, which alone says what counts: after a kill, the piece is simply done again.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from copic.core.env import Json
from copic.core.errors import CoPiCError
from copic.core.files import UNFINISHED, append_text, read_text, refuse_links, write_atomically
from copic.core.records import Program
from copic.runs.formats import Manifest, Progress
from copic.runs.run import Run
from copic.runs.trust import vouch_for

_LOCK = ".lock"


class OpenRun(Run):
    def commit(self, *metrics: Json) -> None:
        """Make the work since the last commit count."""
        if metrics:
            append_text(self.metrics_file, "".join(json.dumps(entry) + "\n" for entry in metrics))
            self.progress.metrics += len(metrics)
        write_atomically(self.folder / "progress.json", self.progress.model_dump_json(indent=2))
        in_use = (its.checkpoint for its in self.progress.categories.values())
        wanted = set(map(self.checkpoint, (self.progress.latest, *in_use)))
        for checkpoint in set(self.folder.glob("selector/batch-*")) - wanted:
            shutil.rmtree(checkpoint)

    def save_program(self, category: str, program: Program) -> None:
        write_atomically(self.program_file(category, program.name), program.source)


@contextmanager
def open_run(folder: Path, manifest: Manifest, resume: bool) -> Iterator[OpenRun]:
    """Create the run or take it up again, and keep other trainings out of it."""
    check_free(folder, resume)
    refuse_links(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise CoPiCError(f"Another training is using {folder}.") from None
    except OSError as error:
        raise CoPiCError(f"Cannot write {folder}: {error.strerror}.") from None
    with held:
        check_free(folder, resume)
        for leftover in folder.rglob(f".*{UNFINISHED}"):
            leftover.unlink()
        if not Run.exists(folder):
            write_atomically(folder / "progress.json", Progress().model_dump_json())
        vouch_for(folder, manifest.config)
        write_atomically(folder / "run.json", manifest.model_dump_json(indent=2) + "\n")
        run = OpenRun(folder)
        write_atomically(run.metrics_file, "".join(json.dumps(e) + "\n" for e in run.metrics()))
        yield run


def check_free(folder: Path, resume: bool) -> None:
    if Run.exists(folder):
        if not resume:
            raise CoPiCError(f"{folder} already holds a run. Use --resume, or a new folder.")
    elif folder.exists() and not (folder.is_dir() and all(map(_is_start, folder.iterdir()))):
        raise CoPiCError(f"{folder} exists and is not a run. Pick a new or empty folder.")


def _is_start(path: Path) -> bool:
    """Whether a kill during the creation of a run could have left this file."""
    if path.name == "progress.json":
        return read_text(path) == Progress().model_dump_json()
    return path.name == _LOCK or path.name.endswith(UNFINISHED)
