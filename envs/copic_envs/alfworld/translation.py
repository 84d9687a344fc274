"""A game's PDDL, translated for Fast Downward once and then read from the cache."""

import hashlib
import sys
import zlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

import fast_downward
from alfworld.info import ALFRED_PDDL_PATH
from pydantic import BaseModel

from copic.core.files import cache_folder, write_atomically


class Translation(BaseModel):
    """What the engine keeps from `pddl2sas`."""

    sas: str
    types: list[tuple[str, list[str]]]  # with their supertypes
    objects: dict[str, str]  # with their types
    parameters: dict[str, list[tuple[str, str]]]  # each action's names and types
    facts: list[list[str]]  # a predicate, then its arguments


def translate(problem: str) -> Translation:
    key = hashlib.sha256(f"{_versions()}{problem}".encode()).hexdigest()[:32]
    path = cache_folder() / "alfworld" / f"{key}.json.z"
    try:
        return Translation.model_validate_json(zlib.decompress(path.read_bytes()))
    except (OSError, ValueError, zlib.error):
        translation = _translate(problem)
        write_atomically(path, zlib.compress(translation.model_dump_json().encode()))
        return translation


@cache
def rules() -> str:
    return Path(ALFRED_PDDL_PATH).read_text(encoding="utf-8")


@cache
def _versions() -> str:
    return f"{version('fast_downward_textworld')}{Translation.model_json_schema()}{rules()}"


def _translate(problem: str) -> Translation:
    arguments = sys.argv  # the translator overwrites them
    try:
        task, sas = fast_downward.pddl2sas(rules(), problem)
    finally:
        sys.argv = arguments
    atoms = [atom for atom in task.init if getattr(atom, "predicate", "=") != "="]
    return Translation(
        sas=sas,
        types=[(kind.name, kind.supertype_names) for kind in task.types],
        objects={item.name: item.type_name for item in task.objects},
        parameters={
            action.name: [(p.name.strip("?"), p.type_name) for p in action.parameters]
            for action in task.actions
        },
        facts=[[atom.predicate, *atom.args] for atom in atoms],
    )
