"""A benchmark's results as Markdown."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, stdev

from copic.bench.cells import Cell, Sample
from copic.bench.grid import Table
from copic.bench.variants import BOUND
from copic.records import Episode
from copic.results import Score, wilson_interval

Row = list[list[Cell]]  # for each seed, a cell for each category that the row covers

ALL = "all"


def markdown(table: Table, samples: Sequence[Sample]) -> str:
    categories = list(dict.fromkeys(cell.category for cell in samples[0].cells))
    groups = {ALL: categories} if table.pooled else {name: [name] for name in categories}
    parts = [_one_table(table, samples, title, group) for title, group in groups.items()]
    caveats = {c: None for sample in samples for cell in sample.cells for c in cell.caveats}
    seeds = f"{len(samples)} training seed{'s' * (len(samples) > 1)}"
    return "\n\n".join([*parts, f"({'; '.join([seeds, *caveats])})"])


def paired_interval(gains: Sequence[float]) -> tuple[float, float, float]:
    """The mean, and Student's 95% interval around it."""
    from scipy.stats import t  # slow to import

    mean, count = fmean(gains), len(gains)
    half = t.ppf(0.975, count - 1) * stdev(gains) / math.sqrt(count) if count > 1 else math.inf
    return mean, mean - half, mean + half


def _one_table(table: Table, samples: Sequence[Sample], title: str, group: list[str]) -> str:
    rows: dict[tuple[str, str], Row] = {}
    for sample in samples:
        for key in dict.fromkeys((cell.variant, cell.label) for cell in sample.cells):
            own = [c for c in sample.cells if (c.variant, c.label) == key and c.category in group]
            if len(own) == len(group):
                rows.setdefault(key, []).append(own)
    against = table.against or table.variants[0]
    reference = next(row for (variant, _), row in rows.items() if variant == against)
    winnable = not set(group) & set(samples[0].open_ended)
    lines = []
    for (variant, label), row in rows.items():
        if row[0][0].outcome is None:
            line = {"won": "needs a live LLM"}
        elif variant == BOUND:
            spent = fmean(sum(c.outcome.react_tokens for c in cs if c.outcome) for cs in row)
            line = {"tokens": f"at least {spent:,.0f}" if winnable else ""}
        else:
            line = _figures(table, row, winnable)
            if row is not reference and reference[0][0].outcome:
                line |= _gains(row, reference, winnable)
        published = table.published.get(variant, {}).get(title, "")
        lines.append({"": label} | line | {"published, not ours": published})
    tasks = max(len(_episodes(cells)) for row in rows.values() for cells in row)
    order = ["", "won", "steps", "reward", *table.metrics, "tokens", "Δ won", "Δ reward", "errors"]
    columns = [c for c in (*order, "published, not ours") if any(line.get(c) for line in lines)]
    cells = [[f"`{title}`, {tasks} tasks", *columns[1:]], ["---"] * len(columns)]
    cells += [[line.get(column, "") for column in columns] for line in lines]
    return "\n".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in cells)


def _figures(table: Table, row: Row, winnable: bool) -> dict[str, str]:
    score = Score.of([episode for cells in row for episode in _episodes(cells)])
    tasks = score.episodes // len(row)
    # Seeds replay the same tasks, so they do not make the sample larger.
    low, high = wilson_interval(score.success_rate * tasks, tasks)
    tokens = fmean(
        sum(c.training_tokens + c.outcome.llm_tokens for c in cs if c.outcome) for cs in row
    )
    figures = {
        "won": f"{_percent(score.success_rate)}% ({low * 100:.0f} to {high * 100:.0f})" * winnable,
        "steps": f"{score.mean_steps:.1f}",
        "reward": f"{score.mean_reward:.3f}",
        "tokens": f"{tokens:,.0f}" if tokens else "",
        "errors": str(score.errors or ""),
    }
    by_seed = [f"{fmean(e.reward for e in _episodes(cells)):.3f}" for cells in row]
    if len(set(by_seed)) > 1:
        figures["reward"] += f" (seeds: {', '.join(by_seed)})"
    return figures | {n: f"{score.metrics[n]:,.4g}" for n in table.metrics if n in score.metrics}


def _gains(row: Row, reference: Row, winnable: bool) -> dict[str, str]:
    def interval(measure: Callable[[Episode], float], digits: int) -> str:
        ours, theirs = _by_task(row, measure), _by_task(reference, measure)
        mean, low, high = paired_interval([a - b for a, b in zip(ours, theirs, strict=True)])
        if low == high == 0:
            return "0"
        return f"{mean:+.{digits}f} ({low:+.{digits}f} to {high:+.{digits}f})"

    won = interval(lambda episode: 100 * episode.success, 1) * winnable
    return {"Δ won": won, "Δ reward": interval(lambda episode: episode.reward, 4)}


def _by_task(row: Row, measure: Callable[[Episode], float]) -> list[float]:
    return [fmean(map(measure, seeds)) for seeds in zip(*map(_episodes, row), strict=True)]


def _episodes(cells: Sequence[Cell]) -> list[Episode]:
    return [episode for cell in cells if cell.outcome for episode in cell.outcome.episodes]


def _percent(share: float) -> str:
    return f"{share * 100:.1f}".removesuffix(".0")
