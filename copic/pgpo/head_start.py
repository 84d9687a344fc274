"""Copying another run's SFT, where it would come out the same. Variants of a method share it."""

import logging
from collections.abc import Iterable
from pathlib import Path

from copic.core.config import Config
from copic.core.files import UNFINISHED, write_atomically
from copic.llm.ledger import FOLDER
from copic.pgpo.layout import EXPERTS, PLANS
from copic.runs.in_force import MACHINE
from copic.runs.run import Run

logger = logging.getLogger(__name__)

_AFTER_SFT = {
    *("method", "iterations", "exploration_tasks", "pairs", "rollouts", "samples"),
    *("shorter_wins", "partial_scores", "recoveries", "following", "scorer_rollouts"),
    *("corrections", "whole_losers", "rehearsal"),
    *("epochs", "batch", "betas", "rates", "sft_weight"),
}


def twin_of(domain: str, config: Config, folders: Iterable[Path]) -> Run | None:
    """The first of these runs that has done the SFT which `config` asks for."""
    for run in map(Run, filter(Run.exists, folders)):
        manifest = run.manifest
        alike = manifest.domain == domain and _up_to_sft(manifest.config) == _up_to_sft(config)
        if alike and run.progress.validated >= 0 and (run.folder / EXPERTS).exists():
            return run
    return None


def copy_sft(twin: Run, out: Path) -> None:
    """With the replies that its plans came from, so that their tokens count here too."""
    logger.info("SFT is copied from %s.", twin.folder)
    parts = twin.folder / FOLDER, twin.folder / PLANS, twin.iteration_folder(0)
    files = [path for part in parts for path in sorted(part.rglob("*")) if path.is_file()]
    for path in [*files, twin.folder / EXPERTS]:  # last, as it tells that the copy is whole
        if not path.name.endswith(UNFINISHED):
            write_atomically(out / path.relative_to(twin.folder), path.read_bytes())


def _up_to_sft(config: Config) -> dict[str, object]:
    return config.model_dump(exclude=MACHINE | {"pgpo": MACHINE["pgpo"] | _AFTER_SFT})
