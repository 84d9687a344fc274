"""Filling in the templates of `copic_prompts`. Values are only ever inserted as text."""

import json
import math
import re
from functools import partial

import jinja2


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.jinja").render(values)


def estimate_tokens(text: str) -> int:
    """For when no server has counted them. Prose takes about 4 bytes a token, and code fewer."""
    return math.ceil(len(text.encode(errors="replace")) / 3.5)


def _fenced(source: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    return f"{fence}python\n{source.rstrip()}\n{fence}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("copic_prompts", "."),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.filters |= {"json": partial(json.dumps, ensure_ascii=False), "fenced": _fenced}
