"""The paper's selector: a small language model scores the plans, and PPO fine-tunes it."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.records import Episode, derive_seed
from copic.models import optimizer_tensors, read_tensors, restore_optimizer, write_tensors
from copic.play.contracts import Choice, Learner, Offer, Practice, Selector
from copic.play.decision import sample
from copic.selectors.language.model import PlanScorer
from copic.selectors.question import Question

if TYPE_CHECKING:
    from copic.selectors.language.ppo import SelectorPPO

logger = logging.getLogger(__name__)

_OPTIMIZER = "optimizer.safetensors"


class LanguageSelector(Learner):
    def __init__(self, domain: Domain, config: Config) -> None:
        super().__init__(domain, config)
        self.scorer = PlanScorer(config.selector, derive_seed(config.seed, "selector"))
        self.label = self.scorer.name
        self._ppo: SelectorPPO | None = None
        logger.info("Selector: %s on %s.", self.label, self.scorer.device)

    def choose(self, offer: Offer) -> Choice:
        return sample(self.scorer.logits(Question.of(self.domain, offer)), offer)

    def shared_by(self, workers: int) -> AbstractContextManager[None]:
        return self.scorer.shared_by(workers)

    def learn(
        self, play: Callable[[Selector], list[Episode]], start: Path, remaining: float, seed: int
    ) -> Practice:
        from copic.selectors.language.ppo import Rollout, SelectorPPO  # playing needs no SB3

        self.restore(start)
        if self._ppo is None:
            self._ppo = SelectorPPO(self.scorer, self.config)
            if (start / _OPTIMIZER).exists():
                restore_optimizer(self._ppo.policy.optimizer, read_tensors(start / _OPTIMIZER))
        rollout = Rollout(self.domain, self.config, self.scorer)
        episodes = play(rollout)
        transitions = [each for episode in episodes for each in rollout.transitions(episode)]
        learns = len(transitions) > 1
        metrics = self._ppo.update(transitions, remaining, seed) if learns else {}
        return Practice(episodes, {"decisions": len(transitions)} | metrics, learns)

    def save(self, checkpoint: Path) -> None:
        self.scorer.save(checkpoint)
        if self._ppo:
            write_tensors(checkpoint / _OPTIMIZER, optimizer_tensors(self._ppo.policy.optimizer))

    def restore(self, checkpoint: Path) -> None:
        self.scorer.restore(checkpoint)
