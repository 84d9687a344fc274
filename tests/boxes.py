"""A tiny domain for tests: open the box that holds the coin. The task hints at its colour."""

import ctypes
import os
import signal
import tempfile
import time
from pathlib import Path
from types import MappingProxyType

from copic import Domain, Env, Task

COLOURS = ("red", "green", "blue")


class BoxesEnv(Env):
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        task = options["task"]
        self.coin = task.data
        self.task = {"kind": task.category, "text": f"the coin is {self.coin}", "hint": self.coin}
        self.shut, self.steps = list(COLOURS), 0
        return self.observe("Three boxes."), {}

    def step(self, action):
        self.steps += 1
        match action.split():
            case ["open", colour] if colour in self.shut:
                self.shut.remove(colour)
                won = colour == self.coin
                text = "The coin!" if won else "Empty."
                return self.observe(text), won - 0.2, won, False, {"success": won}
            case ["wait"]:
                return self.observe("Time passes."), -0.2, False, False, {}
            case ["raise"]:
                raise RuntimeError("the lid came off")
            case ["die"]:
                os._exit(7)
            case ["hang"]:
                time.sleep(600)
            case ["freeze"]:
                Path(tempfile.gettempdir(), "frozen").touch()
                ctypes.PyDLL(None).sleep(600)  # which keeps the interpreter's lock
            case ["fork", "and", "crash"]:
                if os.fork() == 0:
                    time.sleep(600)
                os.kill(os.getpid(), signal.SIGSEGV)
        return self.observe("What?"), -0.2, False, False, {"rejected": "no such box"}

    def observe(self, text):
        print("an env may print")
        state = {"shut": tuple(self.shut), "steps": self.steps}
        return {"task": self.task, "state": state, "text": text}


class Boxes(Domain):
    name = "boxes"
    description = "Open boxes with `open COLOUR` until you find the coin."
    categories = MappingProxyType({"coin": "Find the coin."})
    max_steps = 30
    settings = MappingProxyType(
        {
            "episodes": 6,
            "validation_tasks": 12,
            "ppo": {"updates": 2},
            "practice": {"episodes": 64, "imitated": 20},
            "evolution": {"rounds": 1},
            "selector": {"name": "random"},
            "workers": 1,
        }
    )

    def tasks(self, split, seed=0):
        return [
            Task(f"{split}-{category}-{n}", category, COLOURS[n % 3])
            for category in self.categories
            for n in range(48 if split == "train" else 12)
        ]

    def build_env(self):
        return BoxesEnv()

    def describe(self, task, state):
        return f"{len(state['shut'])} shut."


class TwoBoxes(Boxes):
    categories = MappingProxyType({"coin": "Find the coin.", "gem": "Find the gem."})


def program(plan):
    return f"def plan(task, state):\n    return {plan}\n"


def reply(*sources):
    return "Here you are.\n\n" + "\n".join(f"```python\n{source}```\n" for source in sources)


def edit(old, new, idea="try another box"):
    return f"## Revision: {idea}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def write_programs(folder, **sources):
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source)
    return folder


FIRST = program('["open " + state["shut"][0]]')
MIDDLE = program('["open " + state["shut"][len(state["shut"]) // 2]]')
LAST = program('["open " + state["shut"][-1]]')
RANKED = 'def plan(task, state):\n    for box in state["shut"]:\n        yield ["open " + box]\n'
HINTED = program('["open " + task["hint"]]')
STUBBORN = program('["open red"]')
BROKEN = program('["open " + state["boxes"][0]]')


class BlindEnv(BoxesEnv):
    def observe(self, text):
        self.task["text"] = "Find the coin."
        return super().observe(text)


class Blind(Boxes):
    """For PGPO. Programs see the hint and a model does not, so the expert is always better."""

    max_steps = 3
    settings = MappingProxyType({"workers": 2, "validation_tasks": 12})

    def build_env(self):
        return BlindEnv()


PATIENT = program('["wait", "open " + task["hint"]]')
PLAN = "```\nentities: kind\n1. wait()\nfor box in boxes:\n  2. open(box)\n```"
QUICK = {  # PGPO's settings for `chat_model`
    "precision": "float32",
    "lora_rank": 0,
    "sft_epochs": 5,
    "sft_rate": 1e-2,
    "rates": [1e-3],
    "iterations": 2,
    "batch": 4,
    "exploration_tasks": 6,
    "pairs": 0,
    "scorer_rollouts": 3,
    "validation_tasks": 6,
    "max_action_tokens": 8,
    "max_plan_tokens": 70,
}
