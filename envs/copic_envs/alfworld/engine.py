"""ALFWorld's own engine, driven without the work that its `PddlEnv` repeats.

Fast Downward still applies each action and TextWorld's grammar still writes each answer. But a
game is translated once instead of four times an episode, the grammar is parsed once a process,
and no text is generated for the commands that were not typed.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from functools import cache, lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

import fast_downward
import mementos.core
import textworld.logic
from alfworld.agents.utils.misc import Demangler
from alfworld.info import ALFRED_TWL2_PATH
from textworld.envs.pddl import textgen
from textworld.envs.pddl.logic import Atom, GameLogic
from textworld.generator.game import EntityInfo
from textworld.logic import Placeholder, Proposition, Rule, State, Type, Variable

from copic_envs.alfworld.games import Game
from copic_envs.alfworld.translation import rules, translate

NOTHING = "Nothing happens."

_LOCK = threading.Lock()  # the planner library and the grammar both keep global state


class Engine:
    """One game from its start. Any number can be open; they take turns in the planner library."""

    _loaded: ClassVar["Engine | None"] = None

    def __init__(self, game: Game) -> None:
        with _LOCK:
            mementos.core._memento_cache.clear()  # or TextWorld keeps every fact of every game
            self._translation = translate(game.problem)
            self._applied: list[tuple[int, int]] = []
            self._changes: list[tuple[Proposition, bool]] = []  # each fact, and whether it came
            self._commands: dict[str, str] = {}
            self._facts = self._initial_facts()
            self._entities = _named_entities(self._facts)
            self.opening = self._derive("#intro#", {}).replace("UNKNOWN GOAL.", game.goal)
            self.won = bool(self._planner().check_goal())

    def step(self, command: str) -> str:
        with _LOCK:
            planner = self._planner()
            operator = self._applicable().get(command.strip())
            if operator is None:
                return NOTHING
            effects = (Atom * operator.nb_effect_atoms)()
            planner.apply_operator(operator.id, effects)
            self._applied.append((operator.id, operator.nb_effect_atoms))
            for effect in effects:
                fact = effect.get_fact(self._translation.objects)
                self._change(fact.negate(), False)
                self._change(fact, True)
            self.won = bool(planner.check_goal())
            action, *arguments = operator.name.split()
            parameters = self._translation.parameters[action]
            mapping = {
                Placeholder(name, kind): Variable(argument, kind)
                for (name, kind), argument in zip(parameters, arguments, strict=False)
            }
            return self._derive(_logic().actions[action].feedback_rule, mapping)

    def restart(self) -> None:
        """Back to the start, which is much quicker than opening the game again."""
        with _LOCK:
            for fact, came in reversed(self._changes):
                (self._facts.remove_fact if came else self._facts.add_fact)(fact)
            self._applied, self._changes, Engine._loaded = [], [], None
            self.won = bool(self._planner().check_goal())

    def _change(self, fact: Proposition, comes: bool) -> None:
        if self._facts.is_fact(fact) != comes:
            (self._facts.add_fact if comes else self._facts.remove_fact)(fact)
            self._changes.append((fact, comes))

    def commands(self) -> list[str]:
        """What the game accepts now. This reveals hidden facts: it is for tests, not for agents."""
        with _LOCK:
            return sorted(self._applicable())

    def _planner(self) -> Any:
        """The library, with this game in it."""
        planner = _library()
        if Engine._loaded is not self:
            planner.load_sas(self._translation.sas.encode())
            for operator, effects in self._applied:
                planner.apply_operator(operator, (Atom * effects)())
            Engine._loaded = self
        return planner

    def _initial_facts(self) -> Any:
        objects = self._translation.objects
        planner = self._planner()
        atoms = (Atom * planner.get_state_size())()
        planner.get_state(atoms)
        facts = [
            Proposition(predicate, [Variable(name, objects[name]) for name in arguments])
            for predicate, *arguments in self._translation.facts
        ]
        facts += [atom.get_fact(objects) for atom in atoms if atom.name.startswith("Atom ")]
        world = textworld.logic.GameLogic()
        for name, supertypes in self._translation.types:
            with suppress(ValueError):  # the translator lists some types twice
                world.types.add(Type(name, supertypes))
        return State(world, facts)

    def _applicable(self) -> dict[str, Any]:
        planner = self._planner()
        operators = (fast_downward.Operator * planner.get_applicable_operators_count())()
        planner.get_applicable_operators(operators)
        # Reversed, because the first operator with a given command is the one that the game runs.
        return {self._command(operator.name): operator for operator in reversed(operators)}

    def _command(self, operator: str) -> str:
        if operator not in self._commands:
            action, *arguments = operator.split()
            parameters = self._translation.parameters[action]
            names = {
                name: self._entities[argument].name
                for (name, _), argument in zip(parameters, arguments, strict=False)
            }
            template = (
                "go to {r}" if action == "gotolocation" else _logic().actions[action].template
            )
            self._commands[operator] = template.format(**names)
        return self._commands[operator]

    def _derive(self, rule: str, mapping: dict[Any, Any]) -> str:
        context = {
            "state": self._facts,
            "facts": [],
            "variables": {key.name: self._entities[value.name] for key, value in mapping.items()},
            "mapping": mapping,
            "entity_infos": self._entities,
        }
        with _quick_grammar():
            return str(_logic().grammar.derive(rule, context))


def _named_entities(facts: Any) -> dict[str, Any]:
    entities = {v.name: EntityInfo(v.name, v.type) for v in facts.variables}
    demangler = Demangler(game_infos=entities)
    for entity in entities.values():
        entity.name = demangler.demangle_alfred_name(entity.id)
        entity.definite, entity.indefinite = "the", "a"
    return entities


@cache
def _library() -> Any:
    return fast_downward.load_lib()  # each copy stays mapped for good, so there is one


@cache
def _logic() -> Any:
    return GameLogic(rules(), Path(ALFRED_TWL2_PATH).read_text(encoding="utf-8"))


_parse = lru_cache(maxsize=256)(textgen._parse_and_convert)
_SHORTCUTS = {
    "deepcopy": lambda symbols: [*map(copy, symbols)] if type(symbols) is list else copy(symbols),
    "_parse_and_convert": lambda *args, **kwargs: list(map(copy, _parse(*args, **kwargs))),
    "Rule": SimpleNamespace(parse_conjunctive_query=cache(Rule.parse_conjunctive_query)),
    "copy_context": lambda c: (
        c | {"variables": dict(c["variables"]), "mapping": dict(c["mapping"])}
    ),
}


@contextmanager
def _quick_grammar() -> Iterator[None]:
    """Remember parses and copy shallowly, then leave TextWorld as it was."""
    module = vars(textgen)
    stock = {name: module[name] for name in _SHORTCUTS}
    module.update(_SHORTCUTS)
    try:
        yield
    finally:
        module.update(stock)
