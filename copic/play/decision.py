"""One decision: every program proposes a plan, and the selector picks one."""

import math
import random
import re
from collections.abc import Sequence
from functools import lru_cache

from copic.core.records import Candidate, Decision, Pool, derive_seed
from copic.play.contracts import Choice, Offer, Selector
from copic.sandbox.host import Sandbox

PRIOR_WEIGHT = -1.5
NO_PLAN = -1e9  # the logit that pads a decision with fewer plans than others in its batch


def has_choice(pool: Pool) -> bool:
    """Whether a pool can offer several plans. One that cannot is played with no selector."""
    return len(pool) > 1 or any(_yields(program.source) for program in pool)


def prior(rank: int) -> float:
    """An anchored selector's logit before it has learned."""
    return PRIOR_WEIGHT * math.log1p(rank)


def decide(
    sandboxes: Sequence[Sandbox],
    selector: Selector | None,
    offer: Offer,
    situation: str,
    max_plans: int,
) -> tuple[Decision, Choice | None]:
    """The first program leads. `offer` still lacks its candidates; `situation` is it, `packed`."""
    count = max_plans if selector and selector.alternatives else 1
    proposers: dict[tuple[str, ...], dict[str, int]] = {}
    faults = []
    for sandbox in sandboxes:
        plans, fault = sandbox.plans(situation, offer.seed, count)
        faults += [fault] if fault else []
        for rank, plan in enumerate(plans, 0 if sandbox is sandboxes[0] else 1):
            proposers.setdefault(plan, {}).setdefault(sandbox.program.name, rank)
    # Sorted, so that the selector's prompt does not depend on the order of the pool.
    candidates = [
        Candidate(plan=plan, programs=tuple(ranks), rank=min(ranks.values()))
        for plan, ranks in sorted(proposers.items())
    ]
    index, choice = 0 if candidates else None, None
    if len(candidates) > 1:
        assert selector
        choice = selector.choose(
            Offer(offer.task, offer.state, candidates, offer.temperature, offer.seed)
        )
        index = choice.candidate
    return Decision(state=offer.state, candidates=candidates, faults=faults, choice=index), choice


def with_logits(decision: Decision, choice: Choice | None) -> Decision:
    if not (choice and choice.logits):
        return decision
    scored = zip(decision.candidates, choice.logits, strict=True)
    candidates = tuple(each.model_copy(update={"logit": logit}) for each, logit in scored)
    return decision.model_copy(update={"candidates": candidates})


def sample(logits: Sequence[float], offer: Offer, memo: object = None) -> Choice:
    """Draw from softmax(logits / temperature). At temperature 0, take the argmax."""
    if offer.temperature == 0:
        return Choice(logits.index(max(logits)), logits)
    return Choice(draw(_weights(logits, offer.temperature), offer.seed), logits, memo)


def log_probability(choice: Choice, temperature: float) -> float:
    weights = _weights(choice.logits or (), temperature)
    return math.log(weights[choice.candidate] / sum(weights))


def draw(weights: Sequence[float], seed: int) -> int:
    return random.Random(derive_seed(seed, "choice")).choices(range(len(weights)), weights)[0]


def _weights(logits: Sequence[float], temperature: float) -> list[float]:
    best = max(logits)
    return [math.exp((logit - best) / temperature) for logit in logits]


@lru_cache(256)
def _yields(source: str) -> bool:
    """Whether `yield` stands in the body of `plan`, as against in some helper at the top level."""
    body = re.search(r"(?m)^def plan\b.*(\n(?![^\s#)]).*)*", source)
    return bool(body and re.search(r"\byield\b", body[0]))
