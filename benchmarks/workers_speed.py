"""Evaluation with no language model: one worker, two, and two on a local Ray."""

import time

import typer

from copic import Config, CoPiCAgent


def main(domain: str = "sc2", limit: int = 90) -> None:
    results, seconds = [], []
    for workers, ray in [(1, None), (2, None), (2, "local")]:
        agent = CoPiCAgent(domain, config=Config(workers=workers, ray=ray))
        start = time.perf_counter()
        results.append(agent.evaluate("validation", limit=limit))
        seconds.append(time.perf_counter() - start)
        where = "on Ray, with its start" if ray else "local"
        print(
            f"{workers} {where}: {seconds[-1]:.1f} s, {seconds[0] / seconds[-1]:.2f} times as fast"
        )
    same = all(result == results[0] for result in results)
    print("The results are", "identical." if same else "not identical.")
    raise typer.Exit(not same)


if __name__ == "__main__":
    typer.run(main)
