"""The planner distils one plan a category from a few of the expert's trajectories."""

import math
from collections.abc import Sequence
from pathlib import Path

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.errors import CoPiCError
from copic.core.files import read_text
from copic.core.prompts import render
from copic.core.records import Episode
from copic.llm.calls import Call, NoReply, Planner
from copic.llm.client import LLM
from copic.llm.ledger import FOLDER, REPLY
from copic.llm.planners import choose_planner
from copic.llm.replies import code_blocks
from copic.pgpo.adherence import performs
from copic.pgpo.chat import ACTION
from copic.pgpo.plans import WORKING, Plan, PlanError, entities_of, steps_in
from copic.runs.run import Run

_SHOWN = 4


def planner_for(domain: Domain, config: Config) -> Planner | None:
    kind = config.pgpo.plan
    if kind == "none":
        return None
    recorded = domain.bundle and any(domain.bundle.glob(f"{FOLDER}/*/round-0/{kind}.{REPLY}"))
    if not (config.planner.name or recorded):
        raise CoPiCError(
            f"{domain.name} has no recorded plans. "
            "Name a --planner (openai:MODEL or manual), or use --plan none."
        )
    return choose_planner(domain, config)


def distil(domain: Domain, run: Run, llm: LLM, experts: Sequence[Episode]) -> Plan:
    """`experts` are of one category. A plan that will not do goes back, with the reason."""
    config, category = run.manifest.config, experts[0].category
    prose = config.pgpo.plan == "prose"
    longest_first = sorted(experts, key=lambda episode: len(episode.trail))[::-1]
    shown = longest_first[:: math.ceil(len(experts) / _SHOWN)]
    entities = [entities_of(episode.task) for episode in shown]
    values = {"domain": domain, "category": category, "experts": shown, "entities": entities}
    text = problem = ""
    for attempt in range(config.evolution.repairs + 1):
        call = Call(category, 0, config.pgpo.plan + (f"-repair-{attempt}" if attempt else ""))
        prompt = render("distil", prose=prose, rejected=text, problem=problem, **values)
        try:
            text = "".join(
                llm.code(call, prompt, lambda r: code_blocks(r.text, r.usage.cut_off))[-1:]
            )
        except NoReply as error:
            raise CoPiCError(
                f"There is no plan for {category}: {error}. "
                "Resume with another --planner (openai:MODEL or manual) or token budget."
            ) from None
        try:
            return _checked(Plan.parse(text, prose), experts)
        except PlanError as error:
            problem = str(error)
    run.ledger.set_aside_round(category, 0)
    raise CoPiCError(
        f"The planner wrote no usable plan for {category}: {problem}. Resume to ask again."
    )


def _checked(plan: Plan, experts: Sequence[Episode]) -> Plan:
    known = {name for episode in experts for name in entities_of(episode.task)}
    if unknown := [name for name in plan.entities if name not in known]:
        raise PlanError(f"the tasks have no entity {', '.join(unknown)}")
    if ACTION in str(plan):
        raise PlanError(f'no line may start with "{ACTION.strip()}", which ends a plan')
    if not isinstance(plan.body, str):
        steps = list(steps_in(plan.body))
        actions = [taken.action for episode in experts for taken in episode.trail]
        if not any(performs(action, step, {}) for action in actions for step in steps):
            raise PlanError("no action of the expert starts with the name of a step")
    return plan


def read_plan(path: Path, config: Config) -> Plan:
    try:
        return Plan.parse(read_text(path), prose=config.pgpo.plan == "prose")
    except PlanError as error:
        raise CoPiCError(f"{path} is damaged: {error}.") from None


def with_plan(expert: Episode, plan: Plan, working: str) -> Episode:
    """The plan, bound to the task, opens the first turn. Any `working` follows it."""
    thought = str(plan.bind(expert.task))
    if working:
        thought += WORKING + working
    first = expert.decisions[0].model_copy(update={"thought": thought})
    return expert.model_copy(update={"decisions": (first, *expert.decisions[1:])})
