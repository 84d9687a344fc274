"""The `state` that programs receive, built from nothing but what the game printed."""

import re
from copy import deepcopy

from copic import Json

_NAME = r"[a-z]+ \d+"


class Memory:
    def __init__(self, kind: str, opening: str) -> None:
        self._kind = kind
        self.receptacles: list[str] = re.findall(_NAME, opening.partition("Your task")[0])
        self.at: str | None = None
        self.holding: str | None = None
        self.contents: dict[str, list[str]] = {}
        self.closed: list[str] = []
        self.treated: list[str] = []
        self.placed: dict[str, str] = {}
        self.steps = 0

    def state(self) -> Json:
        return deepcopy({key: value for key, value in vars(self).items() if key[0] != "_"})

    def read(self, text: str) -> None:
        """Take in the game's answer to one command."""
        self.steps += 1
        if match := re.match(f"You arrive at ({_NAME})", text):
            self.at = match[1]
        elif match := re.match(f"You pick up the ({_NAME}) from the ({_NAME})", text):
            self.holding = match[1]
            self.placed.pop(match[1], None)
            # An object that is listed in two places is gone from both.
            for place, items in self.contents.items():
                self.contents[place] = [item for item in items if item != match[1]]
        elif match := re.match(f"You move the ({_NAME}) to the ({_NAME})", text):
            self.holding = None
            self.placed[match[1]] = match[2]
            if match[2] in self.contents and match[1] not in self.contents[match[2]]:
                self.contents[match[2]].append(match[1])
        elif match := re.match(f"You (clean|heat|cool) the ({_NAME})", text):
            self._treat(match[1], match[2])

        if match := re.search(f"(?:On the|The) ({_NAME})(?: is open. In it)?, you see (.*)", text):
            self.contents[match[1]] = re.findall(_NAME, match[2])
            self.closed = [place for place in self.closed if place != match[1]]
        elif match := re.search(f"The ({_NAME}) is closed|You close the ({_NAME})", text):
            self.closed = list(dict.fromkeys([*self.closed, match[1] or match[2]]))

    def _treat(self, verb: str, item: str) -> None:
        if verb == self._kind and item not in self.treated:
            self.treated.append(item)
        elif {verb, self._kind} == {"heat", "cool"} and item in self.treated:
            self.treated.remove(item)  # each undoes the other
