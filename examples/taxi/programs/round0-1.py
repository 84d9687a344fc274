"""Drive a shortest route, found by breadth-first search."""

from collections import deque

SIZE = 5
MOVES = {"south": (1, 0), "north": (-1, 0), "east": (0, 1), "west": (0, -1)}
WALL_TO_EAST = {(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)}


def neighbours(cell):
    for action, (down, right) in MOVES.items():
        row, column = cell[0] + down, cell[1] + right
        walled = right and (row, min(column, cell[1])) in WALL_TO_EAST
        if 0 <= row < SIZE and 0 <= column < SIZE and not walled:
            yield action, (row, column)


def route(start, goal):
    start, goal = tuple(start), tuple(goal)
    paths, queue = {start: []}, deque([start])
    while goal not in paths:
        cell = queue.popleft()
        for action, after in neighbours(cell):
            if after not in paths:
                paths[after] = paths[cell] + [action]
                queue.append(after)
    return paths[goal]


def plan(task, state):
    taxi, passenger, destination = state["taxi"], state["passenger"], state["destination"]
    if passenger is None:
        leg = route(taxi, destination) + ["dropoff"]
        trip = leg
    else:
        leg = route(taxi, passenger) + ["pickup"]
        trip = leg + route(passenger, destination) + ["dropoff"]
    options = [
        trip,  # By the stated rules, nothing beats the shortest trip.
        leg,  # The destination might change on boarding.
        trip[:len(leg) + 1],  # Or it might change just after setting off.
        leg[:-1],  # Look before risking a wrong pickup or dropoff.
        leg[:1],  # Moves might slip, so look after each one.
    ]
    for index, option in enumerate(options):
        if option and option not in options[:index]:
            yield option
