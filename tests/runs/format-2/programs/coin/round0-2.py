def plan(task, state):
    return ["open " + state["shut"][-1]]
