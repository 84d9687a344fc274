"""Top the stock and the orders on their way up to five days of demand."""

LEVEL = 25


def plan(task, state):
    short = LEVEL - state["stock"] - sum(state["arriving"])
    for change in (0, 1, -1):
        yield [f"order {max(0, min(12, max(0, short) + change))}"]
