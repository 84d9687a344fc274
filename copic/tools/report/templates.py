"""The report's templates. Every value is escaped."""

import jinja2

from copic.core.wording import counted, figure

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("copic.tools.report", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}  # and the keys unsorted
TEMPLATES.filters |= {"number": figure, "counted": counted}
