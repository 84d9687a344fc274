"""Generating replies for many episodes at once.

Each pass takes the new tokens of every waiting episode in one row: an
observation that has just come, or the token just written, and a guess at the next ones. Each
episode keeps its own keys and values, and episodes that start alike read that start once.
"""

import queue
import random
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from copic.pgpo.attention import PaddedAttention
from copic.pgpo.habits import Echoes, Habits
from copic.pgpo.shapes import padded, shared_start

_PASS_TOKENS = 256  # no more prompts join a pass that has this many, so later ones can share
_GROWTH = 256  # tokens by which an episode's keys and values grow


@dataclass
class Request:
    prompt: list[int]
    is_complete: Callable[[list[int]], bool]  # given the tokens written so far
    temperature: float = 0.0
    seed: int = 0
    end: int | None = None  # a token that completes any reply
    logits: list[Tensor] | None = None  # if given, it is filled with those of each token written
    reply: Future[list[int]] = field(default_factory=Future, init=False)


@dataclass(eq=False)
class _Row:
    """One episode's tokens. The first `read` of them have their keys and values in `memory`."""

    request: Request
    tokens: list[int]
    read: int
    memory: Tensor  # layer, keys or values, head, token, feature
    rng: random.Random
    echoes: Echoes


class Generator:
    def __init__(self, model: Any, remembered: int) -> None:
        """It keeps the keys and values of `remembered` episodes between their turns."""
        model.set_attn_implementation("copic_rows")
        self._model, self._remembered = model.eval(), remembered
        self._waiting: queue.SimpleQueue[Request] = queue.SimpleQueue()
        self._active: list[_Row] = []
        self._resting: list[_Row] = []
        self._habits = Habits()
        self._thread = ThreadPoolExecutor(1, "copic-generator")

    def generate(self, request: Request) -> list[int]:
        """Calls from several threads are answered together."""
        self._waiting.put(request)
        self._thread.submit(self._serve)
        return request.reply.result()

    @torch.inference_mode()
    def _serve(self) -> None:
        while self._active or not self._waiting.empty():
            requests = [row.request for row in self._active]
            try:
                while not self._waiting.empty() and self._unread() < _PASS_TOKENS:
                    requests.append(self._waiting.get())
                    self._active.append(self._admit(requests[-1]))
                self._step()
            except Exception as error:  # such as a full GPU: it is raised in each caller
                self._active = []
                for request in requests:
                    if not request.reply.done():
                        request.reply.set_exception(error)

    def _unread(self) -> int:
        return sum(len(row.tokens) - row.read for row in self._active)

    def _admit(self, request: Request) -> _Row:
        """Start from the longest beginning of the prompt that has been read already."""

        def shared(row: _Row) -> int:
            return min(row.read, shared_start(row.tokens, request.prompt[:-1]))

        source = max([*self._resting, *self._active], key=shared, default=None)
        read, echoes = shared(source) if source else 0, Echoes()
        if source is None:
            memory = self._new_memory(len(request.prompt))
        elif source in self._resting and read >= len(source.request.prompt):
            self._resting.remove(source)  # its episode goes on
            memory, echoes = source.memory, source.echoes
        else:
            memory = self._new_memory(len(request.prompt), source.memory[..., :read, :])
        return _Row(
            request, list(request.prompt), read, memory, random.Random(request.seed), echoes
        )

    def _new_memory(self, length: int, start: Tensor | None = None) -> Tensor:
        config, attention = self._model.config, self._model.model.layers[0].self_attn
        shape = (config.num_hidden_layers, 2, config.num_key_value_heads)
        memory: Tensor = self._model.lm_head.weight.new_zeros(
            *shape, length + _GROWTH, attention.head_dim
        )
        if start is not None:
            memory[..., : start.shape[-2], :] = start
        return memory

    def _step(self) -> None:
        rows, device = self._active, self._model.device
        guesses = [self._habits.guess(row.tokens, row.echoes, row.request.end) for row in rows]
        tokens, positions, kept, views = list[int](), list[int](), list[int](), []
        for row, guess in zip(rows, guesses, strict=True):
            length = len(row.tokens) + len(guess)
            attention = PaddedAttention(row.read, length - row.read, row.memory)
            if attention.reach > row.memory.shape[-2]:
                row.memory = self._new_memory(attention.reach, row.memory[..., : row.read, :])
            tokens += row.tokens[row.read :] + guess
            positions += range(row.read, length)
            kept += range(len(tokens) - len(guess) - 1, len(tokens))
            views.append(_View.of(row, length, attention))
        logits = self._model(
            torch.tensor([_rounded(tokens)], device=device),
            position_ids=torch.tensor([_rounded(positions)], device=device),
            logits_to_keep=torch.tensor(_rounded(kept), device=device),
            use_cache=False,
            rows=views,
        ).logits[0, : len(kept)]
        each = logits.split([len(guess) + 1 for guess in guesses])
        written = zip(rows, guesses, each, strict=True)
        self._active = [row for row, guess, its in written if not self._write(row, guess, its)]

    def _write(self, row: _Row, guess: list[int], logits: Tensor) -> bool:
        """Draw tokens for as long as they bear the guess out. True once the reply is complete."""
        request = row.request
        for guessed, its_logits in zip([*guess, None], logits.float(), strict=True):
            token = _draw(its_logits, request.temperature, row.rng)
            if request.logits is not None:
                request.logits.append(its_logits)
            self._habits.note(row.tokens, token)
            row.read = len(row.tokens)
            row.tokens.append(token)
            if request.is_complete(reply := row.tokens[len(request.prompt) :]):
                self._resting = [*self._resting, row][-self._remembered :]
                request.reply.set_result(reply)
                return True
            if token != guessed:
                break
        return False


def _rounded(numbers: list[int]) -> list[int]:
    """To one of eight lengths in each doubling."""
    return padded(numbers, 2 ** max(0, len(numbers).bit_length() - 4))


@dataclass(frozen=True)
class _View:
    """A row's memory as one pass needs it, by layer."""

    count: int
    fresh: tuple[Tensor, ...]  # where the new tokens' keys and values go
    keys: tuple[Tensor, ...]
    values: tuple[Tensor, ...]
    attention: PaddedAttention

    @classmethod
    def of(cls, row: _Row, length: int, attention: PaddedAttention) -> "_View":
        fresh = row.memory[..., row.read : length, :]
        keys, values = row.memory[..., : attention.reach, :].unbind(1)
        return cls(length - row.read, fresh.unbind(), keys.unbind(), values.unbind(), attention)


def _attend(
    module: Any,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    *_: object,
    rows: list[_View],
    scaling: float,
    **__: object,
) -> tuple[Tensor, None]:
    """Attention in which each row's tokens see that row's past alone."""
    layer, counts = module.layer_idx, [row.count for row in rows]
    counts.append(queries.shape[2] - sum(counts))  # the padding, which nothing reads
    *each, padding = (queries[0] * scaling).split(counts, dim=1)
    fresh, outputs = torch.cat([keys, values]).split(counts, dim=2), []
    for row, asking, new in zip(rows, each, fresh, strict=False):
        row.fresh[layer].copy_(new)
        outputs.append(row.attention(asking, row.keys[layer], row.values[layer]))
    return torch.cat([*outputs, padding], dim=1).transpose(0, 1)[None], None


def _draw(logits: Tensor, temperature: float, rng: random.Random) -> int:
    """From the episode's own random numbers, so that the other episodes do not matter."""
    if temperature == 0:
        return int(logits.argmax())
    sums = (logits / temperature).softmax(-1).cumsum(-1)
    return int(torch.searchsorted(sums, sums[-1] * rng.random()))


AttentionInterface.register("copic_rows", _attend)
