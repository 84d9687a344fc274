"""Learning curves: validation reward against the episodes that training has played."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from copic.core.env import Json
from copic.tools.bench.cells import SeedResults
from copic.tools.bench.grid import Table
from copic.tools.report.charts import Chart, Series, picture


def learning_curves(table: Table, by_seed: Sequence[SeedResults]) -> str | None:
    """An SVG with a line for each seed. None if no selector was trained."""
    lines: dict[str, Series] = {
        f"seed {seed}": line
        for seed, its in zip(table.seeds, by_seed, strict=True)
        if any("approx_kl" in entry for entry in its.metrics)
        if (line := list(_curve(its.metrics)))
    }
    title = f"{table.name}: validation reward, with the latest selector choosing"
    return picture(Chart(title, "", "episodes", lines)) if lines else None


def _curve(metrics: Sequence[Json]) -> Iterator[tuple[int, float]]:
    if stints := [entry for entry in metrics if "practised" in entry]:
        yield from ((entry["practised"], entry["validation_reward"]) for entry in stints)
        return
    for round in sorted({entry["round"] for entry in metrics}):
        so_far = [entry for entry in metrics if entry["round"] <= round]
        trained = sum(entry["episodes"] for entry in so_far if entry["kind"] == "batch")
        if last := [e for e in so_far if e["round"] == round and "validation_episodes" in e]:
            reward = fmean(entry["latest"]["mean_reward"] for entry in last)
            yield trained + last[0]["validation_episodes"], reward
