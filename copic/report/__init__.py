"""The report: one HTML page that needs no network, made from the run folder alone."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

from markupsafe import Markup

from copic.errors import CoPiCError
from copic.files import read_text, write_atomically
from copic.pgpo.layout import PLANS
from copic.planner.ledger import tokens_by_round
from copic.report import charts, episodes, lineage
from copic.report.templates import TEMPLATES
from copic.run import Run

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
    usages, method = run.ledger.usages(), run.manifest.method
    return TEMPLATES.get_template(f"page.{method.lower()}.html").render(
        _of_pgpo(run) if method == "PGPO" else _of_copic(run),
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
        sample=episodes.sample(run),
    )


def _of_copic(run: Run) -> dict[str, object]:
    metrics, categories = run.metrics(), run.progress.categories
    # The last entry of a round tells how the round left its category.
    standings = {(m["category"], m["round"]): m for m in metrics if m["kind"] == "validation"}
    return {
        "standings": standings,
        "round_charts": charts.by_round(run, standings, tokens_by_round(run.ledger.usages())),
        "selector_charts": charts.of_selector([m for m in metrics if m["kind"] == "batch"]),
        "versions": {category: lineage.versions(run, category) for category in categories},
    }


def _of_pgpo(run: Run) -> dict[str, object]:
    entries = run.metrics()
    plans = sorted((run.folder / PLANS).glob("*.txt"))
    return {
        "iterations": entries,
        "iteration_charts": charts.by_iteration(entries),
        "loss_charts": charts.of_losses(entries),
        "plans": {path.stem: read_text(path) for path in plans},
    }
