"""Runs untrusted programs in CPython compiled to WebAssembly. See docs/sandbox.md."""

from copic.sandbox.guest import MODULES
from copic.sandbox.host import Sandbox, check_size

__all__ = ["MODULES", "Sandbox", "check_size"]
