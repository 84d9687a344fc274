"""The language-model selector on a GPU, beside the plain recipe: a full row for each plan.

The model has TinyLlama-1.1B's shape, random weights and SmolLM2's tokenizer, as speed depends on
nothing else. The decisions are like ALFWorld's, and each is new to the selector.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial

import torch
import typer
from plain_recipe import plain_logits
from torch import Tensor
from transformers import AutoModelForCausalLM, LlamaConfig

from copic.core.config import SelectorConfig
from copic.models import CPU_MODEL, load_tokenizer
from copic.selectors.language.model import PlanScorer
from copic.selectors.question import Question

TINYLLAMA = {"hidden_size": 2048, "intermediate_size": 5632, "num_hidden_layers": 22}
HEADS = {"num_attention_heads": 32, "num_key_value_heads": 4}
MINIBATCH = 16


def save_model(folder: str) -> None:
    tokenizer = load_tokenizer(CPU_MODEL)
    with torch.device("cuda"):
        config = LlamaConfig.from_dict(TINYLLAMA | HEADS | {"vocab_size": len(tokenizer)})
        AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def decisions(count: int, plans: int) -> list[Question]:
    return [
        Question(
            f"put a hot apple in fridge {n // 8}.",
            "Searched " + ", ".join(f"drawer {n + m}" for m in range(1 + n % 8)) + ".",
            tuple(f"go to cabinet {n + m}, open cabinet {n + m}" for m in range(plans)),
        )
        for n in range(count)
    ]


def milliseconds(work: Callable[[Question], object], questions: Sequence[Question]) -> float:
    """For each, after the first few have warmed the GPU up."""
    for question in questions[:MINIBATCH]:
        work(question)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for question in questions[MINIBATCH:]:
        work(question)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1000 / len(questions[MINIBATCH:])


def plain_pass(selector: PlanScorer, question: Question) -> None:
    learn_from(plain_logits(selector, question))


def our_pass(selector: PlanScorer, waiting: list[Question], question: Question) -> None:
    """PPO takes a minibatch at once, of decisions that the selector has scored before."""
    waiting.append(question)
    if len(waiting) == MINIBATCH:
        learn_from(selector([selector.recall(each) for each in waiting])[0])
        waiting.clear()


def learn_from(logits: Tensor) -> None:
    logits.log_softmax(-1)[..., 0].sum().backward()


def main(count: int = 80) -> None:
    print(torch.cuda.get_device_name())
    with tempfile.TemporaryDirectory() as folder:
        save_model(folder)
        exact, reduced = (
            PlanScorer(SelectorConfig(name=folder, device="cuda", precision=precision))
            for precision in ("float32", "bfloat16")
        )
    for plans in (4, 16, 160):
        questions = decisions(count, plans)
        with torch.no_grad():
            scoring = milliseconds(partial(plain_logits, exact), questions)
        learning = milliseconds(partial(plain_pass, exact), questions)
        print(f"{plans} plans, plain: {scoring:.1f} ms to score, {learning:.1f} ms to learn")
        for name, selector in (("float32", exact), ("bfloat16", reduced)):
            scores = milliseconds(selector.logits, questions)
            learns = milliseconds(partial(our_pass, selector, []), questions)
            print(
                f"  {name}: {scores:.1f} ms to score ({scoring / scores:.1f} times as fast), "
                f"{learns:.1f} ms to learn ({learning / learns:.1f} times)"
            )


if __name__ == "__main__":
    typer.run(main)
