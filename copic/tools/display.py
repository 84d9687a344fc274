"""What the command line shows. Text from games, programs and LLMs is never read as markup."""

import logging
from collections.abc import Sequence

from rich import box
from rich.console import Console, Group
from rich.table import Column, Table
from rich.text import Text

from copic.core.results import Result, Score
from copic.llm.ledger import tokens_by_round
from copic.pgpo.layout import stage_name
from copic.runs.run import Run
from copic.tools.check import Finding
from copic.training.forecast import Forecast

_ENDINGS = 8  # shown for a category; --json has them all


def plain(text: object, style: str = "") -> Text:
    """With control characters spelt out, so that they cannot drive the terminal."""
    shown = (c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text))
    return Text("".join(shown), style=style)


def say(text: object, style: str = "") -> None:
    Console(stderr=True).print(plain(text, style), soft_wrap=True)


class LogToTerminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "")


def result_table(result: Result) -> Group:
    table = _table("category", "won", "success", "95% interval", "steps", "reward")
    for name, score in result.categories.items():
        cells = _cells(score)
        if name in result.open_ended:
            cells[:3] = "-", "-", "-"
        table.add_row(plain(name), *cells)
    if len(result.categories) > 1 and not result.open_ended:
        table.add_section()
        table.add_row("all", *_cells(result), style="bold")
    heading = f"{result.domain}, {result.split} ({'; '.join((result.selector, *result.caveats))})"
    notes = [f"LLM tokens: {result.llm_tokens:,}."]
    for name, score in result.categories.items():
        facts = [f"{metric} {value:.4g}" for metric, value in score.metrics.items()]
        if score.successes < score.episodes:
            endings = [f"{ending}: {count}" for ending, count in score.endings.items()]
            facts += endings if len(endings) <= _ENDINGS else [*endings[:_ENDINGS], "and others"]
        if facts:
            notes.append(f"{name}: {', '.join(facts)}")
        notes += _faults(name, score)
    return Group(plain(heading, "bold"), table, *map(plain, notes))


def training_table(run: Run) -> Group:
    tokens = tokens_by_round(run.ledger.usages())
    table = _table("category", "served by", "validation", "steps", "reward", "tokens by round")
    notes = []
    for name, progress in run.progress.categories.items():
        score = progress.validation
        winnable = name not in run.manifest.open_ended
        by_round = [f"{count:,}" for (category, _), count in tokens.items() if category == name]
        table.add_row(
            plain(name),
            plain(progress.served_by or "selector"),
            f"{score.successes}/{score.episodes}" if score and winnable else "-",
            f"{score.mean_steps:.1f}" if score else "-",
            f"{score.mean_reward:.3f}" if score else "-",
            " + ".join(by_round) or "0",
        )
        if progress.verdict:
            notes.append(plain(f"{name}: {progress.verdict}."))
        if progress.paused and "token_budget" in (progress.stopped or ""):
            notes.append(plain(f"{name}: the budget ran out. Raise it and resume.", "yellow"))
        if score and not score.successes and winnable:
            doubt = "no validation task was won. If one should be, check how the env reports a win"
            notes.append(plain(f"{name}: {doubt}.", "yellow"))
        notes += [plain(fault, "yellow") for fault in (_faults(name, score) if score else ())]
    return Group(table, *_footnotes(run), *notes)


def iterations_table(run: Run) -> Group:
    table = _table("on validation", "pairs", "won", "success", "95% interval", "steps", "reward")
    for entry in run.metrics():
        number, score = entry["iteration"], Score(**{key: entry[key] for key in Score.model_fields})
        name = stage_name(number)
        found = "{plan_driven} + {plan_following}".format(**entry) if number else "-"
        if number == run.progress.best:
            table.add_row(f"{name} (chosen)", found, *_cells(score), style="bold")
        else:
            table.add_row(name, found, *_cells(score))
    return Group(table, *_footnotes(run))


def findings_list(findings: Sequence[Finding]) -> Group:
    parts = []
    for finding in findings:
        label, style = ("Problem", "red") if finding.fatal else ("Advice", "yellow")
        parts += [plain(f"{label}: {finding.problem}", style), plain(f"  {finding.remedy}")]
    if not any(finding.fatal for finding in findings):
        parts.append(plain("No problem found.", "green"))
    return Group(*parts)


def forecast_text(forecast: Forecast) -> str:
    if not forecast.calls:
        return "The planner would not be called."
    return (
        f"At most {forecast.calls} calls and {forecast.tokens:,} tokens (estimated; "
        f"planner.token_budget is {forecast.budget:,}). If no program needs a repair, at most "
        f"{forecast.tokens_without_repairs:,}. Nothing was sent or saved."
    )


def _footnotes(run: Run) -> list[Text]:
    usages = run.ledger.usages().values()
    total = f"Planner tokens: {sum(usage.tokens for usage in usages):,} in {len(usages)} calls"
    if any(usage.estimated for usage in usages):
        total += " (estimated)"
    if replayed := [usage for usage in usages if usage.replayed]:
        differing = sum(usage.prompt_differs for usage in replayed)
        total += f". {len(replayed)} were replayed; {differing} prompts differ from the recording"
    if caveats := run.manifest.caveats:
        total += f".\nThese results: {'; '.join(caveats)}"
    return [plain(f"{total}.")]


def _faults(category: str, score: Score) -> list[str]:
    return [f"{category}, in {n} episodes: {fault}" for fault, n in score.faults.items()]


def _table(first: str, *others: str) -> Table:
    return Table(first, *(Column(name, justify="right") for name in others), box=box.SIMPLE_HEAD)


def _cells(score: Score) -> list[str]:
    low, high = score.success_interval
    return [
        f"{score.successes}/{score.episodes}",
        f"{score.success_rate:.1%}",
        f"{low:.0%} to {high:.0%}",
        f"{score.mean_steps:.1f}",
        f"{score.mean_reward:.3f}",
    ]
