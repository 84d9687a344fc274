"""The report: one HTML page that needs no network, made from the run folder alone."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

from markupsafe import Markup

from copic.core.errors import CoPiCError
from copic.core.files import read_text, write_atomically
from copic.llm.ledger import tokens_by_round
from copic.methods import find_method
from copic.pgpo.layout import PLANS, VALIDATED
from copic.runs.run import Run
from copic.tools.report import charts, episodes, lineage
from copic.tools.report.templates import TEMPLATES

_SIGNATURE = '<meta name="generator" content="CoPiC">'


def write_report(run: str | Path, out: str | Path | None = None) -> Path:
    """Write the page, by default as `report.html` in the run folder, and return its path.

    It replaces an earlier report, but no other file.
    """
    opened = Run(Path(run))
    path = Path(out) if out else opened.folder / "report.html"
    if path.exists() and not (path.is_file() and _SIGNATURE in read_text(path)[:500]):
        raise CoPiCError(f"{path} exists and is not a report. Name another file.")
    write_atomically(path, _page(opened))
    return path


def _page(run: Run) -> str:
    script, style = (
        (files(__name__) / f"page.{kind}").read_text(encoding="utf-8") for kind in ("js", "css")
    )
    usages, stages = run.ledger.usages(), find_method(run.manifest.method).stages
    return TEMPLATES.get_template(f"page.{stages}.html").render(
        {"rounds": _of_rounds, "iterations": _of_iterations}[stages](run),
        alone=False,
        colour=charts.Chart.colour,
        signature=Markup(_SIGNATURE),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=Markup(style),
        name=run.folder.resolve().name,
        manifest=run.manifest,
        progress=run.progress,
        usages=list(usages.values()),
        tokens=tokens_by_round(usages),
    )


def _of_rounds(run: Run) -> dict[str, object]:
    metrics, categories = run.metrics(), run.progress.categories
    # The last entry of a round tells how the round left its category.
    standings = {(m["category"], m["round"]): m for m in metrics if m["kind"] == "validation"}
    size = run.manifest.config.batches
    batches = [
        (
            run.batch_file(n + 1),
            min(n // size, run.progress.validated + (not run.progress.finished)),
        )
        for n in range(run.progress.batches)
    ]
    return {
        "shown": episodes.selection(run, batches),
        "standings": standings,
        "round_charts": charts.by_round(run, standings, tokens_by_round(run.ledger.usages())),
        "selector_charts": charts.of_selector([m for m in metrics if m["kind"] == "batch"]),
        "versions": {category: lineage.versions(run, category) for category in categories},
    }


def _of_iterations(run: Run) -> dict[str, object]:
    entries = run.metrics()
    plans = sorted((run.folder / PLANS).glob("*.txt"))
    validated = [
        (run.iteration_folder(n) / VALIDATED, n) for n in range(run.progress.validated + 1)
    ]
    return {
        "shown": episodes.selection(run, validated),
        "iterations": entries,
        "iteration_charts": charts.by_iteration(entries),
        "loss_charts": charts.of_losses(entries),
        "plans": {path.stem: read_text(path) for path in plans},
    }
