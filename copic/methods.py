"""The methods, by the name that their runs record."""

from typing import Any

from copic.core.registry import find_kind

METHODS = {
    "CoPiC": "copic.agent:CoPiCAgent",
    "PGPO": "copic.pgpo.agent:PGPOAgent",
}


def find_method(name: str) -> Any:
    """A subclass of `Method`. It and its `load` take a domain, `config` and `progress`."""
    return find_kind(METHODS, name, "method")
