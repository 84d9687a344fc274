"""The names of a PGPO run's files and stages."""

from pathlib import Path

from copic.runs.run import Run

EXPERTS, PLANS, MODEL = "experts.jsonl", "plans", "model"
FRAME = "frame.json"
MANNER = "pgpo.json"  # in the model's folder: whether it writes a plan, and reads the rules
VALIDATED = "validation.jsonl"  # in each iteration's folder


def plan_file(run: Run, category: str) -> Path:
    return run.folder / PLANS / f"{category}.txt"


def weights_file(run: Run, iteration: int) -> Path:
    """The weights that training changes, as that iteration left them."""
    return run.iteration_folder(iteration) / "weights.safetensors"


def stage_name(iteration: int) -> str:
    return f"iteration {iteration}" if iteration else "SFT"
