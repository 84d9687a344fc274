"""The agent: it learns with an LLM's help, and then acts without one."""

import json
import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from copic import settings
from copic.base_agent import BaseAgent
from copic.config import Config
from copic.domain import Domain
from copic.env import Json, as_json
from copic.episode import decide
from copic.errors import CoPiCError
from copic.forecast import Forecast, forecast
from copic.policy import Policy
from copic.records import derive_seed
from copic.run import Run
from copic.sandbox import Sandbox, check_size
from copic.start import start_training

logger = logging.getLogger(__name__)


class CoPiCAgent(BaseAgent[Policy]):
    """Until it learns or is loaded, it plays `programs`, or else the domain's bundled ones.

    Args:
        domain: A registered name, `module:attribute`, or a `Domain`.
        planner: `openai:MODEL`, `manual` or `replay:DIR`. By default, the bundled replies.
        programs: A folder of programs to start from.
        selector: A language model's name or folder, `random` or `judge`.
        config: A `Config` or a TOML file. The other arguments win over it.
        seed: The seed of training.
        workers: How many episodes are played at once. By default one a core, up to 8.
        progress: Whether to draw progress bars.
    """

    def __init__(
        self,
        domain: str | Domain,
        *,
        planner: str | None = None,
        programs: str | Path | None = None,
        selector: str | None = None,
        config: Config | str | Path | None = None,
        seed: int | None = None,
        workers: int | None = None,
        progress: bool = False,
    ) -> None:
        arguments = {"programs": programs, "seed": seed, "workers": workers}
        names = {"planner": {"name": planner}, "selector": {"name": selector}}
        super().__init__(domain, config, {**arguments, **names}, progress)

    def learn(self, out: str | Path, *, resume: bool = False) -> Self:
        """Train, saving into the new folder `out` all along. `resume` takes up a stopped run."""
        domain, out = self.domain, Path(out)
        if not settings.is_complete(domain, self._chosen, out, resume, "CoPiC"):
            with start_training(domain, self._chosen, out, resume, self._progress) as training:
                training.generate()  # the LLM writes each category's programs
                for round in training.rounds():
                    training.evolve(round)  # the LLM rewrites them from the history summary
                    training.practise(round)  # they propose, the selector picks, PPO fine-tunes it
                    training.validate(round)
                training.finish()
        run = Run(out)
        self._policy = Policy.of_run(
            domain, settings.after_training(domain, self._chosen, run), run
        )
        return self

    def dry_run(self) -> Forecast:
        """The first prompt that `learn` would send, and the most that it could spend."""
        return forecast(self.domain, settings.for_domain(self.domain, self._chosen))

    def plan(self, task: Json, state: Json) -> list[str]:
        """The actions to take next, or `[]` if every program abstains.

        The answer depends on the arguments alone, and any thread may ask.
        """
        policy = self.policy
        task, state = as_json(task, "task"), as_json(state, "state")
        if not (isinstance(task, dict) and isinstance(state, dict)):
            raise CoPiCError("plan takes two dicts: an observation's 'task' and its 'state'.")
        check_size(task, state, policy.config.sandbox)
        category = self.domain.category(task)
        with self._lock:
            selector = policy.selector_for(category)
        seed = derive_seed(policy.config.seed, json.dumps([task, state], sort_keys=True))
        with ExitStack() as stack:
            limits = policy.config.sandbox
            sandboxes = [stack.enter_context(Sandbox(p, limits)) for p in policy.pool(category)]
            decision = decide(self.domain, sandboxes, selector, task, state, seed)
        for fault in decision.faults:
            logger.warning("The program %s abstains: %s", fault.program, fault)
        return [] if decision.choice is None else list(decision.candidates[decision.choice].plan)

    @classmethod
    def load(
        cls,
        path: str | Path,
        domain: str | Domain | None = None,
        *,
        selector: str | None = None,
        planner: str | None = None,
        config: Config | str | Path | None = None,
        workers: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Open a run folder. It needs no key, and nothing in it runs outside the sandbox.

        `selector` makes one selector choose in every category: `trained` for the run's own.
        """
        run = Run(Path(path))
        agent = cls(
            domain or settings.domain_of(run),
            selector=selector,
            planner=planner,
            config=config,
            workers=workers,
            progress=progress,
        )
        agent._policy = Policy.of_run(agent.domain, agent._settings_for(run, "CoPiC"), run)
        return agent

    def _untrained(self) -> Policy:
        return Policy.of_programs(self.domain, settings.for_domain(self.domain, self._chosen))
