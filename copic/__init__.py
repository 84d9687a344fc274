"""CoPiC: an LLM writes planning programs, and a small learned model picks among their plans."""

import logging

from copic.agent import CoPiCAgent
from copic.config import Config
from copic.domain import Domain, Env, Json, Observation, Task
from copic.errors import AwaitingReplies, CoPiCError, require_extra
from copic.gym_domain import GymDomain
from copic.registry import load_domain
from copic.results import Result

__all__ = [
    "AwaitingReplies",
    "CoPiCAgent",
    "CoPiCError",
    "Config",
    "Domain",
    "Env",
    "GymDomain",
    "Json",
    "Observation",
    "Result",
    "Task",
    "load_domain",
    "require_extra",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())
