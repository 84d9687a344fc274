"""What the agents of both methods share: a domain, settings, and a policy to evaluate."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from copic import settings
from copic.config import Config
from copic.domain import Domain
from copic.evaluation import evaluate
from copic.pgpo.policy import ModelPolicy
from copic.policy import Policy
from copic.registry import load_domain
from copic.results import Result
from copic.run import Method, Run

Acting = TypeVar("Acting", Policy, ModelPolicy)


class BaseAgent(ABC, Generic[Acting]):
    def __init__(
        self,
        domain: str | Domain,
        config: Config | str | Path | None,
        arguments: Mapping[str, Any],
        progress: bool,
    ) -> None:
        self.domain = load_domain(domain)
        self._chosen = Config.layered(Config.of(config).chosen(), arguments)
        self._progress = progress
        self._policy: Acting | None = None
        self._lock = threading.Lock()

    def evaluate(
        self,
        split: str | None = None,
        *,
        categories: Sequence[str] | None = None,
        limit: int | None = None,
        max_steps: int | None = None,
        seed: int = 0,
    ) -> Result:
        """Play a split, by default the held-out one, with no learning.

        `limit` counts tasks in all. Where tasks are generated, `seed` draws other ones.
        """
        return evaluate(self.policy, split, categories, limit, max_steps, seed, self._progress)

    @property
    def policy(self) -> Acting:
        """What the agent now acts with."""
        with self._lock:
            if self._policy is None:
                self._policy = self._untrained()
            return self._policy

    @abstractmethod
    def _untrained(self) -> Acting: ...

    def _settings_for(self, run: Run, method: Method) -> Config:
        settings.check_run(run, self.domain, method)
        return settings.for_playing(self.domain, self._chosen, run)

    def __getstate__(self) -> dict[str, object]:
        """A copy for another process, which loads its model for itself when it needs it."""
        policy = self._policy and replace(self._policy)
        return vars(self) | {"_policy": policy, "_lock": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=threading.Lock())
