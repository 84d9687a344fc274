"""Top up to six days of demand, but order little more than a day's at once."""

LEVEL, CAP = 30, 6


def plan(task, state):
    short = LEVEL - state["stock"] - sum(state["arriving"])
    for change in (0, 1, -1):
        yield [f"order {max(0, min(CAP, max(0, short)) + change)}"]
