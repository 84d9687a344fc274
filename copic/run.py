"""The run folder. docs/run-folder.md gives its format.

Every file is written whole or not at all. A piece of work writes its files first and then
`progress.json`, which alone says what counts: after a kill, the piece is simply done again.
"""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, model_validator

from copic.config import Config
from copic.env import Json
from copic.errors import CoPiCError
from copic.files import (
    UNFINISHED,
    read_record,
    read_records,
    read_text,
    refuse_links,
    write_atomically,
)
from copic.planner.ledger import FOLDER, Ledger
from copic.records import Episode, FileName, Pool, Program, Record
from copic.registry import registered_domain
from copic.results import Score
from copic.trust import vouch_for

FORMAT = 4
TSL = "TSL: it learned on the held-out tasks"
_LOCK = ".lock"

Method = Literal["CoPiC", "PGPO"]


class _Version(BaseModel):
    format: int


class Manifest(Record):
    format: int = FORMAT
    method: Method = "CoPiC"
    domain: str
    registered: bool  # whether that name finds the domain again
    config: Config
    caveat: str | None = None  # the domain's, so that the run can be shown without it
    open_ended: tuple[str, ...] = ()

    @property
    def caveats(self) -> list[str]:
        return [caveat for caveat in (self.caveat, self.config.tsl and TSL) if caveat]


class Revision(Record):
    """A program that was given or written, and what became of it."""

    name: FileName
    round: int
    parent: FileName | None = None
    kept: bool
    reason: str


class CategoryProgress(BaseModel):
    model_config = ConfigDict(extra="forbid")

    pool: list[FileName] = []
    served_by: FileName | None = None  # one program alone, instead of the selector
    validation: Score | None = None  # as the category is now served
    evolved: int = 0  # the last whole round of evolution; -1 until the first drafts are all there
    delay: int = 0  # the rounds of the run that went by while it waited for a planner
    paused: bool = False  # whether it stopped only for want of tokens or of replies
    improved: int = 0  # the last round that left the category better served
    stopped: str | None = None  # why evolution has ended
    revisions: list[Revision] = []

    @property
    def lacks_drafts(self) -> bool:
        return self.evolved < 0 and not self.stopped

    @model_validator(mode="after")
    def _migrated(self) -> Self:
        """Formats 1 to 3 counted a round that the planner never answered as done."""
        unanswered = re.search("planner.token_budget|the recording ends", self.stopped or "")
        if unanswered and not self.paused:
            self.paused, self.evolved = True, self.evolved - 1
        return self


class Progress(BaseModel):
    model_config = ConfigDict(extra="forbid")

    categories: dict[FileName, CategoryProgress] = {}  # those whose first programs exist
    batches: int = 0  # of training episodes, each followed by a PPO update
    validated: int = -1  # the last round, or PGPO's last iteration
    latest: int = 0  # the batch after which the selector last changed; 0 is untrained
    best: int = 0  # likewise, for the checkpoint that the agent uses; or PGPO's iteration
    metrics: int = 0  # lines of metrics.jsonl
    finished: bool = False


class Run:
    def __init__(self, folder: Path) -> None:
        path = folder / "run.json"
        if not path.is_file():
            raise CoPiCError(f"{folder} is not a run folder: it has no run.json.")
        refuse_links(folder)
        if (version := read_record(path, _Version).format) not in range(1, FORMAT + 1):
            raise CoPiCError(
                f"{folder} has format {version}, and this CoPiC reads up to {FORMAT}. "
                "Upgrade CoPiC."
            )
        self.folder = folder
        self.manifest = _migrated(read_record(path, Manifest))
        self.progress = read_record(folder / "progress.json", Progress)
        self.ledger = Ledger(folder / FOLDER)

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / "run.json").exists()

    @classmethod
    @contextmanager
    def open_for_training(cls, folder: Path, manifest: Manifest, resume: bool) -> Iterator[Self]:
        """Create the run or take it up again, and keep other trainings out of it."""
        cls.check_free(folder, resume)
        refuse_links(folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            held = FileLock(folder / _LOCK).acquire(blocking=False)
        except Timeout:
            raise CoPiCError(f"Another training is using {folder}.") from None
        except OSError as error:
            raise CoPiCError(f"Cannot write {folder}: {error.strerror}.") from None
        with held:
            cls.check_free(folder, resume)
            for leftover in folder.rglob(f".*{UNFINISHED}"):
                leftover.unlink()
            if not cls.exists(folder):
                write_atomically(folder / "progress.json", Progress().model_dump_json())
            vouch_for(folder, manifest.config)
            write_atomically(folder / "run.json", manifest.model_dump_json(indent=2) + "\n")
            yield cls(folder)

    @classmethod
    def check_free(cls, folder: Path, resume: bool) -> None:
        if cls.exists(folder):
            if not resume:
                raise CoPiCError(f"{folder} already holds a run. Use --resume, or a new folder.")
        elif folder.exists() and not (folder.is_dir() and all(map(_is_start, folder.iterdir()))):
            raise CoPiCError(f"{folder} exists and is not a run. Pick a new or empty folder.")

    def commit(self, *metrics: Json) -> None:
        """Make the work since the last commit count."""
        if metrics:
            lines = [json.dumps(entry) + "\n" for entry in (*self.metrics(), *metrics)]
            write_atomically(self.folder / "metrics.jsonl", "".join(lines))
            self.progress.metrics = len(lines)
        write_atomically(self.folder / "progress.json", self.progress.model_dump_json(indent=2))
        wanted = {self.checkpoint(self.progress.latest), self.checkpoint(self.progress.best)}
        for checkpoint in set(self.folder.glob("selector/batch-*")) - wanted:
            shutil.rmtree(checkpoint)

    @property
    def caveats(self) -> tuple[str, ...]:
        """What a result of the trained agent must say about its training."""
        caveats = {
            "training is not finished": not self.progress.finished,
            "trained on replayed replies": any(u.replayed for u in self.ledger.usages().values()),
            TSL: self.manifest.config.tsl,
        }
        return tuple(caveat for caveat, holds in caveats.items() if holds)

    def metrics(self) -> list[Json]:
        path, count = self.folder / "metrics.jsonl", self.progress.metrics
        lines = read_text(path).split("\n")[:count] if count else []
        try:
            return [json.loads(line) for line in lines]
        except ValueError as error:
            raise CoPiCError(f"{path} is damaged: {error}") from None

    def save_program(self, category: str, program: Program) -> None:
        write_atomically(self._program_file(category, program.name), program.source)

    def program(self, category: str, name: str) -> Program:
        return Program(name=name, source=read_text(self._program_file(category, name)))

    def pool(self, category: str) -> Pool:
        return tuple(self.program(category, n) for n in self.progress.categories[category].pool)

    def pools_by_round(self, category: str) -> list[Pool]:
        """The pool as each round of evolution left it, from the first drafts on."""
        progress, pools = self.progress.categories[category], []
        names: list[str] = []
        for round in range(max([progress.evolved, *(r.round for r in progress.revisions)]) + 1):
            for revision in progress.revisions:
                if revision.kept and revision.round == round:
                    place = names.index(revision.parent) if revision.parent else len(names)
                    names[place : place + 1] = [revision.name]
            pools.append(tuple(self.program(category, name) for name in names))
        return pools

    def checkpoint(self, batch: int) -> Path:
        return self.folder / "selector" / f"batch-{batch}"

    def iteration_folder(self, iteration: int) -> Path:
        return self.folder / f"iteration-{iteration}"

    def batch_file(self, batch: int) -> Path:
        return self.folder / "episodes" / f"batch-{batch}.jsonl"

    def validation_folder(self, category: str) -> Path:
        return self.folder / "validation" / category

    def validation_file(self, category: str, key: str) -> Path:
        return self.validation_folder(category) / f"{key}.jsonl"

    def _program_file(self, category: str, name: str) -> Path:
        return self.folder / "programs" / category / f"{name}.py"


def read_episodes(path: Path) -> list[Episode]:
    return read_records(path, Episode)


def _migrated(manifest: Manifest) -> Manifest:
    """Format 1 did not record what its domain says about results, so the domain is asked."""
    if manifest.format == 1 and manifest.registered:
        with suppress(CoPiCError):  # it is not installed here
            domain = registered_domain(manifest.domain)
            known = {"caveat": domain.caveat, "open_ended": tuple(domain.open_ended)}
            return manifest.model_copy(update=known)
    return manifest


def _is_start(path: Path) -> bool:
    """Whether a kill during the creation of a run could have left this file."""
    if path.name == "progress.json":
        return read_text(path) == Progress().model_dump_json()
    return path.name == _LOCK or path.name.endswith(UNFINISHED)
