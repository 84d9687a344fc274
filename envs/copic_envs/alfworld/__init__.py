"""ALFWorld (Shridhar et al., 2021): household tasks as text games."""

from collections.abc import Sequence
from pathlib import Path
from types import MappingProxyType

from copic import Domain, Env, Json, Task, require_extra
from copic_envs.alfworld.games import find_games

__all__ = ["ALFWorld", "HouseWithHabits"]


class ALFWorld(Domain):
    name = "alfworld"
    bundle = Path(__file__).parent
    description = (bundle / "description.md").read_text(encoding="utf-8")
    categories = MappingProxyType(
        {
            "pick": "Put an object of one kind in or on a receptacle of the target kind.",
            "clean": "Clean an object, then put it in or on a receptacle of the target kind.",
            "heat": "Heat an object, then put it in or on a receptacle of the target kind.",
            "cool": "Cool an object, then put it in or on a receptacle of the target kind.",
            "look": "Hold an object while at a desklamp that has been used.",
            "two": "Put two objects of one kind in or on the same receptacle of the target kind.",
        }
    )
    splits = ("train", "valid_seen", "valid_unseen")
    test_split = "valid_unseen"
    max_steps = 50
    worst_step = -0.02
    settings = MappingProxyType(
        {
            # First drafts win nearly every game, and in close to the fewest commands.
            "evolution": {"shared": True, "history_tokens": 1_500, "patience": 1},
            "episodes": 6,
            "pgpo": {"max_action_tokens": 20},
        }
    )

    house: int | None = None  # the seed of its habits, if it has any

    def __init__(self, data: str | Path | None = None) -> None:
        """`data` holds the games. By default it is `ALFWORLD_DATA`, or ALFWorld's usual cache."""
        self.data = data

    def tasks(self, split: str, seed: int = 0) -> Sequence[Task]:
        require_extra("alfworld", "alfworld")
        return find_games(self.data, split)

    def build_env(self) -> Env:
        require_extra("alfworld", "alfworld")
        from copic_envs.alfworld.env import ALFWorldEnv

        return ALFWorldEnv(self.house)

    def describe(self, task: Json, state: Json) -> str:
        # Scoring time grows with every token, and a room's inventory would not help to choose.
        hands = f"Holding {state['holding']}" if state["holding"] else f"Need {task['object']}"
        return f"{hands}, searched {len(state['contents'])}"

    def describe_plan(self, plan: Sequence[str]) -> str:
        return plan[0]  # where to go is what plans differ in


class HouseWithHabits(ALFWorld):
    """The same games, rules and recorded replies, in a house that the LLM was never told about."""

    name, house = "alfworld-habits", 0
