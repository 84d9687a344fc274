"""What acts for a PGPO agent: a model, as it came or as an iteration left it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from copic import settings
from copic.config import Config
from copic.domain import Domain, Task
from copic.episode import Job
from copic.errors import CoPiCError
from copic.pgpo.layout import MODEL, weights_file
from copic.records import derive_seed
from copic.results import Played
from copic.run import Run
from copic.tasks import grouped
from copic.workers import Workers

if TYPE_CHECKING:
    from copic.pgpo.player import Player

_PLANS = {"pcode": "", "prose": ", plans in prose", "none": ", no plans"}


@dataclass(frozen=True)
class ModelPolicy:
    domain: Domain
    config: Config
    stage: str
    weights: Path | None = None  # an iteration's, to put on the config's model
    merged: Path | None = None  # a folder that holds the two together
    history: tuple[str, ...] = ()  # what results must say about its training

    @classmethod
    def untrained(cls, domain: Domain, chosen: Config) -> Self:
        """It has learned neither the rules nor to write a plan, so it is shown the rules."""
        from copic.models import default_model  # torch takes seconds to import

        model = chosen.pgpo.model or default_model(chosen.pgpo.device)
        own = {"pgpo": {"rules": True, "plan": "none", "model": model}}
        config = settings.for_domain(domain, Config.layered(chosen.chosen(), own))
        return cls(domain, settings.for_rollouts(config), "not fine-tuned")

    @classmethod
    def of_run(cls, domain: Domain, config: Config, run: Run, iteration: int | None = None) -> Self:
        """By default, the iteration that validation chose."""
        progress, config = run.progress, settings.for_rollouts(config)
        iteration = progress.best if iteration is None else iteration
        if progress.validated < 0:
            raise CoPiCError(f"{run.folder} has no trained model yet. Resume its training.")
        if not 0 <= iteration <= progress.validated:
            raise CoPiCError(
                f"{run.folder} has the iterations 0 to {progress.validated}, not {iteration}."
            )
        stage = (f"PGPO iteration {iteration}" if iteration else "SFT") + _PLANS[config.pgpo.plan]
        exported = (
            progress.finished and iteration == progress.best and (run.folder / MODEL).exists()
        )
        merged = run.folder / MODEL if exported else None
        return cls(domain, config, stage, weights_file(run, iteration), merged, run.caveats)

    @cached_property
    def player(self) -> "Player":
        from copic.pgpo.weights import Backbone

        backbone = Backbone(str(self.merged or self.config.pgpo.model), self.domain, self.config)
        return backbone.player(None if self.merged else self.weights)

    def label(self, categories: list[str]) -> str:
        return f"{self.config.pgpo.model}, {self.stage}"

    def play(
        self, workers: Workers, tasks: Mapping[str, Sequence[Task]], seed: int, trace: bool = True
    ) -> dict[str, Played]:
        """All categories together, to keep each pass full. The metrics need every trace."""
        everything = [task for its in tasks.values() for task in its]
        jobs = [Job(task, None, derive_seed(seed, task.id), trace=True) for task in everything]
        episodes = self.player.play(workers, jobs, "Playing")
        return {category: Played(its) for category, its in grouped(episodes).items()}
