"""The categories."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Goal:
    text: str
    turns: int
    rule: str  # for the planner


_SOONER = "within 3,000 turns. Success matters most; after that, sooner is better."

GOALS = {
    "level3": Goal("reach experience level 3", 3_000, f"Reach experience level 3 {_SOONER}"),
    "drink": Goal(
        "drink from a fountain or sink", 3_000, f"Drink once from a fountain or a sink {_SOONER}"
    ),
    "chest": Goal("open a box or chest", 3_000, f"Open a large box or a chest {_SOONER}"),
    "score": Goal(
        "score as high as you can",
        10_000,
        "Score as high as you can in 10,000 turns. The score is 4 for each experience point, 1 for "
        "each gold piece and 50 for each level below the first that you have reached. Dying ends "
        "the game and keeps the score. No episode counts as won: the reward is the score / 1000.",
    ),
}
