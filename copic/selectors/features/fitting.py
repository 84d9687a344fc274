"""PPO on the model `features`."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from copic.core.config import Config, PPOConfig
from copic.core.env import Json
from copic.models import sharing_cores
from copic.play.decision import NO_PLAN
from copic.selectors.credit import Replays
from copic.selectors.features.model import (
    CRITIC,
    STATE_NUMBERS,
    Reading,
    corrections,
    number_row,
    values,
)
from copic.selectors.ppo import ChoicePPO

_STATISTICS = ("mean", "scale", "plan_mean", "plan_scale")
_SETTINGS = PPOConfig(epochs=3, minibatch=512, entropy_weight=0.06)
# Most of the table is rarely met and means nothing, so it moves by the evidence and decays.
_TABLE = {"lr": 0.025, "eps": 3e-4, "weight_decay": 1e-4}
_NETWORK_RATE, _CRITIC_RATE = 0.0015, 0.006


def standardise(
    weights: Mapping[str, NDArray[np.float32]], readings: Sequence[Reading]
) -> list[str]:
    """Choose the state's numbers that vary, and set every number's mean and scale, once."""
    counts = Counter(path for reading in readings for path in reading.numbers)
    varying = (
        p for p, _ in counts.most_common() if len({r.numbers.get(p, 0) for r in readings}) > 1
    )
    paths = list(islice(varying, STATE_NUMBERS))
    numbers = np.array([number_row(reading.numbers, paths) for reading in readings])
    plans = np.concatenate([reading.plan_numbers for reading in readings])
    for prefix, rows in (("", numbers), ("plan_", plans)):
        spread = rows.std(0)
        weights[f"{prefix}mean"][:] = rows.mean(0)
        weights[f"{prefix}scale"][:] = 1 / np.where(spread > 0, spread, 1)
    for name in ("state", f"{CRITIC}state"):
        weights[name][:] *= min(1, math.sqrt(8 / max(1, len(paths))))
    return paths


class Fitting:
    """Its tensors share their memory with the arrays that it is given."""

    def __init__(
        self,
        weights: Mapping[str, NDArray[np.float32]],
        paths: Sequence[str],
        config: Config,
        checkpoint: Path | None,
    ) -> None:
        self._paths = paths
        self._weights = {
            name: torch.from_numpy(values).requires_grad_(name not in _STATISTICS)
            for name, values in weights.items()
        }
        critic = [weight for name, weight in self._weights.items() if name.startswith(CRITIC)]
        network = [
            self._weights[name]
            for name in ("state", "bias", "inner", "inner_bias", "plan", "words")
        ]
        groups: list[Json] = [
            {"params": [self._weights["pairs"]], **_TABLE},
            {"params": network, "lr": _NETWORK_RATE},
            {"params": critic, "lr": _CRITIC_RATE},
        ]
        self.ppo = ChoicePPO(groups, _SETTINGS, config.selector.temperature, torch.device("cpu"))
        if checkpoint:
            self.ppo.restore_optimizer(checkpoint)

    def update(self, replays: Replays, rate: float, seed: int) -> Json:
        readings: list[Reading] = [transition.memo for transition in replays.transitions]
        contexts = _stacked([np.array(reading.context) for reading in readings], 0)
        numbers = torch.tensor([number_row(r.numbers, self._paths) for r in readings]).float()
        plans = [_stacked(each, 0) for each in zip(*(r.plans for r in readings), strict=True)]
        priors = _stacked([reading.priors for reading in readings], NO_PLAN)

        def scores(rows: Tensor) -> tuple[Tensor, Tensor]:
            gains = corrections(
                self._weights, *(each[rows] for each in (contexts, numbers, *plans))
            )
            return priors[rows] + gains, values(self._weights, numbers[rows])

        with sharing_cores(torch.get_num_threads()):  # on such small tensors, threads only wait
            return self.ppo.update(replays, scores, rate, seed)


def _stacked(arrays: Sequence[NDArray[Any]], padding: float) -> Tensor:
    shape = np.max([array.shape for array in arrays], 0)
    stack = np.full((len(arrays), *shape), padding, arrays[0].dtype)
    for row, array in zip(stack, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stack)
