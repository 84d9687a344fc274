"""CoPiC: an LLM writes planning programs, and a small learned model picks among their plans."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

# Each name is imported when it is first used, so that a worker or the command starts quickly.
_HOMES = {
    "agent": ["CoPiCAgent"],
    "bench": ["benchmark"],
    "checking": ["Finding", "check"],
    "config": ["Config"],
    "domain": ["Domain", "Task"],
    "env": ["Env", "Json", "Observation"],
    "errors": ["AwaitingReplies", "CoPiCError", "require_extra"],
    "gym_domain": ["GymDomain"],
    "pgpo.agent": ["PGPOAgent"],
    "registry": ["load_domain"],
    "report": ["write_report"],
    "results": ["Result"],
}

if TYPE_CHECKING:
    from copic.agent import CoPiCAgent as CoPiCAgent
    from copic.bench import benchmark as benchmark
    from copic.checking import Finding as Finding, check as check
    from copic.config import Config as Config
    from copic.domain import Domain as Domain, Task as Task
    from copic.env import Env as Env, Json as Json, Observation as Observation
    from copic.errors import (
        AwaitingReplies as AwaitingReplies,
        CoPiCError as CoPiCError,
        require_extra as require_extra,
    )
    from copic.gym_domain import GymDomain as GymDomain
    from copic.pgpo.agent import PGPOAgent as PGPOAgent
    from copic.registry import load_domain as load_domain
    from copic.report import write_report as write_report
    from copic.results import Result as Result
else:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"copic.{home}"), name)
        raise AttributeError(f"module 'copic' has no attribute '{name}'")

    def __dir__():
        return __all__


logging.getLogger(__name__).addHandler(logging.NullHandler())
