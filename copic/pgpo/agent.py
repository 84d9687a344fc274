"""The PGPO agent: one small model that writes a plan and then acts, with no programs."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from copic import settings
from copic.base_agent import BaseAgent
from copic.config import Config
from copic.domain import Domain
from copic.env import Observation
from copic.episode import Move, Turn
from copic.pgpo.policy import ModelPolicy
from copic.records import Step
from copic.run import Run

if TYPE_CHECKING:
    from copic.pgpo.player import Player


class PGPOAgent(BaseAgent[ModelPolicy]):
    """Until it learns or is loaded, it plays the untrained model, which is shown the rules.

    Args:
        domain: A registered name, `module:attribute`, or a `Domain`.
        model: A chat model's name or folder.
        expert: A CoPiC run, a folder of programs or a JSON Lines file. By default, the domain's
            bundled programs.

    The others are as for `CoPiCAgent`.
    """

    def __init__(
        self,
        domain: str | Domain,
        *,
        model: str | None = None,
        expert: str | Path | None = None,
        planner: str | None = None,
        config: Config | str | Path | None = None,
        seed: int | None = None,
        workers: int | None = None,
        progress: bool = False,
    ) -> None:
        arguments = {"planner": {"name": planner}, "seed": seed, "workers": workers}
        own = {"pgpo": {"model": model, "expert": expert}}
        super().__init__(domain, config, {**arguments, **own}, progress)

    def learn(self, out: str | Path, *, resume: bool = False) -> Self:
        """Train, saving into the new folder `out` all along. `resume` takes up a stopped run."""
        from copic.pgpo.training import start_training  # torch takes seconds to import

        domain, out = self.domain, Path(out)
        if not settings.is_complete(domain, self._chosen, out, resume, "PGPO"):
            with start_training(domain, self._chosen, out, resume, self._progress) as training:
                training.distil()  # the LLM writes each category's plan from the expert's games
                for iteration in training.iterations:
                    if iteration == 0:
                        training.imitate()  # SFT on those trajectories, each after its plan
                    else:
                        pairs = training.explore(iteration)  # plan-driven and plan-following
                        training.prefer(iteration, pairs)  # DPO on both, and SFT on the winners
                    training.validate(iteration)
                training.finish()
        run = Run(out)
        in_force = settings.after_training(domain, self._chosen, run)
        self._policy = ModelPolicy.of_run(domain, in_force, run)
        return self

    def converse(self) -> "Conversation":
        """For one episode in your own loop. Several may run at once, each on a thread."""
        policy = self.policy
        with self._lock:
            return Conversation(policy.player)

    @classmethod
    def load(
        cls,
        path: str | Path,
        domain: str | Domain | None = None,
        *,
        iteration: int | None = None,
        config: Config | str | Path | None = None,
        workers: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Open a run folder, at the iteration that validation chose or at another. 0 is SFT."""
        run = Run(Path(path))
        domain = domain or settings.domain_of(run)
        agent = cls(domain, config=config, workers=workers, progress=progress)
        in_force = agent._settings_for(run, "PGPO")
        agent._policy = ModelPolicy.of_run(agent.domain, in_force, run, iteration)
        return agent

    def _untrained(self) -> ModelPolicy:
        return ModelPolicy.untrained(self.domain, self._chosen)


class Conversation:
    """The model's side of one episode."""

    def __init__(self, player: "Player") -> None:
        self.plan = ""  # as the model wrote it before its first action
        self._player = player
        self._last: tuple[Turn, Move] | None = None

    def act(self, observation: Observation) -> str | None:
        """The next action, given what the last one showed. None once the chat is too long."""
        if self._last is None:
            turn = Turn("", observation["task"], {}, (), opening=observation["text"])
        else:
            turn, last = self._last
            step = Step(action=last.action, text=observation["text"], reward=0)
            turn = replace(turn, past=(*turn.past, (last.thought, step)))
        move = self._player.act(turn)
        if move is None:
            return None
        self._last, self.plan = (turn, move), self.plan or move.thought
        return move.action
