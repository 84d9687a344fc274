"""The PGPO agent: one small model that writes a plan and then acts, with no programs."""

from dataclasses import replace
from pathlib import Path
from typing import Self

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.env import Json, Observation
from copic.core.records import Step
from copic.pgpo.player import ModelPlayer
from copic.play.contracts import Actor, Move, Turn
from copic.runs.method import Method
from copic.runs.run import Run


class PGPOAgent(Method):
    """Until it learns or is loaded, it plays the untrained model, which is shown the rules.

    Args:
        domain: A registered name, `module:attribute`, or a `Domain`.
        model: A chat model's name or folder.
        expert: A CoPiC run, a folder of programs or a JSON Lines file. By default, the domain's
            bundled programs.

    The others are as for `CoPiCAgent`.
    """

    name, stages = "PGPO", "iterations"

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
        if self._has_work(Path(out), resume):
            from copic.pgpo.stages import start_stages  # torch takes seconds to import

            started = start_stages(self._in_force, Path(out), resume, self._bars, self._earlier)
            with started as stages:
                stages.distil()  # the LLM writes each category's plan from the expert's games
                for iteration in stages.iterations:
                    if iteration == 0:
                        stages.imitate()  # SFT on those trajectories, each after its plan
                    else:
                        pairs = stages.explore(iteration)  # on tasks where the model fails
                        stages.prefer(iteration, pairs)  # DPO on each set, and SFT on the winners
                    stages.validate(iteration)
                stages.finish()
        return self._adopt(Path(out))

    def converse(self) -> "Conversation":
        """For one episode in your own loop. Several may run at once, each on a thread."""
        assert isinstance(self.player, ModelPlayer)
        return Conversation(self.player.actor())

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
        agent = cls(domain or run.domain(), config=config, workers=workers, progress=progress)
        agent._player = agent._trained(run, agent._in_force.playing(run), iteration)
        return agent

    def _untrained(self) -> ModelPlayer:
        return ModelPlayer.untrained(self.domain, self._in_force.fresh())

    def _trained(self, run: Run, config: Config, iteration: int | None = None) -> ModelPlayer:
        return ModelPlayer.of_run(self.domain, config, run, iteration)


class Conversation:
    """The model's side of one episode."""

    def __init__(self, actor: Actor) -> None:
        self.plan = ""  # as the model wrote it before its first action
        self._actor = actor
        self._last: tuple[Turn, Move] | None = None

    def act(self, observation: Observation, info: Json | None = None) -> str | None:
        """The next action, given what the last one showed. None once the chat is too long.

        The env's `info` says whether that one was rejected, and so is not to be tried again.
        """
        if self._last is None:
            turn = Turn("", observation["task"], {}, (), opening=observation["text"])
        else:
            turn, last = self._last
            rejected = (info or {}).get("rejected")
            step = Step(action=last.action, text=observation["text"], reward=0, rejected=rejected)
            turn = replace(turn, past=(*turn.past, (last.thought, step)))
        move = self._actor.act(turn)
        if move is None:
            return None
        self._last, self.plan = (turn, move), self.plan or move.thought
        return move.action
