"""Telling this user's own runs from a stranger's, whose settings must not bind this machine.

Training leaves a mark in the user's cache for the folder and its settings. A run that was copied,
moved or edited has none.
"""

import hashlib
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from copic.config import Config
from copic.domain import Domain
from copic.errors import CoPiCError
from copic.files import cache_folder, write_atomically

logger = logging.getLogger(__name__)

# The most that a stranger's run may ask for, as a multiple of the domain's own limit.
_LEEWAY = {
    "fuel": 10,
    "memory_mb": 4,
    "max_state_bytes": 10,
    "max_source_bytes": 10,
    "max_plan_actions": 100,
    "max_plan_characters": 100,
}


def vouch_for(folder: Path, config: Config) -> None:
    with suppress(CoPiCError):  # with a read-only cache, the user names the planner again
        write_atomically(_mark(folder, config), "")


def is_own(folder: Path, config: Config) -> bool:
    return _mark(folder, config).exists()


def taken_over(folder: Path, saved: Config, domain: Domain, chosen: Config) -> Config:
    """A run's settings. If it is a stranger's, its budget and any excessive limit give way."""
    if is_own(folder, saved):
        return saved
    own = Config.layered(domain.settings, chosen.chosen())
    settings: dict[str, Any] = saved.model_dump(exclude={"workers", "episode_timeout"})
    settings["planner"] = own.planner.model_dump() | {"name": saved.planner.name}

    def bound(section: dict[str, Any], key: str, ours: int, leeway: int) -> None:
        if (section[key] or 0) > leeway * ours:
            message = "%s asks for %s = %s. It gets %s, unless you set that yourself."
            logger.warning(message, folder, key, f"{section[key]:,}", f"{ours:,}")
            section[key] = ours

    for key, leeway in _LEEWAY.items():
        bound(settings["sandbox"], key, getattr(own.sandbox, key), leeway)
    bound(settings, "max_steps", own.step_limit(domain), 100)
    return Config.layered(own.model_dump(include={"workers", "episode_timeout"}), settings)


def _mark(folder: Path, config: Config) -> Path:
    identity = repr((str(folder.resolve()), config.model_dump_json()))
    return cache_folder() / "runs" / hashlib.sha256(identity.encode()).hexdigest()
