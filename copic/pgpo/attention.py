"""Causal attention, for training and for playing. The queries are the last of the keys' tokens."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import pad, scaled_dot_product_attention

_BLOCK = 64  # queries
_FEW = 8  # queries, below which reading the keys takes all the time


def causal_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Each is laid out as head, token, feature. The queries are scaled already."""
    if queries.is_cpu:
        output: Tensor = _InBlocks.apply(queries, keys, values)  # type: ignore[no-untyped-call]
        return output
    return fused_attention(queries, keys, values)


def fused_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    mask = causal_lower_right(queries.shape[1], keys.shape[1])
    keys, values = (x.repeat_interleave(len(queries) // len(x), dim=0) for x in (keys, values))
    return scaled_dot_product_attention(queries[None], keys[None], values[None], mask, scale=1)[0]


class PaddedAttention:
    """For `count` new tokens after `past` ones, in each layer of a pass with no gradient.

    Keys and values must be finite up to `reach`. That is rounded up, and so are the queries, as
    torch builds a kernel for each shape.
    """

    def __init__(self, past: int, count: int, like: Tensor) -> None:
        self.reach = past + count + -(past + count) % _BLOCK
        self._in_blocks = like.is_cpu and count >= _FEW
        rows = count + -count % _FEW if self._in_blocks else count
        self._mask = like.new_full((rows, self.reach), -torch.inf).triu(past + 1)

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Laid out and scaled as for `causal_attention`. Heads that share keys ask together."""
        heads, count, features = queries.shape
        if not self._in_blocks:
            asking = queries.reshape(1, len(keys), -1, features)
            mask = self._mask.repeat(heads // len(keys), 1)
            output = scaled_dot_product_attention(asking, keys[None], values[None], mask, scale=1)
            return output.reshape(queries.shape)
        queries, outputs = pad(queries, (0, 0, 0, len(self._mask) - count)), []
        for start in range(0, count, _BLOCK):
            block, later = slice(start, start + _BLOCK), max(0, count - start - _BLOCK)
            seen = slice(self.reach - later // _BLOCK * _BLOCK)
            scores = queries[:, block].reshape(len(keys), -1, features) @ keys[:, seen].mT
            scores.view(heads, -1, seen.stop).add_(self._mask[block, seen])
            outputs.append((scores.softmax(-1) @ values[:, seen]).view(heads, -1, features))
        return torch.cat(outputs, 1)[:, :count]


class _InBlocks(torch.autograd.Function):
    """On a CPU torch's own kernel takes as long as all the linear layers, and this is quicker.

    A block's scores fit the cache, and none is computed for a later block's keys. They are not
    kept for the backward pass, so memory grows with the tokens and not with their square.
    """

    @staticmethod
    def forward(context: Any, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        keys, values, output = keys.contiguous(), values.contiguous(), torch.empty_like(queries)
        context.save_for_backward(queries, keys, values)
        for block, _, seen, chances in _blocks(queries, keys):
            output[:, block] = (chances @ values[:, seen]).view_as(output[:, block])
        return output

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        [of_output], (queries, keys, values) = gradients, context.saved_tensors
        of_queries = torch.empty_like(queries)
        of_keys, of_values = torch.zeros(2, *keys.shape)  # sums, so in float32
        for block, asking, seen, chances in _blocks(queries, keys):
            of_block = of_output[:, block].reshape_as(asking)
            of_chances = of_block @ values[:, seen].mT
            of_scores = torch.ops.aten._softmax_backward_data(of_chances, chances, -1, keys.dtype)
            of_queries[:, block] = (of_scores @ keys[:, seen]).view_as(queries[:, block])
            of_keys[:, seen] += of_scores.mT @ asking
            of_values[:, seen] += chances.mT @ of_block
        return of_queries, of_keys.to(keys.dtype), of_values.to(keys.dtype)


def _blocks(queries: Tensor, keys: Tensor) -> Iterator[tuple[slice, Tensor, slice, Tensor]]:
    """Each block, its queries grouped by the head of their keys, those keys, and their weights."""
    heads, count, features = queries.shape
    future = queries.new_full((_BLOCK, _BLOCK), -torch.inf).triu(1)
    for start in range(0, count, _BLOCK):
        size = min(_BLOCK, count - start)
        block, seen = slice(start, start + size), slice(keys.shape[1] - count + start + size)
        asking = queries[:, block].reshape(len(keys), -1, features)
        scores = asking @ keys[:, seen].mT
        scores.view(heads, size, -1)[..., -size:] += future[:size, :size]
        yield block, asking, seen, scores.softmax(-1)
