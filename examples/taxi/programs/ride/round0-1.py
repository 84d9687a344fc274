"""Breadth-first search over position and cargo for the shortest complete delivery."""
from collections import deque

WALLS = {(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)}  # wall east of the cell

def plan(task, state):
    rider, goal = state["passenger"], tuple(state["destination"])
    start = (*state["taxi"], rider is None)
    queue, seen = deque([(start, [])]), {start}
    while queue:
        (r, c, aboard), path = queue.popleft()
        if aboard and (r, c) == goal:
            return path + ["dropoff"]
        for action, legal, node in (
            ("pickup", not aboard and (r, c) == tuple(rider), (r, c, True)),
            ("south", r < 4, (r + 1, c, aboard)),
            ("north", r > 0, (r - 1, c, aboard)),
            ("east", c < 4 and (r, c) not in WALLS, (r, c + 1, aboard)),
            ("west", c > 0 and (r, c - 1) not in WALLS, (r, c - 1, aboard)),
        ):
            if legal and node not in seen:
                seen.add(node)
                queue.append((node, path + [action]))
    return []
