"""Laying a prompt and all its plans out in one row, as a tree.

The prompt is the trunk and each plan a branch; plans that start alike share those tokens. A token
attends to its ancestors alone, so the model computes just what it would for one row a plan.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Tree:
    tokens: list[int]
    parents: list[int]  # of each token after the prompt
    trunk: int  # the prompt's length
    # One entry for each token of each plan: the node that predicts it (0 is the prompt's last
    # token, 1 the token after it in the row), the token itself, and the plan.
    edges: list[tuple[int, int, int]]
    words: list[int]  # in each plan

    @classmethod
    def grow(cls, prompt: list[int], plans: Sequence[list[int]], words: list[int]) -> "Tree":
        tokens, parents, edges = list(prompt), [], []
        nodes: dict[tuple[int, int], int] = {}
        root = len(prompt) - 1
        for index, plan in enumerate(plans):
            node = 0
            for depth, token in enumerate(plan, 1):
                edges.append((node, token, index))
                if depth == len(plan):
                    break  # a plan's last token is predicted, but never read
                if (node, token) not in nodes:
                    tokens.append(token)
                    parents.append(root + node)
                    nodes[node, token] = len(parents)
                node = nodes[node, token]
        return cls(tokens, parents, len(prompt), edges, words)

    @property
    def nodes(self) -> range:
        """The places in the row at which logits are needed."""
        return range(self.trunk - 1, len(self.tokens))

    def visibility(self, length: int) -> Tensor:
        """Which tokens each token attends to, in a row padded to `length`."""
        visible = torch.ones(length, length, dtype=torch.bool).tril()
        for place, parent in enumerate(self.parents, self.trunk):
            visible[place] = visible[parent]
            visible[place, place] = True
        return visible
