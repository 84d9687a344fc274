"""The selector during a run: its PPO updates and its checkpoints."""

from collections.abc import Sequence

from copic.domain import Domain
from copic.env import Json
from copic.episode import Job
from copic.ppo import Rollout, SelectorPPO
from copic.records import Episode, derive_seed
from copic.run import Run
from copic.selector.model import LMSelector
from copic.workers import Workers


class FineTuning:
    def __init__(self, domain: Domain, run: Run, selector: LMSelector) -> None:
        self._domain, self._run, self._selector = domain, run, selector
        self._config = run.manifest.config
        self._ppo = SelectorPPO(selector, self._config)
        if run.progress.latest:
            self._ppo.restore_optimizer(run.checkpoint(run.progress.latest))
        else:
            selector.save(run.checkpoint(0))

    def selector_at(self, checkpoint: int) -> LMSelector:
        self._selector.restore(self._run.checkpoint(checkpoint))
        return self._selector

    def learn_from(
        self, jobs: Sequence[Job], batch: int, workers: Workers, title: str
    ) -> tuple[list[Episode], Json]:
        """Play the jobs with the latest weights, update them, and save a checkpoint."""
        config, progress = self._config, self._run.progress
        rollout = Rollout(self.selector_at(progress.latest))
        episodes = workers.play(jobs, rollout, title)
        transitions = [
            transition
            for episode in episodes
            for transition in rollout.transitions(
                self._domain, episode, config.selector.temperature
            )
        ]
        metrics: Json = {"decisions": len(transitions)}
        if len(transitions) > 1:
            planned = (config.evolution.rounds + 1) * config.batches
            remaining = 1 - (min(batch, planned) - 1) / planned
            metrics |= self._ppo.update(transitions, remaining, derive_seed(config.seed, batch))
            self._selector.save(self._run.checkpoint(batch))
            self._ppo.save_optimizer(self._run.checkpoint(batch))
            progress.latest = batch
        return episodes, metrics
