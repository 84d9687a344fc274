"""The recipe that CoPiC is timed against: a full row for every program's plan at every decision,
and the whole model rerun in PPO, as in TWOSOME.
"""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from copic import Config
from copic.selectors.language.model import PlanScorer
from copic.selectors.question import Question


def plain_logits(selector: PlanScorer, question: Question) -> Tensor:
    """The whole model, unmodified, on a batch of one row a plan."""
    prompt, plans = selector.tokenize(question)
    rows = pad_sequence([torch.tensor(prompt + plan) for plan in plans], batch_first=True)
    outputs = selector.actor(input_ids=rows.to(selector.device), use_cache=False).logits
    logits = []
    for output, tokens, text in zip(outputs, plans, question.plans, strict=True):
        predictions = output[len(prompt) - 1 :][: len(tokens)].log_softmax(-1)
        logits.append(predictions[range(len(tokens)), tokens].sum() / len(text.split()))
    return torch.stack(logits)


def plain_update(
    selector: PlanScorer, config: Config, played: Sequence[tuple[Question, int, float, float]]
) -> None:
    """PPO's actor loss over (question, choice, its log-probability, advantage).

    It has no critic and takes one decision at a time, which spares it time and memory.
    """
    ppo, order = config.ppo, list(played)
    optimizer = torch.optim.Adam([w for w in selector.actor.parameters() if w.requires_grad])
    for _ in range(ppo.epochs):
        random.Random(0).shuffle(order)
        for first in range(0, len(order), ppo.minibatch):
            optimizer.zero_grad()
            for question, choice, before, advantage in order[first : first + ppo.minibatch]:
                ratio = (plain_logits(selector, question).log_softmax(-1)[choice] - before).exp()
                clipped = ratio.clamp(1 - ppo.clip_range, 1 + ppo.clip_range)
                (-torch.min(ratio * advantage, clipped * advantage)).backward()
            optimizer.step()
