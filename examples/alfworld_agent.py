"""Train an agent on ALFWorld, test it on the unseen games, and drive it from a loop of your own.

python examples/alfworld_agent.py                                # replays recorded replies
python examples/alfworld_agent.py --planner openai:gpt-4o-mini   # asks your LLM
"""

import logging
from pathlib import Path

import typer

from copic import CoPiCAgent


def main(out: Path = Path("runs/house"), planner: str | None = None) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("copic").setLevel(logging.INFO)
    CoPiCAgent("alfworld", planner=planner, progress=True).learn(out, resume=True)

    agent = CoPiCAgent.load(out)  # from here on, no LLM is called
    print("Unseen games:", agent.evaluate("valid_unseen"))
    watch(agent)


def watch(agent: CoPiCAgent) -> None:
    """Play one game aloud."""
    env = agent.domain.make_env()
    observation, _ = env.reset(options={"task": agent.domain.tasks("valid_unseen")[0]})
    print(observation["text"])
    while actions := agent.plan(observation["task"], observation["state"]):
        for action in actions:
            observation, _, terminated, truncated, info = env.step(action)
            print(f"> {action}\n{observation['text']}")
            if terminated or truncated:
                print("Won." if info["success"] else "Lost.")
                return
            if info["rejected"]:
                break


if __name__ == "__main__":
    typer.run(main)
