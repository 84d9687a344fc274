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
    """After each round in which a category evolved or a selector learned."""
    metrics, found = run.metrics(), []
    learning = {e["round"] for e in metrics if "approx_kl" in e and "practised" not in e}
    for category, its in run.progress.categories.items():
        # What practice adds after all rounds is shown apart.
        entries = [
            e for e in metrics if e.get("category") == category and "selector" not in e["after"]
        ]
        last = {entry["round"]: entry for entry in entries}  # which tells how the round ended
        evolving = [e["round"] for e in entries if e["after"] == "evolution"][: max(0, its.evolved)]
        for number, round in enumerate(sorted(last.keys() & {*[*last][:1], *evolving, *learning})):
            score, alone = Score.within(last[round]), last[round]["served_by"]
            if alone and not score.reward_interval:  # formats 1 to 4 did not save it
                played = outcomes(
                    run, category, (run.program(category, alone),), None, "validation"
                )
                score = Score.of(played) if played else score
            found.append(Standing(category, number, score, server(run, category, alone)))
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
