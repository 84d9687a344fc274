"""PGPO's loss: DPO on each set of pairs, plus the winners' negative log-likelihood.

SFT is the case with no losers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, logsigmoid

from copic.pgpo.chat import Example


@dataclass(frozen=True)
class Comparison:
    winner: Example
    loser: Example
    reference: float  # the previous iterate's log-likelihood of the winner, less the loser's


@dataclass(frozen=True)
class Lesson:
    """One term of the loss. Their mean is the whole, so any batch of them estimates it."""

    winner: Example
    imitation: float = 1.0  # the weight of the winner's negative log-likelihood
    comparison: Comparison | None = None
    preference: float = 0.0  # the weight of the comparison's DPO loss
    beta: float = 0.0

    def loss(self, model: Any) -> Tensor:
        winner = log_likelihood(model, self.winner)
        if self.comparison is None:
            return -self.imitation * winner
        margin = winner - log_likelihood(model, self.comparison.loser) - self.comparison.reference
        return -self.preference * logsigmoid(self.beta * margin) - self.imitation * winner


def lessons_from(
    driven: Sequence[Comparison], following: Sequence[Comparison], beta: float, sft_weight: float
) -> list[Lesson]:
    """Each set counts by its own mean, whatever its size. The plan-driven winners are imitated."""
    total = len(driven) + len(following)
    return [
        Lesson(pair.winner, imitation * total / len(pairs), pair, total / len(pairs), beta)
        for pairs, imitation in ((driven, sft_weight), (following, 0.0))
        for pair in pairs
    ]


def log_likelihood(model: Any, example: Example) -> Tensor:
    """Summed over the model's own tokens. No logits are computed for an observation."""
    tokens = torch.tensor(example.tokens, device=model.device)
    taught = torch.tensor(example.taught, device=model.device)
    logits = model(tokens[None], logits_to_keep=taught - 1, use_cache=False).logits[0]
    return -cross_entropy(logits.float(), tokens[taught], reduction="sum")
