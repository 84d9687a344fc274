"""What acts for a PGPO agent: a model, as it came or as an iteration left it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from copic import settings
from copic.config import Config, PGPOConfig
from copic.domain import Domain, Task
from copic.errors import CoPiCError
from copic.files import read_record
from copic.pgpo.frame import Frame
from copic.pgpo.layout import FRAME, MANNER, MODEL, stage_name, weights_file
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
    frame: Frame | None = None
    history: tuple[str, ...] = ()  # what results must say about its training

    @classmethod
    def untrained(cls, domain: Domain, chosen: Config) -> Self:
        """Unless PGPO exported it, it is shown the rules and asked for no plan."""
        from copic.models import model_name  # torch takes seconds to import

        model = model_name(chosen.pgpo.model, chosen.pgpo.device)
        manner, stage = {"rules": True, "plan": "none"}, "not fine-tuned"
        if (path := Path(model, MANNER)).is_file():
            manner = read_record(path, PGPOConfig).model_dump(include=set(manner))
            stage = "as PGPO exported it"
        own = Config.layered(chosen.chosen(), {"pgpo": manner | {"model": model}})
        return cls(domain, settings.for_rollouts(settings.for_domain(domain, own)), stage)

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
        stage = "PGPO " * bool(iteration) + stage_name(iteration) + _PLANS[config.pgpo.plan]
        exported = (
            progress.finished and iteration == progress.best and (run.folder / MODEL).exists()
        )
        merged = run.folder / MODEL if exported else None
        weights, frame = weights_file(run, iteration), read_record(run.folder / FRAME, Frame)
        return cls(domain, config, stage, weights, merged, frame, run.caveats)

    @cached_property
    def player(self) -> "Player":
        from copic.pgpo.weights import Backbone

        name = str(self.merged or self.config.pgpo.model)
        backbone = Backbone(name, self.domain, self.config, self.frame)
        return backbone.player(None if self.merged else self.weights)

    def label(self, categories: list[str]) -> str:
        return f"{self.config.pgpo.model}, {self.stage}"

    def play(
        self, workers: Workers, tasks: Mapping[str, Sequence[Task]], seed: int, trace: bool = True
    ) -> dict[str, Played]:
        """All categories together, to keep each pass full. The metrics need every trace."""
        episodes = self.player.attempt(workers, [t for its in tasks.values() for t in its], seed)
        return {category: Played(its) for category, its in grouped(episodes).items()}
