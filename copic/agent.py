"""The agent: it learns with an LLM's help, and then acts without one."""

import logging
from pathlib import Path
from typing import Self

from copic.baselines import BASELINES
from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.env import Json
from copic.core.errors import CoPiCError
from copic.core.records import Decision
from copic.core.registry import find_kind
from copic.play.player import Player
from copic.runs.method import Method
from copic.runs.run import Run
from copic.selectors.player import ProgramPlayer
from copic.training.forecast import Forecast, forecast
from copic.training.start import start_training

logger = logging.getLogger(__name__)


class CoPiCAgent(Method):
    """Until it learns or is loaded, it plays `programs`, or else the domain's bundled ones.

    Args:
        domain: A registered name, `module:attribute`, or a `Domain`.
        planner: `openai:MODEL`, `manual` or `replay:DIR`. By default, the bundled replies.
        programs: A folder of programs to start from.
        selector: A language model's name or folder, `features`, `first`, `random` or `judge`.
        config: A `Config` or a TOML file. The other arguments win over it.
        seed: The seed of training.
        workers: How many episodes are played at once. By default one a core, up to 8.
        progress: Whether to draw progress bars.
    """

    name, stages = "CoPiC", "rounds"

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
        if self._has_work(Path(out), resume):
            with start_training(self._in_force, Path(out), resume, self._bars) as training:
                training.generate()  # the LLM writes each category's programs
                for round in training.rounds():
                    training.evolve(round)  # after round 0, it rewrites them from their history
                    training.practise(round)  # they propose, the selector picks, PPO fine-tunes it
                    training.validate(round)
                training.perfect()  # unless the preset is the paper's, PPO does its work here
                training.finish()
        return self._adopt(Path(out))

    def plan(self, task: Json, state: Json, memory: Json | None = None) -> list[str]:
        """The actions to take next, or `[]` if every program abstains.

        The answer depends on the arguments alone, and any thread may ask. For programs that
        remember, pass one `memory` dict for the whole episode: it is updated in place.
        """
        decision = self.decide(task, state, memory)
        for fault in decision.faults:
            logger.warning("The program %s fails: %s", fault.program, fault)
        return decision.plan

    def decide(self, task: Json, state: Json, memory: Json | None = None) -> Decision:
        """The whole decision behind `plan`: the candidates, their scores and any faults."""
        player = self.player
        if not isinstance(player, ProgramPlayer):
            raise CoPiCError(f"{player.config.baseline} has no programs to plan with. Evaluate it.")
        return player.decide(task, state, {} if memory is None else memory)

    def dry_run(self) -> Forecast:
        """The first prompt that `learn` would send, and the most that it could spend."""
        return forecast(self.domain, self._in_force.fresh())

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
        names = {"planner": {"name": planner}, "selector": {"name": selector}}
        config = Config.of(config).updated(names)
        agent = cls(domain or run.domain(), config=config, workers=workers, progress=progress)
        return agent._open(run)

    def _untrained(self) -> Player:
        config = self._in_force.fresh()
        if config.baseline:
            baseline: Player = find_kind(BASELINES, config.baseline, "baseline")(
                self.domain, config
            )
            return baseline
        return ProgramPlayer.of_programs(self.domain, config)

    def _trained(self, run: Run, config: Config) -> Player:
        return ProgramPlayer.of_run(self.domain, config, run)
