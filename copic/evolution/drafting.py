"""Getting programs that run out of the planner: one call for all, then repairs for each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.env import Json
from copic.core.errors import CoPiCError, for_each
from copic.core.prompts import render
from copic.core.records import Episode, Fault, Program
from copic.llm.calls import BudgetSpent, Call, NoReply
from copic.llm.client import LLM
from copic.llm.replies import extract_programs
from copic.sandbox.guest import MODULES
from copic.sandbox.host import Sandbox, packed

Situation = tuple[Json, Json]  # a task and a state, as an episode recorded them

_SAMPLE_TASKS = 3
_TRIAL_STATES = 200


@dataclass(frozen=True)
class Draft:
    """A program as the planner wrote it. If it does not run, `problem` says why."""

    program: Program
    slot: int  # its place in the reply, from 0
    problem: str | None


class Proposal(NamedTuple):
    drafts: list[Draft]  # every version of each program; at most one a slot has no problem
    unanswered: NoReply | None = None  # why some call is still to be made


@dataclass(frozen=True)
class Drafting:
    domain: Domain
    config: Config
    llm: LLM

    def ask(
        self,
        call: Call,
        template: str,
        count: int,
        situations: Sequence[Situation],
        **values: object,
    ) -> Proposal:
        sources = self._programs(call, template, count=count, **values)[-count:]
        sources += [""] * (count - len(sources))
        drafts: list[Draft] = []
        unpaid: list[BudgetSpent] = []

        def draft(slot: int) -> None:
            try:
                for version in self._repaired(call, slot, sources[slot], situations):
                    drafts.append(version)
            except BudgetSpent as error:
                unpaid.append(error)
            except NoReply:  # a recording need not hold the repairs that a replay asks for
                pass

        for_each(range(count), draft)
        return Proposal(drafts, unpaid[0] if unpaid else None)

    def _repaired(
        self, call: Call, slot: int, source: str, situations: Sequence[Situation]
    ) -> Iterator[Draft]:
        for attempt in range(self.config.evolution.repairs + 1):
            name = f"round{call.round}-{slot + 1}" + (f"-repair{attempt}" if attempt else "")
            program = Program(name=name, source=source)
            problem, (task, state) = self._try(program, situations)
            if source:
                yield Draft(program, slot, problem)
            if problem is None or attempt == self.config.evolution.repairs:
                break
            repair = Call(call.category, call.round, f"repair-{slot + 1}-{attempt + 1}")
            mended = self._programs(
                repair, "repair", source=source, problem=problem, task=task, state=state
            )
            source = mended[-1] if mended else source

    def _try(
        self, program: Program, situations: Sequence[Situation]
    ) -> tuple[str | None, Situation]:
        """What goes wrong when the program runs on recorded states, and on which."""
        limits = self.config.sandbox
        sandbox, proposed = Sandbox(program, limits), False
        for seed, situation in enumerate(situations):
            sandbox.memory = "{}"  # the states are of many episodes
            plans, fault = sandbox.plans(packed(*situation, limits), seed, limits.max_plans)
            if fault:
                return _with_line(fault, program.source), situation
            proposed = proposed or bool(plans)
        return None if proposed else "it abstains in every recorded state", situations[0]

    def _programs(self, call: Call, template: str, **values: object) -> list[str]:
        prompt = prompt_for(template, self.domain, self.config, call.category, **values)
        return self.llm.code(call, prompt, extract_programs)


def prompt_for(
    template: str, domain: Domain, config: Config, category: str, **values: object
) -> str:
    limits = config.sandbox
    return render(
        template, domain=domain, category=category, modules=MODULES, limits=limits, **values
    )


def situations_in(episodes: Sequence[Episode]) -> list[Situation]:
    """Recorded states for a new program to prove itself on, evenly spread."""
    recorded = [(e.task, decision.state) for e in episodes for decision in e.decisions]
    if not recorded:
        raise CoPiCError("No state was recorded to try programs on: every episode had an error.")
    return recorded[:: math.ceil(len(recorded) / _TRIAL_STATES)]


def examples_from(situations: Sequence[Situation]) -> dict[str, object]:
    """What the init prompt shows of the category."""
    tasks = list({str(task): task for task, _ in situations}.values())
    return {"tasks": tasks[:_SAMPLE_TASKS], "state": situations[0][1]}


def _with_line(fault: Fault, source: str) -> str:
    lines = source.split("\n")
    if fault.line and 0 < fault.line <= len(lines):
        return f"{fault}, at `{lines[fault.line - 1].strip()[:200]}`"
    return str(fault)
