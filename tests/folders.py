"""Looking into run folders, and tampering with them."""

import json
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]


class Killed(BaseException):
    pass


def saved_run(format, tmp_path):
    """A copy of a run folder that a release saved."""
    return shutil.copytree(ROOT / "tests" / "runs" / f"format-{format}", tmp_path / "run")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
