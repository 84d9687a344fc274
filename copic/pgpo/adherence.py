"""How far an episode follows a P-code plan, by a rule.

A plan allows some orders of its steps: an `if` block may be skipped, and a `for` block runs any
number of times. Conditions are words, and are not checked.
"""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean

from copic.core.records import Episode, Step
from copic.pgpo.plans import WORKING, Body, Plan, PlanError, PlanStep, steps_in

_START = 0  # steps are numbered from 1


def adherence(plan: Plan, trail: Sequence[Step]) -> float:
    """The largest share of the actions that, in their order, begin a way through the plan."""
    assert not isinstance(plan.body, str)
    after: dict[int, set[int]] = {}
    _link(plan.body, {_START}, after)
    fitting = {_START: 0}  # the most actions that fit a way which ends at each step
    for taken in trail:
        if taken.rejected:
            continue
        fitting |= {
            step.id: max(fitting.get(step.id, 0), max(fitting[n] for n in reached) + 1)
            for step in steps_in(plan.body)
            if (reached := after[step.id] & fitting.keys())
            and performs(taken.action, step, plan.entities)
        }
    return max(fitting.values()) / len(trail) if trail else 0.0


def own_adherence(episode: Episode, actions: int | None = None) -> float:
    """Of its first `actions` to the plan that opens it. If that is no plan, nothing follows it."""
    thought = episode.decisions[0].thought if episode.decisions else ""
    try:
        plan = Plan.parse(thought.partition(WORKING)[0])
    except PlanError:
        return 0.0
    return adherence(plan, episode.trail[:actions])


def measured(episode: Episode, pcode: bool) -> Episode:
    """With the share of invalid actions, and adherence, among its metrics."""
    if not episode.trail:
        return episode
    metrics = {"invalid_actions": fmean(step.rejected is not None for step in episode.trail)}
    if pcode:
        metrics["adherence"] = own_adherence(episode)
    return episode.model_copy(update={"metrics": episode.metrics | metrics})


def performs(action: str, step: PlanStep, entities: Mapping[str, str | None]) -> bool:
    """It starts with the step's name, and names each entity among the step's parameters."""
    said = _words(action)
    values = filter(None, map(entities.get, step.parameters))
    return said.startswith(_words(step.name)) and all(_words(value) in said for value in values)


def _link(body: Body, last: set[int], after: dict[int, set[int]]) -> set[int]:
    """Note which steps each step may come `after`. Returns those that may have run last."""
    for part in body:
        if isinstance(part, PlanStep):
            after.setdefault(part.id, set()).update(last)
            last = {part.id}
        else:
            if part.keyword == "for":
                last = last | _link(part.body, last, after)
            last = last | _link(part.body, last, after)
    return last


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "
