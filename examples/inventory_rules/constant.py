"""Order a little less than a day's demand, whatever happens."""


def plan(task, state):
    for count in (4, 5, 3):
        yield [f"order {count}"]
