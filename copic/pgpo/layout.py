"""Where a PGPO run keeps what other parts of CoPiC read."""

from pathlib import Path

from copic.run import Run

EXPERTS, PLANS, MODEL = "experts.jsonl", "plans", "model"
VALIDATED = "validation.jsonl"  # in each iteration's folder


def plan_file(run: Run, category: str) -> Path:
    return run.folder / PLANS / f"{category}.txt"


def weights_file(run: Run, iteration: int) -> Path:
    """The weights that training changes, as that iteration left them."""
    return run.iteration_folder(iteration) / "weights.safetensors"
