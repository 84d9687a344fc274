"""Writing a trained agent as one Python file that needs only the standard library."""

import base64
import inspect
import json
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from copic.core.domain import Domain
from copic.core.env import Json
from copic.core.errors import CoPiCError
from copic.core.files import read_text, write_atomically
from copic.core.records import Pool
from copic.core.registry import load_domain
from copic.core.results import Score
from copic.evolution.validation import best_alone
from copic.llm.replies import parses
from copic.play.decision import PRIOR_WEIGHT, has_choice
from copic.runs.run import Run
from copic.sandbox.guest import MODULES
from copic.selectors.features import model, reading
from copic.selectors.features.learner import read_model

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
    plain = _has_plain_categories(opened, domain)
    if len(names) > 1 and plain is None:
        raise CoPiCError(
            f"{run} has several categories, and only its domain knows how to tell them apart. "
            "Name it with --domain, or export one with --category."
        )
    if len(names) > 1 and not plain:
        raise CoPiCError(
            f"{manifest.domain} tells a task's category by code of its own, which cannot be "
            "exported. Export a file for each with --category, and pick the file in your code."
        )
    served = {name: _served(opened, name, best_program) for name in names}
    text = _TEMPLATES.get_template("export.py.jinja").render(
        signature=_SIGNATURE,
        name=opened.folder.resolve().name,
        manifest=manifest,
        caveats=dict.fromkeys([*manifest.caveats, *opened.caveats]),
        served=served,
        by_kind=plain is not False and bool(len(known) > 1 or manifest.config.categories),
        models={n: _packed(its.checkpoint) for n, its in served.items() if its.checkpoint},
        reading=inspect.getsource(reading).partition('"""\n\n')[2],
        model=model,
        prior_weight=PRIOR_WEIGHT,
        modules=MODULES,
        literal=_literal,
        words=_words,
    )
    write_atomically(path, text)
    return path


class _Served(NamedTuple):
    pool: Pool
    score: Score | None
    checkpoint: Path | None = None  # of the selector `features`


def _served(run: Run, category: str, best_program: bool) -> _Served:
    its, pool = run.progress.categories[category], run.served(category)
    served = _Served(pool, its.validation)
    if not its.served_by and has_choice(pool):
        selector = run.manifest.config.selector.name
        if best_program:
            program, episodes = best_alone(run, category, pool)
            served = _Served((program,), Score.of(episodes))
        elif selector == "features" and its.checkpoint:
            served = served._replace(checkpoint=run.checkpoint(its.checkpoint))
        elif selector != "random":
            raise CoPiCError(
                f"In '{category}' the selector {selector} picks among the plans, and it cannot be "
                "exported. Add --best-program to export the best program alone, or train with "
                "--selector features, which can be."
            )
    for program in served.pool:
        if not parses(program.source):
            raise CoPiCError(f"The program {program.name} of '{category}' needs a newer Python.")
    return served


def _has_plain_categories(run: Run, domain: str | Domain | None) -> bool | None:
    """Whether a task's "kind" is its category. None if the domain is not at hand."""
    if not (domain or run.manifest.registered):
        return None
    return type(load_domain(domain or run.domain())).category is Domain.category


def _packed(checkpoint: Path) -> str:
    """The weights as compressed JSON. Most pairs of words were never met, and are left out."""
    trained = read_model(checkpoint)
    plain: Json = {
        name: values.tolist()
        for name, values in trained.weights.items()
        if not name.startswith(model.CRITIC)
    }
    plain["pairs"] = {pair: value for pair, value in enumerate(plain["pairs"]) if value}
    text = json.dumps(plain | {"paths": trained.paths}, separators=(",", ":"))
    return "\n".join(base64.encodebytes(zlib.compress(text.encode())).decode().split())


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
