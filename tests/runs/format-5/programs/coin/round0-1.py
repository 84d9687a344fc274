WAITS = 3  # tune 0..3
def plan(task, state):
    return ["wait"] * WAITS + ["open " + state["shut"][0]]
