WAITS = 0  # tune 0..3
def plan(task, state):
    return ["open " + task["hint"]]
