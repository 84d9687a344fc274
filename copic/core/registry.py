"""Finding a domain, a baseline or a method by its name."""

import pkgutil
import re
from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Any

from copic.core.domain import Domain
from copic.core.errors import CoPiCError

GROUP = "copic.domains"


def find_kind(table: Mapping[str, str], name: str, what: str) -> Any:
    """The class that a table names as `module:attribute`. It is imported only now."""
    if name not in table:
        raise CoPiCError(f"There is no {what} '{name}'. Choose from {', '.join(table)}.")
    return pkgutil.resolve_name(table[name])


def load_domain(domain: str | Domain) -> Domain:
    """Resolve a registered name or `module:attribute`. A `Domain` is checked and returned."""
    if isinstance(domain, str):
        domain = _imported(domain) if ":" in domain else registered_domain(domain)
    if not isinstance(domain, Domain):
        raise CoPiCError(f"{domain!r} is not an instance of copic.Domain.")
    for attribute in ("name", "description", "categories"):
        if not getattr(domain, attribute, None):
            raise CoPiCError(f"The domain {type(domain).__name__} needs a '{attribute}'.")
    for category in domain.categories:
        if not re.fullmatch(r"[\w-]+", category):
            raise CoPiCError(f"The category '{category}' may hold only letters, digits, _ and -.")
    return domain


def registered_domain(name: str) -> Domain:
    """Only ever loads an installed entry point, so `name` may come from a stranger's run."""
    installed = entry_points(group=GROUP)
    for entry in installed:
        if entry.name.lower() == name.lower():
            return _instance(entry.load(), name)
    raise CoPiCError(
        f"No domain is registered as '{name}'. Choose from {', '.join(sorted(installed.names))}, "
        "or name your own as module:attribute, such as car:Car for the class Car in car.py."
    )


def is_registered(domain: Domain) -> bool:
    """Whether loading this domain's name would give a domain of the same class."""
    entries = entry_points(group=GROUP, name=domain.name)
    return any(entry.load() in (domain, type(domain)) for entry in entries)


def _imported(name: str) -> Domain:
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise CoPiCError(
            f"Cannot import the domain '{name}': {error}. The class Car in car.py is car:Car."
        ) from error
    return _instance(found, name)


def _instance(found: object, name: str) -> Domain:
    if isinstance(found, type) and issubclass(found, Domain):
        return found()
    if isinstance(found, Domain):
        return found
    raise CoPiCError(f"'{name}' is neither a copic.Domain nor a subclass of it.")
