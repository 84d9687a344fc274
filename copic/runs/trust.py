"""Telling this user's own runs from a stranger's, whose settings must not bind this machine.

Training leaves a mark in the user's cache for the folder and its settings. A run that was copied,
moved or edited has none.
"""

import hashlib
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.errors import CoPiCError
from copic.core.files import cache_folder, write_atomically
from copic.runs.run import Run

logger = logging.getLogger(__name__)

# The most that a stranger's run may ask for, as a multiple of the domain's own limit.
_LEEWAY = {
    "fuel": 10,
    "memory_mb": 4,
    "max_state_bytes": 10,
    "max_source_bytes": 10,
    "max_remembered_bytes": 10,
    "max_plans": 10,
    "max_plan_actions": 100,
    "max_plan_characters": 100,
}


def vouch_for(folder: Path, config: Config) -> None:
    with suppress(CoPiCError):  # with a read-only cache, the user names the planner again
        write_atomically(_mark(folder, config), "")


def require_consent(run: Run, option: str, theirs: object, ours: object) -> None:
    """A stranger's run spends no money, and reads no local file, that the user has not named."""
    if theirs and not ours and not _is_own(run):
        raise CoPiCError(
            f"{run.folder} was not started here, and names {option} {theirs}. "
            f"Give {option} yourself to go on."
        )


def taken_over(run: Run, domain: Domain, asked: Config) -> Config:
    """A run's settings. If it is a stranger's, its budget and any excessive limit give way."""
    saved = run.manifest.config
    if _is_own(run):
        return saved
    own = Config.layered(domain.settings, asked.given())
    settings: dict[str, Any] = saved.model_dump(exclude={"workers", "episode_timeout"})
    settings["planner"] = own.planner.model_dump() | {"name": saved.planner.name}

    def bound(section: dict[str, Any], key: str, ours: int, leeway: int) -> None:
        if (section[key] or 0) > leeway * ours:
            message = "%s asks for %s = %s. It gets %s, unless you set that yourself."
            logger.warning(message, run.folder, key, f"{section[key]:,}", f"{ours:,}")
            section[key] = ours

    for key, leeway in _LEEWAY.items():
        bound(settings["sandbox"], key, getattr(own.sandbox, key), leeway)
    bound(settings, "max_steps", own.step_limit(domain), 100)
    return Config.layered(own.model_dump(include={"workers", "episode_timeout"}), settings)


def _is_own(run: Run) -> bool:
    return os.access(_mark(run.folder, run.manifest.config), os.F_OK)


def _mark(folder: Path, config: Config) -> Path:
    identity = repr((str(folder.resolve()), config.model_dump_json()))
    return cache_folder() / "runs" / hashlib.sha256(identity.encode()).hexdigest()
