"""The one training loop of SFT and of every iteration. It takes up a stopped one where it was."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from copic.core.bars import tracked
from copic.core.errors import CoPiCError
from copic.core.files import write_atomically
from copic.models import (
    optimizer_tensors,
    read_tensors,
    release_freed_memory,
    restore_optimizer,
    write_tensors,
)
from copic.pgpo.likelihood import Likelihood
from copic.pgpo.loss import Lesson
from copic.pgpo.weights import restore, trained_weights

LOSSES, CHECKPOINT = "losses.json", "checkpoint.safetensors"
_WARM_UP = 0.05  # the share of the steps over which the rate rises, before it falls to zero
_CHECKPOINT_SECONDS, _RELEASE_SECONDS = 60, 8


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float
    seed: int

    def batches(self, lessons: Sequence[Lesson]) -> list[list[Lesson]]:
        rng = random.Random(self.seed)
        orders = [rng.sample(lessons, len(lessons)) for _ in range(self.epochs)]
        return [o[n : n + self.batch] for o in orders for n in range(0, len(o), self.batch)]

    def rate_at(self, step: int, steps: int) -> float:
        return self.rate * min((step + 1) / (_WARM_UP * steps + 1), 1 - step / steps)


def fit(
    likelihood: Likelihood,
    lessons: Sequence[Lesson],
    schedule: Schedule,
    out: Path,
    title: str | None,
) -> None:
    """Writes the weights to `out`, and each step's loss beside it. A `title` asks for a bar."""
    model = likelihood.model
    weights, batches = trained_weights(model), schedule.batches(lessons)
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.0, fused=True)
    checkpoint, losses = out.with_name(CHECKPOINT), list[float]()
    if checkpoint.exists():
        saved = read_tensors(checkpoint)
        restore(model, _part(saved, "weights/"), checkpoint)
        restore_optimizer(optimizer, _part(saved, "optimizer/"))
        losses = saved["losses"].tolist()

    released, due = time.monotonic(), time.monotonic() + _CHECKPOINT_SECONDS
    for step in tracked(range(len(losses), len(batches)), title):
        optimizer.param_groups[0]["lr"] = schedule.rate_at(step, len(batches))
        optimizer.zero_grad()
        total = torch.zeros((), device=model.device)
        for lesson in batches[step]:  # one at a time: that takes little memory
            loss = lesson.loss(likelihood) / len(batches[step])
            loss.backward()
            total += loss.detach()
        if not torch.nn.utils.clip_grad_norm_(weights.values(), 1.0).isfinite():
            raise CoPiCError(
                f"Training diverged at step {step + 1}, with a rate of {schedule.rate:g}. "
                "Train into a new folder with a lower one."
            )
        optimizer.step()
        losses.append(float(total))
        if time.monotonic() >= released + _RELEASE_SECONDS:
            release_freed_memory()  # or the heap's holes add up
            released = time.monotonic()
        if (now := time.monotonic()) >= due:
            state = {f"optimizer/{n}": t for n, t in optimizer_tensors(optimizer).items()}
            state |= {f"weights/{name}": weight for name, weight in weights.items()}
            write_tensors(checkpoint, state | {"losses": torch.tensor(losses)})
            # A large model is saved less often, so that saving takes a twentieth of the time.
            due = now + max(_CHECKPOINT_SECONDS, 20 * (time.monotonic() - now))

    write_atomically(out.with_name(LOSSES), f"{losses}\n")
    write_tensors(out, weights)


def _part(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}
