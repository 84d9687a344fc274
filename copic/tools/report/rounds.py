"""How each round left each category, on the validation tasks."""

from dataclasses import dataclass
from itertools import accumulate

from copic.core.results import Score
from copic.llm.ledger import tokens_by_round
from copic.runs.run import Run
from copic.tools.headline import outcomes, server
from copic.tools.report.charts import Chart, Series


@dataclass(frozen=True)
class Standing:
    category: str
    round: int
    score: Score
    server: str


def standings(run: Run) -> list[Standing]:
    """Up to the last round in which a category played or evolved."""
    entries = [entry for entry in run.metrics() if entry["kind"] == "validation"]
    learning = [
        entry for entry in run.metrics() if "approx_kl" in entry and "practised" not in entry
    ]
    learned = max((entry["round"] for entry in learning), default=0)
    # A round's last entry tells how it ended. What practice adds after them all is shown apart.
    last = {
        (e["category"], e["round"]): e for e in entries if e["after"] != "the selector's practice"
    }
    found = []
    for category, its in run.progress.categories.items():
        for (name, round), entry in last.items():
            if name == category and round <= max(learned, its.evolved + its.delay, 0):
                score, alone = Score.within(entry), entry["served_by"]
                if alone and not score.reward_interval:  # formats 1 to 4 did not save it
                    played = outcomes(run, name, (run.program(name, alone),), None, "validation")
                    score = Score.of(played) if played else score
                found.append(Standing(category, round, score, server(run, category, alone)))
    return found


def charts(run: Run, standings: list[Standing]) -> list[Chart]:
    categories = run.progress.categories
    winnable = [each for each in standings if each.category not in run.manifest.open_ended]
    reward = Chart(
        "Reward",
        "",
        "round",
        {
            c: [(s.round, s.score.mean_reward) for s in standings if s.category == c]
            for c in categories
        },
        {
            (s.category, s.round): s.score.reward_interval
            for s in standings
            if s.score.reward_interval
        },
    )
    success = Chart(
        "Won (%)",
        "",
        "round",
        {
            c: [(s.round, 100 * s.score.success_rate) for s in winnable if s.category == c]
            for c in categories
        },
        {(s.category, s.round): _percent(s.score.success_interval) for s in winnable},
    )
    spent = Chart("Planner tokens so far", "", "round", _tokens(run))
    return [chart for chart in (reward, success, spent) if any(chart.series.values())]


def _percent(interval: tuple[float, float]) -> tuple[float, float]:
    return 100 * interval[0], 100 * interval[1]


def _tokens(run: Run) -> dict[str, Series]:
    """A pool that all categories share gets a colour after theirs."""
    tokens = tokens_by_round(run.ledger.usages())
    lines: dict[str, Series] = {}
    for name in dict.fromkeys([*run.progress.categories, *(name for name, _ in tokens)]):
        rounds = [round for owner, round in tokens if owner == name]
        lines[name] = [*zip(rounds, accumulate(tokens[name, r] for r in rounds), strict=True)]
    return lines
