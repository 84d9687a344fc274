"""CoPiC: an LLM writes planning programs, and a small learned model picks among their plans."""

import logging

from copic.agent import CoPiCAgent
from copic.bench import benchmark
from copic.checking import Finding, check
from copic.config import Config
from copic.domain import Domain, Env, Json, Observation, Task
from copic.errors import AwaitingReplies, CoPiCError, require_extra
from copic.gym_domain import GymDomain
from copic.pgpo.agent import PGPOAgent
from copic.registry import load_domain
from copic.report import write_report
from copic.results import Result

__all__ = [
    "AwaitingReplies",
    "CoPiCAgent",
    "CoPiCError",
    "Config",
    "Domain",
    "Env",
    "Finding",
    "GymDomain",
    "Json",
    "Observation",
    "PGPOAgent",
    "Result",
    "Task",
    "benchmark",
    "check",
    "load_domain",
    "require_extra",
    "write_report",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())
