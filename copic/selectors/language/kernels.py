"""Fast products with weights that never learn.

torch multiplies float32 with MKL, which leaves AVX-512 unused on AMD processors. oneDNN, through
the operators that `torch.compile` emits, uses it and is twice as fast there. On AVX2 it gains
nothing.
"""

import torch
from torch import Tensor, nn

_VOCABULARY_SLICE = 2048  # words


class PackedLinear(nn.Module):
    """A frozen `nn.Linear`, with its weight laid out for oneDNN once and not at each call."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight)
        self.bias = layer.bias

    def forward(self, rows: Tensor) -> Tensor:
        return _linear(rows, self._weight, self.bias)


def pack(frozen: nn.Module) -> None:
    """Replace its linear layers, where that pays. No gradient passes through it afterwards."""
    if not _pays(next(frozen.parameters())):
        return
    for parent in list(frozen.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.Linear):
                setattr(parent, name, PackedLinear(layer))
    for weight in frozen.parameters():  # or a few norms would keep the model's whole file mapped
        weight.data = weight.data.clone()


def normalisers(hidden: Tensor, vocabulary: Tensor) -> Tensor:
    """Each row's logsumexp over a frozen vocabulary, taken a slice at a time with its gradient.

    Logits for the whole vocabulary are never held: writing them out cost more than computing them.
    """
    rows, linear = hidden.detach(), _linear if _pays(hidden) else nn.functional.linear
    totals, slopes = rows.new_full((len(rows), 1), -torch.inf), torch.zeros_like(rows)
    for words in vocabulary.split(_VOCABULARY_SLICE):
        logits = linear(rows, words)
        before, totals = totals, totals.logaddexp(logits.logsumexp(-1, keepdim=True))
        if hidden.requires_grad:  # the gradient is the mean word under the softmax
            slopes.mul_((before - totals).exp()).add_(linear(logits.sub_(totals).exp_(), words.T))
    return totals.squeeze(-1) + ((hidden - rows) * slopes).sum(-1)


def _pays(tensor: Tensor) -> bool:
    avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return tensor.is_cpu and avx512 and torch.backends.mkldnn.is_available()


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return product
