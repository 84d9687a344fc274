def plan(task, state):
    return ["open " + task["hint"]]
