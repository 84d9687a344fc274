"""A model's next likeliest replies, for when its first will not do."""

import heapq
from collections.abc import Iterator
from dataclasses import replace

from torch import Tensor

from copic.pgpo.generation import Generator, Request

_RUNNERS_UP = 3  # of each token


def likely_replies(generator: Generator, request: Request) -> Iterator[list[int]]:
    """The greedy reply. Each later one goes on greedily from the likeliest start not yet tried."""
    starts: list[tuple[float, list[int]]] = [(0.0, [])]  # each after its negative log-likelihood
    while starts:
        surprise, start = heapq.heappop(starts)
        rest, logits = _completed(generator, request, start)
        yield start + rest
        for place, (taken, its_logits) in enumerate(zip(rest, logits, strict=True)):
            chances = its_logits.log_softmax(-1)
            for token in chances.topk(1 + _RUNNERS_UP).indices.tolist():
                if token != taken:
                    other = [*start, *rest[:place], token]
                    heapq.heappush(starts, (surprise - float(chances[token]), other))
            surprise -= float(chances[taken])


def _completed(
    generator: Generator, request: Request, start: list[int]
) -> tuple[list[int], list[Tensor]]:
    """The tokens that follow `start`, and the logits that each was taken from."""
    if start and request.is_complete(start):
        return [], []
    logits: list[Tensor] = []
    onwards = replace(
        request,
        prompt=request.prompt + start,
        is_complete=lambda rest: request.is_complete(start + rest),
        logits=logits,
    )
    return generator.generate(onwards), logits
