"""What an env renders, in a form that a run folder and a report can hold."""

import base64
import io
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from copic.core.records import Decision, Screen

_LONGEST_SIDE, _COLOURS = 320, 64  # of a picture
_PICTURES = 100
_LONGEST_TEXT = 20_000
_ROOM = 300_000  # characters, for an episode's screens


@dataclass
class Camera:
    """For one episode. Pictures are slow to draw, so it takes only the first of them."""

    env: gym.Env[Any, Any]
    on: bool
    pictures: int = 0

    def screen(self) -> Screen | None:
        """None if the env renders nothing. A failure to draw is not the episode's."""
        try:
            frame: object = self.env.render() if self.on else None
            if isinstance(frame, np.ndarray):
                self.pictures += 1
                self.on = self.pictures < _PICTURES
                return Screen(png=_png(frame))
        except Exception:
            frame = None
        self.on = isinstance(frame, str)
        return Screen(text=frame[:_LONGEST_TEXT]) if isinstance(frame, str) else None


def with_last_screens(decisions: list[Decision]) -> list[Decision]:
    """Earlier ones are dropped once the room is used up, as the end usually says the most."""
    kept, room = [], _ROOM
    for decision in reversed(decisions):
        room -= len(decision.screen.text + decision.screen.png) if decision.screen else 0
        kept.append(decision if room >= 0 else decision.model_copy(update={"screen": None}))
    return kept[::-1]


def _png(frame: np.ndarray[Any, Any]) -> str:
    from PIL import Image  # few envs need it

    picture, file = Image.fromarray(frame).convert("RGB"), io.BytesIO()
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.quantize(_COLOURS).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
