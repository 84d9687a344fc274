"""CoPiC: an LLM writes planning programs, and a small learned model picks among their plans."""

import logging

from copic.agent import CoPiCAgent
from copic.config import Config
from copic.domain import Domain, Env, Observation, Task
from copic.errors import AwaitingReplies, CoPiCError
from copic.registry import load_domain
from copic.results import Result

__all__ = [
    "AwaitingReplies",
    "CoPiCAgent",
    "CoPiCError",
    "Config",
    "Domain",
    "Env",
    "Observation",
    "Result",
    "Task",
    "load_domain",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())
