"""The log-likelihood of trajectories under a model that is being trained."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.checkpoint import checkpoint
from transformers import AttentionInterface

from copic.pgpo.attention import causal_attention
from copic.pgpo.chat import Example
from copic.pgpo.shapes import padded, shared_start

_GRAIN = 32  # tokens
_MOST_KEPT = 896  # tokens whose activations are kept; a longer row has some layers compute again
_MOST_LOGITS = 192  # tokens whose logits exist at once: each takes about as much as its activations


@dataclass(frozen=True)
class _Branch:
    """An example's place in the row. Its first `shared` tokens are those at the row's start."""

    shared: int
    own: slice

    def place(self, position: int) -> int:
        return position if position < self.shared else self.own.start + position - self.shared


class Likelihood:
    def __init__(self, model: Any, precision: str = "float32", recompute: bool = False) -> None:
        model.set_attn_implementation("copic_branches")
        # transformers renamed this during version 5.
        renamed = getattr(model, "activation_checkpointing_enable", None)
        (renamed or model.gradient_checkpointing_enable)()
        self.model, self._most_kept = model.eval(), 0 if recompute else _MOST_KEPT
        self._mixed = model.dtype != getattr(torch, precision)

    def __call__(self, *examples: Example) -> Tensor:
        """Of each, summed over its taught tokens. A start shared with the first is read once."""
        model, tokens, positions, branches = self.model, list[int](), list[int](), []
        for example in examples:
            shared = shared_start(tokens[: len(examples[0].tokens)], example.tokens[:-1])
            if shared < len(example.tokens) - 1:
                shared -= shared % _GRAIN
                own = padded(example.tokens[shared:], _GRAIN)
            else:  # the first example holds all that this one reads
                own = []
            branches.append(_Branch(shared, slice(len(tokens), len(tokens) + len(own))))
            tokens += own
            positions += range(shared, shared + len(own))
        taught = [(b, e, n) for b, e in zip(branches, examples, strict=True) for n in e.taught]
        places = [branch.place(n - 1) for branch, _, n in taught]
        targets = [example.tokens[n] for _, example, n in taught]

        layers = model.get_decoder().layers
        for number, layer in enumerate(layers, 1):  # a layer recomputes only in training mode
            layer.training = number * len(tokens) > self._most_kept * len(layers)
        with torch.autocast(model.device.type, torch.bfloat16, enabled=self._mixed):
            states = model.get_decoder()(
                self._tensor(tokens)[None],
                position_ids=self._tensor(positions)[None],
                use_cache=False,
                branches=[branch for branch in branches if branch.own.stop > branch.own.start],
            ).last_hidden_state[0, self._tensor(padded(places, _GRAIN))]
            wanted = self._tensor(padded(targets, _GRAIN))
            *earlier, last = zip(
                states.split(_MOST_LOGITS), wanted.split(_MOST_LOGITS), strict=True
            )
            parts = [checkpoint(self._log_chances, *part, use_reentrant=False) for part in earlier]
            each = torch.cat([*parts, self._log_chances(*last)])[: len(targets)]
        return torch.stack([its.sum() for its in each.split([len(e.taught) for e in examples])])

    def _log_chances(self, states: Tensor, targets: Tensor) -> Tensor:
        logits = self.model.get_output_embeddings()(states)
        return -cross_entropy(logits.float(), targets, reduction="none")

    def _tensor(self, numbers: Sequence[int]) -> Tensor:
        return torch.tensor(numbers, device=self.model.device)


def _attend(
    module: Any,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    *_: object,
    branches: Sequence[_Branch],
    scaling: float,
    **__: object,
) -> tuple[Tensor, None]:
    """Attention in which each branch sees its own past alone."""
    queries, keys = (queries * scaling).to(values.dtype), keys.to(values.dtype)
    outputs = []
    for branch in branches:
        past = (
            torch.cat([x[0, :, : branch.shared], x[0, :, branch.own]], 1) for x in (keys, values)
        )
        outputs.append(causal_attention(queries[0, :, branch.own], *past).transpose(0, 1))
    return torch.cat(outputs)[None], None


AttentionInterface.register("copic_branches", _attend)
