"""Writing a trained agent as one Python file that needs only the standard library."""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

from copic.core.domain import Domain
from copic.core.errors import CoPiCError
from copic.core.files import read_text, write_atomically
from copic.core.records import Pool
from copic.core.registry import load_domain
from copic.core.results import Score
from copic.evolution.validation import best_alone
from copic.play.decision import has_choice
from copic.runs.run import Run
from copic.sandbox.guest import MODULES

_SIGNATURE = '"""An agent exported by CoPiC.'
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("copic.tools", "."),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def export(
    run: str | Path,
    out: str | Path,
    *,
    domain: str | Domain | None = None,
    categories: Sequence[str] | None = None,
    best_program: bool = False,
) -> Path:
    """Write the file, and return its path. It replaces an earlier export, but no other file.

    With `best_program`, a category that needs its selector gets its best program instead.
    """
    opened, path = Run(Path(run)), Path(out)
    manifest, known = opened.manifest, opened.progress.categories
    if path.exists() and not (path.is_file() and read_text(path).startswith(_SIGNATURE)):
        raise CoPiCError(f"{path} exists and is not an exported agent. Name another file.")
    names = list(categories or known)
    if not names:
        raise CoPiCError(f"{run} has no programs. A PGPO run's agent is its model folder.")
    for name in names:
        if not (name in known and known[name].pool):
            raise CoPiCError(f"{run} has no programs for '{name}'. It has {', '.join(known)}.")
    if len(names) > 1:
        _require_plain_categories(opened, domain)
    served = {name: _served(opened, name, best_program) for name in names}
    text = _TEMPLATES.get_template("export.py.jinja").render(
        signature=_SIGNATURE,
        name=opened.folder.resolve().name,
        manifest=manifest,
        caveats=dict.fromkeys([*manifest.caveats, *opened.caveats]),
        served=served,
        modules=MODULES,
        literal=_literal,
        words=_words,
    )
    write_atomically(path, text)
    return path


def _served(run: Run, category: str, best_program: bool) -> tuple[Pool, Score | None]:
    pool, score = run.served(category), run.progress.categories[category].validation
    if not has_choice(pool):
        return pool, score
    if best_program:
        program, episodes = best_alone(run, category, pool)
        return (program,), Score.of(episodes)
    if (selector := run.manifest.config.selector.name) != "random":
        raise CoPiCError(
            f"In '{category}' the selector {selector} picks among the plans, and it cannot be "
            "exported. Add --best-program to export the best program alone, leave the category "
            "out with --category, or serve the run with CoPiCAgent.load."
        )
    return pool, score


def _require_plain_categories(run: Run, domain: str | Domain | None) -> None:
    if not (domain or run.manifest.registered):
        raise CoPiCError(
            f"{run.folder} has several categories, and only its domain knows how to tell them "
            "apart. Name it with --domain, or export one with --category."
        )
    if type(load_domain(domain or run.domain())).category is not Domain.category:
        raise CoPiCError(
            f"{run.manifest.domain} tells a task's category by code of its own, which cannot be "
            "exported. Export a file for each with --category, and pick the file in your code."
        )


def _literal(source: str) -> str:
    """The program as it was written, wherever Python's quotes allow that."""
    if all(character.isprintable() or character in "\n\t" for character in source):
        for quotes in ("'''", '"""'):
            if quotes not in source and source.endswith("\n"):
                return f"r{quotes}{source}{quotes}"
    return "(\n" + "".join(f"    {line!r}\n" for line in source.splitlines(True)) + "    ''\n)"


def _words(text: object) -> str:
    """Safe in a docstring, whoever wrote it."""
    return re.sub(r"[^\w ,.:;()%+/-]", "?", str(text))
