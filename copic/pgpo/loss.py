"""The loss: DPO on each set of pairs, plus the winners' negative log-likelihood.

SFT is the case with no losers. The loss is a mean over lessons, so any batch estimates it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from copic.pgpo.chat import Example
from copic.pgpo.likelihood import Likelihood


@dataclass(frozen=True)
class Imitation:
    example: Example

    def loss(self, likelihood: Likelihood) -> Tensor:
        return -likelihood(self.example)[0]


@dataclass(frozen=True)
class Comparison:
    winner: Example
    loser: Example
    preference: float = 1.0  # the weight of its DPO loss
    imitation: float = 1.0  # and of the winner's negative log-likelihood


@dataclass(frozen=True)
class Preference:
    """All comparisons with one losing game, which is read once for them."""

    comparisons: Sequence[Comparison]
    references: Tensor  # the previous iterate's log-likelihood of each winner, less its loser's
    beta: float

    @classmethod
    def against(cls, reference: Likelihood, comparisons: Sequence[Comparison], beta: float) -> Self:
        longest_first = sorted(comparisons, key=lambda each: -len(each.loser.tokens))
        with torch.no_grad():
            losers, winners = _sides(reference, longest_first)
        return cls(longest_first, winners - losers, beta)

    def loss(self, likelihood: Likelihood) -> Tensor:
        losers, winners = _sides(likelihood, self.comparisons)
        dpo = -logsigmoid(self.beta * (winners - losers - self.references))
        preference = dpo.new_tensor([each.preference for each in self.comparisons])
        imitation = dpo.new_tensor([each.imitation for each in self.comparisons])
        return preference @ dpo - imitation @ winners


Lesson = Imitation | Preference


def _sides(likelihood: Likelihood, comparisons: Sequence[Comparison]) -> tuple[Tensor, ...]:
    losers, winners = [c.loser for c in comparisons], [c.winner for c in comparisons]
    return likelihood(*losers, *winners).chunk(2)
