"""The report's line charts, as coordinates for its template to draw."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from copic.core.env import Json
from copic.pgpo.layout import stage_name
from copic.tools.report.templates import TEMPLATES

Series = Sequence[tuple[int, float]]

_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 310, 10, 140  # the plot, in a picture of 320 by 175
_MARGIN = 16

_COLOURS = ("#3b82e0", "#e0801a", "#1a9e77", "#cc5b9f", "#8563d1", "#3fb0d4", "#a89a1a", "#8a8f98")
_SELECTOR = {
    "validation_reward": (
        "Reward on validation tasks",
        "With the selector's best guess at each choice.",
    ),
    "mean_reward": (
        "Reward while exploring",
        "The mean over a batch. Choices are sampled and the tasks change, so it is noisier "
        "than on validation.",
    ),
    "decisions": (
        "Contested decisions",
        "Those at which the programs disagreed. The selector learns from these alone.",
    ),
    "entropy_loss": (
        "Entropy of the choice",
        "1.1 is a blind pick of three plans and 0 is certainty. It falls as a preference forms.",
    ),
    "approx_kl": (
        "Size of the update (KL)",
        "How far an update moved the choices. One stops early at 1.5 times ppo.target_kl.",
    ),
    "clip_fraction": (
        "Share clipped",
        "The decisions at which PPO held its step back. If it stays high, lower ppo.actor_rate.",
    ),
    "value_loss": ("The critic's error", "The squared error of its forecast of the return."),
    "explained_variance": (
        "Variance explained",
        "How much of the return the critic foresees: 1 is all, and 0 or less is no help.",
    ),
}
_ITERATIONS = {
    "success": "Share of tasks won",
    "mean_reward": "Reward",
    "invalid_actions": "Share of invalid actions",
    "adherence": "Adherence to its plan",
}
_LOSS_POINTS = 30


@dataclass(frozen=True)
class Chart:
    title: str
    note: str
    axis: str
    series: Mapping[str, Series]  # a line with no points keeps its colour free
    # The 95% interval of a line's point, where it has one.
    intervals: Mapping[tuple[str, int], tuple[float, float]] = field(default_factory=dict)

    @staticmethod
    def colour(number: int) -> str:
        return _COLOURS[number % len(_COLOURS)]

    @property
    def levels(self) -> list[float]:
        """Round values that span the data, for the grid."""
        values = [y for line in self.series.values() for _, y in line]
        values += [end for interval in self.intervals.values() for end in interval]
        low, high = min(values), max(values)
        if math.isclose(low, high):
            low, high = min(0, low), 1 if high == 0 else max(0, high)
        power = 10 ** math.floor(math.log10((high - low) / 4))
        step = next(n * power for n in (1, 2, 5, 10) if n * power * 4 >= high - low)
        first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
        return [round(n * step, 12) for n in range(first, max(last, first + 1) + 1)]

    @property
    def marks(self) -> range:
        xs = [x for line in self.series.values() for x, _ in line]
        return range(min(xs), max(xs) + 1, (max(xs) - min(xs)) // 8 + 1)

    def x(self, value: float, line: int | None = None) -> float:
        """Each line is set off a little, so that equal ones do not hide each other."""
        aside = 0.0 if line is None else (line - (len(self.series) - 1) / 2) * self._spacing
        low, high = self.marks.start, self.marks.stop - 1
        share = (value - low) / (high - low) if high > low else 0.5
        return round(_LEFT + _MARGIN + share * (_RIGHT - _LEFT - 2 * _MARGIN) + aside, 1)

    def y(self, value: float) -> float:
        low, *_, high = self.levels
        return round(_BOTTOM - (value - low) / (high - low) * (_BOTTOM - _TOP), 1)

    def dashes(self, line: int) -> dict[str, object]:
        """The lines take turns, dash by dash, so that each shows where they coincide."""
        count = sum(map(bool, self.series.values()))
        if count < 2 or not self._coincide:
            return {}
        place = sum(map(bool, [*self.series.values()][:line]))
        return {"stroke-dasharray": f"6 {6 * (count - 1)}", "stroke-dashoffset": -6 * place}

    @property
    def _coincide(self) -> bool:
        stretches = [pair for line in self.series.values() for pair in pairwise(line)]
        return len({*stretches}) < len(stretches)

    @property
    def _spacing(self) -> float:
        return min(5.0, 2 * _MARGIN / len(self.series))


def picture(chart: Chart) -> str:
    """As an SVG file, with its title and key."""
    return TEMPLATES.get_template("page.svg").render(chart=chart, alone=True) + "\n"


def of_selector(batches: Sequence[Json]) -> list[Chart]:
    if not any("approx_kl" in batch for batch in batches):
        return []
    charts = []
    for key, (title, note) in _SELECTOR.items():
        sign = -1 if key == "entropy_loss" else 1
        if line := [(batch["batch"], sign * batch[key]) for batch in batches if key in batch]:
            charts.append(Chart(title, note, "batch", {title: line}))
    return charts


def by_iteration(entries: Sequence[Json]) -> list[Chart]:
    """Of a PGPO run."""
    charts = []
    rows = [e | e["metrics"] | {"success": e["successes"] / e["episodes"]} for e in entries]
    for key, title in _ITERATIONS.items():
        if line := [(row["iteration"], row[key]) for row in rows if key in row]:
            ends = {"success": "success_interval", "mean_reward": "reward_interval"}.get(key, "")
            intervals = {(title, row["iteration"]): row[ends] for row in rows if row.get(ends)}
            charts.append(Chart(title, "", "iteration", {title: line}, intervals))
    return charts


def of_losses(entries: Sequence[Json]) -> list[Chart]:
    """Each point is the mean of some steps, as one step's loss depends on its few trajectories."""
    charts = []
    for entry in entries:
        losses, size = entry["losses"], len(entry["losses"]) // _LOSS_POINTS + 1
        if line := [(n, fmean(losses[n : n + size])) for n in range(0, len(losses), size)]:
            title = f"Loss in {stage_name(entry['iteration'])}"
            charts.append(Chart(title, "", "step", {title: line}))
    return charts
