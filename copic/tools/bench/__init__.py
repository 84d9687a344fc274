"""Running a grid of domains, variants and seeds, and writing its tables and learning curves."""

from collections.abc import Sequence
from pathlib import Path

from copic.core.config import Config
from copic.core.errors import CoPiCError
from copic.core.files import write_atomically
from copic.play.workers.on_ray import connected
from copic.tools.bench.cells import SeedResults, run_seed
from copic.tools.bench.curves import learning_curves
from copic.tools.bench.grid import Grid, Table
from copic.tools.bench.tables import markdown

_MARK = ".copic-bench"


def benchmark(
    grid: str | Path,
    out: str | Path,
    *,
    tables: Sequence[str] = (),
    planner: str | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> list[Path]:
    """Run a grid's `tables`, by default all, into the folder `out`. It goes on where it stopped.

    Returns the Markdown file of each.
    """
    out, known = Path(out).resolve(), {table.name: table for table in Grid.load(Path(grid)).tables}
    for name in set(tables) - set(known):
        raise CoPiCError(f"{grid} has no table '{name}', only {', '.join(known)}.")
    if out.exists() and not (out / _MARK).exists() and not (out.is_dir() and _is_empty(out)):
        raise CoPiCError(f"{out} exists and is not a benchmark's. Pick a new or empty folder.")
    write_atomically(out / _MARK, "")
    chosen = [known[name] for name in tables or known]
    overrides = Config.layered({"planner": {"name": planner}, "workers": workers})
    if ray:
        return _on_ray(ray, chosen, out, overrides)
    return [
        _write(
            table, [run_seed(table, seed, out, overrides, progress) for seed in table.seeds], out
        )
        for table in chosen
    ]


def _on_ray(address: str, tables: Sequence[Table], out: Path, overrides: Config) -> list[Path]:
    """A task for each run folder. One that Ray loses is started again, and resumes."""
    cores = overrides.workers or 1
    overrides = overrides.updated({"workers": cores})

    def in_turn(sharing: Sequence[Table], seed: int) -> dict[str, SeedResults]:
        return {table.name: run_seed(table, seed, out, overrides, False) for table in sharing}

    groups: dict[tuple[str, int], list[Table]] = {}
    for table in tables:
        for seed in table.seeds:
            groups.setdefault((table.run or table.name, seed), []).append(table)
    with connected(address) as ray:
        task = ray.remote(num_cpus=cores, max_calls=1)(in_turn)
        pending = {key: task.remote(sharing, key[1]) for key, sharing in groups.items()}
        try:
            return [
                _write(t, [ray.get(pending[t.run or t.name, s])[t.name] for s in t.seeds], out)
                for t in tables
            ]
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None


def _write(table: Table, by_seed: Sequence[SeedResults], out: Path) -> Path:
    if curves := learning_curves(table, by_seed):
        write_atomically(out / f"{table.name}.svg", curves)
    path = out / f"{table.name}.md"
    write_atomically(path, f"{markdown(table, by_seed)}\n")
    return path


def _is_empty(folder: Path) -> bool:
    return not any(folder.iterdir())
