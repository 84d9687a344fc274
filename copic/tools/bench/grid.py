"""A benchmark's file: which domains, variants and seeds. docs/benchmarks.md explains it."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, PositiveInt, StringConstraints, model_validator

from copic.core.config import Config, Section
from copic.core.files import read_toml
from copic.tools.bench.variants import VARIANTS


class Table(Section):
    name: Annotated[str, StringConstraints(pattern=r"^[\w-]+$")]
    domain: str
    variants: tuple[str, ...] = Field(min_length=1)
    seeds: tuple[NonNegativeInt, ...] = Field((0,), min_length=1)  # of training
    against: str | None = None  # the variant that others are compared with; by default the first
    split: str | None = None
    task_seed: NonNegativeInt = 0
    limit: PositiveInt | None = None
    metrics: tuple[str, ...] = ()
    pooled: bool = False  # one table for all categories together, not one for each
    run: Annotated[str, StringConstraints(pattern=r"^[\w-]+$")] | None = None
    published: dict[str, dict[str, str]] = Field({})  # by variant and category
    config: Config = Config()

    @model_validator(mode="after")
    def _known_variants(self) -> Self:
        for name in self.variants:
            if name not in VARIANTS:
                raise ValueError(f"no variant '{name}'; there are {', '.join(VARIANTS)}")
        for name in (*filter(None, [self.against]), *self.published):
            if name not in self.variants:
                raise ValueError(f"'{name}' is not among the table's variants")
        return self


class Grid(Section):
    tables: tuple[Table, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        [(name, count)] = Counter(table.name for table in self.tables).most_common(1)
        if count > 1:
            raise ValueError(f"two tables are named '{name}'")
        return self

    @classmethod
    def load(cls, path: Path) -> Self:
        loaded = read_toml(path, cls)
        tables = [t.model_copy(update={"config": t.config.beside(path)}) for t in loaded.tables]
        return loaded.model_copy(update={"tables": tuple(tables)})
