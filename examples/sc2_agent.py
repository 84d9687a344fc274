"""Print the build order that the bundled programs, or a run of your own, find for a goal.

python examples/sc2_agent.py Marine=8 SiegeTank=2 Medivac=1
python examples/sc2_agent.py Thor=1 Marine=6 --real    # in the game itself
"""

from pathlib import Path
from typing import Annotated

import typer

from copic import CoPiCAgent, CoPiCError
from copic_envs.sc2 import task_for


def main(
    units: Annotated[list[str], typer.Argument(help="Each as NAME=COUNT.")],
    run: Path | None = None,
    real: bool = False,
) -> None:
    try:
        task = task_for({name: int(n) for name, _, n in (unit.partition("=") for unit in units)})
    except (ValueError, CoPiCError) as error:
        raise typer.BadParameter(str(error)) from None
    domain = "sc2-real" if real else "sc2"
    agent = CoPiCAgent.load(run, domain) if run else CoPiCAgent(domain)
    with agent.domain.make_env() as env:
        observation, info = env.reset(options={"task": task})  # a new goal is searched first
        print(observation["task"]["text"], "" if real else "(simulated)")
        ended = False
        while not ended and (plan := agent.plan(observation["task"], observation["state"])):
            for action in plan:
                observation, _, terminated, truncated, info = env.step(action)
                print(f"{action:24} {observation['text']}")
                if (ended := terminated or truncated) or info["rejected"]:
                    break
    print(f"Ended: {info.get('ending', 'no plan')}.")


if __name__ == "__main__":
    typer.run(main)
