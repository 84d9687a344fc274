"""A benchmark's results as Markdown."""

from collections.abc import Callable, Sequence
from statistics import fmean

from copic.core.comparison import Interval
from copic.core.records import Episode
from copic.core.results import Score, wilson_interval
from copic.tools.bench.cells import Cell, SeedResults
from copic.tools.bench.grid import Table
from copic.tools.bench.variants import BOUND

Line = list[list[Cell]]  # for each seed, a cell for each category that the row covers

ALL = "all"


def markdown(table: Table, results: Sequence[SeedResults]) -> str:
    categories = list(dict.fromkeys(cell.category for cell in results[0].cells))
    groups = {ALL: categories} if table.pooled else {name: [name] for name in categories}
    parts = [_one_table(table, results, title, group) for title, group in groups.items()]
    caveats = {c: None for its in results for cell in its.cells for c in cell.caveats}
    seeds = f"{len(results)} training seeds" if len(results) > 1 else "1 training seed"
    return "\n\n".join([*parts, f"({'; '.join([seeds, *caveats])})"])


def _one_table(table: Table, results: Sequence[SeedResults], title: str, group: list[str]) -> str:
    rows: dict[tuple[str, str], Line] = {}
    for its in results:
        for key in dict.fromkeys((cell.variant, cell.label) for cell in its.cells):
            own = [c for c in its.cells if (c.variant, c.label) == key and c.category in group]
            if len(own) == len(group):
                rows.setdefault(key, []).append(own)
    against = table.against or table.variants[0]
    reference = next(row for (variant, _), row in rows.items() if variant == against)
    winnable = not set(group) & set(results[0].open_ended)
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


def _figures(table: Table, row: Line, winnable: bool) -> dict[str, str]:
    score = Score.of([episode for cells in row for episode in _episodes(cells)])
    tasks = score.episodes // len(row)
    # Seeds replay the same tasks, so they do not make the sample larger.
    low, high = wilson_interval(score.success_rate * tasks, tasks)
    tokens = fmean(map(_tokens, row))
    won = f"{_percent(score.success_rate)}% ({low * 100:.0f} to {high * 100:.0f})"
    figures = {
        "won": won if winnable else "",
        "steps": f"{score.mean_steps:.1f}",
        "reward": f"{score.mean_reward:.3f}",
        "tokens": f"{tokens:,.0f}" if tokens else "",
        "errors": str(score.errors or ""),
    }
    by_seed = [f"{fmean(e.reward for e in _episodes(cells)):.3f}" for cells in row]
    if len(set(by_seed)) > 1:
        figures["reward"] += f" (seeds: {', '.join(by_seed)})"
    return figures | {n: f"{score.metrics[n]:,.4g}" for n in table.metrics if n in score.metrics}


def _tokens(cells: Sequence[Cell]) -> int:
    """What categories have spent together counts once."""
    training = {owner: count for cell in cells for owner, count in cell.training_tokens.items()}
    return sum(training.values()) + sum(cell.outcome.llm_tokens for cell in cells if cell.outcome)


def _gains(row: Line, reference: Line, winnable: bool) -> dict[str, str]:
    def interval(measure: Callable[[Episode], float], digits: int) -> str:
        ours, theirs = _by_task(row, measure), _by_task(reference, measure)
        mean, low, high = Interval.of([a - b for a, b in zip(ours, theirs, strict=True)])
        if low == high == 0:
            return "0"
        return f"{mean:+.{digits}f} ({low:+.{digits}f} to {high:+.{digits}f})"

    won = interval(lambda episode: 100 * episode.success, 1) if winnable else ""
    return {"Δ won": won, "Δ reward": interval(lambda episode: episode.reward, 4)}


def _by_task(row: Line, measure: Callable[[Episode], float]) -> list[float]:
    return [fmean(map(measure, seeds)) for seeds in zip(*map(_episodes, row), strict=True)]


def _episodes(cells: Sequence[Cell]) -> list[Episode]:
    return [episode for cell in cells if cell.outcome for episode in cell.outcome.episodes]


def _percent(share: float) -> str:
    return f"{share * 100:.1f}".removesuffix(".0")
