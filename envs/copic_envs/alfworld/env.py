"""ALFWorld as a Gymnasium env."""

from pathlib import Path

from copic import CoPiCError, Env, Json, Observation
from copic_envs.alfworld.engine import NOTHING, Engine
from copic_envs.alfworld.games import parse_goal, read_game
from copic_envs.alfworld.habits import with_habits
from copic_envs.alfworld.memory import Memory

STEP_COST = 0.02  # so that a win on the 50th command is still worth more than any loss


class ALFWorldEnv(Env):
    def __init__(self, house: int | None = None) -> None:
        self._house = house
        self._path: Path | None = None  # of the game that is open
        self._engine: Engine

    def reset(
        self, *, seed: int | None = None, options: Json | None = None
    ) -> tuple[Observation, Json]:
        super().reset(seed=seed)
        assert options
        if (path := options["task"].data) == self._path:
            self._engine.restart()
        elif game := read_game(path):
            self._path = None
            self._engine = Engine(game if self._house is None else with_habits(game, self._house))
            self._path = path
        else:
            raise CoPiCError(f"{path} is not marked as solvable.")
        opening = self._engine.opening
        self._task = parse_goal(opening.rpartition("Your task is to: ")[2])
        self._memory = Memory(self._task["kind"], opening)
        return self._observe(opening), {}

    def step(self, action: str) -> tuple[Observation, float, bool, bool, Json]:
        memory = self._memory
        before = memory.steps
        text = self._send(action)
        place = action.strip().removeprefix("go to ")
        going = action.strip().startswith("go to ") and place in memory.receptacles
        if text == NOTHING and going and place != memory.at:
            # It shares a spot with the last receptacle, so the agent is there already.
            memory.at = place
            text = self._send(f"examine {place}")
        steps, won = memory.steps - before, self._engine.won
        info = {"success": won, "steps": steps, "rejected": text if text == NOTHING else None}
        return self._observe(text), won - STEP_COST * steps, won, False, info

    def _send(self, command: str) -> str:
        text = self._engine.step(command)
        self._memory.read(text)
        return text

    def _observe(self, text: str) -> Observation:
        return Observation(task=dict(self._task), state=self._memory.state(), text=text)
