"""Fine-tuning the selector with Stable-Baselines3's PPO.

Workers play whole episodes, so only SB3's buffer (GAE) and `train` (the loss) are used. Its
observation is a handle: the index of a decision's stored activations.
"""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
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

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.records import Episode
from copic.play.contracts import Choice, Offer, Selector
from copic.play.decision import sample
from copic.selectors.language.model import Activations, PlanScorer
from copic.selectors.question import Question

_HANDLE = spaces.Box(0, np.inf, (1,), np.float32)
_CHOICE: spaces.Discrete = spaces.Discrete(2**15)
_METRICS = ("approx_kl", "clip_fraction", "entropy_loss", "explained_variance", "value_loss")


@dataclass(frozen=True)
class Transition:
    """A contested decision, with all the reward that followed it up to the next one."""

    activations: Activations
    value: float
    choice: int
    log_probability: float
    reward: float
    first: bool  # of its episode


class Rollout(Selector):
    """A selector that keeps, for each decision, what PPO needs to learn from it."""

    def __init__(self, domain: Domain, config: Config, scorer: PlanScorer) -> None:
        super().__init__(domain, config)
        self._scorer = scorer
        self._scored: dict[Question, tuple[Activations, Tensor, float]] = {}

    @torch.no_grad()
    def choose(self, offer: Offer) -> Choice:
        question = Question.of(self.domain, offer)
        if question not in self._scored:
            activations = self._scorer.recall(question)
            logits, values = self._scorer([activations])
            self._scored[question] = activations, logits[0], values.item()
        return sample(self._scored[question][1].tolist(), offer)

    def shared_by(self, workers: int) -> AbstractContextManager[None]:
        return self._scorer.shared_by(workers)

    def transitions(self, episode: Episode) -> list[Transition]:
        transitions, reward = [], episode.forfeit
        contested = [decision for decision in episode.decisions if len(decision.candidates) > 1]
        for decision in reversed(episode.decisions):
            reward += sum(step.reward for step in decision.steps)
            if len(decision.candidates) > 1:
                assert decision.choice is not None
                offer = Offer(episode.task, decision.state, decision.candidates)
                activations, logits, value = self._scored[Question.of(self.domain, offer)]
                chances = (logits / self.config.selector.temperature).log_softmax(-1)
                chosen, first = chances[decision.choice].item(), decision is contested[0]
                transitions.append(
                    Transition(activations, value, decision.choice, chosen, reward, first)
                )
                reward = 0.0
        return transitions[::-1]


class SelectorPolicy(BasePolicy):
    def __init__(self, selector: PlanScorer, config: Config) -> None:
        super().__init__(_HANDLE, _CHOICE)
        self.selector = selector
        self.stored: Sequence[Activations] = ()
        self._temperature = config.selector.temperature
        lora = [weight for weight in selector.actor.parameters() if weight.requires_grad]
        self.optimizer = torch.optim.Adam(
            [{"params": lora}, {"params": list(selector.critic.parameters())}], eps=1e-5
        )

    def evaluate_actions(self, handles: Tensor, choices: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._distribution(handles)
        return values, distribution.log_prob(choices), distribution.entropy()

    def set_training_mode(self, mode: bool) -> None:
        """Dropout stays off: the update must see the same policy that played."""

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        distribution, _ = self._distribution(observation)
        return distribution.mode if deterministic else distribution.sample()

    def _distribution(self, handles: Tensor) -> tuple[Categorical, Tensor]:
        logits, values = self.selector([self.stored[int(h)] for h in handles.flatten().tolist()])
        return Categorical(logits=logits / self._temperature), values


class SelectorPPO(PPO):
    policy: SelectorPolicy  # type: ignore[assignment]

    def __init__(self, selector: PlanScorer, config: Config) -> None:
        ppo = config.ppo
        super().__init__(
            SelectorPolicy,  # type: ignore[arg-type]
            env=None,  # type: ignore[arg-type]
            batch_size=ppo.minibatch,
            n_epochs=ppo.epochs,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            ent_coef=ppo.entropy_weight,
            target_kl=ppo.target_kl,
            device=selector.device,
            _init_setup_model=False,
        )
        self.policy = SelectorPolicy(selector, config)
        self.action_space = _CHOICE
        self.clip_range = lambda remaining: ppo.clip_range
        self.set_logger(Logger(folder=None, output_formats=[]))
        self._rates = ppo.actor_rate, ppo.critic_rate

    def update(
        self, transitions: Sequence[Transition], remaining: float, seed: int
    ) -> dict[str, float]:
        """Learn from whole episodes. The rates fall with the share of training that remains."""
        self._current_progress_remaining = remaining
        self.rollout_buffer = self.buffer_of(transitions)
        self.policy.stored = [transition.activations for transition in transitions]
        global_state = np.random.get_state()  # SB3 shuffles with NumPy's global generator
        np.random.seed(seed)
        try:
            self.train()
        finally:
            np.random.set_state(global_state)
            self.policy.stored = ()
        logged = {name: float(self.logger.name_to_value[f"train/{name}"]) for name in _METRICS}
        return {name: value for name, value in logged.items() if math.isfinite(value)}

    def buffer_of(self, transitions: Sequence[Transition]) -> RolloutBuffer:
        buffer = RolloutBuffer(
            len(transitions), _HANDLE, _CHOICE, self.device, self.gae_lambda, self.gamma
        )
        for handle, step in enumerate(transitions):
            fields = (handle, step.choice, step.reward, step.first)
            observation, action, reward, start = (np.array([field]) for field in fields)
            value, log_probability = torch.tensor([[step.value], [step.log_probability]])
            buffer.add(observation, action, reward, start, value, log_probability)
        buffer.compute_returns_and_advantage(torch.zeros(1), dones=np.ones(1))
        return buffer

    def _update_learning_rate(self, optimizers: object) -> None:
        # SB3's schedule would give the actor and the critic one rate.
        for group, rate in zip(self.policy.optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * self._current_progress_remaining
