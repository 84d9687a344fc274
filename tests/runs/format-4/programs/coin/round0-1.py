def plan(task, state):
    for box in state["shut"]:
        yield ["open " + box]
