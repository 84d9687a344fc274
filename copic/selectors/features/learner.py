"""Keeping the model `features`. Only learning imports torch."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import safetensors.numpy
from pydantic import RootModel
from safetensors import SafetensorError

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.env import Json
from copic.core.errors import CoPiCError
from copic.core.files import read_record, write_atomically
from copic.core.records import Episode, derive_seed
from copic.play.contracts import Learner, Selector
from copic.selectors.credit import Replays
from copic.selectors.features.model import STATE_NUMBERS, FeatureModel, new_weights

if TYPE_CHECKING:
    from copic.selectors.features.fitting import Fitting

_WEIGHTS, _PATHS = "features.safetensors", "numbers.json"


class Features(Learner):
    label = "features"
    batch_choices = 3_000

    def __init__(self, domain: Domain, config: Config) -> None:
        super().__init__(domain, config)
        if not config.selector.anchored:
            raise CoPiCError(
                "The selector 'features' needs selector.anchored, which is turned off."
            )
        self.weights = new_weights(derive_seed(config.seed, "selector"))
        self.paths: list[str] = []
        self._fitting: Fitting | None = None
        self._restored: Path | None = None

    def frozen(self) -> Selector:
        return FeatureModel({name: each.copy() for name, each in self.weights.items()}, self.paths)

    def learn(self, episodes: Sequence[Episode], rate: float, seed: int) -> Json:
        from copic.selectors.features.fitting import Fitting, standardise

        replays = Replays(episodes)
        if len(replays.transitions) < 2:
            return {}
        if not self.weights["plan_scale"].any():
            self.paths = standardise(self.weights, [each.memo for each in replays.transitions])
        if self._fitting is None:
            self._fitting = Fitting(self.weights, self.paths, self.config, self._restored)
        return self._fitting.update(replays, rate, seed)

    def save(self, checkpoint: Path) -> None:
        write_atomically(checkpoint / _WEIGHTS, safetensors.numpy.save(self.weights))
        write_atomically(checkpoint / _PATHS, json.dumps(self.paths))
        if self._fitting:
            self._fitting.ppo.save_optimizer(checkpoint)

    def restore(self, checkpoint: Path) -> None:
        trained = read_model(checkpoint)
        self.weights, self.paths = dict(trained.weights), list(trained.paths)
        self._fitting, self._restored = None, checkpoint


def read_model(checkpoint: Path) -> FeatureModel:
    try:
        weights = safetensors.numpy.load_file(checkpoint / _WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise CoPiCError(f"{checkpoint / _WEIGHTS} is missing or damaged: {error}") from None
    paths = read_record(checkpoint / _PATHS, RootModel[list[str]]).root
    ours, theirs = ({n: w.shape for n, w in each.items()} for each in (new_weights(0), weights))
    if ours != theirs or len(paths) > STATE_NUMBERS:
        raise CoPiCError(f"The weights in {checkpoint} are not those of 'features'.")
    return FeatureModel({name: weights[name] for name in ours}, paths)  # in the optimiser's order
