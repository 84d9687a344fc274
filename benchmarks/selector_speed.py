"""One-pass scoring and stored activations, against one full row a plan (TWOSOME's recipe)."""

import time
from collections.abc import Callable, Sequence
from statistics import median

import torch
import typer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from copic.config import SelectorConfig
from copic.selector import Question
from copic.selector.model import LMSelector

PLANS = ("go to countertop 1", "open cabinet 12", "take apple 1 from diningtable 2")


def plain_logits(selector: LMSelector, question: Question) -> Tensor:
    """The whole model, unmodified, on a batch of one row a plan."""
    prompt, plans = selector.tokenize(question)
    rows = pad_sequence([torch.tensor(prompt + plan) for plan in plans], batch_first=True)
    outputs = selector.actor(input_ids=rows.to(selector.device), use_cache=False).logits
    logits = []
    for output, tokens, text in zip(outputs, plans, question.plans, strict=True):
        predictions = output[len(prompt) - 1 :][: len(tokens)].log_softmax(-1)
        logits.append(predictions[range(len(tokens)), tokens].sum() / len(text.split()))
    return torch.stack(logits)


def seconds(works: Sequence[Callable[[], object]], repeats: int) -> list[float]:
    """The median time of each, taken in turns so that a busy machine slows them alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(repeats + 1):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            if torch.cuda.is_available():
                torch.cuda.synchronize()
            taken.append(time.perf_counter() - start)
    return [median(taken[1:]) for taken in times]


def main(model: str | None = None, prompt_tokens: int = 256, minibatch: int = 8) -> None:
    selector = LMSelector(SelectorConfig(name=model, max_prompt_tokens=prompt_tokens))
    for weight in selector.actor.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.02)  # untrained LoRA weights would change nothing
    room = " ".join(f"On the shelf {n}, you see a mug {n}." for n in range(prompt_tokens))
    questions = [Question(f"put {n} apples in fridge.", room, PLANS) for n in range(minibatch)]
    question = questions[0]
    stored = [selector.encode(each) for each in questions]

    def one_pass() -> Tensor:
        logits: Tensor = selector([selector.encode(question)])[0][0]
        return logits

    def plain_update() -> None:
        for each in questions:
            plain_logits(selector, each).log_softmax(-1)[0].backward()

    def fast_update() -> None:
        selector(stored)[0].log_softmax(-1)[:, 0].sum().backward()

    with torch.no_grad():
        difference = (one_pass() - plain_logits(selector, question)).abs().max()
        scoring = seconds([lambda: plain_logits(selector, question), one_pass], 7)
    updating = seconds([plain_update, fast_update], 2)

    print(f"{selector.name} on {selector.device}, {stored[0].tree.trunk}-token prompt, 3 plans")
    print(f"largest difference in logits: {difference:.1e}")
    for name, (plain, fast) in {"score": scoring, f"update on {minibatch}": updating}.items():
        print(f"{name}: {plain:.3f} s plain, {fast:.3f} s fast, {plain / fast:.1f} times faster")


if __name__ == "__main__":
    typer.run(main)
