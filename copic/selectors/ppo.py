"""Stable-Baselines3's PPO, for choices among plans.

Workers play whole episodes, so only SB3's buffer (GAE) and `train` (the loss) are used. Its
observation is a handle: the number of a transition.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor
from torch.distributions import Categorical

from copic.core.config import PPOConfig
from copic.core.env import Json
from copic.models import optimizer_tensors, read_tensors, restore_optimizer, write_tensors
from copic.selectors.credit import Replays, Transition

Scores = Callable[[Tensor], tuple[Tensor, Tensor]]  # from handles to their logits and values

_HANDLE = spaces.Box(0, np.inf, (1,), np.float32)
_CHOICE: spaces.Discrete = spaces.Discrete(2**15)
_METRICS = ("approx_kl", "clip_fraction", "entropy_loss", "explained_variance", "value_loss")
_OPTIMIZER = "optimizer.safetensors"


class _Policy(BasePolicy):
    scores: Scores

    def __init__(self, groups: Sequence[Json], temperature: float) -> None:
        super().__init__(_HANDLE, _CHOICE)
        self._temperature = temperature
        self.optimizer = torch.optim.Adam(groups, eps=1e-5)

    def parameters(self, recurse: bool = True) -> Iterator[Any]:
        return (weight for group in self.optimizer.param_groups for weight in group["params"])

    def evaluate_actions(self, handles: Tensor, choices: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.scores(handles.flatten().long())
        distribution = Categorical(logits=logits / self._temperature, validate_args=False)
        return values, distribution.log_prob(choices), distribution.entropy()

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        raise NotImplementedError("The workers choose.")


class ChoicePPO(PPO):
    policy: _Policy  # type: ignore[assignment]

    def __init__(
        self, groups: Sequence[Json], config: PPOConfig, temperature: float, device: torch.device
    ) -> None:
        """`groups` are the optimiser's, each with its first learning rate."""
        super().__init__(
            _Policy,  # type: ignore[arg-type]
            env=None,  # type: ignore[arg-type]
            batch_size=config.minibatch,
            n_epochs=config.epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            ent_coef=config.entropy_weight,
            target_kl=config.target_kl,
            device=device,
            _init_setup_model=False,
        )
        self._rates = [group["lr"] for group in groups]
        self.policy = _Policy(groups, temperature)
        self.action_space = _CHOICE
        self.clip_range = lambda remaining: config.clip_range
        self.set_logger(Logger(folder=None, output_formats=[]))

    def update(
        self, batch: Sequence[Transition] | Replays, scores: Scores, rate: float, seed: int
    ) -> Json:
        """Learn from whole episodes, at a share `rate` of the first rates."""
        transitions = batch.transitions if isinstance(batch, Replays) else batch
        with torch.no_grad():
            parts = torch.arange(len(transitions)).split(self.batch_size)
            values = torch.cat([scores(rows)[1] for rows in parts]).tolist()
        self._current_progress_remaining = rate
        self.rollout_buffer = self.buffer_of(batch, values)
        self.policy.scores = scores
        global_state = np.random.get_state()  # SB3 shuffles with NumPy's global generator
        np.random.seed(seed)
        try:
            self.train()
        finally:
            np.random.set_state(global_state)
            del self.policy.scores
        logged = {name: float(self.logger.name_to_value[f"train/{name}"]) for name in _METRICS}
        return {"decisions": len(values)} | {n: v for n, v in logged.items() if math.isfinite(v)}

    def buffer_of(
        self, batch: Sequence[Transition] | Replays, values: Sequence[float]
    ) -> RolloutBuffer:
        discounts = batch if isinstance(batch, Replays) else self
        buffer = RolloutBuffer(
            len(values), _HANDLE, _CHOICE, self.device, discounts.gae_lambda, discounts.gamma
        )
        _, *columns = zip(
            *(batch.transitions if isinstance(batch, Replays) else batch), strict=True
        )
        filled = (buffer.actions, buffer.log_probs, buffer.rewards, buffer.episode_starts)
        for array, column in zip(filled, columns, strict=True):
            array.flat[:] = column
        buffer.observations.flat[:], buffer.values.flat[:] = range(len(values)), values
        buffer.full = True
        buffer.compute_returns_and_advantage(torch.zeros(1), dones=np.ones(1))
        if isinstance(batch, Replays):
            buffer.advantages[:, 0] = batch.without_luck(buffer.advantages[:, 0].astype(float))
        return buffer

    def save_optimizer(self, checkpoint: Path) -> None:
        write_tensors(checkpoint / _OPTIMIZER, optimizer_tensors(self.policy.optimizer))

    def restore_optimizer(self, checkpoint: Path) -> None:
        if (checkpoint / _OPTIMIZER).exists():
            restore_optimizer(self.policy.optimizer, read_tensors(checkpoint / _OPTIMIZER))

    def _update_learning_rate(self, optimizers: object) -> None:
        # SB3's schedule would give every group one rate.
        for group, rate in zip(self.policy.optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * self._current_progress_remaining
