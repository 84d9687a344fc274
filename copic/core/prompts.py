"""Filling in the templates of `copic_prompts`. Values are only ever inserted as text."""

import math
import re

import jinja2

from copic.core.shortening import short_json, short_text

_EXCERPT = 3_000  # characters of a program that is too long to run


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.jinja").render(values)


def estimate_tokens(text: str) -> int:
    """For when no server has counted them. Prose takes about 4 bytes a token, and code fewer."""
    return math.ceil(len(text.encode(errors="replace")) / 3.5)


def _fenced(source: str, most_bytes: int) -> str:
    if (size := len(source.encode(errors="replace"))) > most_bytes:
        source = f"{source[:_EXCERPT]}\n# ... and so on, for {size} bytes in all"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    return f"{fence}python\n{source.rstrip()}\n{fence}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("copic_prompts", "."),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.filters |= {"json": short_json, "short": short_text, "fenced": _fenced}
