"""One decision: every program proposes a plan, and the selector picks one."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

from copic.core.records import Candidate, Decision, Fault, Pool, derive_seed
from copic.play.contracts import Choice, Offer, Selector
from copic.sandbox.host import Sandbox


def has_choice(pool: Pool) -> bool:
    """Whether a pool can offer several plans. One that cannot is played with no selector."""
    return len(pool) > 1


def decide(
    sandboxes: Sequence[Sandbox], selector: Selector | None, offer: Offer, situation: str
) -> Decision:
    """`offer` still lacks its candidates, and `situation` is its task and state, `packed`."""
    proposers: dict[tuple[str, ...], list[str]] = {}
    faults = []
    for sandbox in sandboxes:
        plan = sandbox.plan(situation, offer.seed)
        if isinstance(plan, Fault):
            faults.append(plan)
        elif plan:
            proposers.setdefault(plan, []).append(sandbox.program.name)
    # Sorted, so that the selector's prompt does not depend on the order of the pool.
    candidates = [Candidate(plan=plan, programs=names) for plan, names in sorted(proposers.items())]
    choice = 0 if candidates else None
    if len(candidates) > 1:
        assert selector
        choice, logits = selector.choose(replace(offer, candidates=candidates))
        for place, logit in enumerate(logits or ()):
            candidates[place] = candidates[place].model_copy(update={"logit": logit})
    return Decision(state=offer.state, candidates=candidates, faults=faults, choice=choice)


def sample(logits: Sequence[float], offer: Offer) -> Choice:
    """Draw from softmax(logits / temperature). At temperature 0, take the argmax."""
    best = max(logits)
    if offer.temperature == 0:
        return Choice(logits.index(best), logits)
    weights = [math.exp((logit - best) / offer.temperature) for logit in logits]
    return Choice(draw(weights, offer.seed), logits)


def draw(weights: Sequence[float], seed: int) -> int:
    return random.Random(derive_seed(seed, "choice")).choices(range(len(weights)), weights)[0]
