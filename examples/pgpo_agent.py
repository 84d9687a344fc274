"""Turn a CoPiC agent into one small model that plans and acts by itself, and watch it play.

python examples/pgpo_agent.py                                         # from the bundled programs
python examples/pgpo_agent.py --expert runs/house --out runs/pupil    # from a CoPiC run of yours
python examples/pgpo_agent.py --config examples/pgpo_7b.toml --out runs/7b
"""

import logging
from pathlib import Path

import typer

from copic import Config, PGPOAgent


def main(
    domain: str = "alfworld",
    out: Path = Path("runs/pgpo"),
    expert: Path | None = None,
    config: Path | None = None,
) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("copic").setLevel(logging.INFO)
    settings = config or Config(max_steps=20)  # the published cap
    PGPOAgent(domain, expert=expert, config=settings, progress=True).learn(out, resume=True)

    agent = PGPOAgent.load(out, progress=True)  # no programs and no LLM: one model
    result = agent.evaluate()
    print("Held-out tasks:", result, result.metrics)
    watch(agent)


def watch(agent: PGPOAgent) -> None:
    """Play one game aloud."""
    domain, conversation = agent.domain, agent.converse()
    env = domain.make_env()
    observation, _ = env.reset(options={"task": domain.tasks(domain.test_split)[0]})
    print(observation["text"])
    action = conversation.act(observation)
    print(conversation.plan)
    while action is not None:
        observation, _, terminated, truncated, info = env.step(action)
        print(f"> {action}\n{observation['text']}")
        if terminated or truncated:
            print("Won." if info["success"] else "Lost.")
            return
        action = conversation.act(observation, info)


if __name__ == "__main__":
    typer.run(main)
