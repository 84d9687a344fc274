"""P-code plans: abstract steps plus the task's own entities. A plan is read, never executed.

entities: object = "apple", target = "fridge"
for place in likely places:
  1. go_to(place)
  if place is closed:
    2. open(place)
3. item = take(object, place)
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from copic.core.env import Json

_NAME = r"[A-Za-z_]\w*"
_NAMES = rf"{_NAME}(?: *, *{_NAME})*"
_STEP = re.compile(rf"([0-9]{{1,6}})\. +(?:({_NAMES}) *= *)?({_NAME})\( *({_NAMES})? *\)")
_BLOCK = re.compile(r"(if|for) +(\S.*?) *:")
_ENTITY = rf'({_NAME})(?: *= *("(?:[^"\\]|\\.)*"))?'
_ENTITIES = re.compile(rf"entities:(?: *{_ENTITY}(?: *, *{_ENTITY})*)?")
_DEEPEST = 12
WORKING = "\nWorking:\n"  # after a plan, it opens the domain's `working`


class PlanError(ValueError):
    """The text is not a plan. The message is written for whoever has to mend it."""


@dataclass(frozen=True)
class PlanStep:
    """A kind of action. Its name is the words that such actions start with."""

    id: int
    name: str
    parameters: tuple[str, ...] = ()
    returns: tuple[str, ...] = ()

    def __str__(self) -> str:
        returns = f"{', '.join(self.returns)} = " if self.returns else ""
        return f"{self.id}. {returns}{self.name}({', '.join(self.parameters)})"


@dataclass(frozen=True)
class Block:
    keyword: Literal["if", "for"]
    condition: str
    body: "Body"


Body = tuple[PlanStep | Block, ...]


@dataclass(frozen=True)
class Plan:
    entities: Mapping[str, str | None]  # keys of the task, with their values once they are bound
    body: Body | str  # a string if the plan is in prose

    @classmethod
    def parse(cls, text: str, prose: bool = False) -> Self:
        lines = [line.rstrip().expandtabs(4) for line in text.split("\n") if line.strip()]
        if not (lines and _ENTITIES.fullmatch(lines[0].lstrip())):
            raise PlanError('the first line must be "entities:" and names, separated by commas')
        if len(lines) == 1:
            raise PlanError("the plan has no steps")
        named = re.findall(_ENTITY, lines[0].partition(":")[2])
        try:
            entities = {name: json.loads(value) if value else None for name, value in named}
        except ValueError:
            raise PlanError("an entity's value is not a JSON string") from None
        if prose:
            return cls(entities, "\n".join(lines[1:]))
        body = _body(lines[1:], 0)
        ids = [step.id for step in steps_in(body)]
        if ids != list(range(1, len(ids) + 1)):
            raise PlanError(f"the steps must be numbered 1, 2, 3 and so on, not {ids}")
        return cls(entities, body)

    def bind(self, task: Json) -> Self:
        """The plan for one task. An entity that the task lacks stays unbound."""
        values = entities_of(task)
        return replace(self, entities={name: values.get(name) for name in self.entities})

    def __str__(self) -> str:
        entities = ", ".join(
            name if value is None else f"{name} = {json.dumps(value, ensure_ascii=False)}"
            for name, value in self.entities.items()
        )
        body = [self.body] if isinstance(self.body, str) else _lines(self.body, "")
        return "\n".join([f"entities: {entities}".rstrip(), *body])


def entities_of(task: Json) -> dict[str, str]:
    """The parts of a task that a plan can name."""
    return {
        key: str(value)
        for key, value in task.items()
        if isinstance(value, str | int | float) and re.fullmatch(_NAME, key)
    }


def steps_in(body: Body) -> Iterator[PlanStep]:
    for part in body:
        yield from steps_in(part.body) if isinstance(part, Block) else [part]


def _lines(body: Body, indent: str) -> Iterator[str]:
    for part in body:
        if isinstance(part, Block):
            yield f"{indent}{part.keyword} {part.condition}:"
            yield from _lines(part.body, indent + "  ")
        else:
            yield f"{indent}{part}"


def _body(lines: Sequence[str], depth: int) -> Body:
    if depth > _DEEPEST:
        raise PlanError(f"blocks may be nested at most {_DEEPEST} deep")
    indents = [len(line) - len(line.lstrip()) for line in lines]
    starts = [number for number, indent in enumerate(indents) if indent <= indents[0]]
    parts: list[PlanStep | Block] = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        line, inner = lines[start].strip(), lines[start + 1 : end]
        if indents[start] < indents[0]:
            raise PlanError(f"`{line}` is not indented like any line above it")
        if (block := _BLOCK.fullmatch(line)) and inner:
            keyword: Literal["if", "for"] = "if" if block[1] == "if" else "for"
            parts.append(Block(keyword, block[2], _body(inner, depth + 1)))
        elif (step := _STEP.fullmatch(line)) and not inner:
            parameters, returns = (tuple(re.findall(_NAME, step[n] or "")) for n in (4, 2))
            parts.append(PlanStep(int(step[1]), step[3], parameters, returns))
        else:
            raise PlanError(
                f"`{line}` is neither a step, such as `3. name(a, b)`, with no lines indented "
                "under it, nor `if ...:` or `for ...:` with some"
            )
    return tuple(parts)
