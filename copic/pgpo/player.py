"""What plays for a PGPO agent: a model, as it came or as an iteration left it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from copic.core.config import Config, PGPOConfig
from copic.core.domain import Domain, Task
from copic.core.errors import CoPiCError
from copic.core.files import checksum, read_record
from copic.core.locks import fork_safe_lock
from copic.core.records import Episode
from copic.pgpo.frame import Frame
from copic.pgpo.layout import FRAME, MANNER, MODEL, weights_file
from copic.play.player import Player
from copic.play.workers.crew import Workers
from copic.runs.in_force import other_setting
from copic.runs.run import Run

if TYPE_CHECKING:
    from copic.pgpo.actor import ModelActor

ROLLOUTS = 16  # episodes at once
_PLANS = {"pcode": "", "prose": ", plans in prose", "none": ", no plans"}
# With other values of these, it is another model.
_INGRAINED = ("method", "model", "lora_rank", "plan", "working", "rules")
# With the same weights, only these change how it plays.
_IN_PLAY = {
    *("model", "precision", "lora_rank", "plan", "rules", "repeats"),
    *("max_tokens", "max_plan_tokens", "max_action_tokens"),
}

_loading = fork_safe_lock()


def for_rollouts(config: Config) -> Config:
    """One pass serves many episodes, so cores are no limit, except on Ray: a worker books one."""
    return config if config.ray else Config.layered({"workers": ROLLOUTS}, config.given())


@dataclass(frozen=True)
class ModelPlayer(Player):
    stage: str
    weights: Path | None = None  # an iteration's, to put on the config's model
    merged: Path | None = None  # a folder that holds the two together
    frame: Frame | None = None

    @classmethod
    def untrained(cls, domain: Domain, config: Config) -> Self:
        """Unless PGPO exported it, it is shown the rules and asked for no plan."""
        from copic.models import model_name  # torch takes seconds to import

        model = model_name(config.pgpo.model, config.pgpo.device)
        manner, stage = {"rules": True, "plan": "none"}, "not fine-tuned"
        if (path := Path(model, MANNER)).is_file():
            manner = read_record(path, PGPOConfig).model_dump(include=set(manner))
            stage = "as PGPO exported it"
        return cls(domain, for_rollouts(config.updated({"pgpo": manner | {"model": model}})), stage)

    @classmethod
    def of_run(cls, domain: Domain, config: Config, run: Run, iteration: int | None = None) -> Self:
        """By default, the iteration that validation chose."""
        progress, own = run.progress, run.manifest.config.pgpo
        for key in _INGRAINED:
            asked = getattr(config.pgpo, key)
            if asked != getattr(own, key):
                raise other_setting(run, f"pgpo.{key}", asked, "play the run")
        iteration = progress.best if iteration is None else iteration
        if progress.validated < 0:
            raise CoPiCError(f"{run.folder} has no trained model yet. Resume its training.")
        if not 0 <= iteration <= progress.validated:
            raise CoPiCError(
                f"{run.folder} has the iterations 0 to {progress.validated}, not {iteration}."
            )
        stage = f"{own.method.upper()} iteration {iteration}" if iteration else "SFT"
        stage += _PLANS[own.plan]
        exported = progress.finished and iteration == progress.best
        merged = run.folder / MODEL if exported and (run.folder / MODEL).exists() else None
        weights, frame = weights_file(run, iteration), read_record(run.folder / FRAME, Frame)
        return cls(domain, for_rollouts(config), stage, weights, merged, frame, caveats=run.caveats)

    def attempt(
        self, workers: Workers, tasks: Sequence[Task], seed: int, trace: bool
    ) -> list[Episode]:
        """All categories together, to keep each pass full. The metrics need every trace."""
        return self.actor().attempt(workers, tasks, seed)

    def label(self, categories: Sequence[str]) -> str:
        return f"{self.config.pgpo.model}, {self.stage}"

    def identity(self, category: str) -> object:
        settings = self.config.pgpo.model_dump(include=_IN_PLAY)
        return settings, self.weights and checksum(self.weights)

    def actor(self) -> "ModelActor":
        with _loading:
            return self._actor

    @cached_property
    def _actor(self) -> "ModelActor":
        from copic.pgpo.weights import Backbone

        name = str(self.merged or self.config.pgpo.model)
        backbone = Backbone(name, self.domain, self.config, self.frame)
        return backbone.actor(None if self.merged else self.weights)
