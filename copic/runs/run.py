"""Reading a run folder. docs/run-folder.md gives its format."""

import json
from pathlib import Path

from copic.core.domain import Domain
from copic.core.env import Json
from copic.core.errors import CoPiCError
from copic.core.files import read_record, read_records, read_text, refuse_links
from copic.core.records import Episode, Pool, Program, digest
from copic.core.registry import registered_domain
from copic.core.tasks import Part
from copic.llm.ledger import FOLDER, Ledger
from copic.runs.formats import TSL, Manifest, Progress


class Run:
    def __init__(self, folder: Path) -> None:
        if not self.exists(folder):
            raise CoPiCError(f"{folder} is not a run folder: it has no run.json.")
        refuse_links(folder)
        self.folder, self.metrics_file = folder, folder / "metrics.jsonl"
        self.served_file = folder / "episodes" / "served.jsonl"
        self.manifest = Manifest.read(folder / "run.json")
        self.progress = read_record(folder / "progress.json", Progress)
        self.ledger = Ledger(folder / FOLDER)

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / "run.json").exists()

    @property
    def caveats(self) -> tuple[str, ...]:
        """What a result of the trained agent must say about its training."""
        caveats = {
            "training is not finished": not self.progress.finished,
            "trained on replayed replies": any(u.replayed for u in self.ledger.usages().values()),
            TSL: self.manifest.config.tsl,
        }
        return tuple(caveat for caveat, holds in caveats.items() if holds)

    def domain(self) -> Domain:
        if not self.manifest.registered:
            raise CoPiCError(
                f"{self.folder} was trained on '{self.manifest.domain}', a domain that is not "
                f"registered. Pass it in: {self.manifest.method}Agent.load(path, domain=...)."
            )
        return registered_domain(self.manifest.domain)

    def metrics(self) -> list[Json]:
        count = self.progress.metrics
        lines = read_text(self.metrics_file).split("\n")[:count] if count else []
        try:
            return [json.loads(line) for line in lines]
        except ValueError as error:
            raise CoPiCError(f"{self.metrics_file} is damaged: {error}") from None

    def program(self, category: str, name: str) -> Program:
        return Program(name=name, source=read_text(self.program_file(category, name)))

    def pool(self, category: str) -> Pool:
        return tuple(self.program(category, n) for n in self.progress.categories[category].pool)

    def led(self, category: str) -> Pool:
        """The pool with its best program first, where that is known."""
        leader = self.progress.categories[category].leader
        return tuple(sorted(self.pool(category), key=lambda program: program.name != leader))

    def served(self, category: str) -> Pool:
        """What the trained agent plays: one program alone, or the whole pool."""
        alone = self.progress.categories[category].served_by
        return tuple(program for program in self.led(category) if alone in (None, program.name))

    def first_pool(self, category: str) -> Pool:
        """The programs that were given or drafted, before any tuning."""
        revisions = self.progress.categories[category].revisions
        first = (each for each in revisions if each.kept and not (each.round or each.tuned))
        return tuple(self.program(category, each.name) for each in first)

    def pools_by_round(self, category: str) -> list[Pool]:
        """The pool as each round of evolution left it, from the first drafts on."""
        revisions, pools = self.progress.categories[category].revisions, []
        names: list[str] = []
        for round in range(max((revision.round for revision in revisions), default=0) + 1):
            for revision in revisions:
                if revision.kept and revision.round == round:
                    old = revision.replaces or revision.parent
                    place = names.index(old) if old else len(names)
                    names[place : place + 1] = [revision.name]
            pools.append(tuple(self.program(category, name) for name in names))
        return pools

    def batches(self) -> dict[int, int | None]:
        """The round of each batch of training episodes. The selector's practice has none."""
        entries = (each for each in self.metrics() if each["kind"] == "batch")
        return {each["batch"]: None if "practised" in each else each["round"] for each in entries}

    def checkpoint(self, batch: int) -> Path:
        return self.folder / "selector" / f"batch-{batch}"

    def iteration_folder(self, iteration: int) -> Path:
        return self.folder / f"iteration-{iteration}"

    def batch_file(self, batch: int) -> Path:
        return self.folder / "episodes" / f"batch-{batch}.jsonl"

    def outcomes_file(self, category: str, pool: Pool, batch: int | None, part: Part) -> Path:
        """Of one program alone, or of a pool with the selector as it was after `batch`."""
        name = digest(pool) if batch is None else f"{digest(pool)}-batch-{batch}"
        name += "" if part == "validation" else f"-{part}"
        return self.folder / "validation" / category / f"{name}.jsonl"

    def program_file(self, category: str, name: str) -> Path:
        return self.folder / "programs" / category / f"{name}.py"


def read_episodes(path: Path) -> list[Episode]:
    return read_records(path, Episode)
