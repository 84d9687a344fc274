"""The frozen blocks' keys and values for a prompt's start, which an episode's decisions share."""

from dataclasses import dataclass, field

import torch
from torch import Tensor


@dataclass
class Prefix:
    """Stands in for a transformers cache. The first pass fills it, and later ones only read it."""

    hidden: Tensor | None = None  # the tokens as they enter the last block, once it is filled
    _layers: dict[int, tuple[Tensor, Tensor]] = field(default_factory=dict)

    def update(
        self, keys: Tensor, values: Tensor, layer: int, *_: object, **__: object
    ) -> tuple[Tensor, Tensor]:
        if self.hidden is None:
            return self._layers.setdefault(layer, (keys, values))
        earlier_keys, earlier_values = self._layers[layer]
        return torch.cat([earlier_keys, keys], -2), torch.cat([earlier_values, values], -2)
