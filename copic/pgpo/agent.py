"""The PGPO agent: one small model that writes a plan and then acts, with no programs."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from copic import settings
from copic.config import Config
from copic.domain import Domain, Observation
from copic.episode import Move, Turn
from copic.evaluation import evaluate
from copic.pgpo.policy import ModelPolicy
from copic.records import Step
from copic.registry import load_domain
from copic.results import Result
from copic.run import Run

if TYPE_CHECKING:
    from copic.pgpo.player import Player


class PGPOAgent:
    """Until it learns or is loaded, it plays the untrained model, which is shown the rules.

    Args:
        domain: A registered name, `module:attribute`, or a `Domain`.
        model: A chat model's name or folder.
        expert: A CoPiC run, a folder of programs or a JSON Lines file. By default, the domain's
            bundled programs.
        planner: `openai:MODEL`, `manual` or `replay:DIR`. By default, the bundled replies.
        config: A `Config` or a TOML file. The other arguments win over it.
        seed: The seed of training.
        workers: How many episodes are played at once.
        progress: Whether to draw progress bars.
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
        self.domain = load_domain(domain)
        self._chosen = Config.layered(
            Config.of(config).chosen(),
            {"planner": {"name": planner}, "pgpo": {"model": model, "expert": expert}},
            {"seed": seed, "workers": workers},
        )
        self._progress = progress
        self._policy: ModelPolicy | None = None
        self._lock = threading.Lock()

    def learn(self, out: str | Path, *, resume: bool = False) -> Self:
        """Train, saving into the new folder `out` all along. `resume` takes up a stopped run."""
        from copic.pgpo.training import start_training  # torch takes seconds to import

        domain = self.domain
        with start_training(domain, self._chosen, Path(out), resume, self._progress) as training:
            training.distil()  # the LLM writes each category's plan from the expert's trajectories
            for iteration in training.iterations:
                if iteration == 0:
                    training.imitate()  # SFT on those trajectories, each after its plan
                else:
                    pairs = training.explore(iteration)  # plan-driven and plan-following
                    training.prefer(iteration, pairs)  # DPO on both, and the winners' likelihood
                training.validate(iteration)
            training.finish()
        run = training.run
        self._policy = ModelPolicy.of_run(domain, settings.after_training(domain, run), run)
        return self

    def evaluate(
        self,
        split: str | None = None,
        *,
        categories: Sequence[str] | None = None,
        limit: int | None = None,
        max_steps: int | None = None,
        seed: int = 0,
    ) -> Result:
        """As `CoPiCAgent.evaluate`. The metrics add `invalid_actions` and `adherence`."""
        return evaluate(self._acting(), split, categories, limit, max_steps, seed, self._progress)

    def converse(self) -> "Conversation":
        """For one episode in your own loop. Several may run at once, each on a thread."""
        return Conversation(self._acting().player)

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
        settings.check_run(run, agent.domain, "PGPO")
        in_force = settings.for_playing(agent.domain, agent._chosen, run)
        agent._policy = ModelPolicy.of_run(agent.domain, in_force, run, iteration)
        return agent

    def _acting(self) -> ModelPolicy:
        with self._lock:
            self._policy = self._policy or ModelPolicy.untrained(self.domain, self._chosen)
            return self._policy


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
